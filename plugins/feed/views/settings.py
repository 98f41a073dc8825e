"""The dialog that picks, names and gives units to channels, and sets a feed's retention."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QHeaderView,
    QLabel,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)

from live_objects import Tile
from plugins.feed.model import Feed
from plugins.feed.views.recording import Recording
from plugins.feed.views.wording import duration_text
from ui.kit.choices import DropDown

_RETENTIONS_S = (600, 3600, 8 * 3600, 86_400, 7 * 86_400, 30 * 86_400)
_RATES_HZ = (1.0, 2.0, 10.0, 30.0)


def channel_key(recording: Recording, column: str) -> str:
    return f"{recording.source.id}/{column}"


def chosen_channels(tile: Tile) -> list[str] | None:
    """The channels that the team picked for a tile, if it did."""
    chosen = tile.settings.get("channels")
    return [key for key in chosen if isinstance(key, str)] if isinstance(chosen, list) else None


class SettingsDialog(QDialog):
    def __init__(
        self,
        feed: Feed,
        recordings: Sequence[Recording],
        shown: list[str] | None,
        tile: Tile,
        parent: QWidget,
    ) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Channels and retention")
        self._feed = feed
        self._tile = tile
        self._shown = shown
        self._recording = recordings[0]
        columns = {(r, *c.key[:2]): (r, c) for r in recordings for c in r.channels.in_order()}
        self._rows = list(columns.values())
        self._labels = [(r.name(c.key.column), c.key.unit) for r, c in self._rows]
        self.table = self._make_table(several=len(recordings) > 1)
        self.retention = self._make_retention()
        self.rate = DropDown()
        for rate in _RATES_HZ:
            self.rate.addItem(f"{rate:g} a second", rate)
        self.rate.setCurrentIndex(self.rate.findData(self._feed.watch_rate_hz))

        form = QFormLayout()
        whose = f" of “{feed.name[:30]}”" if len(recordings) > 1 else ""
        caption = QLabel(f"Keep readings{whose} for", textFormat=Qt.TextFormat.PlainText)
        form.addRow(caption, self.retention)
        form.addRow("Updates on this laptop", self.rate)
        form.setRowVisible(self.rate, self._recording.thinned)
        self.warning = QLabel()
        self.warning.setForegroundRole(self.palette().ColorRole.PlaceholderText)
        self.retention.currentIndexChanged.connect(self._warn)
        self._warn()
        choices = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(choices.Ok | choices.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(16, 16, 16, 16)
        layout.setSpacing(12)
        layout.addWidget(
            QLabel("Names and units are the whole team's. Type over one to change it.")
        )
        layout.addWidget(self.table)
        layout.addLayout(form)
        layout.addWidget(self.warning)
        layout.addWidget(buttons)
        for shared in (self.table, self.retention):
            shared.setEnabled(self._feed.writable)
        self.resize(560, 230 + 30 * min(max(len(self._rows), 3), 12))

    def _warn(self) -> None:
        self.warning.setText(
            "Older readings are deleted from every laptop as new ones arrive."
            if self.retention.currentData()
            else "No reading is ever deleted."
        )

    def _make_table(self, several: bool) -> QTableWidget:
        table = QTableWidget(len(self._rows), 3)
        table.setHorizontalHeaderLabels(["Column", "Name", "Unit"])
        table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        table.verticalHeader().hide()
        table.setEditTriggers(QTableWidget.EditTrigger.AllEditTriggers)
        for row, (recording, channel) in enumerate(self._rows):
            prefix = f"{recording.source.name} · " if several else ""
            source = QTableWidgetItem(prefix + channel.key.column)
            source.setFlags(source.flags() & ~Qt.ItemFlag.ItemIsEditable)
            if self._shown is not None:
                on = channel_key(recording, channel.key.column) in self._shown
                source.setCheckState(Qt.CheckState.Checked if on else Qt.CheckState.Unchecked)
            for column, item in enumerate([source, *map(QTableWidgetItem, self._labels[row])]):
                table.setItem(row, column, item)
        return table

    def _make_retention(self) -> QComboBox:
        current = self._feed.retention_s
        box = DropDown()
        box.addItem("All time", None)
        for seconds in sorted({*_RETENTIONS_S, current or _RETENTIONS_S[0]}):
            box.addItem(duration_text(seconds), float(seconds))
        box.setCurrentIndex(box.findData(current) if current else 0)
        return box

    def accept(self) -> None:
        feed = self._feed
        if feed.writable:
            self._save_channels()
            if self.retention.currentData() != feed.retention_s:
                feed.retention_s = self.retention.currentData()
        if self._recording.thinned and self.rate.currentData():
            feed.watch_rate_hz = self._tile.private["feed/rate_hz"] = self.rate.currentData()
            self._recording.set_shown(False)  # and so lease anew
            self._recording.set_shown(self._tile.visible)
        super().accept()

    def _save_channels(self) -> None:
        shown = []
        for row, (recording, channel) in enumerate(self._rows):
            source, name, unit = filter(None, (self.table.item(row, column) for column in range(3)))
            if source.checkState() == Qt.CheckState.Checked:
                shown.append(channel_key(recording, channel.key.column))
            if recording.feed and (name.text(), unit.text()) != self._labels[row]:
                recording.feed.set_channel(
                    channel.key.column,
                    name=name.text(),
                    unit=unit.text(),
                    instead_of=channel.published_unit,
                )
        if self._shown is not None and set(shown) != set(self._shown):
            self._tile.settings["channels"] = list(dict.fromkeys(shown))
