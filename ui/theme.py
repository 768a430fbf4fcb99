"""The dark look: colours, style sheet and icons."""

from functools import cache
from string import Template

from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from pelvica import resources

BACKGROUND = "#14171c"
PANEL = "#1c2027"
RAISED = "#2a303a"
BORDER = "#343b47"
TEXT = "#dde2e9"
MUTED = "#929cab"
ACCENT = "#4fa8e8"
WARNING = "#e8c35a"
DANGER = "#f08070"
PREVIEW = "#5ee6d8"


def apply(application: QApplication) -> None:
    application.setStyle("Fusion")
    role = QPalette.ColorRole
    palette = QPalette(QColor(RAISED), QColor(PANEL))
    for roles, colour in (
        ((role.WindowText, role.Text, role.ButtonText, role.ToolTipText), TEXT),
        ((role.Base, role.HighlightedText), BACKGROUND),
        ((role.AlternateBase, role.ToolTipBase), PANEL),
        ((role.Highlight, role.Link, role.Accent), ACCENT),
        ((role.PlaceholderText,), MUTED),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(MUTED).darker(150))
    application.setPalette(palette)
    sheet = Template((resources.FOLDER / "style.qss").read_text(encoding="utf-8"))
    application.setStyleSheet(sheet.substitute(globals(), ICONS=resources.ICONS.as_posix()))
    application.setWindowIcon(icon("pelvica"))


@cache
def icon(name: str) -> QIcon:
    """A drawing from resources/icons; an empty icon if there is none of that name."""
    path = resources.ICONS / f"{name}.svg"
    return QIcon(str(path)) if path.exists() else QIcon()
