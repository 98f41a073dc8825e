"""The report's charts, drawn by matplotlib as SVG whose words stay text."""

import io
import math
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator, MultipleLocator, PercentFormatter

from spark_export.report.facts import Facts
from spark_export.report.wording import moment, printable

INK, QUIET, PALE = "#1f2933", "#616e7c", "#e4e7eb"
BLUE, RED, AMBER = "#2563a8", "#c53030", "#b7791f"
PATHS = {"direct": BLUE, "lateral": "#2f9e8f", "request": AMBER, "catch-up": RED}
WIDE, HALF = 9.0, 4.4
_TICKS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400)

_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "muster",
    "text.parse_math": False,  # a name may hold dollar signs
    "font.size": 9,
    "text.color": INK,
    "axes.edgecolor": PALE,
    "axes.labelcolor": QUIET,
    "axes.titlesize": 9,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.color": QUIET,
    "ytick.color": QUIET,
    "ytick.left": False,
    "grid.color": PALE,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
}


def draw(facts: Facts) -> dict[str, str]:
    """Each chart that has something to show, as an `<svg>` element."""
    charts: dict[str, Callable[[Facts], Figure | None]] = {
        "timeline": _timeline,
        "shares": _shares,
        "graph": _graph,
        "paths": _paths,
        "trends": _trends,
    }
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        # The browser draws the words, in any script; matplotlib only estimates their width.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        return {name: _svg(figure) for name, chart in charts.items() if (figure := chart(facts))}


def _svg(figure: Figure) -> str:
    text = io.StringIO()
    unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    figure.savefig(text, format="svg", metadata=unsigned)
    return text.getvalue()[text.getvalue().index("<svg") :]


def _label(name: str) -> str:
    name = printable(name)
    return name if len(name) <= 22 else name[:21] + "…"


def _lanes(names: list[str], width: float, height_each: float) -> tuple[Figure, Axes]:
    figure = Figure((width, 0.9 + height_each * len(names)))
    axes = figure.subplots()
    axes.set_yticks(range(len(names)), [_label(name) for name in names], color=INK)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.grid(axis="x")
    return figure, axes


def _timeline(facts: Facts) -> Figure | None:
    if not facts.exercise or not facts.participation:
        return None
    lanes = {row["member"]: lane for lane, row in enumerate(facts.participation)}
    figure, axes = _lanes([row["member_name"] for row in facts.participation], WIDE, 0.45)

    def band(row: dict[str, Any], **style: Any) -> None:
        if row["member"] in lanes and row["start"] is not None:
            span = (row["start"], row["end"] - row["start"])
            axes.broken_barh([span], (lanes[row["member"]] - 0.4, 0.8), **style)

    outage: dict[str, Any] = {
        "facecolor": "#fde8e8",
        "edgecolor": RED,
        "hatch": "////",
        "linewidth": 0.6,
    }
    breaks = [row for row in facts.outages if row["cause"] != "left"]
    for row in facts.sessions:
        band(row, facecolor=PALE)
    for row in breaks:
        band(row, **outage)
    peak = max((row["actions"] for row in facts.timeline), default=1) or 1
    bars = []
    for row in facts.timeline:
        if row["member"] in lanes:
            left, right = row["time"], row["time"] + row["width_s"] * 0.85
            foot = lanes[row["member"]] + 0.4
            top = foot - 0.06 - 0.72 * math.sqrt(row["actions"] / peak)
            bars.append([(left, foot), (left, top), (right, top), (right, foot)])
    axes.add_collection(PolyCollection(bars, facecolor=BLUE))

    start = min([facts.exercise["start"], *(row["start"] for row in breaks)])
    end = max([facts.exercise["end"] + 1, *(row["end"] for row in breaks)])
    margin = (end - start) * 0.02
    axes.set_xlim(start - margin, end + margin)
    step = next((each for each in _TICKS_S if (end - start) / each <= 9), (end - start) / 8)
    form = "%H:%M:%S" if step < 60 else "%H:%M" if step < 21600 else "%d %b %H:%M"
    axes.xaxis.set_major_locator(MultipleLocator(step))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda time, _: moment(time).strftime(form)))
    keys: list[Artist] = [Patch(color=PALE, label="running"), Patch(color=BLUE, label="actions")]
    if breaks:
        keys.append(Patch(label="out of reach", **outage))
    if raised := [row for row in facts.alerts if row["member"] in lanes]:
        spots = [row["time"] for row in raised], [lanes[row["member"]] - 0.3 for row in raised]
        keys += axes.plot(
            *spots, "v", color=AMBER, markeredgecolor="white", markersize=8, label="alert"
        )
    figure.legend(handles=keys, loc="outside upper right", ncols=len(keys))
    return figure


def _shares(facts: Facts) -> Figure | None:
    if not any(row["actions"] for row in facts.participation):
        return None
    figure, axes = _lanes([row["member_name"] for row in facts.participation], HALF, 0.36)
    shares = [row["share"] for row in facts.participation]
    bars = axes.barh(range(len(shares)), shares, 0.6, color=BLUE)
    axes.bar_label(bars, [f"{row['actions']:,}" for row in facts.participation], padding=4)
    axes.set_xlim(0, max(shares) * 1.25)
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set_xlabel("share of all actions")
    return figure


def _graph(facts: Facts) -> Figure | None:
    members = facts.participation
    if len(members) < 2:
        return None
    figure = Figure((HALF, 3.0 if len(members) < 12 else HALF))
    axes = figure.subplots()
    axes.set_axis_off()
    turns = [math.pi * (2 * index + 1) / len(members) for index in range(len(members))]
    spots = {
        row["member"]: (-math.sin(turn), math.cos(turn))
        for row, turn in zip(members, turns, strict=True)
    }
    most = max((row["occasions"] for row in facts.collaboration), default=1)
    for row in facts.collaboration:
        if row["member"] in spots and row["other_member"] in spots:
            xs, ys = zip(spots[row["member"]], spots[row["other_member"]], strict=True)
            strength = row["occasions"] / most
            axes.plot(xs, ys, color=BLUE, alpha=0.15 + 0.4 * strength, linewidth=0.5 + 5 * strength)
    for row in members:
        x, y = spots[row["member"]]
        size = 7 + 20 * math.sqrt(row["share"] or 0)
        fill = BLUE if row["actions"] else "white"
        axes.plot(x, y, "o", markersize=size, markerfacecolor=fill, markeredgecolor=BLUE)
        # Around a crowded circle, names point outwards; around a sparse one, they sit clear of it.
        sideways = abs(x) > (0.3 if len(members) > 8 else 0.9)
        reach = size / 2 + 4
        axes.annotate(
            _label(row["member_name"]),
            (x, y),
            (math.copysign(reach, x), 0) if sideways else (0, math.copysign(reach, y + 0.01)),
            textcoords="offset points",
            ha=("left" if x > 0 else "right") if sideways else "center",
            va="center" if sideways else "bottom" if y > -0.01 else "top",
        )
    axes.set(xlim=(-1.6, 1.6), ylim=(-1.3, 1.3))
    return figure


def _paths(facts: Facts) -> Figure | None:
    counts: dict[str, dict[str, int]] = {}
    for row in facts.latency:
        counts.setdefault(row["member_name"], {})[row["path"]] = row["deliveries"]
    if not counts:
        return None
    figure, axes = _lanes(list(counts), WIDE, 0.3)
    left = [0.0] * len(counts)
    for path, colour in PATHS.items():
        shares = [each.get(path, 0) / sum(each.values()) for each in counts.values()]
        axes.barh(range(len(counts)), shares, 0.65, left, color=colour, label=path)
        left = [before + share for before, share in zip(left, shares, strict=True)]
    axes.set_xlim(0, 1)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside upper right", ncols=len(PATHS))
    return figure


def _trends(facts: Facts) -> Figure | None:
    team = facts.exercise and facts.exercise["team"]
    rows = [row for row in facts.trends if row["team"] == team and not row["stray"]]
    if len(rows) < 2:
        return None
    panels = {
        "balance": "Balance (1 is even)",
        "median_response_s": "Median response, s",
        "outage_s": "Time cut off, s",
        "p95_latency_ms": "95% delivered within, ms",
    }
    figure = Figure((WIDE, 2.1))
    for axes, (column, title) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
        values = [math.nan if row[column] is None else row[column] for row in rows]
        axes.plot([row["exercise"] for row in rows], values, "o-", color=BLUE, markersize=3)
        axes.set(title=title, xlabel="exercise")
        axes.set_ylim(0, 1.1 * max([1, *(each for each in values if not math.isnan(each))]))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.grid(axis="y")
    return figure
