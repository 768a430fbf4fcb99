"""The empty window, which says what to do."""

from __future__ import annotations

from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from pelvica.ui import theme
from pelvica.ui.opening import Opener, recent_paths
from pelvica.ui.widgets import button, column, holder, label, menu_text, row

_RECENT_SHOWN = 5


class Welcome(QWidget):
    def __init__(self, opener: Opener) -> None:
        super().__init__()
        self._opener = opener
        logo = label()
        logo.setPixmap(theme.icon("pelvica").pixmap(56))
        self.buttons = row(
            button("Open a folder…", opener.choose_folder, "DICOM, or a workspace", primary=True),
            button("Open a file…", opener.choose_file, "NIfTI, NRRD, MetaImage or a zip of DICOM"),
        )
        self._recent = holder(column())
        self._page = column(
            None,
            row(logo, label("Pelvica", "title"), None),
            label("Drop a DICOM folder, or a NIfTI, NRRD or MetaImage file, on this window."),
            label("T2 and DCE series are recognised. Nothing leaves this computer.", "muted"),
            row(self.buttons, None),
            self._recent,
            None,
        )
        self._page.setSpacing(12)
        self.setLayout(row(None, self._page, None))

    def showEvent(self, event: QShowEvent) -> None:
        links = [
            row(button(menu_text(path.name), partial(self._opener.open, path), str(path)), None)
            for path in recent_paths()[:_RECENT_SHOWN]
        ]
        stale = self._recent
        self._recent = holder(column(label("RECENT" if links else "", "heading"), *links))
        self._page.replaceWidget(stale, self._recent)
        stale.deleteLater()
