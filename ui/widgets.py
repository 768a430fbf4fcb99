"""Small widgets that every panel shares. All show users' text as text, never as markup."""

from __future__ import annotations

import html
from collections.abc import Callable

from PySide6.QtCore import QEvent, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QDoubleSpinBox,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QSlider,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from pelvica.ui import theme

Item = QWidget | QLayout | None  # None stretches


def label(text: str = "", kind: str = "", wrap: bool = False) -> QLabel:
    """`kind` is heading, title, strong, muted, warning or badge."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setProperty("kind", kind)
    return widget


def tooltip(text: str) -> str:
    """Qt reads tooltips as markup if they look like it; this one wraps and stays text."""
    return f"<qt>{html.escape(text).replace(chr(10), '<br>')}</qt>" if text else ""


def menu_text(text: str) -> str:
    """Buttons and menus would take an ampersand for the mark of a shortcut."""
    return text.replace("&", "&&")


def button(
    text: str, act: Callable[[], object], tip: str = "", primary: bool = False
) -> QPushButton:
    widget = QPushButton(text)
    widget.setToolTip(tooltip(tip))
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.setProperty("kind", "primary" if primary else "")
    widget.clicked.connect(lambda: act())
    return widget


def icon_button(icon: str, tip: str, act: Callable[[], object]) -> QToolButton:
    widget = QToolButton()
    widget.setIcon(theme.icon(icon))
    widget.setToolTip(tooltip(tip))
    widget.setAccessibleName(tip)
    widget.clicked.connect(lambda: act())
    return widget


def check_box(text: str, tip: str = "", checked: bool = False) -> QCheckBox:
    widget = QCheckBox(text)
    widget.setToolTip(tooltip(tip))
    widget.setChecked(checked)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return widget


def millimetres(value: float, low: float, high: float, tip: str = "") -> QDoubleSpinBox:
    box = _NumberBox(decimals=1, minimum=low, maximum=high, suffix=" mm")
    box.setToolTip(tooltip(tip))
    box.setValue(value)
    box.setKeyboardTracking(False)
    return box


def row(*items: Item, margin: int = 0) -> QHBoxLayout:
    layout = QHBoxLayout()
    _fill(layout, items, margin)
    return layout


def column(*items: Item, margin: int = 0) -> QVBoxLayout:
    layout = QVBoxLayout()
    _fill(layout, items, margin)
    return layout


def holder(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


class ElidedLabel(QLabel):
    """One line that gives way to its neighbours; the tooltip has the whole of it."""

    def __init__(self, kind: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("kind", kind)

    def show_text(self, text: str) -> None:
        self.setText(text)
        self.setToolTip(tooltip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideRight, self.width() + 1
        )
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment() | Qt.TextFlag.TextSingleLine, text)


class Slider(QWidget):
    """A named slider over real numbers, which shows its value."""

    changed = Signal(float)

    _STEPS = 1000

    def __init__(
        self, name: str, low: float, high: float, value: float, form: str = "{:.2f}", tip: str = ""
    ) -> None:
        super().__init__()
        self.setToolTip(tooltip(tip))
        self.handle = QSlider(Qt.Orientation.Horizontal)
        self.handle.setMaximum(self._STEPS)
        self.handle.setMinimumWidth(70)
        self.handle.setSingleStep(5)
        self.handle.setPageStep(50)
        self.handle.setAccessibleName(name)
        self._form, self._figure = form, label(kind="muted")
        self._figure.setMinimumWidth(38)
        self.setLayout(row(label(name), self.handle, self._figure))
        self.reset(low, high, value)
        self.handle.valueChanged.connect(self._slide)

    @property
    def value(self) -> float:
        return self._value

    @value.setter
    def value(self, value: float) -> None:
        self.reset(self._low, self._high, value)
        self.changed.emit(self._value)

    @property
    def at_minimum(self) -> bool:
        return self._value <= self._low

    @property
    def at_maximum(self) -> bool:
        return self._value >= self._high

    def reset(self, low: float, high: float, value: float) -> None:
        """Set the range and the value without emitting `changed`."""
        self._low, self._high, self._value = low, high, min(max(value, low), high)
        self._figure.setText(self._form.format(self._value))
        with QSignalBlocker(self.handle):
            self.handle.setValue(round(self._STEPS * (self._value - low) / (high - low)))

    def _slide(self, step: int) -> None:
        share = step / self._STEPS
        self.value = (1 - share) * self._low + share * self._high


class Section(QWidget):
    """A heading that folds its content away; closed at first."""

    def __init__(self, title: str, content: QLayout) -> None:
        super().__init__()
        self.heading = QToolButton()
        self.heading.setText(title)
        self.heading.setCheckable(True)
        self.heading.setIcon(theme.icon("closed"))
        self.heading.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.heading.setProperty("kind", "section")
        self._content = holder(content)
        self.setLayout(column(self.heading, self._content))
        self._content.hide()
        self.heading.toggled.connect(self._fold)

    def _fold(self, opened: bool) -> None:
        self.heading.setIcon(theme.icon("opened" if opened else "closed"))
        self._content.setVisible(opened)


class _NumberBox(QDoubleSpinBox):
    """While it has the focus the arrows are its own, and letters still choose tools."""

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            is_arrow = event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down)
            is_letter = event.text().isalpha() or event.text() in ("[", "]")
            if is_arrow or is_letter:
                event.setAccepted(is_arrow)
                return is_arrow
        return super().event(event)


def _fill(layout: QBoxLayout, items: tuple[Item, ...], margin: int) -> None:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(6)
    for item in items:
        if item is None:
            layout.addStretch()
        elif isinstance(item, QWidget):
            layout.addWidget(item)
        else:
            layout.addLayout(item)
