"""Questions that the map asks in a window of their own, without stopping anything."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog, QLabel

from live_objects import MusterError, Tile, safe_file_name
from plugins.map.features import Feature
from plugins.map.geodesy import Point
from plugins.map.rings import read_radii
from plugins.map.view.state import MapViewState


def choose_files(tile: Tile, title: str, kinds: str, then: Callable[[list[Path]], object]) -> None:
    dialog = QFileDialog(tile.window(), title, filter=kinds)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
    dialog.filesSelected.connect(lambda names: then([Path(name) for name in names]))
    dialog.open()


def save_as(tile: Tile, name: str, suffix: str, content: Callable[[], bytes]) -> None:
    def save(path: str) -> None:
        try:
            Path(path).write_bytes(content())
        except OSError as error:
            tile.notify(f"Cannot save {path}: {error.strerror}.")

    dialog = QFileDialog(tile.window(), "Save picture", filter=f"Picture (*.{suffix})")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffix)
    dialog.selectFile(f"{safe_file_name(name)}.{suffix}")
    dialog.fileSelected.connect(save)
    dialog.open()


class RingsDialog(QInputDialog):
    """Stays open, with what was typed, until all of it makes sense."""

    _ASK = "The radius of each ring:"

    def __init__(
        self, state: MapViewState, centre: Point, then: Callable[[list[Feature]], None]
    ) -> None:
        super().__init__(state.tile.window())
        self._map, self._centre, self._then = state.map, centre, then
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Range rings")
        self.setLabelText(self._ASK)
        self.setTextValue("0.25 mi, 0.5 mi, 1 mi" if state.imperial else "300 m, 1 km, 2 km")
        for label in self.findChildren(QLabel):
            label.setTextFormat(Qt.TextFormat.PlainText)

    def done(self, result: int) -> None:
        if result == QInputDialog.DialogCode.Accepted:
            try:
                radii = read_radii(self.textValue())
                with self._map.step():
                    add = partial(self._map.add_ring, self._centre, folder="Rings")
                    self._then([add(radius, name) for name, radius in radii.items()])
            except MusterError as error:
                self.setLabelText(f"{error}\n\n{self._ASK}")
                return
        super().done(result)


def ask_for_rings(
    state: MapViewState, centre: Point, then: Callable[[list[Feature]], None]
) -> None:
    RingsDialog(state, centre, then).open()
