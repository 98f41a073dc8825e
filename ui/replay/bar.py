"""The time bar under the board, and the strip above it that says that this is not live."""

import asyncio
import math
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QDateTime, QSignalBlocker, Qt
from PySide6.QtGui import QAction, QKeyEvent
from PySide6.QtWidgets import QComboBox, QDateTimeEdit, QFrame

from live_objects import wording
from ui import kit, limits
from ui.boards import Boards
from ui.context import WindowContext
from ui.replay import marks
from ui.replay.playback import Playback
from ui.replay.timeline import Timeline
from ui.strips import Strip

_SPEEDS = (0.1, 0.25, 0.5, 1, 2, 5, 10, 60, 600)
_MARKS_EVERY_S = 5


class TimeBar(QFrame):
    def __init__(self, context: WindowContext, boards: Boards, playback: Playback) -> None:
        super().__init__()
        self._context, self._boards, self._playback = context, boards, playback
        self._marking: asyncio.Task[None] | None = None
        self.setObjectName("footer")
        live = kit.button("Back to live (Esc)", self.go_live, kind="primary")
        self.strip = Strip("ph.clock-counter-clockwise", live, tone="warning")
        self.strip.words.setFont(kit.font(bold=True))
        self.timeline = Timeline(playback)
        self.timeline.steered.connect(self._take_over)
        self.caption = kit.OneLine(tone="quiet")
        self.clock = QDateTimeEdit(displayFormat="yyyy-MM-dd HH:mm:ss.zzz")
        self.clock.setKeyboardTracking(False)
        self.clock.setButtonSymbols(QDateTimeEdit.ButtonSymbols.NoButtons)
        self.clock.setMinimumWidth(120)
        self.clock.setAccessibleName("Moment")
        self.clock.dateTimeChanged.connect(self._go_to_typed)
        self.speed = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.speed.addItems([f"{speed:g}×" for speed in _SPEEDS])
        self.speed.setCompleter(None)  # type: ignore[arg-type]
        self.speed.setAccessibleName("Speed")
        self.speed.setFixedWidth(84)
        self.speed.activated.connect(self._read_speed)
        if field := self.speed.lineEdit():
            field.editingFinished.connect(self._read_speed)
        self.viewpoint = QComboBox()
        self.viewpoint.setAccessibleName("As seen by")
        self.viewpoint.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.viewpoint.setMinimumWidth(90)
        self.viewpoint.activated.connect(self._choose_viewpoint)
        self._lay_out()
        self.setFocusProxy(self.timeline)
        self.hide()
        playback.switched.connect(self._switch)
        playback.moved.connect(self._show_playhead)
        playback.shown.connect(self._show_moment)
        playback.said.connect(self._say)

    def _lay_out(self) -> None:
        command, playback, timeline = self._command, self._playback, self.timeline
        self.play = command("Play", self._toggle_play, "ph.play-fill", "Space")
        self.loop = command("Loop", self._toggle_loop, "ph.repeat", "L")
        self.loop.setCheckable(True)
        transport = (
            command("Previous mark", partial(self._hop, -1), "ph.skip-back", "PgUp"),
            command("Previous change", partial(playback.step, -1), "ph.caret-left", "Left"),
            self.play,
            command("Next change", partial(playback.step, 1), "ph.caret-right", "Right"),
            command("Next mark", partial(self._hop, 1), "ph.skip-forward", "PgDown"),
            self.loop,
        )
        more = (
            command("Zoom out", partial(timeline.zoom, 0.5), "ph.magnifying-glass-minus", "-"),
            command("Zoom in", partial(timeline.zoom, 2), "ph.magnifying-glass-plus", "+"),
            kit.action(self, "Copy a link to this moment", self.copy_link, "ph.link", "C"),
        )
        command("A little earlier", partial(self._nudge, -1), key="Shift+Left")
        command("A little later", partial(self._nudge, 1), key="Shift+Right")
        command("To the start", lambda: playback.go(playback.first), key="Home")
        command("To the end", lambda: playback.go(playback.last), key="End")
        command("Loop from here", partial(self._end_loop, start=True), key="I")
        command("Loop to here", partial(self._end_loop, start=False), key="O")
        command("Show the whole time", timeline.show_all, key="0")
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        controls = kit.row(
            *(*map(kit.tool_for, transport), self.speed, self.clock, self.caption),
            *(self.viewpoint, *map(kit.tool_for, more)),
            gap=kit.XS,
            margin=(kit.S, kit.XS, kit.S, 0),
            grow=self.caption,
        )
        controls.insertSpacing(controls.indexOf(self.caption), kit.S)
        self.setLayout(kit.column(controls, timeline, gap=2))

    def go_live(self) -> None:
        if self._playback.board:
            self._take_over()
            self._playback.stop()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:  # it is no shortcut while a tile is maximised
            self.go_live()
        else:
            super().keyPressEvent(event)

    def copy_link(self) -> None:
        look = kit.Look.of(self._playback.shared)
        if loop := self._playback.loop:
            look = look._replace(span=kit.Span(*loop, False))
        self._context.notify(look.copy())

    def _command(
        self, text: str, act: Callable[[], object], icon: str = "", key: str = ""
    ) -> QAction:
        def run() -> None:
            self._take_over()
            act()

        return kit.action(self, text, run, icon, key)

    def _take_over(self) -> None:
        self._boards.follow(None)

    def _switch(self) -> None:
        playback = self._playback
        if self._marking:
            self._marking.cancel()
        if playback.past is None:
            self.hide()
            self.strip.say("")
            self.timeline.set_marks([])
            return
        self.viewpoint.clear()
        self.viewpoint.addItem("As it happened", "")
        for member in self._context.team.members:
            self.viewpoint.addItem(f"As seen by {wording.shortened(member.name, 20)}", member.id)
        self.viewpoint.setCurrentIndex(self.viewpoint.findData(playback.seen_by))
        self._marking = self._context.jobs.start(self._keep_marks())
        if self.isHidden():
            self.timeline.show_all()
            self.show()
            self.setFocus()
        self._show_playhead()

    async def _keep_marks(self) -> None:
        """They are read again only while the playhead rests, since that can cost a few frames."""
        playback, was = self._playback, None
        while past := playback.past:
            if was in (None, playback.time):
                self.timeline.set_marks(await marks.gather(self._context, past, playback.subjects))
                self._show_moment()  # it recedes, though the playhead rests
            was = playback.time
            await asyncio.sleep(_MARKS_EVERY_S)

    def _show_playhead(self) -> None:
        playback = self._playback
        with QSignalBlocker(self.clock):
            self.clock.setDateTime(QDateTime.fromMSecsSinceEpoch(int(playback.time * 1000)))
        look = ("Pause", "ph.pause-fill") if playback.playing else ("Play", "ph.play-fill")
        if self.play.text() != look[0]:
            kit.relabel(self.play, *look)
        self.loop.setChecked(playback.loop is not None)
        if not self.speed.hasFocus():
            self.speed.setEditText(f"{playback.speed:g}×")
        if self.caption.text():
            self._say("")

    def _show_moment(self) -> None:
        if past := self._playback.past:
            ago = wording.ago(self._playback.last - past.time)
            how = f"as {past.seen_by.name} saw it" if past.seen_by else "as it was"
            when = f"{wording.moment(past.time, self._playback.last)}, {ago}"
            told = past.caveat or "Teammates’ boards stay live."
            self.strip.say(f"Replay: the board {how} at {when}. {told}")

    def _say(self, text: str) -> None:
        self.caption.setText(text)
        self.timeline.setAccessibleDescription(text)

    def _toggle_play(self) -> None:
        (self._playback.pause if self._playback.playing else self._playback.play)()

    def _toggle_loop(self) -> None:
        """What the plots are zoomed to, or else what the bar shows."""
        playback, ends = self._playback, (self.timeline.start, self.timeline.end)
        if (span := playback.shared.cursors or playback.shared.span) and not span.relative:
            ends = span.start, span.end
        playback.set_loop(None if playback.loop else ends)

    def _end_loop(self, *, start: bool) -> None:
        playback = self._playback
        first, last = playback.loop or (playback.first, playback.last)
        playback.set_loop((playback.time, last) if start else (first, playback.time))

    def _nudge(self, by: int) -> None:
        self._playback.go(
            self._playback.time + by * (self.timeline.end - self.timeline.start) / 100
        )

    def _hop(self, by: int) -> None:
        if mark := self.timeline.mark_beside(by):
            self._playback.pause()
            self.timeline.visit(mark)
        else:
            self._say(f"No mark {'after' if by > 0 else 'before'} this.")

    def _go_to_typed(self, typed: QDateTime) -> None:
        self._take_over()
        self._playback.pause()
        self._playback.go(typed.toMSecsSinceEpoch() / 1000)

    def _choose_viewpoint(self) -> None:
        self._take_over()
        self._playback.go(self._playback.time, self.viewpoint.currentData())

    def _read_speed(self) -> None:
        try:
            speed = float(self.speed.currentText().rstrip("×xX "))
        except ValueError:
            speed = math.nan
        if limits.SLOWEST <= speed <= limits.FASTEST:
            self._playback.set_speed(speed)
        else:
            self._say(f"A speed is a number from {limits.SLOWEST:g} to {limits.FASTEST:,.0f}.")
        self.speed.setEditText(f"{self._playback.speed:g}×")
