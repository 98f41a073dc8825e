import asyncio
import io
import time
from contextlib import aclosing

import av
import msgspec
import pytest

from live_objects import NotAllowed
from live_objects.testing import until
from plugins.video.chunks import SMALL, SOUND, pack
from plugins.video.codecs import PictureEncoder
from plugins.video.ladder import Rung
from plugins.video.sources.sample import open_sample
from plugins.video.viewer import Viewer
from tests.plugins.video.clips import coded, number_in, number_of, onset_s, pixels, write_clip


async def more(viewer, count):
    goal = len(viewer.seen) + count
    await until(lambda: len(viewer.seen) >= goal)


def in_order(seen):
    return None not in seen and seen == sorted(set(seen))


async def test_nothing_is_encoded_until_somebody_watches_or_after_they_leave(studio, monkeypatch):
    encoded, encode = [], PictureEncoder.encode
    monkeypatch.setattr(PictureEncoder, "encode", lambda *a: encoded.append(1) or encode(*a))
    studio.share()
    await until(lambda: studio.videos[1].on_air and studio.captured > 5)
    assert not encoded
    viewer = studio.watch(1)
    await more(viewer, 5)
    assert in_order(viewer.seen)
    viewer.close()
    await until(lambda: not studio.videos[0].stream.audience(0))
    settled = studio.captured + 10
    await until(lambda: studio.captured > settled)
    before = len(encoded)
    await until(lambda: studio.captured > settled + 10)
    assert len(encoded) == before


async def test_after_a_break_play_resumes_live(studio):
    studio.share()
    viewer = studio.watch(1)
    await more(viewer, 5)
    studio.crew.partition([0, 2], [1])
    cut_at = studio.captured
    await until(lambda: studio.captured > cut_at + 40)
    studio.crew.heal()
    await until(lambda: viewer.seen[-1] > cut_at + 45)
    assert in_order(viewer.seen)
    assert not set(viewer.seen) & set(range(cut_at + 5, cut_at + 20))


async def test_a_viewer_steps_down_to_the_small_picture_and_back_alone(studio):
    studio.share()
    strong, widths = studio.watch(1), []
    weak = Viewer(studio.videos[2].session, lambda picture: widths.append(picture.frame.width))
    try:
        await until(lambda: widths)
        weak.reception.ladder.rung = Rung.SMALL
        await until(lambda: widths[-1] == 80)
        assert studio.videos[0].stream.audience(SMALL) >= 1
        await until(lambda: widths[-1] == 160, timeout=90)
        await until(lambda: not studio.videos[0].stream.audience(SMALL))
    finally:
        weak.close()
    assert in_order(strong.seen)


async def test_bad_frames_and_reports_from_a_member_are_outlived(studio):
    viewer, stream = studio.watch(1), studio.videos[2].stream
    await until(lambda: stream.audience(0))
    key = coded(1)[0]
    stream.send(b"\xc1 not a chunk")
    stream.send(pack(msgspec.structs.replace(key, data=key.data[:12])))
    for key_name in ("watching", "source"):
        studio.videos[2].presence.set(key_name, [{"a": 1}, None])
    await until(lambda: viewer.bad_frames and viewer.reception.refused)
    studio.share()
    await more(viewer, 5)
    assert in_order(viewer.seen)


async def test_a_frame_with_a_false_number_does_not_bar_the_true_ones(studio):
    studio.share(first=100)
    viewer, video = studio.watch(1), studio.videos[2]
    await until(lambda: viewer.seen and video.on_air and video.stream.audience(0))
    false = msgspec.structs.replace(coded(1)[0], run=video.on_air.run, counts=(1 << 40,) * 3)
    video.stream.send(pack(false))
    sent_at = 100 + studio.captured
    await until(lambda: viewer.seen[-1] > sent_at + 30)


async def test_a_second_source_takes_over_and_one_call_stops_it(studio):
    first, viewer = studio.share(0), studio.watch(2)
    await until(lambda: viewer.seen and studio.videos[1].on_air)
    second = studio.share(1, first=30_000)
    await first
    await until(lambda: viewer.seen[-1] >= 30_000)
    studio.videos[1].session.stop_sharing()
    await second
    await until(lambda: studio.videos[2].on_air is None)


async def test_a_viewer_may_watch_but_not_share(studio):
    guest = await studio.crew.join(role="viewer")
    video = await guest.get("Camera", timeout=30)
    with pytest.raises(NotAllowed):
        await open_sample("test", {})(video, id)
    studio.spawn(open_sample("test", {"size": "90"})(studio.videos[0], id))
    async with aclosing(video.read("frames")) as frames:
        frame = await anext(frames)
    assert pixels(frame).shape == (90, 160, 4)
    assert frame.time == pytest.approx(time.time(), abs=60)


async def test_a_file_loops_at_its_own_pace(studio, tmp_path):
    times = [0, 0.1, 0.2, 0.5, 0.6]
    clip = write_clip(tmp_path / "uneven.mp4", times=times)
    sharing = await studio.crew[0].share(studio.videos[0], str(clip), {"loop": "yes"})
    seen = []
    # A busy machine may spoil a lap, so wait for one that is right.
    async with asyncio.timeout(60), aclosing(studio.videos[1].read("frames")) as frames:
        async for frame in frames:
            seen.append((number_in(pixels(frame)[..., 1]), frame.time))
            numbers, at = zip(*seen[-6:], strict=True)
            paced = [moment - at[0] for moment in at[:-1]] == pytest.approx(times, abs=0.03)
            if numbers == (0, 1, 2, 3, 4, 0) and paced:
                break
    sharing.stop()


async def test_sound_is_sent_only_on_request_and_is_due_with_its_picture(studio, tmp_path):
    clip = write_clip(tmp_path / "beep.mp4", 21, beep_at=0.3)
    await studio.crew[0].share(studio.videos[0], str(clip), {"loop": "yes"})
    flashes, beeps = [], []

    def show(picture):
        if number_of(picture.frame) == 9:
            captured = picture.time - time.time() + time.monotonic()
            flashes.append(viewer.reception.jitter_buffer.due(captured, time.monotonic(), True))

    def hear(samples, due):
        if (onset := onset_s(samples)) is not None and (not beeps or due > beeps[-1] + 0.3):
            beeps.append(due + onset)

    viewer = Viewer(studio.videos[1].session, show)
    try:
        await until(lambda: viewer.has_sound)
        assert not studio.videos[0].stream.audience(SOUND)
        viewer.set_sound(hear)
        await until(lambda: sum(abs(b - f) < 0.02 for b in beeps for f in flashes) >= 2)
    finally:
        viewer.close()


async def test_following_gives_webm_that_plays_as_it_arrives(studio, tmp_path):
    clip = write_clip(tmp_path / "beep.mp4", 30, beep_at=0.3)
    await studio.crew[0].share(studio.videos[0], str(clip), {"loop": "yes"})
    data = b""
    async with aclosing(studio.crew[1].write(studio.videos[1], follow=True)) as chunks:
        async for chunk in chunks:
            data += chunk
            if len(data) > 30_000:
                break
    with av.open(io.BytesIO(data)) as container:
        assert [s.codec_context.codec.canonical_name for s in container.streams] == ["vp8", "opus"]
        frames = list(container.decode())
    numbers = [number_of(frame) for frame in frames if isinstance(frame, av.VideoFrame)]
    assert 5 < len(numbers) < len(frames)
    assert None not in numbers
