"""Whether a window can open here. Qt aborts the process when it cannot, so ask first."""

import ctypes
import os
import re
import sys
from pathlib import Path

from live_objects import MusterError

_WITHOUT = "The commands work without one: see `muster --help`."


def require_window_system() -> None:
    named = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(map(os.environ.get, named)):
        raise MusterError(f"There is no display to open a window on. {_WITHOUT}")
    try:
        from PySide6 import QtCore, QtWidgets  # noqa: F401

        if _uses_x11():
            plugins = QtCore.QLibraryInfo.path(QtCore.QLibraryInfo.LibraryPath.PluginsPath)
            ctypes.CDLL(str(Path(plugins, "platforms", "libqxcb.so")))
            _require_x_server()
    except (ImportError, OSError) as error:
        raise MusterError(_explain(str(error))) from error


def _uses_x11() -> bool:
    usual = "wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb"
    return sys.platform == "linux" and (os.environ.get("QT_QPA_PLATFORM") or usual) == "xcb"


def _require_x_server() -> None:
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    # A working connection stays open: a server may reset itself when its last client leaves.
    if xcb.xcb_connection_has_error(connection):
        xcb.xcb_disconnect(connection)
        display = os.environ.get("DISPLAY", "")
        raise MusterError(
            f"The display {display!r} does not answer, so no window opens. {_WITHOUT}"
        )


def _explain(error: str) -> str:
    missing = re.search(r"(lib[\w+-]+)\.so\.(\d+)", error)
    if missing is None:
        return f"Qt could not be loaded ({error}). Install Muster again, with PySide6."
    name, number = missing[1].lower().replace("_", "-"), missing[2]
    package = f"{name}-{number}" if name[-1].isdigit() else f"{name}{number}"
    return (
        f"The window needs the system library {missing[0]}, which is missing. On Debian or "
        f"Ubuntu: sudo apt install {package}. In a checkout, scripts/run installs all of them."
    )
