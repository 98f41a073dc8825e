"""A series on paper: its plot as lines, and its latest values or rows as text."""

from collections.abc import Sequence
from functools import partial
from html import escape

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPaintDevice, QPainter, QPalette, QPen

from live_objects import LiveObject, Page, wording
from plugins.feed import limits
from plugins.feed.views.cache import SeriesCache
from plugins.feed.views.channels import Channel
from plugins.feed.views.chart import Flag
from plugins.feed.views.curves import choose, flags, line_up, numeric_columns, shown_channels
from plugins.feed.views.limit_lines import LimitLines
from plugins.feed.views.marks import bounds
from plugins.feed.views.reads import add_detail
from plugins.feed.views.settings import channel_key, chosen_channels
from plugins.feed.views.strokes import Curve
from plugins.feed.views.time_axis import TimeAxis, round_step, with_margins
from plugins.feed.views.wording import time_text, value_text, with_unit

_ROWS, _COLUMNS = 200, 20
_LEFT, _BELOW, _TITLE, _LEAST_LANE, _MOST_LANES = 58, 20, 18, 70, 10
_DETAIL = 3  # steps to a pixel, since paper is finer than a screen
_QUIET, _RULE, _LIMIT = QColor("#676c7b"), QColor("#e1e3ea"), QColor("#c62f3e")
_Align = Qt.AlignmentFlag


async def plot(source: LiveObject, page: Page) -> str:
    """All of its time, in a lane for each unit."""
    present = {info.id for info in source.team.objects()}
    caches = [SeriesCache(source, lambda: None, history=True)]
    wired = {wire.source for wire in source.wires} & present if caches[0].feed else ()
    for other in sorted(wired):
        caches.append(
            SeriesCache(await source.team.get(other), lambda: None, history=True, into=source)
        )
    for cache in caches:
        await cache.read_once()
    keys = shown_channels(caches, chosen_channels(page.settings) or ())
    found = choose(caches, keys, "", QPalette(QColor("white")), {})
    plotted = line_up([each for each in found[: limits.PLOTTED_CHANNELS] if each.extent()])
    if not (spans := [span for each in plotted if (span := each.extent())]):
        return page.note("It has no readings to plot.")
    first, last = min(span[0] for span in spans), max(span[1] for span in spans)
    limited = LimitLines(source.team)
    await limited.find([cache.source.id for cache in caches])
    plotted = limited.put_on(plotted)
    for cache in (cache for cache in caches if not cache.thinned):
        for each in (each for each in plotted if each.cache is cache):
            start, end = first - each.curve.shift, last - each.curve.shift
            if start < end and each.curve.trace.lacks_detail(start, end, 0):
                await add_detail(cache, [each.channel], start, end, page.width * _DETAIL)
    dated = [each.cache for each in plotted if not each.channel.key.relative]
    offset_s = dated[0].utc_offset_s(last) if dated else None
    stacked = page.settings.get("stacked") is True and len(plotted) <= _MOST_LANES
    lanes: dict[str, list[Curve]] = {}
    for curve in (each.curve for each in plotted):
        lanes.setdefault(curve.key if stacked else curve.axis, []).append(curve)
    drawn = list(lanes.values())[:_MOST_LANES]
    height = max(page.height, _LEAST_LANE * len(drawn) + _BELOW)
    notes = [flag for cache in caches for flag in flags(cache, plotted)]
    span, size = with_margins(first, last), (page.width, height)
    html = page.drawing(partial(_paint, drawn, notes, span, offset_s, size), height=height)
    curves = [curve for lane in drawn for curve in lane]
    legend = " &nbsp; ".join(
        f'<b style="color:{curve.colour.name()}">━</b>&nbsp;{escape(curve.name)}'
        for curve in curves
    )
    remarks = [f"{time_text(first, offset_s, 1)} to {time_text(last, offset_s, 1)}"]
    if len(curves) < len(found):
        remarks.append(f"{len(curves)} of {len(found)} curves")
    if len(keys) < (held := sum(len(numeric_columns(cache)) for cache in caches)):
        remarks.append(f"{len(keys)} of its {held:,} channels")
    if any(cache.thinned for cache in caches):
        remarks.append("this laptop stores only a part of it")
    html += f'<p style="font-size:11px; margin:0">{legend}</p>'
    return html + page.note(" · ".join(remarks))


async def latest(source: LiveObject, page: Page) -> str:
    """Each channel's last value, with its age."""
    cache, chosen = SeriesCache(source, lambda: None, history=False), chosen_channels(page.settings)

    def row(channel: Channel) -> tuple[str, str, str]:
        value = with_unit(value_text(channel.value, channel.key.column), channel.key.unit)
        taken = channel.provenance.taken
        age = "Recorded" if taken is None else wording.ago(page.time - taken)
        return cache.label(channel), value, age

    await cache.read_once()
    channels = list(cache.channels.latest())
    picked = [each for each in channels if channel_key(cache, each.key.column) in (chosen or ())]
    if not channels:
        return page.note("It has no readings.")
    return page.table([("Channel", "Latest value", "Measured"), *map(row, picked or channels)])


async def rows(source: LiveObject, page: Page) -> str:
    """The newest rows."""
    cache = SeriesCache(source, lambda: None, history=False)
    found = list[tuple[str, dict[str, str]]]()
    await cache.read_once()
    for series in cache.recent():
        names = {}
        for column in series.columns:
            unit = cache.unit(column, series.units.get(column, ""))
            names[column] = cache.name(column) + (f" ({unit})" if unit else "")
        for index in range(max(len(series.time) - _ROWS, 0), len(series.time)):
            time = float(series.time[index])
            when = time_text(time, None if series.relative else cache.utc_offset_s(time))
            cells = {names[c]: _cell(values[index], c) for c, values in series.columns.items()}
            found.append((when, cells))
    if not found:
        return page.note("It has no readings.")
    every = list(dict.fromkeys(title for _, cells in found[-_ROWS:] for title in cells))
    titles = every[:_COLUMNS]
    shown = [[when, *(cells.get(title) for title in titles)] for when, cells in found[-_ROWS:]]
    more = page.note(f"These are its newest {_ROWS} rows.") * (len(shown) == _ROWS)
    if len(titles) < len(every):
        more += page.note(f"Only {len(titles)} of their {len(every):,} columns fit on paper.")
    return page.table([["Time", *titles], *shown]) + more


def _cell(value: float | str | None, column: str) -> str:
    if value is None or value != value:
        return ""
    return value_text(value if isinstance(value, str) else float(value), column)


def _paint(
    lanes: Sequence[Sequence[Curve]],
    notes: Sequence[Flag],
    span: tuple[float, float],
    offset_s: float | None,
    size: tuple[int, int],
    device: QPaintDevice,
) -> None:
    whole = QRectF(_LEFT, 0, size[0] - _LEFT - 8, size[1] - _BELOW)
    axis, font = TimeAxis(), QFont()
    axis.offset_s = offset_s
    font.setPixelSize(10)
    step, times = axis.ticks(*span, whole.width())

    def x_of(time: float) -> float:
        return whole.left() + (time - span[0]) / (span[1] - span[0]) * whole.width()

    with QPainter(device) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(font)
        for time, text in zip(times, axis.tickStrings(times, 1, step), strict=True):
            painter.setPen(QPen(_RULE, 0.6))
            painter.drawLine(QLineF(x_of(time), _TITLE, x_of(time), whole.bottom()))
            painter.setPen(_QUIET)
            left = min(x_of(time) - 40, size[0] - 40 - 3 * len(text))
            painter.drawText(QRectF(left, whole.bottom() + 3, 80, 14), _Align.AlignHCenter, text)
        tall = whole.height() / len(lanes)
        for index, curves in enumerate(lanes):
            box = QRectF(whole.left(), index * tall + _TITLE, whole.width(), tall - _TITLE)
            _paint_lane(painter, box, curves, span)
        shown = [note for note in notes if span[0] <= note.time <= span[1]]
        for index, note in enumerate(shown):
            x, text = x_of(note.time), wording.shortened(note.text, 36)
            painter.setPen(QPen(_QUIET, 0.8, Qt.PenStyle.DashLine))
            painter.drawLine(QLineF(x, _TITLE, x, whole.bottom()))
            late = x > whole.center().x()
            room = QRectF(x - 243 if late else x + 3, _TITLE + 2 + 12 * (index % 4), 240, 14)
            painter.drawText(room, _Align.AlignRight if late else _Align.AlignLeft, text)


def _paint_lane(
    painter: QPainter, box: QRectF, curves: Sequence[Curve], span: tuple[float, float]
) -> None:
    steps = round(box.width()) * _DETAIL
    lines = [c.trace.line(span[0] - c.shift, span[1] - c.shift, steps) for c in curves]
    values = np.clip(np.concatenate([line.value for line in lines]), -1e300, 1e300)
    low, high = float(values.min()), float(values.max())
    pad = max((high - low) / 20, abs(high) * 1e-9) if high > low else abs(high) / 10 or 1
    low, high = low - pad, high + pad
    step = round_step((high - low) * min(0.3, 26 / box.height()))
    for count in range(int(np.ceil(low / step)), int(np.floor(high / step)) + 1):
        y = box.bottom() - (count * step - low) / (high - low) * box.height()
        painter.setPen(QPen(_RULE, 0.6))
        painter.drawLine(QLineF(box.left(), y, box.right(), y))
        painter.setPen(_QUIET)
        room, text = QRectF(0, y - 7, _LEFT - 5, 14), f"{count * step + 0.0:.9g}"
        painter.drawText(room, _Align.AlignRight | _Align.AlignVCenter, text)
    name = wording.shortened(", ".join(curve.name for curve in curves), 70)
    unit = f" ({curves[0].unit})" if curves[0].unit else ""
    painter.drawText(QPointF(box.left(), box.top() - 4), name + unit)
    for value, _, words in bounds(curves):
        if low <= value <= high:
            y = box.bottom() - (value - low) / (high - low) * box.height()
            painter.setPen(QPen(_LIMIT, 0.8, Qt.PenStyle.DashLine))
            painter.drawLine(QLineF(box.left(), y, box.right(), y))
            painter.drawText(QRectF(box.left(), y - 14, box.width(), 14), _Align.AlignRight, words)
    for curve, line in zip(curves, lines, strict=True):
        xs = box.left() + (line.time + curve.shift - span[0]) / (span[1] - span[0]) * box.width()
        ys = box.bottom() - (np.clip(line.value, low, high) - low) / (high - low) * box.height()
        for run in np.split(
            np.column_stack((xs, ys)), np.flatnonzero(~line.joined[: len(xs) - 1]) + 1
        ):
            pen = QPen(curve.colour, 1.1 if len(run) > 1 else 3, c=Qt.PenCapStyle.RoundCap)
            painter.setPen(pen)
            points = [QPointF(x, y) for x, y in run.tolist()]
            if len(points) == 1:
                painter.drawPoint(points[0])
            else:
                painter.drawPolyline(points)
