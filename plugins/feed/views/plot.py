"""The plot of a series. A feed's also shows whatever is wired into it.

Which channels show, and their names and notes, are the team's. The span of time, the runs, the
pause, the crosshair and the cursors are this viewer's alone.
"""

import math
import time
from collections.abc import Iterator
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QScrollBar, QWidget

from live_objects import LiveObject, Tile, Wire, safe_file_name
from plugins.feed import limits
from plugins.feed.views.cache import SeriesCache
from plugins.feed.views.chart import Chart
from plugins.feed.views.commands import Commands
from plugins.feed.views.curves import (
    RECENT_RUNS,
    Plotted,
    channel_keys,
    choose,
    flags,
    line_up,
    numeric_columns,
    run_names,
    shown_channels,
)
from plugins.feed.views.differences import Differences
from plugins.feed.views.frame import SeriesView
from plugins.feed.views.legend import Legend, LegendEntry
from plugins.feed.views.measuring import Measuring
from plugins.feed.views.saving import picture_of
from plugins.feed.views.settings import chosen_channels
from plugins.feed.views.strokes import Curve
from plugins.feed.views.subplots import arrange
from plugins.feed.views.time_axis import with_margins
from plugins.feed.views.upkeep import Upkeep
from plugins.feed.views.wording import age_text, time_text, value_text, with_unit
from plugins.feed.views.zoom import WINDOWS_S, Ends, Zoom, ends_of
from ui import kit

_UPDATE_INTERVALS_S = (0.03, 0.2)
_WORDS_INTERVAL_S = 0.2  # nobody reads figures that change faster
_RUNS_IN_THE_MENU = 30
_LEAST_LANE_PX = 44


class PlotView(SeriesView):
    wants_history = True

    def __init__(self, source: LiveObject, tile: Tile) -> None:
        super().__init__(source, tile)
        self.visible: list[Plotted] = []
        self._plotted: list[Plotted] = []
        self._curve_count = 0
        self._worded_at = -math.inf
        self._recall()
        self.zoom = Zoom(tile, self.touch)
        self.chart, self.legend, self.lanes = Chart(), Legend(), QScrollBar()
        self.measuring = Measuring(source, tile, self.zoom, self.touch)
        self.differences = Differences(tile, self.touch)
        self.upkeep = Upkeep(source, self.caches, tile, self.touch)
        self.chart.moved.connect(self._hold)
        self.chart.marked.connect(lambda *ends: self.measuring.put(ends))
        self.chart.pointed.connect(self._point)
        self.chart.changed.connect(self.touch)
        self.legend.toggled.connect(self._toggle)
        self.legend.more_asked.connect(self.open_settings)
        self.lanes.setAccessibleName("Lanes")
        self.lanes.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.lanes.valueChanged.connect(self.touch)
        tile.hold(self._stop_pointing)
        self._add_controls()
        (upper := QWidget()).setLayout(kit.row(self.chart, self.lanes, gap=0))
        self.lanes.hide()
        self.set_content(upper, self.legend, self.measuring)
        self.setFocusProxy(self.chart)
        if self.feed:
            tile.spawn(self.feed.follow_wires(self._plot_also))

    def _recall(self) -> None:
        hidden, run, colours = (
            self.tile.private.get(f"plot/{key}") for key in ("hidden", "run", "colours")
        )
        self._hidden = set(map(str, hidden)) if isinstance(hidden, list) else set()
        self._run = run if isinstance(run, str) else ""  # the only one to show; else recent ones
        held = colours.items() if isinstance(colours, dict) else ()
        self._colours = {name: n for name, n in held if isinstance(n, int) and n >= 0}

    def _add_controls(self) -> None:
        add = partial(kit.action, self)
        self._window = add("How much time to show…", self._open_windows, "ph.clock")
        self._runs = add("Which runs to show…", self._open_runs, "ph.stack")
        self._runs.setVisible(False)
        for action in (self._window, self._runs):
            self.button(action).setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.pause = add("Pause", self._pause_or_resume, "ph.pause", "P")
        whole = add("Show everything", partial(self.zoom.follow, "All"), "ph.arrows-out", "Home")
        self._measure = add("Measure between two cursors", self._measure_or_stop, "ph.ruler", "C")
        add("Left cursor to the pointer", partial(self._move_cursor, 0), "ph.arrow-line-left", "[")
        add(
            "Right cursor to the pointer", partial(self._move_cursor, 1), "ph.arrow-line-right", "]"
        )
        self._stack = add("One lane for each channel", self._restack, "ph.rows")
        self._subtract = add("Show how runs differ", self._subtract_or_stop, "ph.plus-minus", "D")
        self._link = add("Share the board's pointer and zoom", self._relink, "ph.link-simple")
        self._switches: list[QAction] = [self._measure, self._stack, self._subtract, self._link]
        for action in self._switches:
            action.setCheckable(True)
        self.commands = Commands(self, self.chart, self.zoom, self.measuring)
        add("Save as PNG…", lambda: self.tile.spawn(self._choose_picture()), "ph.image")
        self.measuring.bar.insertWidget(1, kit.tool_for(self.commands.place))
        for action in (self.pause, whole, self._measure, self.commands.zero, self._stack):
            self.button(action)
        self.button(self.commands.pin)

    async def _plot_also(self, wire: Wire) -> None:
        source = await self.source.team.get(wire.source, timeout=None)
        cache = SeriesCache(source, self.outdate, history=True, into=self.source)
        cache.reloaded = self.show_reloaded
        cache.set_shown(self.tile.visible)
        self.caches.append(cache)
        self.caches[1:] = sorted(self.caches[1:], key=lambda c: (c.source.name, c.source.id))
        try:
            await cache.run()
        finally:
            self.caches.remove(cache)
            self.touch()

    def shown_channels(self) -> list[str]:
        return shown_channels(self.caches, chosen_channels(self.tile.settings) or ())

    def row_count(self) -> int:
        return self.upkeep.rows if self.cache.summarised else self.cache.rows

    def can_advance(self) -> bool:
        return bool(self._plotted) and time.monotonic() - self._worded_at < _WORDS_INTERVAL_S

    def redraw(self) -> None:
        self._worded_at = time.monotonic()
        # The chosen run may have passed its retention, or be yet to be read.
        run = self._run if any(key.run == self._run for key in self.cache.channels) else ""
        self._choose(run)
        extent = self._extent()
        self.zoom.keep_step(extent, self._offset_s(extent[1]) is None)
        held, chart = self.zoom.held, self.chart
        chart.flags = [flag for each in self.caches for flag in flags(each, self._plotted)]
        self.measuring.keep_up(self.visible, self._offset_s(extent[1]), self.height() // 3)
        chart.cursors = self.measuring.cursors or self.zoom.cursors
        chart.measuring, chart.pointed_elsewhere = bool(self.measuring.cursors), self.zoom.pointer
        chart.moments = list(self._moments())
        self.advance()
        chart.describe()
        span, subtract = (chart.start, chart.end), self.tile.private.get("plot/differ") is True
        self.differences.keep_up(self.visible if subtract else (), span)
        self.upkeep.keep_up(self.visible, span, round(chart.area().width()))
        entries = [
            *map(self._entry, self._plotted),
            *map(self._difference, self.differences.curves),
        ]
        self.legend.show_entries(entries, QSize(self.width(), self.height() // 5))
        self.legend.setVisible(3 * self.legend.height() < self.height())

        stacked = self.tile.settings.get("stacked") is True
        states = chart.measuring, stacked, subtract, self.zoom.linked
        for action, on in zip(self._switches, states, strict=True):
            action.setChecked(on)
        self._stack.setEnabled(self.source.writable)
        self.commands.keep_up(self.visible)
        if (self.pause.text() == "Resume") != bool(held):
            kit.relabel(self.pause, *(("Resume", "ph.play") if held else ("Pause", "ph.pause")))
        self._window.setIconText(_length_text(held) if held else self.zoom.window)
        self._name_runs(run)
        status = " · ".join(filter(None, self._status_parts()))
        self.status.setText(status[:1].upper() + status[1:])

    def _choose(self, run: str) -> None:
        asked, colours = set(self.zoom.asked_channels), dict(self._colours)
        keys = [*self.shown_channels(), *asked]
        found = choose(self.caches, keys, run, self.palette(), colours)
        # Colours go out in the order of the feeds, whichever of them is read first.
        if colours != self._colours and all(c.channels or c.began_empty for c in self.caches):
            self._colours = dict(list(colours.items())[-4 * limits.PLOTTED_CHANNELS :])
            self.tile.private["plot/colours"] = self._colours
        self._curve_count = len(found)
        self._plotted = self.upkeep.limits.put_on(line_up(found[: limits.PLOTTED_CHANNELS]))
        self.visible = [
            each
            for each in self._plotted
            if each.curve.key not in self._hidden or each.channel_key in asked
        ]

    def _extent(self) -> Ends:
        spans = [(span, each) for each in self._plotted if (span := each.extent())]
        first = min((span[0] for span, _ in spans), default=0.0)
        last = max((span[1] for span, _ in spans), default=0.0)
        return first, last

    def _offset_s(self, at: float) -> float | None:
        dated = (each.cache for each in self._plotted if not each.channel.key.relative)
        return cache.utc_offset_s(at) if (cache := next(dated, None)) else None

    def advance(self) -> None:
        window_s, held = WINDOWS_S[self.zoom.window], self.zoom.held
        if held:
            span = held
        elif window_s:  # an earlier run may have got further than the present one
            ends = (own[1] for each in self._plotted if each.latest and (own := each.extent()))
            last = max(ends, default=0.0)
            span = with_margins(last - window_s, last)
        else:
            span = with_margins(*self._extent())
        # Redrawing more often than the curves move by a pixel would only warm the laptop.
        pixel_s = math.inf if held or not window_s else (span[1] - span[0]) / self.width()
        self.update_interval_s = min(max(pixel_s, _UPDATE_INTERVALS_S[0]), _UPDATE_INTERVALS_S[1])
        curves = [each.curve for each in self.visible]
        stacked = self.tile.settings.get("stacked") is True
        lanes = [*arrange(curves, stacked), *arrange(self.differences.curves, stacked)]
        room = max(3, (self.chart.height() - 36) // _LEAST_LANE_PX)
        self.lanes.setRange(0, max(0, len(lanes) - room))
        self.lanes.setPageStep(room)
        self.lanes.setVisible(len(lanes) > room)
        self.chart.draw(lanes[self.lanes.value() :][:room], span, self._offset_s(span[1]))

    def _moments(self) -> Iterator[float]:
        if self.zoom.relative and any(each.feed and each.feed.zeros for each in self.caches):
            yield 0.0
        if not self.zoom.relative and (playhead := self.zoom.shared.playhead):
            yield playhead.time

    def _status_parts(self) -> Iterator[str]:
        """Whatever is left out comes first, where a narrow tile still shows it."""
        if not self._plotted:
            yield "No numbers to plot. The table shows text."
            return
        if self.zoom.held and any(each.channel.live for each in self._plotted):
            yield "Paused"
        shown = len(channel_keys(self._plotted))
        if len(self._plotted) < self._curve_count:
            yield f"{len(self._plotted)} of {self._curve_count} curves"
        elif shown < (held := sum(len(numeric_columns(cache)) for cache in self.caches)):
            yield f"{shown} of {held:,} channels"
        if more := self.lanes.maximum():
            first, room = self.lanes.value(), self.lanes.pageStep()
            yield f"lanes {first + 1} to {first + room} of {more + room}"
        yield self.status.text()
        yield self.differences.remark
        if (offset_s := self.chart.time_axis.offset_s) is not None:
            yield time_text(self.chart.start, offset_s).partition(" ")[0]

    def _entry(self, plotted: Plotted) -> LegendEntry:
        channel, curve, held = plotted.channel, plotted.curve, self.zoom.held
        live = channel.live
        text, age_s = "", None  # where an earlier run happened to end is no reading
        if self.chart.pointed_time() is not None:
            sample = self.chart.sample_at_pointer(curve)
            text = value_text(sample[1] if sample else None, channel.key.column)
        elif held and (own := plotted.extent()) and not (live and held[0] <= own[1] <= held[1]):
            ends = dict.fromkeys(curve.range(*held) or [None])
            text = " to ".join(value_text(end, channel.key.column) for end in ends)
        elif plotted.latest:
            text = value_text(channel.value, channel.key.column)
            age_s = channel.stale_s(self.source.team.clock.now())
        text, hidden = text and with_unit(text, curve.unit), curve.key in self._hidden
        return LegendEntry(curve.key, curve.colour, curve.name, text, age_text(age_s), hidden)

    def _difference(self, curve: Curve) -> LegendEntry:
        sample = self.chart.sample_at_pointer(curve)
        text = with_unit(value_text(sample[1]), curve.unit) if sample else ""
        return LegendEntry(curve.key, curve.colour, curve.name, text, "", False)

    def _open_windows(self) -> None:
        names = {window: f"The last {window}" for window in WINDOWS_S}
        self.commands.choose(names | {"All": "Everything"}, self.zoom.follow)

    def _name_runs(self, run: str) -> None:
        most = self.cache.channels.runs.most
        recent = f"{RECENT_RUNS} of {most} runs" if most > RECENT_RUNS else f"{most} runs"
        self._runs.setIconText(run_names(self.cache).get(run, "") if run else recent)
        if self._runs.isVisible() != (most > 1):
            self._runs.setVisible(most > 1)
            self.fit_buttons()

    def _open_runs(self) -> None:
        names = dict(list(run_names(self.cache).items())[:_RUNS_IN_THE_MENU])
        self.commands.choose({"": f"The last {RECENT_RUNS} runs together"} | names, self._show_run)

    def _show_run(self, run: str) -> None:
        self._run = self.tile.private["plot/run"] = run
        self.zoom.hold(None)

    def _hold(self, start: float, end: float) -> None:
        if start < end and ends_of((start, end)):
            self.chart.start, self.chart.end = start, end  # the next notch may come before a frame
            self.zoom.hold((start, end))

    def _pause_or_resume(self) -> None:
        self.zoom.hold(None if self.zoom.held else (self.chart.start, self.chart.end))

    def _point(self) -> None:
        x = self.chart.pointer
        self.zoom.point(None if x is None else self.chart.time_at(x), channel_keys(self.visible))
        self.touch()

    def _stop_pointing(self) -> None:
        if self.chart.pointer is not None:
            self.zoom.point(None, ())

    def _usual_cursors(self) -> Ends:
        start, end = self.chart.start, self.chart.end
        return self.zoom.cursors or (start + (end - start) / 4, end - (end - start) / 4)

    def _measure_or_stop(self) -> None:
        self.measuring.put(None if self.measuring.cursors else self._usual_cursors())

    def _move_cursor(self, side: int) -> None:
        other = (self.measuring.cursors or (self.chart.start, self.chart.end))[1 - side]
        time = self.chart.time_meant()
        self.measuring.put((min(time, other), max(time, other)))

    def _toggle(self, key: str) -> None:
        self._hidden ^= {key}
        self.tile.private["plot/hidden"] = sorted(self._hidden)
        self.touch()

    def _restack(self) -> None:
        self.tile.settings["stacked"] = self._stack.isChecked()

    def _subtract_or_stop(self) -> None:
        self.tile.private["plot/differ"] = self._subtract.isChecked()
        self.touch()

    def _relink(self) -> None:
        self.zoom.link(self._link.isChecked())

    async def _choose_picture(self) -> None:
        name, kinds = safe_file_name(f"{self.source.name}.png"), "PNG pictures (*.png)"
        if path := await kit.ask_save(self.dialog_parent(), "Save as PNG", name, kinds):
            self.save_picture(str(path))

    def save_picture(self, path: str) -> None:
        self.refresh()
        picture = picture_of(self, (self.chart, self.legend, self.measuring))
        self.tile.notify(f"Saved {path}" if picture.save(path) else f"Could not write {path}")


def _length_text(span: Ends) -> str:
    seconds = span[1] - span[0]
    for size, unit in (
        (86_400, "d"),
        (3600, "h"),
        (60, "min"),
        (1, "s"),
        (1e-3, "ms"),
        (1e-6, "µs"),
    ):
        if seconds >= size:
            return f"{float(f'{seconds / size:.2g}'):g} {unit}"
    return f"{seconds * 1e9:.3g} ns"
