"""The plot of a series. A feed's also shows whatever is wired into it.

Which channels show, and their names and notes, are the team's. The span of time, the runs, the
pause and the crosshair are this viewer's alone.
"""

import math
from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QMenu, QWidget

from live_objects import LiveObject, Tile, Wire, safe_file_name
from plugins.feed import limits
from plugins.feed.model import Feed, PinnedNote, finite
from plugins.feed.views.cache import SeriesCache
from plugins.feed.views.chart import Chart
from plugins.feed.views.curves import (
    RECENT_RUNS,
    Plotted,
    choose,
    flags,
    line_up,
    run_names,
    shown_channels,
)
from plugins.feed.views.frame import SeriesView
from plugins.feed.views.legend import Legend, LegendEntry
from plugins.feed.views.note_dialog import NoteDialog
from plugins.feed.views.settings import chosen_channels
from plugins.feed.views.time_axis import with_margins
from plugins.feed.views.wording import age_text, time_text, value_text, with_unit
from ui import kit

_WINDOWS_S = {"All": None, "1 s": 1, "10 s": 10, "1 min": 60, "10 min": 600, "1 h": 3600}
_UPDATE_INTERVALS_S = (0.04, 0.2)
_VALUES_IN_A_NOTE = 3
_RUNS_IN_THE_MENU = 30


class PlotView(SeriesView):
    wants_history = True

    def __init__(self, source: LiveObject, tile: Tile) -> None:
        super().__init__(source, tile)
        self.held: tuple[float, float] | None = None  # the span while paused or zoomed
        self._window_s: float | None = None
        self._hidden: set[str] = set()
        self._run = ""  # the only one to show; else the recent ones
        self._plotted: list[Plotted] = []
        self.chart, self.legend = Chart(), Legend()
        self.chart.moved.connect(self._hold)
        self.chart.changed.connect(self.touch)
        self.chart.opened.connect(self._open_note)
        self.legend.toggled.connect(self._toggle)
        self._add_controls()
        self.set_content(self.chart, self.legend)
        if self.feed:
            tile.spawn(self.feed.follow_wires(self._plot_also))
        self._recall()

    def _recall(self) -> None:
        own = self.tile.private
        window, held, hidden, run = (
            own.get(f"plot/{k}") for k in ("window", "held", "hidden", "run")
        )
        if isinstance(window, str) and window in _WINDOWS_S:
            self.follow(window)
        if isinstance(held, list) and len(held) == 2:
            self._hold(*(finite(end) or 0.0 for end in held))
        self._hidden = set(map(str, hidden)) if isinstance(hidden, list) else set()
        self._run = run if isinstance(run, str) else ""

    def _add_controls(self) -> None:
        self._window = kit.action(self, "How much time to show…", self._open_windows, "ph.clock")
        self._window.setIconText("All")
        self.button(self._window).setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._runs = kit.action(self, "Which runs to show…", self._open_runs, "ph.stack")
        self._runs.setVisible(False)
        self.button(self._runs).setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.pause = kit.action(self, "Pause", self._pause_or_resume, "ph.pause", "P")
        self._whole = kit.action(
            self, "Show everything", partial(self.follow, "All"), "ph.arrows-out", "Home"
        )
        self._stack = kit.action(self, "One lane for each channel", self._restack, "ph.rows")
        self._stack.setCheckable(True)
        self._pin = kit.action(self, "Pin a note…", self._pin_here, "ph.push-pin", "N")
        self._pin.setVisible(bool(self.feed))
        kit.action(
            self, "Save as PNG…", lambda: self.tile.spawn(self._choose_picture()), "ph.image"
        )
        for action in (self.pause, self._whole, self._stack, self._pin):
            self.button(action)

    async def _plot_also(self, wire: Wire) -> None:
        source = await self.source.team.get(wire.source, timeout=None)
        cache = SeriesCache(source, self.outdate, history=True, into=self.source)
        cache.set_shown(self.tile.visible)
        self.caches.append(cache)
        self.caches[1:] = sorted(self.caches[1:], key=lambda other: other.source.id)
        try:
            await cache.run()
        finally:
            self.caches.remove(cache)
            self.touch()

    def shown_channels(self) -> list[str]:
        return shown_channels(self.caches, chosen_channels(self.tile.settings) or ())

    def redraw(self) -> None:
        # The chosen run may have passed its retention, or be yet to be read.
        run = self._run if any(key.run == self._run for key in self.cache.channels) else ""
        found = choose(self.caches, self.shown_channels(), run, self.palette())
        self._plotted = plotted = line_up(found[: limits.PLOTTED_CHANNELS])
        spans = [(span, each) for each in plotted if (span := each.extent())]
        dated = [each.cache for _, each in spans if not each.channel.key.relative]
        first = min((span[0] for span, _ in spans), default=0.0)
        last = max((span[1] for span, _ in spans), default=0.0)
        if self._window_s:  # an earlier run may have got further than the present one
            last = max((span[1] for span, each in spans if each.latest), default=last)
            first = last - self._window_s
        span = self.held or with_margins(first, last)

        # Redrawing more often than the curves move by a pixel would only warm the laptop.
        pixel_s = math.inf if self.held else (span[1] - span[0]) / self.width()
        self.update_interval_s = min(max(pixel_s, _UPDATE_INTERVALS_S[0]), _UPDATE_INTERVALS_S[1])

        stacked = self.tile.settings.get("stacked") is True
        self.chart.flags = [flag for each in self.caches for flag in flags(each, plotted)]
        visible = [each.curve for each in plotted if each.curve.key not in self._hidden]
        self.chart.draw(visible, span, dated[0].utc_offset_s(last) if dated else None, stacked)
        self.legend.show_entries(list(map(self._entry, plotted)), self.width())
        self.legend.setVisible(3 * self.legend.height() < self.height())
        self._stack.setChecked(stacked)
        for shared in (self._stack, self._pin):
            shared.setEnabled(self.source.writable)
        self._name_runs(run)
        if len(found) > len(plotted):
            self.status.setText(f"{self.status.text()} · {len(plotted)} of {len(found)} curves")
        if not plotted:
            self.status.setText("No numbers to plot. The table shows text.")
        elif dated:
            day = time_text(span[0], self.chart.time_axis.offset_s).partition(" ")[0]
            self.status.setText(f"{self.status.text()} · {day}")
        if self.held and any(each.channel.live for each in plotted):
            self.status.setText(f"Paused · {self.status.text()}")

    def _entry(self, plotted: Plotted) -> LegendEntry:
        channel, curve = plotted.channel, plotted.curve
        value, age_s = channel.value, channel.stale_s(self.source.team.clock.now())
        if self.chart.pointer is not None:
            sample = self.chart.sample_at_pointer(curve)
            value, age_s = sample[1] if sample else None, None
        text = with_unit(value_text(value, channel.key.column), curve.unit)
        hidden = curve.key in self._hidden
        if not plotted.latest and self.chart.pointer is None:
            text, age_s = "", None  # where an earlier run happened to end is no reading
        return LegendEntry(curve.key, curve.colour, curve.name, text, age_text(age_s), hidden)

    def follow(self, window: str) -> None:
        self._window_s = _WINDOWS_S[window]
        self._window.setIconText(window)
        self.tile.private["plot/window"] = window
        self._set_held(None)

    def _open_windows(self) -> None:
        names = {window: f"The last {window}" for window in _WINDOWS_S}
        self._open_menu(names | {"All": "Everything"}, self.follow)

    def _name_runs(self, run: str) -> None:
        most = self.cache.channels.runs.most
        recent = f"{RECENT_RUNS} of {most} runs" if most > RECENT_RUNS else f"{most} runs"
        self._runs.setIconText(run_names(self.cache).get(run, "") if run else recent)
        if self._runs.isVisible() != (most > 1):
            self._runs.setVisible(most > 1)
            self.fit_buttons()

    def _open_runs(self) -> None:
        names = list(run_names(self.cache).items())[:_RUNS_IN_THE_MENU]
        self._open_menu({"": f"The last {RECENT_RUNS} runs together"} | dict(names), self._show_run)

    def _show_run(self, run: str) -> None:
        self._run = self.tile.private["plot/run"] = run
        self._set_held(None)

    def _open_menu(self, names: Mapping[str, str], pick: Callable[[str], None]) -> None:
        def fill(menu: QMenu) -> None:
            for key, name in names.items():
                kit.action(menu, kit.caption(name), partial(pick, key))

        kit.pop_menu(self.dialog_parent(), fill)

    def _hold(self, start: float, end: float) -> None:
        if limits.EARLIEST_TIME_S < start < end < limits.LATEST_TIME_S:
            self.chart.start, self.chart.end = start, end  # the next notch may come before a frame
            self._set_held((start, end))

    def _pause_or_resume(self) -> None:
        self._set_held(None if self.held else (self.chart.start, self.chart.end))

    def _set_held(self, span: tuple[float, float] | None) -> None:
        if bool(span) != bool(self.held):
            kit.relabel(self.pause, *(("Resume", "ph.play") if span else ("Pause", "ph.pause")))
        self.held = span
        self.tile.private["plot/held"] = span and list(map(float, span))
        self.touch()

    def _toggle(self, key: str) -> None:
        self._hidden ^= {key}
        self.tile.private["plot/hidden"] = sorted(self._hidden)
        self.touch()

    def _restack(self) -> None:
        self.tile.settings["stacked"] = self._stack.isChecked()

    def _pin_here(self) -> None:
        x = self.chart.area().center().x() if self.chart.pointer is None else self.chart.pointer
        self._open_note(self.chart.time_at(x), None)

    def _open_note(self, time: float, found: tuple[Feed, PinnedNote] | None) -> None:
        if not self.feed:
            return
        first = next((each for each in self._plotted if each.cache is self.cache), None)
        shift, run = (first.curve.shift, first.channel.key.run) if first else (0.0, "")
        feed, note = found or (self.feed, PinnedNote("", time - shift, "", ""))
        run = feed.run_of(note.id) if found else run
        if found or feed.writable:
            when = time_text(note.time if found else time, self.chart.time_axis.offset_s)
            when += "" if found else self._values_at(time)
            NoteDialog(feed, note, when, run, self.dialog_parent()).open()

    def _values_at(self, time: float) -> str:
        curves = [curve for scale in self.chart.scales for curve in scale.curves]
        return "".join(
            f" · {curve.name} {with_unit(value_text(sample[1]), curve.unit)}"
            for curve in curves[:_VALUES_IN_A_NOTE]
            if (sample := self.chart.sample_at(curve, time))
        )

    async def _choose_picture(self) -> None:
        name, kinds = safe_file_name(f"{self.source.name}.png"), "PNG pictures (*.png)"
        if path := await kit.ask_save(self.dialog_parent(), "Save as PNG", name, kinds):
            self.save_picture(str(path))

    def save_picture(self, path: str) -> None:
        """The chart and its key as they are now, at twice the size."""
        self.refresh()
        parts = [part for part in (self.chart, self.legend) if not part.isHidden()]
        area = parts[0].geometry() | parts[-1].geometry()
        picture = QImage(area.size() * 2, QImage.Format.Format_RGB32)
        picture.setDevicePixelRatio(2)
        picture.fill(self.palette().base().color())
        for part in parts:
            offset = part.pos() - area.topLeft()
            QWidget.render(part, picture, offset, renderFlags=QWidget.RenderFlag.DrawChildren)
        self.tile.notify(f"Saved {path}" if picture.save(path) else f"Could not write {path}")
