"""The left-hand column: series above, structures below."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QToolButton

from pelvica.ui import theme
from pelvica.ui.commands import Commands
from pelvica.ui.panels.series_list import SeriesList
from pelvica.ui.panels.structure_list import StructureList, caution_text, origin_text
from pelvica.ui.session import Session
from pelvica.ui.widgets import check_box, column, holder, icon_button, label, row


class Sidebar(QSplitter):
    def __init__(self, session: Session, commands: Commands) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False)
        self._session = session
        self.series, self.structures = SeriesList(session), StructureList(session, commands)
        self.spare_others = check_box(
            "Do not paint over others", "Tools add no voxel that another structure holds"
        )
        self._origin, self.caution = (
            label(kind="muted", wrap=True),
            label(kind="warning", wrap=True),
        )
        more = QToolButton()
        more.setIcon(theme.icon("more"))
        more.setToolTip("Rename, smooth, add a margin and more")
        more.setMenu(commands.menu("Structure"))
        more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        heading = row(
            label("STRUCTURES", "heading"),
            None,
            icon_button("add", "Add a structure", lambda: commands["add"].trigger()),
            icon_button("remove", "Remove this structure", lambda: commands["remove"].trigger()),
            more,
        )
        below = column(
            heading, self.structures, self._origin, self.caution, self.spare_others, margin=6
        )
        self.addWidget(holder(column(label("SERIES", "heading"), self.series, margin=6)))
        self.addWidget(holder(below))
        self.setSizes([260, 380])
        self.setMinimumWidth(200)
        session.structures_changed.connect(self._describe)

    def _describe(self) -> None:
        selected = self._session.selected
        hint = "No structures yet. Contour automatically, or start to paint."
        self._origin.setText(origin_text(selected.origin) if selected else hint)
        self.caution.setText(caution_text(selected.origin) if selected else "")
        self.caution.setVisible(bool(self.caution.text()))
