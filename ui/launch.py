"""Starting the window."""

import gc
import signal
import sys
from collections.abc import Callable

from PySide6.QtWidgets import QApplication

from pelvica.ui import theme
from pelvica.ui.jobs import explain
from pelvica.ui.window import MainWindow

# The window asks for the interpreter hundreds of times a repaint, and a busy job would make it
# wait the default 5 ms each time.
_SWITCH_INTERVAL_S = 1e-4


def prepare(application: QApplication) -> None:
    application.setOrganizationName("Pelvica")
    application.setApplicationName("Pelvica")
    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    theme.apply(application)


def launch(begin: Callable[[MainWindow], object]) -> None:
    """Show the window, let `begin` open something in it, and return when it has closed."""
    application = QApplication(["pelvica"])
    prepare(application)
    window = MainWindow()
    sys.excepthook = lambda kind, error, trace: window.session.failed.emit(explain(error))
    signal.signal(signal.SIGINT, lambda number, frame: window.close())
    window.show()
    begin(window)
    gc.freeze()  # or each full collection would stall the window over every imported module
    application.exec()
