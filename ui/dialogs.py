"""Questions that must be answered before work goes on."""

from pathlib import Path

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QMessageBox,
    QWidget,
)

from pelvica.ui.widgets import Item, column

_FOLDER = "last folder"


def ask(parent: QWidget, question: str, detail: str, *answers: str) -> str | None:
    """The answer that was chosen, or None for Cancel. The first is the default."""
    box = QMessageBox(parent, textFormat=Qt.TextFormat.PlainText)
    box.setWindowTitle("Pelvica")
    box.setText(f"{question}\n\n{detail}".strip())
    buttons = [box.addButton(answer, QMessageBox.ButtonRole.AcceptRole) for answer in answers]
    box.addButton("Cancel", QMessageBox.ButtonRole.RejectRole)
    box.setDefaultButton(buttons[0])
    box.exec()
    box.deleteLater()
    chosen = zip(answers, buttons, strict=True)
    return next((answer for answer, button in chosen if button is box.clickedButton()), None)


def confirm(parent: QWidget, title: str, verb: str, *items: Item) -> bool:
    """Show widgets in a dialog. They can still be read when it returns."""
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setMinimumWidth(340)
    buttons = QDialogButtonBox()
    buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole).setDefault(True)
    buttons.addButton("Cancel", QDialogButtonBox.ButtonRole.RejectRole)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    dialog.setLayout(column(*items, buttons, margin=14))
    if fields := [each for each in items if isinstance(each, QAbstractSpinBox | QComboBox)]:
        fields[0].setFocus()
        if field := fields[0] if isinstance(fields[0], QAbstractSpinBox) else fields[0].lineEdit():
            field.selectAll()  # so that typing replaces it
    accepted = dialog.exec() == QDialog.DialogCode.Accepted
    dialog.deleteLater()
    return accepted


def choose_folder(parent: QWidget, title: str) -> Path | None:
    return _remembered(QFileDialog.getExistingDirectory(parent, title, str(_last_folder())))


def choose_file(parent: QWidget, title: str, kinds: str, likely: Path | None = None) -> Path | None:
    start = str(likely or _last_folder())
    return _remembered(QFileDialog.getOpenFileName(parent, title, start, kinds)[0])


def choose_output(parent: QWidget, title: str, name: str, kinds: str) -> Path | None:
    """A path that is free, or that the user has agreed to overwrite."""
    dialog = QFileDialog(parent, title, str(_last_folder() / name), kinds)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(name.partition(".")[2])
    chosen = dialog.selectedFiles()[0] if dialog.exec() else ""
    dialog.deleteLater()
    return _remembered(chosen)


def _last_folder() -> Path:
    return Path(str(QSettings().value(_FOLDER, str(Path.home()))))


def _remembered(chosen: str) -> Path | None:
    if not chosen:
        return None
    QSettings().setValue(_FOLDER, str(Path(chosen).parent))
    return Path(chosen)
