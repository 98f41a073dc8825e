import time

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QWidget

from live_objects.testing import LoneTile, until
from plugins.video.pieces import SOUND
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

    def open_tile(member):
        tile = LoneTile(studio.crew[member])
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
    QTest.mouseClick(own.invitation.share, Qt.MouseButton.LeftButton)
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
        stuck.setattr("plugins.video.outlet.Outlet.picture", lambda *_: None)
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


@pytest.mark.parametrize(
    ("due_s", "queued_s", "written_s"), [(0.3, 0.1, 0.3), (0.1, 0.1, 0.1), (0.1, 0.16, 0.04)]
)
def test_the_speaker_pads_early_sound_and_trims_late_sound(monkeypatch, due_s, queued_s, written_s):
    monkeypatch.setattr(time, "monotonic", lambda: 0)
    loudspeaker = Loudspeaker()
    loudspeaker.queued = int(queued_s * 192_000)
    Speaker(loudspeaker).hear(b"\1" * 19_200, due_s)
    assert len(loudspeaker.written) / 192_000 == pytest.approx(written_s, abs=0.001)
