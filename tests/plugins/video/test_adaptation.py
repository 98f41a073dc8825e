import time

import pytest

from plugins.video.chunks import SMALL
from plugins.video.jitter_buffer import JitterBuffer
from plugins.video.ladder import Ladder, Rung, Second
from plugins.video.options import Quality
from plugins.video.sink import EncoderSink
from tests.plugins.video.clips import numbered

CLEAN = Second(arrived=1, late_s=0, busy=0.1)


def rungs(ladder, seconds, second_at):
    seen = []
    for _ in range(seconds):
        ladder.judge(second_at(ladder.rung))
        seen.append(ladder.rung)
    return seen


def test_a_capped_link_settles_on_the_small_picture_and_recovers_within_30_s():
    ladder = Ladder()
    capped = rungs(ladder, 120, lambda rung: CLEAN._replace(arrived=0.1 if rung else 1))
    assert capped[0] == Rung.SMALL
    assert 0 < sum(rung != Rung.SMALL for rung in capped[60:]) <= 4
    assert rungs(ladder, 30, lambda _: CLEAN)[-2:] == [Rung.FULL] * 2
    assert ladder.limited_by is None


def test_a_slow_processor_takes_fewer_frames():
    ladder = Ladder()
    seen = rungs(ladder, 30, lambda rung: CLEAN._replace(busy=(0.05, 0.3, 0.6, 1)[rung]))
    assert set(seen[2:]) == {Rung.HALF}
    assert ladder.limited_by == "processor"


def test_scattered_loss_and_one_bad_second_change_nothing():
    ladder = Ladder()
    ladder.judge(CLEAN._replace(arrived=0.5))
    assert set(rungs(ladder, 30, lambda _: CLEAN._replace(arrived=0.88))) == {Rung.FULL}


def test_frames_are_held_only_while_the_network_is_uneven():
    jitter_buffer = JitterBuffer()

    def delay_after(start, lateness):
        for n in range(start, start + 300):
            jitter_buffer.observe(n / 30, 500 + n / 30 + lateness(n))
        return jitter_buffer.due(n / 30, 500 + n / 30, with_sound=False) - (500 + n / 30)

    assert delay_after(0, lambda n: 0) == pytest.approx(0)
    assert delay_after(300, lambda n: 0.06 * (n % 3 == 0)) == pytest.approx(0.06)
    assert delay_after(600, lambda n: 2.0 * (n < 660)) == pytest.approx(0, abs=1e-6)


class Bench:
    """An sink fed with pictures stamped in the future, so that none is ever stale."""

    def __init__(self, **quality):
        self.sent = []
        self.sink = EncoderSink(
            1, Quality(**quality), False, lambda *sent: self.sent.append(sent), id
        )
        self.at = time.monotonic() + 1000

    def feed(self, count, fps=30):
        self.sent.clear()
        for number in range(count):
            self.at += 1 / fps
            self.sink.picture(numbered(number), self.at)
        return [chunk for chunk, _ in self.sent]


def test_only_what_is_wanted_is_encoded():
    bench = Bench()
    assert bench.feed(10) == []
    bench.sink.small.wanted = True
    assert bench.feed(30)[0].is_key
    assert {layer for _, layer in bench.sent} == {SMALL}
    assert 10 <= len(bench.sent) <= 11


@pytest.mark.parametrize(("fps", "kept"), [(24, 120), (30, 120), (50, 72), (60, 60), (240, 15)])
def test_the_frame_rate_is_capped_evenly(fps, kept):
    bench = Bench()
    bench.sink.full.wanted = True
    assert len(bench.feed(120, fps)) == pytest.approx(kept, abs=1)


def test_a_standing_request_causes_one_key_frame_and_a_stream_of_them_is_rationed():
    bench = Bench()
    bench.sink.full.wanted = True
    bench.sink.full.key_after = bench.feed(20)[-1].number
    assert [chunk.is_key for chunk in bench.feed(40)] == [True] + [False] * 39
    bench.sink.full.key_after = 1 << 40
    assert sum(chunk.is_key for chunk in bench.feed(90)) <= 10
