"""The dialog that puts the cursors exactly: at two times, or around where a channel is high."""

import math
from collections.abc import Callable, Sequence
from datetime import UTC, datetime

from PySide6.QtWidgets import QLineEdit, QWidget

from live_objects import MusterError, Tile
from plugins.feed.views.asking import WorkingSheet, curve_choice, number_in
from plugins.feed.views.curves import Plotted, counterparts
from plugins.feed.views.reads import reach
from plugins.feed.views.wording import time_text
from plugins.feed.views.zoom import Ends, ends_of
from ui import kit

_WAYS = {"level": "From a channel's first to its last sample at a level", "times": "At two times"}


class CursorDialog(WorkingSheet):
    def __init__(
        self,
        plotted: Sequence[Plotted],
        ends: Ends,
        offset_s: float | None,
        put: Callable[[Ends], None],
        tile: Tile,
        parent: QWidget,
    ) -> None:
        intro = "A burn, for example, lasts while the thrust is at or above a level."
        super().__init__(tile, parent, "Place the cursors", intro)
        self._plotted, self._offset_s, self._put = plotted, offset_s, put
        self.way, self.channel = kit.drop_down("Place", _WAYS), curve_choice(plotted)
        self.level = kit.field("Level")
        texts = (f"{end:.9g}" if offset_s is None else time_text(end, offset_s) for end in ends)
        self.ends = [kit.field(*each) for each in zip(("From", "To"), texts, strict=True)]
        self._form = kit.form(self.way, self.channel, self.level, *self.ends)
        self.add(self._form)
        self.way.currentIndexChanged.connect(self._show_fields)
        self._show_fields()
        self.offer("Place", lambda: self.start(self._place))
        self.level.setFocus()

    def _show_fields(self) -> None:
        for field in (self.channel, self.level, *self.ends):
            self._form.setRowVisible(field, (field in self.ends) == (self.way.currentIndex() == 1))

    async def _place(self) -> None:
        if self.way.currentData() == "times":
            if not (ends := ends_of(sorted(map(self._time_in, self.ends)))):
                raise MusterError("Those times are out of range.")
            return self._put(ends)
        chosen = self._plotted[self.channel.currentData()]
        level, first, last = number_in(self.level, chosen.curve.unit), math.inf, -math.inf
        for each in counterparts(chosen, self._plotted):  # so that no run is cut short
            if found := await reach(each.cache, each.channel, level):
                first = min(first, found[0] + each.curve.shift)
                last = max(last, found[1] + each.curve.shift)
        if first > last:
            raise MusterError(f"“{chosen.curve.name}” never reaches {level:g}.")
        return self._put((first, last))

    def _time_in(self, field: QLineEdit) -> float:
        if self._offset_s is None:
            return number_in(field, "s")
        try:
            moment = datetime.fromisoformat(field.text().strip())
        except ValueError:
            raise MusterError("Give a date and a time, like 2024-03-15 12:00:00.5.") from None
        if moment.tzinfo:
            return moment.timestamp()
        return moment.replace(tzinfo=UTC).timestamp() - self._offset_s
