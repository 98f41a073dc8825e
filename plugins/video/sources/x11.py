"""Asks an X server what monitors and windows it has."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from live_objects import MusterError, decode_text


def monitors(display: str) -> list[tuple[int, int, int, int]]:
    """The x, y, width and height of each, with the primary one first."""
    with _connected(display) as server:
        root = server.screen().root
        listed = root.xrandr_get_monitors().monitors if hasattr(root, "xrandr_get_monitors") else []
        listed.sort(key=lambda monitor: not monitor.primary)
        whole = root.get_geometry()
        areas = [(m.x, m.y, m.width_in_pixels, m.height_in_pixels) for m in listed]
        return areas or [(0, 0, whole.width, whole.height)]


def windows(display: str) -> dict[int, str]:
    """The title of each window on show, by its id."""
    from Xlib import X, Xatom, error

    titles = {}
    with _connected(display) as server:
        atoms = server.intern_atom("_NET_WM_NAME"), Xatom.WM_NAME
        unvisited = list(server.screen().root.query_tree().children)
        while unvisited:
            window = unvisited.pop()
            try:
                if window.get_attributes().map_state != X.IsViewable:
                    continue
                names = (window.get_full_property(atom, X.AnyPropertyType) for atom in atoms)
                if title := next((name.value for name in names if name and name.value), None):
                    titles[window.id] = decode_text(bytes(title))[0]
                else:
                    unvisited += window.query_tree().children
            except error.XError:
                continue  # It closed while we looked.
    return titles


def window_size(display: str, id: int) -> tuple[int, int] | None:
    """None once the window is closed or hidden."""
    from Xlib import X, error

    with _connected(display) as server:
        window = server.create_resource_object("window", id)
        try:
            shape, state = window.get_geometry(), window.get_attributes().map_state
        except error.XError:
            return None
        return (shape.width, shape.height) if state == X.IsViewable else None


@contextmanager
def drawn_apart(display: str, id: int) -> Iterator[None]:
    """Gives a window pixels of its own. Without them, a grab shows whatever lies over it."""
    from Xlib.ext.composite import RedirectAutomatic

    with _connected(display) as server:
        if not server.has_extension("Composite"):
            raise MusterError("This desktop cannot share one window apart from those over it.")
        window = server.create_resource_object("window", id)
        window.composite_redirect_window(RedirectAutomatic, onerror=lambda *_: None)  # it closed
        server.sync()
        yield


@contextmanager
def _connected(display: str) -> Iterator[Any]:
    from Xlib import error
    from Xlib.display import Display

    try:
        server = Display(display)
    except (error.DisplayError, OSError):
        raise MusterError(f"The screen at DISPLAY={display} cannot be reached.") from None
    try:
        yield server
    finally:
        server.close()
