"""How much passes along a wire, and the latest of it."""

from collections import deque
from contextlib import aclosing, suppress
from itertools import islice
from typing import Any

from live_objects import LiveObject, MusterError, Rows, Series, Wire, provenance_of, wording

SHOWN = 8
_WINDOW_S = 5.0
_NOUNS = {"series": "reading", "events": "event", "positions": "position", "frames": "frame"}


class WireMeter:
    def __init__(self, source: LiveObject, target: LiveObject, wire: Wire) -> None:
        self._source, self._target, self._port = source, target, wire.port
        self._now = source.team.clock.steady_s
        self._began_s, self._total, self._thinned = self._now(), 0, False
        self._counts: deque[tuple[float, int]] = deque()
        self._latest: dict[str, tuple[str, str]] = {}
        self._problem = ""

    @property
    def latest(self) -> list[tuple[str, str]]:
        """Names with their values."""
        return list(self._latest.values())

    @property
    def rate(self) -> str:
        noun, now = _NOUNS.get(self._port, "change"), self._now()
        recent = sum(count for time, count in self._counts if now - time <= _WINDOW_S)
        per_s = recent / min(_WINDOW_S, max(now - self._began_s, 1.0))
        if self._problem or not self._total:
            return self._problem or "Nothing new has passed since you opened this."
        if per_s < 1 or recent < 3:
            return f"{wording.count(self._total, noun)} since you opened this"
        thinned = ", as thinned for this laptop" * self._thinned
        return f"{per_s:,.{int(per_s < 10)}f} {noun}s a second{thinned}"

    async def run(self) -> None:
        source, port, into = self._source, self._port, self._target
        logged = port in ("series", "positions", "events")
        if logged:
            with suppress(MusterError):  # a laptop that keeps no feeds can only follow
                async for batch in source.read(port, False, latest=SHOWN, into=into):
                    self._note(batch)
        held = port in ("rows", "areas")  # their first batch is all that there is
        try:
            news = source.read(port, True, latest=0 if logged else None, into=into)
            async with aclosing(news):
                async for batch in news:
                    count = self._note(batch)
                    self._count(0 if held else count)
                    held = False
        except MusterError as error:
            self._problem = str(error)

    def _count(self, count: int) -> None:
        self._total += count
        self._counts.append((now := self._now(), count))
        while now - self._counts[0][0] > _WINDOW_S:
            self._counts.popleft()

    def _note(self, batch: Any) -> int:
        """Returns how many things are in it."""
        self._thinned = provenance_of(batch).thinned
        if isinstance(batch, Series):
            for name, values in batch.columns.items():
                known = name in self._latest or len(self._latest) < SHOWN
                if known and len(values) and (value := values[-1]) == value and value is not None:
                    text = value if isinstance(value, str) else f"{value:.6g}"
                    self._latest[name] = name, f"{text} {batch.units.get(name, '')}".strip()
            return len(batch.time)
        if isinstance(batch, Rows):
            for key in batch.removed:
                self._latest.pop(key, None)
            for key in reversed(list(islice(reversed(list(batch.changed)), SHOWN))):
                row = batch.changed[key]
                cells = [row[each.name] for each in batch.columns if row.get(each.name)]
                if cells:
                    self._push(key, cells[0], " · ".join(cells[1:SHOWN]))
            return len(batch.changed) + len(batch.removed)
        if self._port == "frames":
            self._latest = {"": ("Picture", f"{batch.width} × {batch.height}")}
        for each in batch[-SHOWN:] if isinstance(batch, list) else ():
            if self._port == "events":
                when = wording.moment(each.time, self._source.team.clock.now())
                withdrawn = "Withdrawn: " * (each.kind == "withdrawn")
                self._push(each.id, when, withdrawn + each.text)
            elif self._port == "positions":
                self._latest = {"": ("Position", f"{each.lat:.5f}, {each.lon:.5f}")}
            elif self._port == "areas":
                self._push(each.id, "Area", each.name or "Unnamed")
        return len(batch) if self._port in ("events", "positions") else 1

    def _push(self, key: str, name: str, value: str) -> None:
        self._latest.pop(key, None)
        self._latest[key] = name, value
        if len(self._latest) > SHOWN:
            del self._latest[next(iter(self._latest))]
