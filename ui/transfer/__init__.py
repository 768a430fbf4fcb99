"""Contours into and out of the open case."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from pelvica.core.io.contours import FORMATS
from pelvica.ui.transfer.exporter import DEFAULT_SUFFIX, Exporter
from pelvica.ui.transfer.importing import choose_import, import_dropped

if TYPE_CHECKING:
    from pelvica.ui.window import MainWindow

_AS = "File/Export contours as"


def install(window: MainWindow) -> None:
    exporter, add = Exporter(window), window.commands.add
    add("import", "File", "Import contours…", partial(choose_import, window), "Ctrl+I")
    export = partial(exporter.export_contours, DEFAULT_SUFFIX)
    add("export", "File", "Export contours…", export, "Ctrl+E", tip="This series', as NIfTI")
    for suffix, title in FORMATS.items():
        if suffix not in (".nii", ".txt"):
            text = f"{title}{' of the selected structure' * (suffix == '.stl')} ({suffix})…"
            add(f"export {suffix}", _AS, text, partial(exporter.export_contours, suffix))
    add("export planning", "File", "Export for planning…", exporter.export_plan, "Ctrl+Shift+E")
    add("export image", "File", "Export this series' images…", exporter.export_image)
    window.opener.guards.append(exporter.has_finished)
    window.opener.handlers.append(partial(import_dropped, window))
