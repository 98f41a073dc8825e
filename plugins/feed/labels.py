"""The names and units that the team has given to a feed's columns, in place of their own."""

from __future__ import annotations

from dataclasses import replace

from live_objects import Log, Map, Series
from plugins.feed import limits
from plugins.feed.batch import Batch
from plugins.feed.names import distinct


class Labels:
    def __init__(self, settings: Map, samples: Log[Batch]) -> None:
        self._settings, self._samples = settings, samples
        self._published: dict[str, str] = {}  # the unit in which each column was last stored here

    def of(self, column: str, unit: str) -> tuple[str, str]:
        ours = text_of(self._settings.get(f"unit/{column}"), limits.UNIT_CHARS)
        if ours and (not unit or self._settings.get(f"replaces/{column}", unit) == unit):
            unit = ours
        return text_of(self._settings.get(f"name/{column}"), limits.NAME_CHARS) or column, unit

    def column(self, name: str) -> str:
        renamed = (key.removeprefix("name/") for key in self._settings if key.startswith("name/"))
        return next((column for column in renamed if self.of(column, "")[0] == name), name)

    def apply(self, series: Series) -> Series:
        shown = [self.of(column, series.units.get(column, "")) for column in series.columns]
        names = distinct(name for name, _ in shown)
        units = {name: unit for name, (_, unit) in zip(names, shown, strict=True) if unit}
        columns = dict(zip(names, series.columns.values(), strict=True))
        return replace(series, columns=columns, units=units)

    def set(self, column: str, name: str, unit: str, instead_of: str | None) -> None:
        for key, text, most in (
            (f"name/{column}", name, limits.NAME_CHARS),
            (f"unit/{column}", unit, limits.UNIT_CHARS),
        ):
            if text.strip() != self._settings.get(key, ""):
                self._settings[key] = text.strip()[:most]
                if key.startswith("unit/"):
                    self._settings.pop(f"replaces/{column}", None)
        if instead_of is not None:
            self._settings.pop(f"replaces/{column}", None)
        self._settle_unit(column, instead_of)

    def note(self, series: Series) -> None:
        """Call it before rows are stored."""
        for column in series.columns:
            if (unit := series.units.get(column, "")) != self._published.get(column):
                self._settle_unit(column, self._published.get(column), unit)
                self._published[column] = unit

    def _settle_unit(self, column: str, known: str | None, coming: str | None = None) -> None:
        """Note which published unit the team's own stands in for, once there is one."""
        if self._settings.get(f"unit/{column}") and f"replaces/{column}" not in self._settings:
            if known is None:
                records = self._samples.tail(limits.LATEST_ENTRIES)
                units = [c.unit for r in records for c in r.value.columns if c.name == column]
                known = next(filter(None, reversed(units)), "") if units else coming
            if known is not None:
                self._settings[f"replaces/{column}"] = known


def text_of(value: object, most: int) -> str:
    """Text from shared state, which a teammate may have set to anything."""
    return value[:most] if isinstance(value, str) else ""
