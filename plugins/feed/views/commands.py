"""A plot's commands that open a dialog: notes, cursors, time zero, calibration and saving."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, cast

import numpy as np
from PySide6.QtWidgets import QMenu

from live_objects import MusterError
from plugins.feed.model import Feed, PinnedNote
from plugins.feed.views.calibration_dialog import CalibrationDialog
from plugins.feed.views.chart import Chart
from plugins.feed.views.cursor_dialog import CursorDialog
from plugins.feed.views.curves import Plotted, channel_keys
from plugins.feed.views.frame import SeriesView
from plugins.feed.views.measuring import Measuring
from plugins.feed.views.note_dialog import NoteDialog
from plugins.feed.views.reads import samples
from plugins.feed.views.saving import FORMATS, export_shown
from plugins.feed.views.wording import time_text, value_text, with_unit
from plugins.feed.views.zero_dialog import ZeroDialog
from plugins.feed.views.zoom import Zoom
from ui import kit

_VALUES_IN_A_NOTE = 3


class Commands:
    def __init__(self, view: SeriesView, chart: Chart, zoom: Zoom, measuring: Measuring) -> None:
        self._view, self._chart, self._tile = view, chart, view.tile
        self._zoom, self._measuring = zoom, measuring
        self._visible: list[Plotted] = []
        chart.opened.connect(self._note_at)
        add = partial(kit.action, view)
        self.pin = add("Pin a note…", self._note_here, "ph.push-pin", "N")
        self.zero = add("Set time zero…", self._zero_here, "ph.timer", "Z")
        self.place = add("Place the cursors…", self._place, "ph.crosshair-simple", "Shift+C")
        self._calibrate = add("Calibrate and tare…", self._open_calibration, "ph.scales")
        self._export = add("Export what is shown…", self._offer_formats, "ph.export")
        add("Copy a link to this view", self._copy_link, "ph.link")
        for action in (self.pin, self.zero, self._calibrate):
            action.setVisible(bool(view.feed))

    def keep_up(self, visible: list[Plotted]) -> None:
        self._visible, writable = visible, self._view.source.writable
        self.pin.setEnabled(writable)
        for action in (self.zero, self._calibrate):
            action.setEnabled(writable and any(each.cache.feed for each in visible))
        for action in (self.place, self._export):
            action.setEnabled(bool(visible))

    def choose(self, names: Mapping[str, str], pick: Callable[[str], object]) -> None:
        def fill(menu: QMenu) -> None:
            for key, name in names.items():
                kit.action(menu, kit.caption(name), partial(pick, key))

        kit.pop_menu(self._view.dialog_parent(), fill)

    def _note_here(self) -> None:
        self._note_at(self._chart.time_meant(), None)

    def _note_at(self, time: float, found: tuple[Feed, PinnedNote] | None) -> None:
        view = self._view
        if found:
            feed, note = found
            when = time_text(note.time, self._chart.time_axis.offset_s)
            NoteDialog(feed, note, when, feed.run_of(note.id), view.dialog_parent()).open()
        elif view.feed and view.feed.writable:
            self._tile.spawn(self._new_note(view.feed, time))

    async def _new_note(self, feed: Feed, time: float) -> None:
        view, (time, meant) = self._view, await self._sample_meant(time)
        own = (each for each in (*meant, *self._visible) if each.cache is view.cache)
        first = next(own, None)
        shift, run = (first.curve.shift, first.channel.key.run) if first else (0.0, "")
        when = time_text(time, self._chart.time_axis.offset_s)
        for each in self._visible[:_VALUES_IN_A_NOTE]:
            times, values = await self._around(each, time)
            if len(times):
                value = value_text(float(values[np.abs(times - time).argmin()]))
                when += f" · {each.curve.name} {with_unit(value, each.curve.unit)}"
        NoteDialog(
            feed, PinnedNote("", time - shift, "", ""), when, run, view.dialog_parent()
        ).open()

    async def _sample_meant(self, time: float) -> tuple[float, list[Plotted]]:
        """The true time of what is drawn there, which is only right to a pixel; and its curve."""
        drawn = [
            (each, s) for each in self._visible if (s := self._chart.sample_at(each.curve, time))
        ]
        if not drawn:
            return time, []
        each, (time, value) = next((pair for pair in drawn if pair[1][0] == time), drawn[0])
        times, values = await self._around(each, time)
        if len(times := times[values == value]):
            time = float(times[np.abs(times - time).argmin()])
        return time, [each]

    async def _around(self, each: Plotted, time: float) -> tuple[np.ndarray, np.ndarray]:
        """A curve's samples within a few pixels of a time, or failing that what is drawn there."""
        chart, shift = self._chart, each.curve.shift
        reach = 8 * (chart.end - chart.start) / chart.area().width()
        with suppress(MusterError):  # such as on a laptop that keeps no feeds
            found = await samples(
                each.cache, each.channel, time - shift - reach, time - shift + reach
            )
            if len(found.time):
                return found.time + shift, found.value
        drawn = chart.sample_at(each.curve, time) or ()
        return np.array(drawn[:1]), np.array(drawn[1:])

    def _zero_here(self) -> None:
        pointing = self._chart.pointer is not None
        self._tile.spawn(self._open_zero(self._chart.time_meant() if pointing else None))

    async def _open_zero(self, time: float | None) -> None:
        view, chart, pointed = self._view, self._chart, None
        if time is not None:
            time, _ = await self._sample_meant(time)
            pointed = time, time_text(time, chart.time_axis.offset_s)
        if any(each.cache.feed for each in self._visible):
            parent = view.dialog_parent()
            ZeroDialog(self._visible, pointed, chart.flags, self._reset, self._tile, parent).open()

    def _reset(self) -> None:
        """The zoom and the cursors were on the scale that has gone."""
        self._measuring.put(None)
        self._zoom.hold(None)

    def _place(self) -> None:
        view, chart = self._view, self._chart
        ends, offset_s = (
            self._measuring.cursors or (chart.start, chart.end),
            chart.time_axis.offset_s,
        )
        put, parent = self._measuring.put, view.dialog_parent()
        CursorDialog(self._visible, ends, offset_s, put, self._tile, parent).open()

    def _open_calibration(self) -> None:
        view = self._view
        CalibrationDialog(
            self._visible, self._measuring.cursors, self._tile, view.dialog_parent()
        ).open()

    def _offer_formats(self) -> None:
        view, span = self._view, (self._chart.start, self._chart.end)
        differences = cast(Any, view).differences  # naming its class would be an import cycle
        export = partial(export_shown, view.source, self._visible, differences, span)
        self.choose(
            {kind: f"As {name}…" for kind, name in FORMATS.items()},
            lambda kind: self._tile.spawn(export(kind, self._tile, view.dialog_parent())),
        )

    def _copy_link(self) -> None:
        """A link holds what the board shares, so this plot's view is lent to that for a moment."""
        zoom = self._zoom
        shared, ends = zoom.shared, self._measuring.cursors
        was = shared.span, shared.cursors
        zoom.offer(channel_keys(self._visible))
        span = kit.Span(self._chart.start, self._chart.end, zoom.relative)
        shared.set(span=span, cursors=ends and kit.Span(ends[0], ends[1], zoom.relative))
        kit.copy_look(self._tile)
        shared.set(span=was[0], cursors=was[1])
