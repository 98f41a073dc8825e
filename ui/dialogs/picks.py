"""A file's sheets or topics, as a list to tick."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from live_objects import Option, wording
from live_objects._front_end import Picked, join_names
from ui import kit

_ROWS_SHOWN = 16
_NAME = Qt.ItemDataRole.UserRole
_ON, _OFF = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class PickList(QWidget):
    picked = Signal(str)
    """The option's new value."""

    def __init__(self, option: Option) -> None:
        super().__init__()
        self._many, self._label = option.from_file == "many", option.label
        self._title = kit.label(option.label)
        self.list = QTreeWidget(columnCount=2)
        self.list.setHeaderHidden(True)
        self.list.setRootIsDecorated(False)
        self.list.setObjectName("picks")
        self.list.setAccessibleName(option.label)
        self.list.setUniformRowHeights(True)
        self.list.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.list.header().setStretchLastSection(False)
        self.list.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.list.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.list.itemChanged.connect(self._ticked)
        every = [
            kit.tool("", text, partial(self._tick_all, state), titled=True)
            for text, state in (("All", _ON), ("None", _OFF))
            if self._many
        ]
        self.setLayout(kit.column(kit.row(self._title, kit.STRETCH, *every), self.list, gap=kit.XS))

    @property
    def items(self) -> list[QTreeWidgetItem]:
        root = self.list.invisibleRootItem()
        return [item for row in range(root.childCount()) if (item := root.child(row))]

    def offer(self, picked: Picked) -> None:
        with QSignalBlocker(self.list):
            if [item.data(0, _NAME) for item in self.items] != list(picked.found):
                self.list.clear()
                for name, remark in picked.found.items():
                    self._add(name, remark)
            chosen = set(picked.chosen)
            for item in self.items:
                item.setCheckState(0, _ON if item.data(0, _NAME) in chosen else _OFF)
        rows = min(len(picked.found), _ROWS_SHOWN)
        self.list.setFixedHeight(rows * self.list.sizeHintForRow(0) + kit.S)
        self._count()

    def _add(self, name: str, remark: str) -> None:
        item = QTreeWidgetItem(
            self.list, [wording.shortened(name, 200), wording.shortened(remark, 24)]
        )
        item.setData(0, _NAME, name)
        item.setToolTip(0, kit.tooltip(wording.shortened(name, 200)))
        item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        item.setForeground(1, self.palette().placeholderText())

    def _ticked(self, ticked: QTreeWidgetItem) -> None:
        with QSignalBlocker(self.list):
            for item in () if self._many else self.items:
                item.setCheckState(0, _ON if item is ticked else _OFF)
        self._tell()

    def _tick_all(self, state: Qt.CheckState) -> None:
        with QSignalBlocker(self.list):
            for item in self.items:
                item.setCheckState(0, state)
        self._tell()

    def _tell(self) -> None:
        names = self._count()
        self.picked.emit(join_names(names or [""]) if self._many else names[0])

    def _count(self) -> list[str]:
        names = [item.data(0, _NAME) for item in self.items if item.checkState(0) == _ON]
        if self._many:
            self._title.setText(f"{self._label}: {len(names):,} of {len(self.items):,}")
        return names
