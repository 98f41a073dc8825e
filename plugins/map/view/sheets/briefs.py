"""What each unit is told on its sheet, from the rows that are wired to the map."""

from contextlib import aclosing
from typing import NamedTuple

from live_objects import Column, HeldRows, MusterError, wording
from plugins.map import assignments
from plugins.map.assignments import title_among
from plugins.map.features import Feature
from plugins.map.model import SharedMap

ALL = "all"
CHECK_INS = 8


class Brief(NamedTuple):
    unit: str
    named: list[str]
    """The segments that its row names, which may not all be on the map."""
    segments: list[Feature]
    done: bool
    fields: list[tuple[str, str]]
    """Titles and values, the task first."""
    check_ins: list[str] | None
    """When it must call, as far as that is known. None if it need not."""

    @property
    def title(self) -> str:
        segments = f"Segment{'s' * (len(self.named) > 1)} {', '.join(self.named)}"
        return " · ".join(filter(None, [self.unit, segments * bool(self.named)])) or "Assignment"


async def read_briefs(map: SharedMap) -> list[Brief]:
    shapes: dict[str, list[Feature]] = {}
    for feature in map.features.values():
        if feature.kind != "marker":
            shapes.setdefault(feature.name.strip().casefold(), []).append(feature)
    briefs, present = [], {info.id for info in map.team.objects()}
    for wire in (w for w in map.wires if w.port == "rows" and w.source in present):
        held = HeldRows()
        async with aclosing(map.receive(wire, False)) as batches:
            async for batch in batches:
                held.apply(batch)
        columns = {column.name: column for column in held.columns}
        if assignments.fits(list(columns)):
            briefs += [b for row in held.rows.values() if (b := _brief(columns, {**row}, shapes))]
    return briefs


def choose(briefs: list[Brief], wanted: str) -> list[Brief]:
    """Those of some units or segments, or all that are not done."""
    if not briefs:
        raise MusterError(
            f"This map has no assignments. Wire a table to it that has {assignments.NEEDED}."
        )
    if wanted.strip().casefold() == ALL:
        if all(brief.done for brief in briefs):
            raise MusterError(
                "Every assignment is done. Name a unit or a segment to print its own."
            )
        return [brief for brief in briefs if not brief.done]
    chosen = list[int]()
    for name in filter(None, (each.strip() for each in wanted.split(","))):
        found = [
            at
            for at, brief in enumerate(briefs)
            if name.casefold() in (each.casefold() for each in (brief.unit, *brief.named))
        ]
        if not found:
            raise MusterError(f"No assignment has a unit or a segment called “{name}”.")
        chosen += [at for at in found if not briefs[at].done] or found
    return [briefs[at] for at in dict.fromkeys(chosen)] or choose(briefs, ALL)


def _brief(
    columns: dict[str, Column], row: dict[str, str], shapes: dict[str, list[Feature]]
) -> Brief | None:
    def take(*names: str) -> str:
        return row.pop(title_among(columns, names), "").strip()

    cell, task, unit = take(*assignments.SEGMENT), take("task"), take(*assignments.UNIT)
    if not (cell or task):
        return None
    named = assignments.names_in(cell, shapes)
    fields = [("Task", task), ("Channel", take("channel"))]
    if lost := [name for name in named if name.casefold() not in shapes]:
        fields.append(("Warning", f"Not on the map: {', '.join(lost)}. Ask before you set out."))
    state = row.get(title_among(columns, assignments.STATE), "").strip()
    every, due = (columns.get(title_among(columns, t)) for t in (assignments.EVERY, ("due",)))
    check_ins: list[str] | None = None
    if every and (interval_s := assignments.interval_s(row.get(every.name, ""), every)):
        del row[every.name]
        fields.append(("Check in", f"every {wording.duration(interval_s)}"))
        check_ins = []
        if (
            due
            and due.kind == "time"
            and isinstance(first := due.value(row.pop(due.name, "")), float)
        ):
            times = (wording.local_time(first + n * interval_s) for n in range(CHECK_INS))
            check_ins = [f"{time:%H:%M}" for time in times]
    take("colour", "color")
    fields += [
        (name, _shown(column, text))
        for name, column in columns.items()
        if (text := row.get(name, "").strip())
    ]
    segments = [shape for name in named for shape in shapes.get(name.casefold(), ())]
    done = assignments.kind_of_state(state) == "done"
    return Brief(unit, named, segments, done, fields, check_ins)


def _shown(column: Column, text: str) -> str:
    value = column.value(text)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float) and column.kind == "time":
        return f"{wording.local_time(value):%a %H:%M}"
    return f"{text} {column.unit}".strip() if text[-1].isdigit() else text
