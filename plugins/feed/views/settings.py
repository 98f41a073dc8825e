"""The dialog that picks, names and gives units to channels, and sets a feed's retention."""

import re
from collections.abc import Mapping, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QFormLayout,
    QHeaderView,
    QLineEdit,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from live_objects import Tile, wording
from plugins.feed.model import Feed
from plugins.feed.views.cache import SeriesCache
from plugins.feed.views.channels import Channel
from ui import kit

_RETENTIONS_S = (600, 3600, 8 * 3600, 86_400, 7 * 86_400, 30 * 86_400)
_ROWS_IN_SIGHT, _FEW_ROWS = 12, 8
_WIDE_PX = 820
_RATES_HZ = (1.0, 2.0, 10.0, 30.0)


def channel_key(cache: SeriesCache, column: str) -> str:
    return f"{cache.source.id}/{column}"


def chosen_channels(settings: Mapping[str, object]) -> list[str] | None:
    """The channels that the team picked for a tile, if it did."""
    chosen = settings.get("channels")
    return [key for key in chosen if isinstance(key, str)] if isinstance(chosen, list) else None


def _by_topic(cache: SeriesCache) -> list[Channel]:
    """A file's topics are met in whatever order its rows were read."""
    return sorted(cache.channels.in_order(), key=lambda c: c.key.column.rpartition("/")[0])


def _groups(rows: Sequence[tuple[SeriesCache, Channel]]) -> dict[str, set[int]]:
    """The rows of each feed, unit, and topic or first word, if that has several but not all."""
    groups: dict[str, set[int]] = {}
    for row, (cache, channel) in enumerate(rows):
        name, unit = cache.name(channel.key.column), channel.key.unit
        stem = name.partition("/")[0] if "/" in name else re.split(r"[\W\d_]", name)[0]
        for group in filter(None, (stem, unit and f"In {unit}", f"Of {cache.source.name}")):
            groups.setdefault(group, set()).add(row)
    return {name: held for name, held in sorted(groups.items()) if 1 < len(held) < len(rows)}


class SettingsDialog(kit.Sheet):
    def __init__(
        self, caches: Sequence[SeriesCache], shown: list[str] | None, tile: Tile, parent: QWidget
    ) -> None:
        cache, feed = caches[0], caches[0].feed
        if feed:
            intro = "Names and units are the whole team's. Type over one to change it."
            super().__init__(parent, "Channels and retention", intro, width=560)
        else:
            super().__init__(parent, "Channels", "Tick those that this tile shows, for everyone.")
        self._cache, self._tile, self._shown = cache, tile, shown
        columns = {(r, *c.key[:2]): (r, c) for r in caches for c in _by_topic(r)}
        self._rows = list(columns.values())
        self._labels = [(r.name(c.key.column), c.key.unit) for r, c in self._rows]
        self._several = len(caches) > 1
        self.table = self._make_table()
        self.table.setEnabled(cache.source.writable)
        self.search = QLineEdit(placeholderText="Find a channel", clearButtonEnabled=True)
        self.search.textChanged.connect(self._narrow)
        self.search.setAccessibleName("Find a channel")
        self._groups = _groups(self._rows)
        names = {name: f"{name} ({len(rows)})" for name, rows in self._groups.items()}
        self.group = kit.drop_down("Group", {"": "All channels", **names})
        self.group.setMinimumWidth(170)
        self.group.currentIndexChanged.connect(self._narrow)
        self.count = kit.label(tone="quiet")
        ticks = [
            kit.button(verb, partial(self._tick_found, on))
            for verb, on in (("Show these", True), ("Hide these", False))
        ]
        finding = kit.row(self.search, self.group, grow=self.search)
        self.add(finding, self.table, kit.row(self.count, kit.STRETCH, *ticks))
        many = len(self._rows) > _FEW_ROWS
        for part in (self.search, self.group):
            part.setVisible(many)
        for each in (self.count, *ticks):
            each.setVisible(many and shown is not None and cache.source.writable)
        self.table.itemChanged.connect(self._count)
        self._count()
        if feed:
            self._add_retention(feed, f" of “{feed.name[:30]}”" if len(caches) > 1 else "")
        self.offer("OK", self.accept)
        rows = min(max(len(self._rows), 3), _ROWS_IN_SIGHT)
        width = _WIDE_PX if len(self._rows) > _ROWS_IN_SIGHT else self.minimumWidth()
        self.resize(width, 220 + 90 * (bool(feed) + many) + 30 * rows)

    def _narrow(self) -> None:
        wanted = self.search.text().casefold().split()
        group = self._groups.get(self.group.currentData())
        for row, (cache, channel) in enumerate(self._rows):
            names = " ".join([channel.key.column, *self._labels[row]]).casefold()
            names += f" {cache.source.name}".casefold() if self._several else ""
            fits = all(word in names for word in wanted) and (not group or row in group)
            self.table.setRowHidden(row, not fits)

    def _ticks(self) -> list[QTableWidgetItem]:
        return [item for row in range(len(self._rows)) if (item := self.table.item(row, 0))]

    def _tick_found(self, on: bool) -> None:
        self.table.itemChanged.disconnect(self._count)
        for row, item in enumerate(self._ticks()):
            if not self.table.isRowHidden(row):
                item.setCheckState(Qt.CheckState.Checked if on else Qt.CheckState.Unchecked)
        self.table.itemChanged.connect(self._count)
        self._count()

    def _count(self) -> None:
        ticked = sum(item.checkState() == Qt.CheckState.Checked for item in self._ticks())
        self.count.setText(f"{ticked:,} of {len(self._rows):,} shown")

    def _add_retention(self, feed: Feed, whose: str) -> None:
        spans = sorted({*map(float, _RETENTIONS_S), feed.retention_s or _RETENTIONS_S[0]})
        self.retention, self.rate = kit.DropDown(), kit.DropDown()
        self.retention.offer({None: "All time", **{span: wording.duration(span) for span in spans}})
        self.retention.choose(feed.retention_s)
        self.retention.setEnabled(feed.writable)
        self.rate.offer({rate: f"{rate:g} a second" for rate in _RATES_HZ})
        self.rate.setCurrentIndex(self.rate.findData(feed.watch_rate_hz))
        form, self.warning = QFormLayout(), kit.label(tone="quiet")
        form.addRow(kit.label(f"Keep readings{whose} for"), self.retention)
        form.addRow("Updates on this laptop", self.rate)
        form.setRowVisible(self.rate, self._cache.thinned)
        self.add(form, self.warning)
        self.retention.currentIndexChanged.connect(self._warn)
        self._warn()

    def _warn(self) -> None:
        self.warning.setText(
            "Older readings are deleted from every laptop as new ones arrive."
            if self.retention.currentData()
            else "No reading is ever deleted."
        )

    def _make_table(self) -> QTableWidget:
        table = QTableWidget(len(self._rows), 3)
        table.setHorizontalHeaderLabels(["Column", "Name", "Unit"])
        table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        if len(self._rows) > _ROWS_IN_SIGHT:  # the names of a file's topics are long
            table.horizontalHeader().setSectionResizeMode(2, QHeaderView.ResizeMode.Fixed)
            table.setColumnWidth(2, 64)
        table.setWordWrap(False)
        table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        table.verticalHeader().hide()
        table.setColumnHidden(1, not self._cache.feed)
        table.setEditTriggers(QTableWidget.EditTrigger.AllEditTriggers)
        for row, (cache, channel) in enumerate(self._rows):
            prefix = f"{cache.source.name} · " if self._several else ""
            source = QTableWidgetItem(prefix + channel.key.column)
            if self._shown is not None:
                on = channel_key(cache, channel.key.column) in self._shown
                source.setCheckState(Qt.CheckState.Checked if on else Qt.CheckState.Unchecked)
            for column, item in enumerate([source, *map(QTableWidgetItem, self._labels[row])]):
                if not (column and cache.feed):
                    item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsEditable)
                table.setItem(row, column, item)
        return table

    def accept(self) -> None:
        feed = self._cache.feed
        if self._cache.source.writable:
            self._save_channels()
            if feed and self.retention.currentData() != feed.retention_s:
                feed.retention_s = self.retention.currentData()
        if feed and self._cache.thinned and self.rate.currentData():
            feed.watch_rate_hz = self._tile.private["feed/rate_hz"] = self.rate.currentData()
            self._cache.set_shown(False)  # and so lease anew
            self._cache.set_shown(self._tile.visible)
        super().accept()

    def _save_channels(self) -> None:
        shown = []
        for row, (cache, channel) in enumerate(self._rows):
            source, name, unit = filter(None, (self.table.item(row, column) for column in range(3)))
            if source.checkState() == Qt.CheckState.Checked:
                shown.append(channel_key(cache, channel.key.column))
            if cache.feed and (name.text(), unit.text()) != self._labels[row]:
                cache.feed.set_channel(
                    channel.key.column,
                    name=name.text(),
                    unit=unit.text(),
                    instead_of=channel.published_unit,
                )
        if self._shown is not None and set(shown) != set(self._shown):
            self._tile.settings["channels"] = list(dict.fromkeys(shown))
