"""`muster status --watch` in a terminal: each peer's round trip, loss and repairs, plotted live."""

import asyncio
from collections.abc import Sequence
from math import ceil
from time import monotonic

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.table import Table
from rich.text import Text

from live_objects import Team, TeamStatus
from ui import network_facts as facts

_BARS = " ▁▂▃▄▅▆▇█"
_PLAIN_BARS = " ..::||##"
_NAME_CELLS = 18
_GAP_CELLS = 2

_Point = tuple[float | None, str]
"""A value and its colour."""


async def watch(team: Team) -> None:
    console, seen = Console(highlight=False), facts.StatusTracker()
    with Live(console=console, auto_refresh=False) as live:
        while True:
            seen.add(status := team.status(), monotonic())
            live.update(picture(team.name, status, seen, console), refresh=True)
            await asyncio.sleep(facts.POLL_S)


def picture(
    team: str, status: TeamStatus, seen: facts.StatusTracker, console: Console
) -> RenderableType:
    """All words go in as `Text`, so that a teammate's name is never markup."""
    above = [Text.assemble((team, "bold"), "  ", (seen.traffic, "dim"))]
    above += map(Text, facts.site_lines(status))
    if not seen.histories:
        return Group(*above, Text("\nNobody is in reach. `muster doctor` finds out why."))
    legend = Text("  ").join(Text(name, colour) for name, colour in facts.REPAIRS.items())
    below = [Text.assemble(("Repairs: ", "dim"), legend)]
    below += [Text(dropped, "dim")] if (dropped := facts.dropped(status)) else []
    spare_lines = console.height - len(above) - len(below) - 5
    lines_each = spare_lines // len(seen.histories)
    return Group(*above, Text(), _plots(seen, console, min(4, lines_each - 1)), *below)


def _plots(seen: facts.StatusTracker, console: Console, height: int) -> Table:
    width = max(8, min(facts.POINTS, (console.width - _NAME_CELLS) // 3 - _GAP_CELLS))
    histories = list(seen.histories.values())
    round_trip = "Round trip" if width > 22 else "RTT"
    columns = [
        (round_trip, "{:.1f} ms", 1, [_coloured(each, each.rtt_ms) for each in histories]),
        ("Loss", "{:.1f}%", 2, [_coloured(each, each.loss_percent) for each in histories]),
        ("Repairs", "{:.0f}/s", 2, [list(map(_repairs, each.repairs_per_s)) for each in histories]),
    ]
    table = Table(box=None, pad_edge=False, padding=(0, _GAP_CELLS, 0, 0))
    table.add_column(f"Last {width * facts.POLL_S:.0f} s", width=_NAME_CELLS, no_wrap=True)
    rows = [[_about(each, height)] for each in histories]
    bars = _PLAIN_BARS if console.options.ascii_only else _BARS
    for title, form, least, series in columns:
        shown = [points[-width:] for points in series]
        top = facts.round_up(max([least, *(value or 0 for each in shown for value, _ in each)]))
        table.add_column(
            f"{title}, to {form.format(top)}".replace(".0", ""), width=width, no_wrap=True
        )
        for row, points in zip(rows, shown, strict=True):
            latest = Text("" if points[-1][0] is None else form.format(points[-1][0]))
            if height < 1:  # with many peers, the figure goes beside its plot
                latest.align("right", 9)
                lines = [_plot(points, top, max(1, width - 9), 1, bars)[0] + latest]
            else:
                latest.align("right", width)
                lines = [*_plot(points, top, width, height, bars), latest]
            row.append(Text("\n", no_wrap=True).join(lines))
    for row in rows:
        table.add_row(*row)
    return table


def _about(history: facts.History, height: int) -> Text:
    link = history.link
    lines = [Text(link.peer.member.name, f"bold {link.peer.member.colour}")]
    lines += [Text(facts.path(link), "dim")] * (height >= 1)
    return Text("\n" * max(0, height - 1)) + Text("\n").join(lines)


def _coloured(history: facts.History, values: Sequence[float | None]) -> list[_Point]:
    return [(value, history.link.peer.member.colour) for value in values]


def _repairs(rates: Sequence[float]) -> _Point:
    """Their sum, in the colour of the commonest kind."""
    return sum(rates), max(zip(rates, facts.REPAIRS.values(), strict=True))[1]


def _plot(points: Sequence[_Point], top: float, width: int, height: int, bars: str) -> list[Text]:
    """Bars, the newest at the right. Zero is a dim line, and what was not measured is blank."""
    points = points[-width:]
    lines = [Text(" " * (width - len(points))) for _ in range(height)]
    for value, colour in points:
        eighths = 0 if value is None else max(1, ceil(value / top * 8 * height))
        for level, line in enumerate(lines):
            line.append(bars[min(8, max(0, eighths - 8 * level))], colour if value else "dim")
    return lines[::-1]
