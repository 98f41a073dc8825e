"""The dialog that calibrates a channel, by scale and offset or by a table, and takes its tare."""

import re
from collections.abc import Sequence

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from live_objects import MusterError, Tile, read_quantity
from plugins.feed.model import Feed
from plugins.feed.views.asking import WorkingSheet, number_in
from plugins.feed.views.curves import Plotted
from plugins.feed.views.wording import local_offset_s, time_text
from plugins.feed.views.zoom import Ends
from ui import kit

_WAYS = {"line": "Raw reading × scale + offset", "table": "A table of known points"}


class CalibrationDialog(WorkingSheet):
    def __init__(
        self, plotted: Sequence[Plotted], cursors: Ends | None, tile: Tile, parent: QWidget
    ) -> None:
        intro = "For the whole team, and every run. The raw readings are kept."
        super().__init__(tile, parent, "Calibrate and tare", intro)
        firsts = {(e.cache, e.channel.key.column): e for e in reversed(plotted) if e.cache.feed}
        self._plotted, self._cursors = [e for e in plotted if e in firsts.values()], cursors
        names = (e.curve.name.removesuffix(f" · {e.run_text}") for e in self._plotted)
        self.channel = kit.drop_down("Channel", dict(enumerate(names)))
        self.way = kit.drop_down("Value is", _WAYS)
        self.scale, self.offset = kit.field("Scale"), kit.field("Offset")
        self.unit = kit.field("Unit", hint="As it was")
        self.points = QPlainTextEdit(placeholderText="A raw reading and its value on each line")
        self.points.setAccessibleName("Points")
        self.points.setTabChangesFocus(True)
        self.points.setMaximumHeight(120)
        fields = self.channel, self.way, self.scale, self.offset, self.points, self.unit
        self._form, self.present = kit.form(*fields), kit.label(tone="quiet", wrap=True)
        self.add(self._form, self.present)
        self._remove = self.aside("Remove", self._clear)
        tare = self.aside("Tare between the cursors" if cursors else "Tare now", self._tare)
        tare.setToolTip(f"Make its mean {'there' if cursors else 'over its last second'} read 0")
        self.offer("Calibrate", lambda: self.start(self._calibrate))
        self.channel.currentIndexChanged.connect(self._recall)
        self.way.currentIndexChanged.connect(self._show_fields)
        self._recall()

    def _chosen(self) -> tuple[Feed, str]:
        each = self._plotted[self.channel.currentData()]
        assert each.cache.feed
        return each.cache.feed, each.cache.name(each.channel.key.column)

    def _recall(self) -> None:
        feed, name = self._chosen()
        held = feed.calibration(name)
        self.way.choose("table" if held and held.table else "line")
        self.scale.setText(f"{held.scale:.15g}" if held else "1")
        self.offset.setText(f"{held.offset:.15g}" if held else "0")
        self.unit.setText(held.unit if held else "")
        points = held.table if held else ()
        self.points.setPlainText("\n".join(f"{raw:.15g}  {value:.15g}" for raw, value in points))
        self.present.say(
            f"{held}, {time_text(held.at, local_offset_s(held.at), 0)}" if held else ""
        )
        self._remove.setVisible(bool(held))
        self._show_fields()

    def _show_fields(self) -> None:
        table = self.way.currentData() == "table"
        for field in (self.scale, self.offset, self.points):
            self._form.setRowVisible(field, (field is self.points) == table)

    async def _calibrate(self) -> None:
        (feed, name), unit = self._chosen(), self.unit.text()
        if self.way.currentData() == "line":
            await feed.calibrate(name, number_in(self.scale), number_in(self.offset), unit=unit)
            return
        lines = enumerate(self.points.toPlainText().splitlines(), 1)
        if not (table := [_point(number, line) for number, line in lines if line.strip()]):
            raise MusterError("Type two or more points.")
        await feed.calibrate(name, table=table, unit=unit)

    async def _tare(self) -> None:
        feed, name = self._chosen()
        shift = self._plotted[self.channel.currentData()].curve.shift
        await feed.tare(name, *(end - shift for end in self._cursors or ()))

    async def _clear(self) -> None:
        feed, name = self._chosen()
        feed.clear_calibration(name)


def _point(number: int, line: str) -> tuple[float, float]:
    cells = [read_quantity(cell) for cell in re.split(r"[\s,;]+", line.strip())]
    if len(cells) != 2 or not cells[0] or not cells[1]:
        raise MusterError(f"Line {number} needs two numbers: a raw reading, and its value.")
    return cells[0][0], cells[1][0]
