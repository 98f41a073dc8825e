"""Questions that the map asks in a window of their own, without stopping anything."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog

from live_objects import Tile, safe_file_name
from plugins.map.features import Feature
from plugins.map.geodesy import Point
from plugins.map.units import read_length
from plugins.map.view.outlook import Outlook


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


def ask_for_rings(outlook: Outlook, centre: Point, then: Callable[[list[Feature]], None]) -> None:
    def add(text: str) -> None:
        with outlook.reporting(), outlook.map.step():
            radii = {name.strip(): read_length(name) for name in text.split(",") if name.strip()}
            ring = outlook.map.add_ring
            then([ring(centre, radius, name, folder="Rings") for name, radius in radii.items()])

    dialog = QInputDialog(outlook.tile.window())
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setWindowTitle("Range rings")
    dialog.setLabelText("The radius of each ring:")
    dialog.setTextValue("0.25 mi, 0.5 mi, 1 mi" if outlook.imperial else "300 m, 1 km, 2 km")
    dialog.textValueSelected.connect(add)
    dialog.open()
