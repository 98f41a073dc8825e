import time

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QWidget

from live_objects.testing import LoneTile, until
from plugins.video.chunks import SOUND
from plugins.video.model import RecordingPart
from plugins.video.view import tile as tile_module
from plugins.video.view.speaker import Speaker
from plugins.video.view.tile import VideoView
from tests.plugins.video.clips import number_in, number_of, write_clip


class Loudspeaker:
    def __init__(self):
        self.written, self.queued, self.volume, self.closed = b"", 0, None, False

    def queued_bytes(self):
        return self.queued

    def write(self, samples):
        self.written += samples

    def set_volume(self, volume):
        self.volume = volume

    def close(self):
        self.closed = True


@pytest.fixture
async def open_tile(qt_loop, studio):
    opened, board = [], QWidget()
    board.show()

    def open_tile(member, private=None):
        tile = LoneTile(studio.crew[member], private)
        view = VideoView(studio.videos[member], tile)
        view.setParent(board)
        view.resize(480, 330)
        view.show()
        opened.append(tile)
        return view, tile

    yield open_tile
    for tile in opened:
        tile.close()
    board.deleteLater()


def shown(view):
    picture = view.screen_area.picture
    return picture and number_of(picture.frame)


def grey(image):
    image = image.convertToFormat(QImage.Format.Format_Grayscale8)
    rows = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1)
    return rows[:, : image.width()].copy()


async def test_a_tile_plays_only_while_in_sight_and_one_click_stops_the_source(studio, open_tile):
    (own, own_tile), (view, tile) = open_tile(0), open_tile(1)
    QTest.mouseClick(own.first_share, Qt.MouseButton.LeftButton)
    assert own_tile.sources_asked == 1
    own_tile.set_visible(False)
    sharing = studio.share()
    await until(lambda: shown(view) and not view.screen_area.overlay.notice)
    assert view.screen_area.overlay.badge == f"Live from {studio.crew[0].me.name} · Numbers"
    assert own.screen_area.overlay.badge == "You are sharing · Numbers"
    assert not view.controls.stop.isVisible()
    assert not view.invitation.isVisible()
    view.controls.health.trigger()
    assert any("frames/s" in line for line in view.screen_area.overlay.health)

    tile.set_visible(False)
    last = shown(view)
    await until(lambda: not studio.videos[0].stream.audience(0))
    assert shown(view) == last
    tile.set_visible(True)
    await until(lambda: shown(view) > last)

    QTest.mouseClick(own.controls.stop, Qt.MouseButton.LeftButton)
    await sharing
    await until(lambda: "Nobody is sharing now" in view.screen_area.overlay.notice)


async def test_a_frozen_picture_shows_its_age(studio, open_tile, monkeypatch):
    view, _ = open_tile(1)
    studio.share()
    await until(lambda: shown(view))
    with monkeypatch.context() as stuck:
        stuck.setattr("plugins.video.sink.EncoderSink.picture", lambda *_: None)
        await until(lambda: " s old" in view.screen_area.overlay.notice)
        assert not view.screen_area.overlay.live
        await until(lambda: studio.videos[1].on_air.halting)
    await until(lambda: view.screen_area.overlay.live)


async def test_snapshot_full_screen_and_recording(studio, open_tile):
    view, tile = open_tile(1)
    snapshots = []

    async def add(path):
        snapshots.append(grey(QImage(str(path))))

    tile.add = add
    studio.share()
    await until(lambda: shown(view) and view.controls.snapshot.isVisible())
    view.controls.snapshot.trigger()
    await until(lambda: snapshots)
    assert number_in(snapshots[0]) <= shown(view)

    view.controls.full_screen.trigger()
    tile.set_visible(False)
    first = view.full_screen.picture
    await until(lambda: view.full_screen.picture is not first)
    QTest.keyClick(view.full_screen, Qt.Key.Key_Escape)
    assert view.full_screen is view.viewer is None
    tile.set_visible(True)

    view.controls.record.trigger()
    await until(lambda: view.controls.record.text() == "Stop recording")
    target = studio.videos[1].recorder.target
    await until(lambda: target.recording)
    view.controls.record.trigger()
    await until(lambda: view.controls.record.text() == "Record")


async def test_sound_is_off_until_asked_for(studio, open_tile, tmp_path, monkeypatch):
    loudspeaker = Loudspeaker()
    monkeypatch.setattr(tile_module, "DefaultOutput", lambda: loudspeaker)
    clip = write_clip(tmp_path / "beep.mp4", 15, beep_at=0.1)
    await studio.crew[0].share(studio.videos[0], str(clip), {"loop": "yes"})
    view, _ = open_tile(1)
    await until(view.controls.sound.isVisible)
    assert not studio.videos[0].stream.audience(SOUND)
    view.controls.sound.trigger()
    await until(lambda: any(loudspeaker.written))
    view.controls.volume.setValue(25)
    assert loudspeaker.volume == 0.25
    view.controls.sound.trigger()
    assert loudspeaker.closed
    await until(lambda: not studio.videos[0].stream.audience(SOUND))


async def test_a_recording_is_played_and_sought_with_the_mouse(studio, open_tile, tmp_path):
    await studio.videos[0].keep(write_clip(tmp_path / "clip.mp4", 60), "take", 0, 2.0)
    view, _ = open_tile(1)
    await until(lambda: shown(view) == 0)
    bar = view.controls.position
    QTest.mouseClick(bar, Qt.MouseButton.LeftButton, pos=QPoint(bar.width() * 3 // 4, 5))
    await until(lambda: 42 <= shown(view) <= 48)
    view.controls.play.trigger()
    await until(lambda: shown(view) > 48 and view.controls.play.text() == "Play")
    assert view.controls.status.text().endswith("/ 0:02")


async def test_a_recording_that_names_no_file_is_a_message(studio, open_tile):
    studio.videos[0].parts.append(RecordingPart("take", 0, "no ref", 1.0))
    view, _ = open_tile(1)
    await until(lambda: view.player and view.player.problem, 5)
    assert view.screen_area.overlay.notice == view.player.problem


async def test_my_place_in_a_recording_is_there_when_i_come_back(studio, open_tile, tmp_path):
    await studio.videos[0].keep(write_clip(tmp_path / "clip.mp4", 60), "take", 0, 2.0)
    view, tile = open_tile(0)
    await until(lambda: shown(view) == 0)
    view.controls.position.setValue(1500)
    tile.close()
    view, _ = open_tile(0, tile.private)
    await until(lambda: shown(view) is not None)
    assert shown(view) == 45


async def test_a_break_in_a_recording_keeps_its_length_and_is_marked(studio, open_tile, tmp_path):
    clip = write_clip(tmp_path / "clip.mkv", times=[0, 0.1, 0.2, 900, 900.1])
    await studio.videos[0].keep(clip, "take", 0, 900.1)
    frames = [frame async for frame in studio.videos[0].read("frames", follow=False)]
    assert frames[3].time == pytest.approx(900, abs=0.1)
    view, tile = open_tile(0)
    await until(lambda: shown(view) == 0)
    view.controls.position.setValue(1600)
    view.controls.play.trigger()
    await until(lambda: view.screen_area.overlay.caution == "No new picture for 2 s")
    view.controls.position.setValue(120_500)
    await until(lambda: view.screen_area.overlay.caution == "No new picture for 2 min")
    view.controls.snapshot.trigger()
    await until(lambda: tile.placed)
    assert tile.placed[0].name == "Camera at 0.00"


async def test_an_old_picture_is_as_old_after_a_sleep_and_so_is_its_snapshot(studio, open_tile):
    (view, tile), sharing = open_tile(1), studio.share()
    await until(lambda: shown(view))
    view.controls.record.trigger()
    sharing.cancel()
    await until(lambda: "Nobody is sharing" in view.screen_area.overlay.notice)
    taken = time.strftime("%H.%M.%S", time.localtime(view.screen_area.picture.time))
    await studio.crew.suspend(3600)
    await until(lambda: "1 h old" in view.screen_area.overlay.notice, 10)
    assert view.controls.status.text() == "Recording: waiting for a picture"
    view.controls.snapshot.trigger()
    await until(lambda: f"Camera {taken}" in [each.name for each in tile.placed], 10)


async def test_a_recordings_still_never_passes_for_a_live_picture(studio, open_tile, tmp_path):
    await studio.videos[0].keep(write_clip(tmp_path / "clip.mp4", 5), "take", 0, 0.2)
    view, _ = open_tile(0)
    await until(lambda: shown(view) == 0)
    studio.videos[0].session.go_on_air(1, "Camera", lambda: None)
    assert (view.screen_area.picture, view.screen_area.overlay.live) == (None, False)


async def test_two_files_put_in_one_video_while_apart_can_both_be_played(
    studio, open_tile, tmp_path
):
    studio.crew.partition([0], [1, 2])
    for member, frames in ((0, 5), (1, 9)):
        clip = write_clip(tmp_path / f"{member}.mp4", frames)
        await studio.videos[member].keep(clip, f"take {member}", 0, frames / 30)
    studio.crew.heal()
    view, _ = open_tile(2)
    await until(lambda: "1 of 2" in view.screen_area.overlay.caution, 20)
    view.controls.next_take.trigger()
    view.controls.play.trigger()
    await until(lambda: shown(view) == 8)


@pytest.mark.parametrize(
    ("due_s", "queued_s", "written_s"), [(0.3, 0.1, 0.3), (0.1, 0.1, 0.1), (0.1, 0.16, 0.04)]
)
def test_the_speaker_pads_early_sound_and_trims_late_sound(monkeypatch, due_s, queued_s, written_s):
    monkeypatch.setattr(time, "monotonic", lambda: 0)
    loudspeaker = Loudspeaker()
    loudspeaker.queued = int(queued_s * 192_000)
    Speaker(loudspeaker).hear(b"\1" * 19_200, due_s)
    assert len(loudspeaker.written) / 192_000 == pytest.approx(written_s, abs=0.001)
