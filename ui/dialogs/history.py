"""Earlier versions of any object, each shown in the type's own view, and a way back to one."""

import inspect
from datetime import UTC, datetime

from PySide6.QtWidgets import QFrame, QListWidget

from live_objects import (
    Blob,
    Counter,
    Items,
    List,
    LiveObject,
    Map,
    MusterError,
    Text,
    Version,
    View,
)
from live_objects._front_end import plugins_of
from ui import controls
from ui.board.body import TileBody
from ui.dialogs.sheet import Sheet
from ui.private import PrivateState

VERSIONS_LISTED = 1000
_LOOK = """
QListWidget { outline: none; }
QListWidget::item { padding: 6px; border-radius: 6px; }
QListWidget::item:selected { background: palette(mid); color: palette(text); }
"""


def has_history(body: TileBody) -> bool:
    """Not what a source feeds, whose past is its data, nor a view with a history of its own."""
    obj, merged = body.object, (Text, Items, Map, List, Counter, Blob)
    return (
        body.view is not None
        and any(isinstance(each, merged) for _, each in inspect.getmembers_static(type(obj)))
        and not plugins_of(obj.team).sources(obj.type)
        and not any(action.text().startswith("History") for action in body.view.actions())
    )


class HistoryDialog(Sheet):
    def __init__(self, body: TileBody) -> None:
        super().__init__(
            body.scene.desk.window,
            f"History of “{body.object.name}”",
            "Restoring a version is a new change for the whole team, which you can undo.",
            width=800,
        )
        self._scene, self._tile_id = body.scene, body.tile_id
        self._object: LiveObject = body.object
        self._view: View | None = body.chosen
        self._versions = self._object.history()[::-1][:VERSIONS_LISTED]
        self.preview: TileBody | None = None

        self.list = QListWidget()
        self.list.setAccessibleName("Versions")
        self.list.setFrameShape(QFrame.Shape.NoFrame)
        self.list.setStyleSheet(_LOOK)
        self.list.setFixedWidth(170)
        self.list.addItems([_label(version) for version in self._versions])
        self.list.currentRowChanged.connect(self._show)
        card = QFrame()
        card.setObjectName("card")
        card.setMinimumHeight(380)
        self._inside = controls.column(margin=4)
        card.setLayout(self._inside)
        self.body.addLayout(controls.row(self.list, card))
        self.restore = self.offer("Restore this version", self._restore, cancel="Close")
        self.restore.setEnabled(False)
        self.finished.connect(self._clear)
        if self._versions:
            self.list.setCurrentRow(0)
        else:
            advice = "Each member’s changes will be listed here."
            self._inside.addWidget(controls.Notice("ph.clock", "No changes yet", advice))

    def _show(self, row: int) -> None:
        self._clear()
        past = self._object.at(self._versions[row])
        self.preview = TileBody(self._scene, self._tile_id, past, PrivateState())
        self._inside.addWidget(self.preview)
        self.preview.show_view(self._view)
        self.restore.setEnabled(row > 0 and self._object.writable)

    def _clear(self) -> None:
        if self.preview:
            self.preview.empty()
        self.preview = None
        controls.clear(self._inside)

    def _restore(self) -> None:
        try:
            self._object.restore(self._versions[self.list.currentRow()])
        except MusterError as error:
            self.complain(str(error))
        else:
            self._scene.desk.notify(f"Restored “{self._object.name}”.", self._object.undo)
            self.accept()


def _label(version: Version) -> str:
    name = " ".join(version.member.name.split())
    try:
        return f"{name}\n{datetime.fromtimestamp(version.time, UTC).astimezone():%d %b, %H:%M:%S}"
    except (OverflowError, OSError, ValueError):
        return name
