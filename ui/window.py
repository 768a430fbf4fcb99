"""The main window. It lays the parts out; `features` fills them."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import cast

from PySide6.QtCore import QSettings, QSize, Qt
from PySide6.QtGui import QActionGroup, QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QSplitter, QStackedWidget, QToolBar, QWidget

from pelvica.core.imaging.series import SeriesInfo
from pelvica.ui.commands import Commands
from pelvica.ui.dynamics.curves import Pin
from pelvica.ui.dynamics.panel import Dynamics
from pelvica.ui.features import install_features
from pelvica.ui.opening import Opener
from pelvica.ui.panels.feature_tabs import FeatureTabs
from pelvica.ui.panels.header import Header
from pelvica.ui.panels.notice import Notice
from pelvica.ui.panels.sidebar import Sidebar
from pelvica.ui.panels.status import StatusBar
from pelvica.ui.panels.tool_options import ToolOptions
from pelvica.ui.panels.welcome import Welcome
from pelvica.ui.session import Session
from pelvica.ui.tools.tool import Tool
from pelvica.ui.tools.toolbox import Toolbox
from pelvica.ui.views.area import Layout, ViewArea
from pelvica.ui.widgets import column, holder, row

Suits = Callable[[SeriesInfo], bool]

_TOP_BAR = (("open", "export"), ("undo", "redo"), tuple(Layout))


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("Pelvica")
        self.setAcceptDrops(True)
        self.session = session = Session(self)
        self.commands = Commands(self, session)
        self.tools = Toolbox(session)
        self.opener = Opener(self)
        self.header, self.notice = Header(session), Notice(session, self.tools)
        self.welcome = Welcome(self.opener)
        self._home: QWidget = self.welcome
        self.sidebar, self.tabs = Sidebar(session, self.commands), FeatureTabs(session)
        self.views, self.dynamics = ViewArea(session, self.tools), Dynamics(session, self.tools)
        self.status = StatusBar(session, self.tools)
        self.tool_rail = QToolBar(orientation=Qt.Orientation.Vertical, iconSize=QSize(20, 20))
        self._tool_group = QActionGroup(self)
        self._tool_suits: dict[str, Suits] = {}
        self._lay_out()
        self.tools.chosen.connect(lambda: self.commands[self.tools.current.id].setChecked(True))
        self.sidebar.spare_others.toggled.connect(partial(setattr, self.tools, "spare_others"))
        session.case_changed.connect(self._turn_page)
        session.series_changed.connect(self._offer_tools)
        install_features(self)
        self.add_tool(Pin(self.tools), lambda info: info.is_dynamic)
        self.commands.menu("File").addSeparator()
        self.commands.add("quit", "File", "Quit", self.close, "Ctrl+Q", needs_series=False)
        self._add_top_bar()
        self._restore_layout()

    def add_panel(self, title: str, panel: QWidget, suits: Suits = lambda info: True) -> None:
        """It gets 270 pixels of width, and scrolls if it is tall."""
        self.tabs.add(title, panel, suits)

    def add_tool(self, tool: Tool, suits: Suits = lambda info: True) -> None:
        self.tools.all[tool.id], self._tool_suits[tool.id] = tool, suits
        choose = partial(self.tools.choose, tool.id)
        action = self.commands.add(tool.id, "Tools", tool.name, choose, tool.keys, tip=tool.hint)
        self._tool_group.addAction(action).setCheckable(True)
        self.tool_rail.addAction(action)

    def set_home(self, page: QWidget) -> None:
        """What shows while no case is open: the welcome page, or a workspace's list."""
        self._pages.addWidget(page)
        self._home = page
        self._turn_page()

    def add_banner(self, banner: QWidget) -> None:
        """A strip above every page, for what must stay in view until it is dealt with."""
        self._banners.addWidget(banner)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _dropped_paths(event):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        if paths := _dropped_paths(event):
            event.acceptProposedAction()
            self.opener.open(*paths)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.opener.may_close():
            event.ignore()
            return
        settings = QSettings()
        settings.setValue("window/geometry", self.saveGeometry())
        for name, splitter in self._splitters.items():
            settings.setValue(f"window/{name}", splitter.saveState())
        self.session.open(None)
        self.views.surfaces.shut_down()
        self.session.jobs.shut_down()

    def _lay_out(self) -> None:
        rows = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        rows.addWidget(self.views)
        rows.addWidget(self.dynamics)
        rows.setStretchFactor(0, 1)
        rows.setSizes([600, 180])
        self.dynamics.hide()
        middle = row(self.tool_rail, column(ToolOptions(self.tools), rows))
        middle.setSpacing(0)
        columns = QSplitter()
        for widget in (self.sidebar, holder(middle), self.tabs):
            columns.addWidget(widget)
        columns.setStretchFactor(1, 1)
        columns.setCollapsible(1, False)
        columns.setSizes([245, 800, 290])
        self._splitters = {"rows": rows, "columns": columns, "sidebar": self.sidebar}
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(columns)
        self._banners = column(self.notice)
        self._banners.setSpacing(0)
        page = column(self._banners, self._pages)
        page.setSpacing(0)
        page.setStretch(1, 1)
        self.setCentralWidget(holder(page))
        self.setStatusBar(self.status)

    def _turn_page(self) -> None:
        self._pages.setCurrentWidget(
            self._splitters["columns"] if self.session.case else self._home
        )

    def _add_top_bar(self) -> None:
        bar = QToolBar(movable=False, iconSize=QSize(18, 18))
        bar.setObjectName("top")
        bar.toggleViewAction().setVisible(False)  # the patient's name must stay in view
        for group in _TOP_BAR:
            bar.addActions([self.commands[each] for each in group if each in self.commands.all])
            bar.addSeparator()
        bar.addWidget(self.header)
        self.addToolBar(bar)

    def _restore_layout(self) -> None:
        settings = QSettings()
        self.resize(QSize(1500, 940).boundedTo(self.screen().availableSize()))
        self.restoreGeometry(cast(bytes, settings.value("window/geometry", b"")))
        for name, splitter in self._splitters.items():
            splitter.restoreState(cast(bytes, settings.value(f"window/{name}", b"")))

    def _offer_tools(self) -> None:
        if series := self.session.series:
            for tool_id, suits in self._tool_suits.items():
                self.commands[tool_id].setVisible(suits(series.info))
            if not self._tool_suits[self.tools.current.id](series.info):
                self.tools.put_down()


def _dropped_paths(event: QDropEvent) -> list[Path]:
    return [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
