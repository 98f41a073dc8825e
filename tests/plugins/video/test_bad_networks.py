"""A 2.5 Mbit/s stream over the real protocols, on a simulated network and clock."""

import asyncio
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest

from live_objects.testing import SimulatedTeam
from plugins.video import broadcast, sink
from plugins.video.codecs import PictureEncoder
from plugins.video.options import Quality
from plugins.video.reception import Reception
from tests.plugins.video.clips import numbered
from tests.support.virtual import on_virtual_time

BITS_PER_S = 2_500_000


class Padded(PictureEncoder):
    """Codes a tiny picture, and pads each frame to its layer's share of the bit rate."""

    def encode(self, frame, time, bits_per_s, key):
        coded = super().encode(frame, time, 50_000, key)
        weight = 3 if key else (1.8, 0.8, 0.7)[coded.depth]
        return coded._replace(data=coded.data.ljust(int(weight * bits_per_s / 8 / self._fps)))


@pytest.fixture(autouse=True)
def _virtual_source(monkeypatch):
    def now():
        return asyncio.get_running_loop().time()

    monkeypatch.setattr(sink, "time", SimpleNamespace(monotonic=now, time=now))
    monkeypatch.setattr(sink, "PictureEncoder", Padded)


class Seat:
    def __init__(self, video):
        self.video, self.got = video, []
        self.reception = Reception(video.session, self._take)

    def _take(self, chunk):
        self.got.append((chunk, asyncio.get_running_loop().time()))

    def during(self, begin, end):
        """What was captured in that span, and was ready to decode within 200 ms."""
        return [p for p, at in self.got if begin <= p.time < end and at - p.time < 0.2]


@asynccontextmanager
async def streaming(viewers=3):
    async with SimulatedTeam(size=1 + viewers) as crew:
        loop, video = asyncio.get_running_loop(), crew[0].create("video", "Camera")
        quality = Quality(kbits=BITS_PER_S / 1000)
        source = broadcast._Broadcast(video, broadcast.Capture("Camera", []), quality, id)

        async def capture():
            frame = numbered(0, 32, 32)
            while True:
                source._sink.picture(frame, loop.time())
                await asyncio.sleep(1 / 30)

        tasks = [asyncio.ensure_future(job) for job in (source.run(), capture())]
        seats = [Seat(await team.get(video.id, timeout=30)) for team in list(crew)[1:]]
        await asyncio.sleep(1)
        yield crew._lan, seats
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


async def span(seconds):
    begin = asyncio.get_running_loop().time() + 1 / 60
    await asyncio.sleep(seconds + 0.5)
    return begin, begin + seconds


@pytest.mark.parametrize(("loss", "share"), [(0.05, 0.995), (0.15, 0.95), (0.27, 0.915)])
@on_virtual_time
async def test_frames_arrive_whole_and_in_time_despite_loss(loss, share):
    async with streaming() as (lan, seats):
        lan.loss = loss
        await asyncio.sleep(1)
        when = await span(4)
        assert sum(len(seat.during(*when)) for seat in seats) >= share * 3 * 120


@on_virtual_time
async def test_a_crowd_of_latecomers_has_a_picture_promptly_from_one_key_frame():
    async with streaming() as (_, (early, *others)):
        for seat in others:
            seat.reception.close()
        await asyncio.sleep(1)
        began = asyncio.get_running_loop().time()
        crowd = [Seat(seat.video) for seat in others * 4]
        when = await span(2)
        assert all(seat.got[0][1] - began < 0.5 for seat in crowd)
        assert sum(chunk.is_key for chunk in early.during(began, when[1])) == 1


@on_virtual_time
async def test_a_viewer_capped_at_15_percent_keeps_moving_and_costs_the_others_nothing():
    async with streaming() as (lan, (*others, weak)):
        lan.host("host3").bits_per_s = 0.15 * BITS_PER_S
        await asyncio.sleep(3)
        when = await span(10)
        assert len(weak.during(*when)) >= 80
        for seat in others:
            assert len(seat.during(*when)) >= 299
            assert not any(chunk.is_key for chunk in seat.during(*when))
        lan.host("host3").bits_per_s = float("inf")
        while weak.reception.ladder.limited_by:
            assert asyncio.get_running_loop().time() < when[1] + 30
            await asyncio.sleep(1)
        assert len(weak.during(*await span(1))) >= 29
