"""The video tile: live while somebody is sharing, and otherwise a player for the recording."""

import math
import tempfile
from collections import deque
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QWidget

from live_objects import MusterError, Team, Tile, safe_file_name, wording
from ui import kit

from ..model import Video
from ..pictures import Painter, Picture
from ..playback import Player
from ..session import OnAir
from ..viewer import Viewer
from . import captions
from .controls import Controls
from .in_step import InStep
from .screen import Screen, ScreenText, image_of
from .speaker import DefaultOutput, Speaker

_INVITATION = "Share a camera or screen, or drop a video file here."
_UNRECORDED = "Live video can be replayed only where it was recorded, in a tile of its own."
_FROZEN_S = 1.5
_REFRESH_S = 0.25


class VideoView(QWidget):
    def __init__(self, video: Video, tile: Tile) -> None:
        super().__init__()
        self._video, self._tile = video, tile
        self.viewer: Viewer | None = None
        self.player: Player | None = None
        self.full_screen: Screen | None = None
        self._speaker: Speaker | None = None
        self._shown_at: deque[float] = deque(maxlen=120)
        self._closed = False
        self._shared = kit.shared_time(tile, self._time_changed)
        self._film = video
        """Whose recording it plays. In replay, a moment's pictures were saved only after it."""
        self._in_step: InStep | None = None
        self._began: float | None = None
        self.screen_area, self.controls = Screen(), Controls(self)
        self.first_share = kit.button("Share video…", tile.choose_source)
        self.invitation = kit.EmptyState("ph.video-camera", "", "", self.first_share)
        self.setLayout(kit.column(self.invitation, self.screen_area, self.controls, gap=0))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._connect_controls()
        # Not `tile.watch`, which rests while the tile is out of sight, as behind a full screen.
        self._refresh_later = kit.Throttle(tile, _REFRESH_S, self._refresh)
        tile.hold(video.status_changed.add(self._choose_mode))
        tile.on_visible(lambda _: self._choose_mode())
        tile.hold(self._close)
        self._choose_mode()
        if self._shared.playhead:
            tile.spawn(self._take_film(self._shared.playhead.present))

    async def _take_film(self, present: Team) -> None:
        self._film = await present.get(self._video.id)
        self._tile.hold(self._film.status_changed.add(self._choose_mode))
        self._drop_player()
        self._choose_mode()

    @property
    def _on_air(self) -> OnAir | None:
        return None if self._shared.playhead else self._video.on_air

    @property
    def _replayed_s(self) -> float | None:
        """Where the board's playhead is in the recording, if that is on the team's clock."""
        playhead = self._shared.playhead
        return playhead.time - self._began if playhead and self._began is not None else None

    def _time_changed(self, name: str) -> None:
        if not (self._in_step and self._in_sight and (recording := self._film.recording)):
            return
        playhead, pointer, at_s = self._shared.playhead, self._shared.pointer, self._replayed_s
        speed = playhead.speed if playhead and at_s is not None else 0
        if name == "pointer" and pointer and not (speed or self._in_step.player.playing):
            zero = self._tile.settings.get("zero_s")
            if pointer.relative and isinstance(zero, float) and math.isfinite(zero):
                at_s = pointer.time + zero
            elif not pointer.relative and self._began is not None:
                at_s = pointer.time - self._began
        if at_s is not None and name in ("pointer", "playhead"):
            held_s = min(max(at_s, 0.0), recording.duration_s)
            self._in_step.go(held_s, speed if held_s == at_s else 0)

    def _player_changed(self) -> None:
        if self._in_step:
            self._in_step.catch_up()
        self._refresh()

    def _set_zero(self) -> None:
        if self.player:
            self._tile.settings["zero_s"] = float(self.player.position_s)
            self._tile.notify("This picture is time zero. Point at a plot to see that moment.")

    def _drop_player(self) -> None:
        if self.player:
            self._remember(self.player)
            self.player.close()
            self.player = self._in_step = None
            for screen in self._screens:
                screen.show_picture(None)  # or it would pass for live

    def _connect_controls(self) -> None:
        controls = self.controls
        controls.share.clicked.connect(lambda: self._tile.choose_source())
        controls.stop.clicked.connect(self._video.session.stop_sharing)
        controls.play.triggered.connect(self._toggle_play)
        controls.next_take.triggered.connect(self._next_take)
        controls.zero.triggered.connect(self._set_zero)
        controls.position.valueChanged.connect(self._seek)
        controls.sound.triggered.connect(self._toggle_sound)
        controls.volume.valueChanged.connect(self._route_sound)
        controls.record.triggered.connect(lambda: self._tile.spawn(self._toggle_recording()))
        controls.snapshot.triggered.connect(lambda: self._tile.spawn(self._snapshot()))
        controls.health.toggled.connect(self._refresh)
        controls.full_screen.triggered.connect(self._toggle_full_screen)
        self.screen_area.double_clicked.connect(controls.full_screen.trigger)

    @property
    def _in_sight(self) -> bool:
        return not self._closed and (self._tile.visible or self.full_screen is not None)

    @property
    def _screens(self) -> list[Screen]:
        """The largest comes last."""
        return [self.screen_area, *filter(None, [self.full_screen])]

    def _choose_mode(self) -> None:
        """Keep a decoder only while its pictures can be seen."""
        in_sight, on_air = self._in_sight, self._on_air is not None
        self._began = self._film.began if in_sight and not on_air else None
        if self.viewer and not (in_sight and on_air):
            self.viewer.close()
            self.viewer = None
        if on_air or self._closed:
            self._drop_player()
        if self.player and self.player.playing and not in_sight:
            self.player.pause()
        if in_sight and on_air and not self.viewer:
            self.viewer = Viewer(self._video.session, self._show)
            self._route_sound()
        if in_sight and not on_air and not self.player and self._film.recording:
            self.player = Player(self._film, self._show, self._player_changed)
            self._in_step = InStep(self.player)
            position_s = self._replayed_s or self._tile.private.get("position_s")
            self.player.seek(position_s if isinstance(position_s, float) else 0)
            self._route_sound()
        self._time_changed("playhead")
        self._refresh()

    def _remember(self, player: Player) -> None:
        if player.position_s != self._tile.private.get("position_s", 0):
            self._tile.private["position_s"] = player.position_s

    def _show(self, picture: Picture) -> None:
        was_stale = bool(self.screen_area.overlay.notice)
        self._shown_at.append(self._video.team.clock.steady_s())
        for screen in self._screens:
            screen.show_picture(picture)
        size = self._screens[-1].pixels
        if self.viewer:
            self.viewer.within = size
        elif self.player:
            # A still may be looked at in any size later.
            self.player.within = size if self.player.playing else None
        if was_stale:
            self._refresh()

    def _refresh(self) -> None:
        if self._closed:
            return
        overlay = self._overlay()
        for screen in self._screens:
            screen.set_overlay(overlay)
        self._refresh_controls()
        if self.player:
            self._remember(self.player)
        if self._in_sight:
            self._refresh_later()

    def _overlay(self) -> ScreenText:
        video, picture = self._film, self.screen_area.picture
        now = video.team.clock.steady_s()
        age_s = now - self._shown_at[-1] if self._shown_at else 0.0
        if on_air := self._on_air:
            if self.viewer is None or picture is None:
                return ScreenText(captions.badge(on_air), notice="Waiting for the picture…")
            health: tuple[str, ...] = ()
            if self.controls.health.isChecked():
                fps = sum(at > now - 1 for at in self._shown_at)
                health = captions.health(video, self.viewer, picture, fps)
            if age_s > _FROZEN_S:
                notice = f"This picture is {wording.age(age_s)} old.\nWaiting for a new one…"
                return ScreenText(captions.badge(on_air), notice=notice, health=health)
            return ScreenText(
                captions.badge(on_air), True, captions.caution(self.viewer), "", health
            )
        if recording := video.recording:
            if self.player and self.player.problem:
                return ScreenText(notice=self.player.problem)
            if self.player and self.player.fetching:
                done = sum(map(video.team.blobs.progress, recording.blobs)) / len(recording.blobs)
                if done < 1:
                    return ScreenText(notice=f"Fetching the recording from teammates… {done:.0%}")
            if (at_s := self._replayed_s) is not None and not 0 <= at_s <= recording.duration_s:
                when = "had not begun" if at_s < 0 else "had ended"
                return ScreenText(notice=f"At this moment the recording {when}.")
            caution = ""
            if self.player and self.player.still_s > _FROZEN_S:
                caution = f"No new picture for {wording.age(self.player.still_s)}"
            elif len(video.takes) > 1:
                caution = (
                    f"Recording {video.take + 1} of {len(video.takes)} that were added at once"
                )
            playing = self.player and self.player.playing
            if at_s is not None:
                return ScreenText("Replay", caution=caution)
            return ScreenText("" if playing else "Recorded", caution=caution)
        if picture:
            return ScreenText(
                notice=f"Nobody is sharing now.\nThis picture is {wording.age(age_s)} old."
            )
        return ScreenText()

    def _refresh_controls(self) -> None:
        video, controls, player = self._video, self.controls, self.player
        on_air, recording, recorder = self._on_air, self._film.recording, video.recorder
        seekable = player is not None and self._replayed_s is None
        has_picture = self.screen_area.picture is not None
        decoder = self.viewer or player
        empty = not (on_air or recording or recorder or has_picture)
        self.first_share.setVisible(video.writable)
        nothing = _UNRECORDED if self._shared.playhead else "Nobody is sharing video yet."
        self.invitation.say("", _INVITATION if video.writable else nothing)
        self.invitation.setVisible(empty)
        self.screen_area.setHidden(empty)
        controls.setHidden(empty)
        controls.share.setVisible(video.writable and not on_air and not recording)
        controls.stop.setVisible(bool(on_air and on_air.local))
        controls.play.setVisible(seekable)
        controls.zero.setVisible(seekable and video.writable)
        controls.next_take.setVisible(seekable and len(video.takes) > 1)
        controls.sound.setVisible(bool(decoder and decoder.has_sound))
        controls.record.setVisible(bool(recorder or (on_air and video.writable)))
        controls.snapshot.setVisible(has_picture and video.writable)
        controls.health.setVisible(on_air is not None)
        controls.full_screen.setVisible(has_picture)
        controls.show_modes(
            playing=bool(player and player.playing),
            sounding=bool(self._speaker),
            recording=bool(recorder),
        )
        status = captions.audience(video) if on_air and on_air.local else ""
        if recorder and recorder.silent_s > _FROZEN_S:
            status = "Recording: waiting for a picture"
        elif recorder:
            status = f"Recording {wording.stopwatch(recorder.elapsed_s)}"
        elif player and recording:
            status = " / ".join(map(wording.stopwatch, (player.position_s, recording.duration_s)))
        if player and recording and not controls.position.isSliderDown():
            with QSignalBlocker(controls.position):
                controls.position.setRange(0, round(recording.duration_s * 1000))
                controls.position.setValue(
                    round(min(player.position_s, recording.duration_s) * 1000)
                )
        controls.status.setText(status)
        sounding = self._speaker is not None and controls.sound.isVisible()
        controls.arrange(seekable=seekable, sounding=sounding)

    def _toggle_play(self) -> None:
        if self.player and self.player.playing:
            self.player.pause()
        elif self.player:
            self.player.play()

    def _next_take(self) -> None:
        self._film.next_take()
        self._seek(0)

    def _seek(self, position_ms: int) -> None:
        if self.player:
            self.player.seek(position_ms / 1000)

    def _toggle_sound(self) -> None:
        if self._speaker:
            self._speaker.output.close()
            self._speaker = None
        else:
            try:
                self._speaker = Speaker(DefaultOutput())
            except MusterError as error:
                self._tile.notify(str(error))
        self._route_sound()
        self._refresh()

    def _route_sound(self) -> None:
        hear = self._speaker.hear if self._speaker else None
        if self._speaker:
            self._speaker.output.set_volume(self.controls.volume.value() / 100)
        if self.viewer:
            self.viewer.set_sound(hear)
        if self.player:
            self.player.hear = hear

    async def _toggle_recording(self) -> None:
        if self._video.recorder:
            await self._video.stop_recording()
        else:
            self._tile.place(self._video.start_recording())

    async def _snapshot(self) -> None:
        picture = self.screen_area.picture
        if picture is None:
            return
        if self.player:
            when = f"at {wording.stopwatch(picture.time).replace(':', '.')}"
        else:
            when = f"{wording.local_time(picture.time):%H.%M.%S}"
        name = safe_file_name(f"{self._video.name} {when}")

        def save(path: Path) -> bool:
            whole = Painter()(picture.frame, picture.time)
            return image_of(whole).save(str(path))

        with tempfile.TemporaryDirectory(prefix="muster-") as folder:
            path = Path(folder, f"{name}.png")
            if not await self._video.offload(save, path):
                raise MusterError("The snapshot could not be saved. Is the disk full?")
            await self._tile.add(path)

    def _toggle_full_screen(self) -> None:
        if self.full_screen:
            self.full_screen.close()
            return
        screen = self.full_screen = Screen()
        screen.setWindowTitle(self._video.name)
        screen.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        screen.addActions([self.controls.play, self.controls.sound, self.controls.health])
        screen.show_picture(self.screen_area.picture)
        screen.double_clicked.connect(screen.close)
        screen.closed.connect(self._left_full_screen)
        if window := self._tile.window():
            screen.setGeometry(window.screen().geometry())
        screen.showFullScreen()
        screen.activateWindow()
        self._refresh()

    def _left_full_screen(self) -> None:
        self.full_screen = None
        self._choose_mode()

    def _close(self) -> None:
        self._closed = True
        if self.full_screen:
            self.full_screen.close()
        if self._speaker:
            self._toggle_sound()
        self._choose_mode()
