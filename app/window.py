"""Loading Qt, with a clear word where the system lacks what it needs."""

from __future__ import annotations

import ctypes
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from pelvica.core.errors import InputError

if TYPE_CHECKING:
    from pelvica.ui.window import MainWindow

_QT_PACKAGES = "libgl1 libegl1 libglib2.0-0 libfontconfig1 libdbus-1-3 libxkbcommon0"
_X11_PACKAGES = {
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-shape.so.0": "libxcb-shape0",
}


def show_window(begin: Callable[[MainWindow], object]) -> None:
    if sys.platform == "linux":
        _require_linux_desktop()
    from pelvica.ui.launch import launch

    launch(begin)


def _require_linux_desktop() -> None:
    """Qt would abort, with advice to reinstall the application."""
    platform = os.environ.get("QT_QPA_PLATFORM") or (
        "wayland" if "WAYLAND_DISPLAY" in os.environ else "xcb"
    )
    if platform == "xcb" and not os.environ.get("DISPLAY"):
        raise InputError(
            "There is no display for the window. `pelvica --help` lists what works without."
        )
    try:
        import PySide6.QtWidgets  # noqa: F401

        for library in _X11_PACKAGES if platform == "xcb" else ():
            ctypes.CDLL(library)
    except (ImportError, OSError) as error:
        packages = " ".join([_QT_PACKAGES, *_X11_PACKAGES.values()])
        raise InputError(f"{error}. On Debian or Ubuntu: sudo apt install {packages}") from error
