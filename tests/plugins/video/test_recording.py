import asyncio
import io
from contextlib import aclosing

import av
import pytest

from live_objects import MusterError
from live_objects.testing import until
from plugins.video import limits
from plugins.video.model import Video
from plugins.video.playback import Player
from tests.plugins.video.clips import number_in, number_of, onset_s, pixels, write_clip


@pytest.fixture(autouse=True)
def _brief(monkeypatch):
    monkeypatch.setattr(limits, "PART_S", 0.2)
    monkeypatch.setattr("plugins.video.sources.file._GATHER_S", 0.1)


async def exported(video):
    return av.open(io.BytesIO(b"".join([chunk async for chunk in video.team.write(video)])))


async def recorded_numbers(video):
    async with aclosing(video.read("frames", follow=False)) as frames:
        return [number_in(pixels(frame)[..., 1]) async for frame in frames]


async def test_a_recording_can_be_played_by_a_teammate_while_it_is_unfinished(studio):
    studio.share()
    target = studio.videos[1].start_recording()
    copy = await studio.crew[2].get(target.id, timeout=30)
    await until(lambda: copy.recording and len(copy.recording.blobs) >= 4)
    early = await recorded_numbers(copy)
    await studio.videos[1].stop_recording()
    whole = await recorded_numbers(target)
    assert len(early) >= 3
    assert whole[: len(early)] == early
    assert whole == sorted(set(whole))
    with await exported(target) as container:
        assert container.duration / 1e6 == pytest.approx(target.recording.duration_s, abs=0.1)
        assert [number_of(frame) for frame in container.decode()] == whole

    shown = []
    player = Player(target, shown.append, lambda: None)
    player.seek(target.recording.duration_s)
    await until(lambda: shown)
    player.seek(0)
    await until(lambda: len(shown) == 2)
    player.close()
    assert [number_of(picture.frame) for picture in shown] == [whole[-1], whole[0]]


async def test_quitting_finishes_a_recording(studio, monkeypatch):
    monkeypatch.setattr(limits, "PART_S", 1000)
    studio.share()
    name, viewer = studio.videos[1].start_recording().name, studio.watch(1)
    await until(lambda: len(viewer.seen) > 5)
    viewer.close()
    team = await studio.crew.restart(1)
    assert set(viewer.seen) <= set(await recorded_numbers(await team.get(name)))


async def test_a_source_says_at_once_that_its_recording_has_failed(studio, monkeypatch):
    async def full(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(Video, "keep", full)
    sharing = await studio.crew[0].share(studio.videos[0], "test", {"record": "y", "size": "90"})
    await until(lambda: "No space left" in sharing.status)
    viewer = studio.watch(1)
    await until(lambda: viewer.seen and "1 watching" in sharing.status)
    assert "No space left" in sharing.status


async def test_a_recording_that_fails_out_of_sight_says_so_until_it_is_dismissed(
    studio, monkeypatch
):
    async def full(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(Video, "keep", full)
    studio.share()
    studio.videos[1].start_recording()
    [notice] = await until(lambda: list(studio.crew[1].notices), 10)
    assert "No space left" in notice.detail
    notice.actions["Dismiss"]()
    assert not list(studio.crew[1].notices)


async def test_a_recording_goes_on_in_a_new_object_at_its_limit(studio, monkeypatch):
    monkeypatch.setattr(limits, "MAX_RECORDING_S", 0.5)
    studio.share()
    first, recorder = studio.videos[1].start_recording(), studio.videos[1].recorder
    await until(lambda: recorder.target is not first and recorder.target.recording, 10)
    second = recorder.target
    await studio.videos[1].stop_recording()
    assert 0 < (await recorded_numbers(second))[0] - (await recorded_numbers(first))[-1] < 4


async def test_sound_that_starts_during_a_recording_is_recorded(studio, tmp_path):
    studio.share()
    first, recorder = studio.videos[1].start_recording(), studio.videos[1].recorder
    await until(lambda: first.recording)
    clip = write_clip(tmp_path / "beep.mp4", 15, beep_at=0.1)
    await studio.crew[2].share(studio.videos[2], str(clip), {"loop": "yes"})
    await until(lambda: recorder.target is not first and recorder.target.recording, 10)
    await until(lambda: recorder.target.recording.duration_s > 0.6)
    await studio.videos[1].stop_recording()
    with await exported(recorder.target) as container:
        assert max(frame.to_ndarray().max() for frame in container.decode(audio=0)) > 0.2
    assert any(recorder.target.name in notice.detail for notice in studio.crew[1].notices)


async def test_live_frames_are_dated_by_the_teams_clock(studio):
    studio.crew.step_clock(0, 7200)
    studio.share()
    async with aclosing(studio.videos[1].read("frames")) as frames:
        await studio.crew.suspend(3600)
        async for frame in frames:
            assert frame.time == pytest.approx(studio.crew[1].clock.now(), abs=30)
            break


async def test_recording_nothing_leaves_nothing(studio):
    target = studio.videos[0].start_recording()
    await studio.videos[0].stop_recording()
    assert target.id not in [info.id for info in studio.crew[0].objects()]
    assert ["no picture came" in notice.detail for notice in studio.crew[0].notices] == [True]
    with pytest.raises(MusterError, match="holds no recording"):
        await exported(studio.videos[0])


async def test_a_dropped_file_plays_for_the_team_and_stays(studio, tmp_path):
    clip = write_clip(tmp_path / "clip.mp4", 20, beep_at=0.3)
    viewer = studio.watch(1)
    await until(lambda: studio.videos[0].stream.audience(0))
    await studio.crew[0].add(clip, into=studio.videos[0])
    await until(lambda: viewer.seen)
    viewer.close()
    with pytest.raises(MusterError, match="already holds a recording"):
        await studio.crew[0].add(clip, into=studio.videos[0])
    clip.unlink()
    await studio.crew.settle()
    await studio.crew.restart(2)
    video = await studio.crew[2].get("Camera")
    assert await recorded_numbers(video) == list(range(20))
    with await exported(video) as container:
        assert container.format.name == "matroska,webm"
        frames = list(container.decode())
    assert [number_of(f) for f in frames if isinstance(f, av.VideoFrame)] == list(range(20))
    loud = [f for f in frames if isinstance(f, av.AudioFrame) and f.to_ndarray().max() > 0.2]
    assert loud[0].time == pytest.approx(0.3, abs=0.03)


async def test_the_player_plays_to_the_end_with_sound_and_then_starts_again(studio, tmp_path):
    video = await studio.crew[0].add(write_clip(tmp_path / "clip.mp4", 15, beep_at=0.2))
    shown, heard = [], []
    player = Player(video, lambda picture: shown.append(number_of(picture.frame)), lambda: None)
    player.hear = lambda samples, due: heard.append(samples)
    player.seek(0.1)
    await until(lambda: shown)
    player.play()
    await until(lambda: not player.playing)
    assert shown[0] == 3
    assert shown == sorted(shown)
    assert onset_s(b"".join(heard)) == pytest.approx(0.1, abs=0.03)
    player.play()
    await until(lambda: 0 in shown)
    player.close()


async def test_a_flurry_of_seeks_decodes_one_frame_at_a_time(studio, tmp_path, monkeypatch):
    video, shown, working, crowds = studio.videos[0], [], [], []
    await video.keep(write_clip(tmp_path / "clip.mp4", 30), "take", 0, 1.0)
    gate = asyncio.Event()

    async def offload(work, *arguments):
        if work is not next:
            return work(*arguments)
        working.append(work)
        crowds.append(len(working))
        await gate.wait()
        return await asyncio.to_thread(lambda: (work(*arguments), working.pop())[0])

    monkeypatch.setattr(video, "offload", offload)
    player = Player(video, lambda picture: shown.append(number_of(picture.frame)), lambda: None)
    player.seek(0)
    await until(lambda: working)
    for position_s in (0.8, 0.2, 0.5):
        player.seek(position_s)
        for _ in range(3):
            await asyncio.sleep(0)
    gate.set()
    await until(lambda: shown)
    player.close()
    assert (shown, crowds) == ([15], [1, 1])


async def test_a_recording_that_is_not_video_is_a_message_not_a_crash(studio):
    await studio.videos[0].keep(b"nonsense" * 100, "take", 0, float("nan"))
    player = Player(studio.videos[0], id, lambda: None)
    player.play()
    await until(lambda: player.problem)
    player.close()
    assert "not a video file" in player.problem
