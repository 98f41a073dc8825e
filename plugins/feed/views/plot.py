"""The plot of a feed and of every feed wired into it.

Which channels show, and their names and notes, are the team's. The span of time, the pause and
the crosshair are this viewer's alone.
"""

import asyncio
import math
from collections.abc import Iterator

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from live_objects import Change, Tile, Wire, safe_file_name
from plugins.feed import limits
from plugins.feed.model import Feed, Note
from plugins.feed.views.chart import Chart, Flag
from plugins.feed.views.colours import channel_colour
from plugins.feed.views.frame import FeedView
from plugins.feed.views.lanes import Curve
from plugins.feed.views.legend import Entry, Legend
from plugins.feed.views.note_dialog import NoteDialog
from plugins.feed.views.recording import Recording
from plugins.feed.views.settings import channel_key, chosen_channels
from plugins.feed.views.wording import duration_text, time_text, value_text, with_unit

_WINDOWS_S = {"All": None, "1 s": 1, "10 s": 10, "1 min": 60, "10 min": 600, "1 h": 3600}
_UPDATE_INTERVALS_S = (0.04, 0.2)
_DEFAULT_CHANNELS, _DEFAULT_UNITS = 8, 3
_VALUES_IN_A_NOTE = 3


class PlotView(FeedView):
    wants_history = True

    def __init__(self, feed: Feed, tile: Tile) -> None:
        super().__init__(feed, tile)
        self.held: tuple[float, float] | None = None  # the span while paused or zoomed
        self._window_s: float | None = None
        self._hidden: set[str] = set()
        self._shifts: dict[Recording, float] = {}
        self._wired: dict[Wire, asyncio.Task[None]] = {}
        self.chart, self.legend = Chart(), Legend()
        self.chart.moved.connect(self._hold)
        self.chart.changed.connect(self.touch)
        self.chart.opened.connect(self._open_note)
        self.legend.toggled.connect(self._toggle)
        self._add_controls()
        self.set_content(self.chart, self.legend)
        tile.hold(feed.subscribe(self._rewire))
        self._rewire()

    def _add_controls(self) -> None:
        self._window = self.action("How much time to show…", "ph.clock", self._open_windows)
        self._window.setIconText("All")
        self.button(self._window).setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.pause = self.action("Pause", "ph.pause", self._pause_or_resume, "P")
        self._whole = self.action(
            "Show everything", "ph.arrows-out", lambda: self.follow("All"), "Home"
        )
        self._stack = self.action("One lane for each channel", "ph.rows", self._restack)
        self._stack.setCheckable(True)
        self._pin = self.action("Pin a note…", "ph.push-pin", self._pin_here, "N")
        self.action("Save as PNG…", "ph.image", self._choose_picture)
        for action in (self.pause, self._whole, self._stack, self._pin):
            self.button(action)

    def _rewire(self, change: Change | None = None) -> None:
        if change is None or change.part == "wires":
            wires = set(self.feed.wires)
            for wire in self._wired.keys() - wires:
                self._wired.pop(wire).cancel()
            for wire in (wire for wire in self.feed.wires if wire not in self._wired):
                self._wired[wire] = self.tile.spawn(self._plot_also(wire))

    async def _plot_also(self, wire: Wire) -> None:
        source = await self.feed.team.get(wire.source, timeout=None)
        recording = Recording(source, self.outdate, history=True)
        recording.set_shown(self.tile.visible)
        self.recordings.append(recording)
        self.recordings[1:] = sorted(self.recordings[1:], key=lambda other: other.source.id)
        unsubscribe = source.subscribe(lambda _: self.outdate())
        try:
            await recording.run(None if recording.feed else self.feed.receive(wire))
        finally:
            unsubscribe()
            self.recordings.remove(recording)
            self.touch()

    def shown_channels(self) -> list[str]:
        chosen = chosen_channels(self.tile) or ()
        keys: list[str] = []
        for recording in self.recordings:
            own = (channel_key(recording, column) for column in recording.traces)
            # A feed that was wired in after the choice was made is not left out by it.
            known = any(key.startswith(recording.source.id) for key in chosen)
            keys += (key for key in own if key in chosen) if known else _first_channels(recording)
        return keys[: limits.PLOTTED_CHANNELS]

    def _curves(self) -> Iterator[tuple[Recording, str, Curve]]:
        shown = {key: index for index, key in enumerate(self.shown_channels())}
        several = sum(bool(recording.traces) for recording in self.recordings) > 1
        for recording in self.recordings:
            for column, trace in recording.traces.items():
                if (key := channel_key(recording, column)) in shown:
                    name, unit = recording.label(column)
                    if several and name == column:
                        name = f"{recording.source.name} · {name}"
                    colour = channel_colour(shown[key], self.palette())
                    shift, axis = self._shifts.get(recording, 0.0), unit or recording.source.id
                    yield recording, column, Curve(key, name, unit, colour, trace, shift, axis)

    def redraw(self) -> None:
        extents = {r: extent for r in self.recordings if (extent := r.extent())}
        dated = [recording for recording in extents if not recording.relative]
        # Elapsed time has no date, so beside dated feeds it starts when they do.
        origin = min((extents[recording][0] for recording in dated), default=0.0)
        self._shifts = {r: origin - extents[r][0] for r in extents if dated and r.relative}
        first = min((e[0] + self._shifts.get(r, 0) for r, e in extents.items()), default=0.0)
        last = max((e[1] + self._shifts.get(r, 0) for r, e in extents.items()), default=0.0)
        first = last - self._window_s if self._window_s else first
        margin = (last - first) / 200 if last - first > 1e-5 else 0.5
        span = self.held or (first - margin, last + margin)

        # Redrawing more often than the curves move by a pixel would only warm the laptop.
        pixel_s = math.inf if self.held else (span[1] - span[0]) / self.width()
        self.update_interval_s = min(max(pixel_s, _UPDATE_INTERVALS_S[0]), _UPDATE_INTERVALS_S[1])

        curves = list(self._curves())
        stacked = self.tile.settings.get("stacked") is True
        self.chart.flags = [
            Flag(
                note.time + self._shifts.get(recording, 0),
                " ".join(note.text.split()),
                (feed, note),
            )
            for recording in self.recordings
            if (feed := recording.feed)
            for note in feed.notes[: limits.PLOTTED_NOTES]
        ]
        visible = [curve for _, _, curve in curves if curve.key not in self._hidden]
        self.chart.draw(visible, span, dated[0].utc_offset_s(last) if dated else None, stacked)
        self.legend.show_entries([self._entry(*each) for each in curves], self.width())
        self.legend.setVisible(3 * self.legend.height() < self.height())
        self._stack.setChecked(stacked)
        for shared in (self._stack, self._pin):
            shared.setEnabled(self.feed.writable)
        if not curves:
            self.status.setText("No numbers to plot. The table shows text.")
        elif dated:
            day = time_text(span[0], self.chart.time_axis.offset_s).partition(" ")[0]
            self.status.setText(f"{self.status.text()} · {day}")
        if self.held and any(channel.live for r in extents for channel in r.channels.values()):
            self.status.setText(f"Paused · {self.status.text()}")

    def _entry(self, recording: Recording, column: str, curve: Curve) -> Entry:
        channel = recording.channels[column]
        value, age_s = channel.value, channel.stale_s
        if self.chart.pointer is not None:
            sample = self.chart.sample_at_pointer(curve)
            value, age_s = sample[1] if sample else None, None
        text = with_unit(value_text(value, column), curve.unit)
        age = f"{duration_text(age_s)} ago" if age_s else ""
        return Entry(curve.key, curve.colour, curve.name, text, age, curve.key in self._hidden)

    def follow(self, window: str) -> None:
        self._window_s = _WINDOWS_S[window]
        self._window.setIconText(window)
        self._set_held(None)

    def _open_windows(self) -> None:
        menu = QMenu(self.dialog_parent())
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for window, seconds in _WINDOWS_S.items():
            text = f"The last {window}" if seconds else "Everything"
            menu.addAction(text).triggered.connect(lambda _=False, w=window: self.follow(w))
        menu.popup(self.cursor().pos())

    def _hold(self, start: float, end: float) -> None:
        if limits.EARLIEST_TIME_S < start < end < limits.LATEST_TIME_S:
            self.chart.start, self.chart.end = start, end  # the next notch may come before a frame
            self._set_held((start, end))

    def _pause_or_resume(self) -> None:
        self._set_held(None if self.held else (self.chart.start, self.chart.end))

    def _set_held(self, span: tuple[float, float] | None) -> None:
        if bool(span) != bool(self.held):
            self.pause.setText("Resume" if span else "Pause")
            self.set_icon(self.pause, "ph.play" if span else "ph.pause")
        self.held = span
        self.touch()

    def _toggle(self, key: str) -> None:
        self._hidden ^= {key}
        self.touch()

    def _restack(self) -> None:
        self.tile.settings["stacked"] = self._stack.isChecked()

    def _pin_here(self) -> None:
        x = self.chart.area().center().x() if self.chart.pointer is None else self.chart.pointer
        self._open_note(self.chart.time_at(x), None)

    def _open_note(self, time: float, found: tuple[Feed, Note] | None) -> None:
        own = Note("", time - self._shifts.get(self.recording, 0), "", "")
        feed, note = found or (self.feed, own)
        if found or feed.writable:
            when = time_text(note.time if found else time, self.chart.time_axis.offset_s)
            when += "" if found else self._values_at(time)
            NoteDialog(feed, note, when, self.dialog_parent()).open()

    def _values_at(self, time: float) -> str:
        curves = [curve for scale in self.chart.scales for curve in scale.curves]
        return "".join(
            f" · {curve.name} {with_unit(value_text(sample[1]), curve.unit)}"
            for curve in curves[:_VALUES_IN_A_NOTE]
            if (sample := self.chart.sample_at(curve, time))
        )

    def _choose_picture(self) -> None:
        name = safe_file_name(f"{self.feed.name}.png")
        dialog = QFileDialog(self.dialog_parent(), "Save as PNG", name, "PNG pictures (*.png)")
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix("png")
        dialog.fileSelected.connect(self.save_picture)
        dialog.open()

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


def _first_channels(recording: Recording) -> list[str]:
    """As many as read well together, without coordinates or a wide log's constants and counters."""
    columns = [column for column in recording.traces if column not in ("lat", "lon")]
    if len(columns) > _DEFAULT_CHANNELS:
        columns = [column for column in columns if recording.traces[column].wanders] or columns
    columns = columns or list(recording.traces)
    units = list(dict.fromkeys(recording.channels[column].unit for column in columns))
    few = (c for c in columns if recording.channels[c].unit in units[:_DEFAULT_UNITS])
    return [channel_key(recording, column) for column in few][:_DEFAULT_CHANNELS]
