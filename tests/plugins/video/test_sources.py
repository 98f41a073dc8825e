import asyncio
import errno
import os
import subprocess
from contextlib import aclosing, contextmanager
from pathlib import Path

import av
import numpy as np
import pytest
from Xlib import X
from Xlib.display import Display

from live_objects import MusterError
from live_objects.testing import until
from plugins.video.sources import devices
from plugins.video.sources.clock import DeviceClock
from plugins.video.sources.rtsp import open_rtsp
from tests.plugins.video.clips import pixels


@contextmanager
def running(*argv):
    """A server, and the first line that it prints."""
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            yield process.stdout.readline().decode().strip()
        finally:
            process.terminate()


def rtsp_server(port="0"):
    return running("/usr/bin/python3", Path(__file__).with_name("rtsp_server.py"), port)


async def picture_where(video, test):
    async with asyncio.timeout(60), aclosing(video.read("frames")) as frames:
        async for frame in frames:
            if test(rgb := pixels(frame)[..., 2::-1].astype(int)):
                return rgb
    raise AssertionError("the frames ended")


def is_red(rgb):
    return np.allclose(rgb, (255, 0, 0), atol=40)


@pytest.fixture
def desktop(monkeypatch):
    """A black X screen with one red window."""
    with running("Xvfb", "-displayfd", "1", "-screen", "0", "320x240x24", "-br") as number:
        monkeypatch.setenv("DISPLAY", f":{number}")
        monkeypatch.delenv("XDG_SESSION_TYPE", raising=False)
        server = Display(os.environ["DISPLAY"])
        window = server.screen().root.create_window(
            16, 16, 96, 64, 0, X.CopyFromParent, background_pixel=0xFF0000
        )
        window.set_wm_name("Weather chart")
        window.map()
        server.sync()
        yield server, window
        server.close()


async def test_the_screen_is_shared_and_its_changes_show(studio, desktop):
    server, window = desktop
    await studio.crew[0].share(studio.videos[0], "screen")
    rgb = await picture_where(studio.videos[1], lambda rgb: is_red(rgb[48, 64]))
    assert rgb.shape == (240, 320, 3)
    window.configure(x=200, y=160)
    server.sync()
    rgb = await picture_where(studio.videos[1], lambda rgb: is_red(rgb[192, 248]))
    assert not is_red(rgb[48, 64])
    with pytest.raises(MusterError, match="this computer has 1"):
        devices.open_screen("screen:2", {})


async def test_a_window_is_shared_through_a_resize_until_it_closes(studio, desktop):
    server, window = desktop
    with pytest.raises(MusterError, match="Choose from: “Weather chart”"):
        devices.open_window("window:mail", {})
    sharing = await studio.crew[0].share(studio.videos[0], "window:weather")
    assert (await picture_where(studio.videos[1], is_red)).shape == (64, 96, 3)
    window.configure(width=64, height=32)
    server.sync()
    await picture_where(studio.videos[1], lambda rgb: rgb.shape == (32, 64, 3))
    window.destroy()
    server.sync()
    with pytest.raises(MusterError, match="window was closed"):
        await sharing.wait()
    await until(lambda: not studio.videos[1].on_air)


async def test_what_lies_over_a_shared_window_is_not_shared(studio, desktop):
    server, window = desktop
    await studio.crew[0].share(studio.videos[0], "window:weather")
    await picture_where(studio.videos[1], is_red)
    root = server.screen().root
    root.create_window(64, 0, 99, 99, 0, X.CopyFromParent, background_pixel=0x00FF00).map()
    window.change_attributes(background_pixel=0x0000FF)
    window.clear_area()
    server.sync()
    rgb = await picture_where(studio.videos[1], lambda rgb: rgb[32, 8, 2] > 200)
    assert np.allclose(rgb, (0, 0, 255), atol=40)


async def test_trashing_a_video_stops_what_is_being_shared_into_it(studio):
    sharing = await studio.crew[0].share(studio.videos[0], "test", {"size": "90"})
    await until(lambda: studio.videos[1].on_air)
    studio.crew[1].trash(studio.videos[1])
    with pytest.raises(MusterError, match="Camera is in the trash"):
        await asyncio.wait_for(sharing.wait(), 10)
    assert not studio.videos[0].on_air


async def test_a_network_camera_shows_no_password_and_can_be_muted(studio):
    with rtsp_server() as port:
        address = f"rtsp://admin:12/a#b?c@d+e f%@127.0.0.1:{port}/locked?password=secret"
        sharing = await studio.crew[0].share(studio.videos[0], address, {"mute": "yes"})
        heard, viewer = [], studio.watch(1)
        viewer.set_sound(lambda samples, due: heard.append(samples))
        await until(lambda: len(viewer.seen) > 10 and studio.videos[1].on_air)
        sharing.stop()
    assert (heard, studio.videos[1].on_air.label) == ([], "Network camera")
    assert sharing.label == "the camera at 127.0.0.1"


async def test_a_network_camera_is_relayed_and_picked_up_again_after_a_restart(studio):
    said = []
    with rtsp_server() as port:
        for path, complaint in [
            (f"user:1/guess#?@127.0.0.1:{port}/locked", "refused the name or password"),
            (f"127.0.0.1:{port}/elsewhere", "no stream at that path"),
        ]:
            with pytest.raises(MusterError, match=complaint) as refusal:
                open_rtsp(f"rtsp://{path}", {})
            assert "guess" not in str(refusal.value)
        address = f"rtsp://user:secret@127.0.0.1:{port}/locked"
        publish = await asyncio.to_thread(open_rtsp, address, {})
        studio.spawn(publish(studio.videos[0], said.append))
        await picture_where(studio.videos[1], is_red)
        heard = []
        viewer = studio.watch(2)
        viewer.set_sound(lambda samples, due: heard.append(samples))
        await until(lambda: len(heard) > 5 and studio.videos[1].on_air)
        assert studio.videos[1].on_air.label == "Network camera with sound"
    await until(lambda: any("Trying again" in line for line in said))
    with pytest.raises(MusterError, match="does not answer"):
        open_rtsp(address, {})
    with rtsp_server(port):
        await picture_where(studio.videos[1], is_red)


async def test_a_camera_and_microphone_are_shared_together(studio, monkeypatch):
    """FFmpeg's generators stand in for the two drivers; all that follows them is real."""
    graphs = {"v4l2": "color=red:160x96,realtime", "alsa": "sine,arealtime"}
    real_open = av.open
    monkeypatch.setattr(av, "open", lambda _, **how: real_open(graphs[how["format"]], "r", "lavfi"))
    await studio.crew[0].share(studio.videos[0], "/dev/video0", {"microphone": "default"})
    await picture_where(studio.videos[1], is_red)
    heard = []
    studio.watch(1).set_sound(lambda samples, due: heard.append(any(samples)))
    await until(lambda: sum(heard) > 5)


def test_sound_that_arrives_ahead_keeps_its_place_and_makes_no_picture_late(monkeypatch):
    clock = DeviceClock()
    for stamp in range(5):
        monkeypatch.setattr("time.monotonic", lambda stamp=stamp: 100 + stamp)
        assert clock.place(stamp) == 100 + stamp
        assert clock.beside(stamp + 0.25) == 100.25 + stamp
    assert clock.beside(5000) == 104


def test_a_missing_or_busy_camera_says_so(monkeypatch):
    with pytest.raises(MusterError, match="There is no camera at /dev/video9999"):
        devices.open_camera("/dev/video9999", {})
    monkeypatch.setattr(devices, "enumerate_input_devices", lambda driver: [])
    with pytest.raises(MusterError, match="No camera was found"):
        devices.open_camera("camera", {})

    def busy(*_, **__):
        raise av.FFmpegError(errno.EBUSY, "Device or resource busy")

    monkeypatch.setattr(av, "open", busy)
    with pytest.raises(MusterError, match="camera is busy"):
        devices.open_camera("/dev/video0", {})


def test_with_no_display_the_screen_says_so(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("XDG_SESSION_TYPE", raising=False)
    with pytest.raises(MusterError, match="no screen to share"):
        devices.open_screen("screen", {})
