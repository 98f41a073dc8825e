"""The `muster` command, between real processes."""

import asyncio
import os
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import av
import pytest

from live_objects import Profile, open_team
from live_objects.testing import until
from plugins.video.viewer import Viewer
from tests.plugins.video.clips import ffmpeg, number_of, write_clip
from tests.plugins.video.switch import snoop
from tests.support.lan import Lan, can_make_namespaces

MUSTER = Path(sys.executable).with_name("muster")


@contextmanager
def muster(home, *words):
    environment = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    with subprocess.Popen([MUSTER, *words, "--home", home], env=environment) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
async def team(tmp_path):
    """This process's end of a team, whose other member has its profile in tmp_path/"camera"."""
    await Profile(tmp_path / "viewer").create_team("Crew")
    async with open_team(home=tmp_path / "viewer") as team:
        await Profile(tmp_path / "camera").join_team(await team.invite(), timeout=60)
        yield team


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("flower_h264.mp4", (640, 360)),
        ("odd_161x121_vp9.webm", (161, 121)),
        ("phone_portrait_4k60_rot90.mp4", (360, 640)),
        ("phone_vfr.mp4", (640, 360)),
    ],
)
async def test_real_files_stream(corpus, team, tmp_path, name, size):
    video, pictures = team.create("video", "Camera"), []
    viewer = Viewer(video.session, pictures.append)
    path = corpus / "video" / name

    def full_size():
        return [p for p in pictures if (p.frame.width, p.frame.height) == size]

    with muster(
        tmp_path / "camera", "stream", "Camera", path, "--loop", "--size", "360p"
    ) as source:
        await until(lambda: source.poll() is not None or len(full_size()) > 7, 120)
    viewer.close()
    assert not viewer.bad_frames
    assert full_size()[7].rgb.to_ndarray()[..., :3].std() > 5


async def test_a_recording_survives_a_kill(team, tmp_path):
    clip = write_clip(tmp_path / "clip.mp4", 300)
    with muster(tmp_path / "camera", "stream", "Camera", clip, "--loop", "--record"):
        await until(lambda: any(info.name.startswith("Camera 2") for info in team.objects()), 90)
        name = next(info.name for info in team.objects() if info.name.startswith("Camera 2"))
        video = await team.get(name)
        await until(lambda: video.recording and len(video.recording.blobs) >= 2, 90)
    words = [MUSTER, "cat", name, "--home", tmp_path / "camera"]
    process = await asyncio.create_subprocess_exec(*words, stdout=subprocess.PIPE)
    (tmp_path / "saved.webm").write_bytes((await process.communicate())[0])
    # Another build of FFmpeg, as any player would have.
    ffmpeg("-xerror", "-i", tmp_path / "saved.webm", "-f", "null", "-")
    with av.open(str(tmp_path / "saved.webm")) as container:
        numbers = [number_of(frame) for frame in container.decode()]
    assert len(numbers) > 5
    assert numbers == sorted(set(numbers))


@pytest.mark.skipif(not can_make_namespaces(), reason="needs root")
async def test_a_capped_viewer_keeps_a_moving_picture_and_the_others_keep_theirs(tmp_path):
    clip = tmp_path / "noise.mp4"
    scene = "testsrc2=320x180:r=30:d=2,noise=alls=30:allf=t"
    ffmpeg("-f", "lavfi", "-i", scene, "-preset", "ultrafast", clip)

    def words(host, *words):
        return [str(word) for word in (MUSTER, *words, "--home", tmp_path / str(host))]

    def heights(host):
        with suppress(av.FFmpegError), av.open(str(tmp_path / f"{host}.webm")) as container:
            return [frame.height for frame in container.decode()]
        return []

    with Lan(4) as lan:
        snoop(lan)
        invite = lan.run(0, *words(0, "new", "Crew")).strip()
        lan.popen(0, words(0, "stream", "Camera", clip, "--loop", "--bitrate", "1500"))
        for host in (1, 2, 3):
            lan.run(host, *words(host, "join", invite))
        lan.shape(3, 0.15 * 1_500_000, inbound=True)
        for host in (1, 2, 3):
            with (tmp_path / f"{host}.webm").open("wb") as file:
                lan.popen(host, words(host, "cat", "Camera", "--follow"), stdout=file)
        # Rates are checked on the simulated clock. Here, each must come to the right picture.
        async with asyncio.timeout(120):
            while heights(3).count(90) < 40:
                await asyncio.sleep(0.5)
            for host in (1, 2):
                while heights(host)[-60:] != [180] * 60:
                    await asyncio.sleep(0.5)
