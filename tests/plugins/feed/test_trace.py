"""What a plot draws: true peaks, real gaps, and a cost that does not grow."""

import tracemalloc

import numpy as np
import pytest

from plugins.feed.views.trace import Detail, Trace


def traced(time, value, order=slice(None), pieces=1):
    trace = Trace()
    parts = zip(np.array_split(time, pieces), np.array_split(value, pieces), strict=True)
    for part in list(parts)[order]:
        trace.add(*part)
    return trace


def gaps(line):
    return [(line.time[i], line.time[i + 1]) for i in np.flatnonzero(~line.joined[:-1])]


@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)], ids=["live", "latecomer"])
def test_the_true_peak_shows_at_every_zoom(order):
    chance = np.random.default_rng(1)
    time, value = np.arange(1_000_000) / 1e4, chance.normal(size=1_000_000)
    value[654_321] = 99
    trace = traced(time, value, order, pieces=777)
    for span in np.geomspace(300, 0.001, 40):
        start = time[654_321] - span * chance.uniform(0.01, 0.99)
        if trace.lacks_detail(start, start + span, span / 300):
            rows = (time >= start - span) & (time <= start + 2 * span)
            (fine := Trace(exact=len(time))).add(time[rows], value[rows])
            trace.lay(Detail(start - span, start + 2 * span, 0, fine, trace.edition))
        line = trace.line(start, start + span, 300)
        shown = line.value[(line.time >= start) & (line.time <= start + span)]
        truth = value[(time >= start) & (time <= start + span)]
        assert (shown.min(), shown.max()) == (truth.min(), 99)
        assert abs(line.time[line.value.argmax()] - time[654_321]) <= 2 * span / 300
        assert len(line.time) <= 2 * 300 + 6
        assert gaps(line) == []
    assert trace.sample_near(65.4, pixel=0.3, reach=1)[1] == 99


@pytest.mark.parametrize("count", [100, 16_384, 50_000])
def test_a_silence_is_a_gap_at_every_zoom(count):
    time = np.concatenate([np.arange(count), 2 * count + np.arange(count)]).astype(float)
    trace = traced(time, np.ones(len(time)), pieces=2)
    for start, end in [(0, 3 * count), (count - 5, count + 5), (1.4 * count, 1.6 * count)]:
        assert gaps(trace.line(start, end, 500)) == [(count - 1, 2 * count)]
    assert trace.sample_near(1.5 * count, pixel=1, reach=8) is None


def test_a_gap_closes_when_its_rows_arrive_late():
    time = np.arange(30_000.0)
    late = (time >= 9000) & (time < 10_000)
    trace = traced(time[~late], time[~late])
    assert gaps(trace.line(0, 40_000, 500)) == [(8999, 10_000)]
    trace.add(time[late], time[late])
    assert gaps(trace.line(0, 40_000, 500)) == []


def test_a_missing_value_is_a_gap_but_a_slower_column_is_a_line():
    time = np.arange(100.0)
    assert gaps(traced(time, np.where(time == 50, np.nan, 1)).line(0, 99, 500)) == [(49, 51)]
    assert gaps(traced(time, np.where(time % 10, np.nan, 1)).line(0, 99, 500)) == []


def test_a_change_to_a_slower_rate_is_not_a_gap():
    time = np.concatenate([np.arange(1000) / 100, 10 + np.arange(20.0)])
    assert gaps(traced(time, time).line(0, 30, 500)) == []


def test_what_has_passed_its_retention_is_forgotten():
    trace = traced(np.arange(20_000.0), np.ones(20_000))
    trace.forget(4999)
    assert trace.extent() == (5000, 19_999)


def test_an_hour_at_a_kilohertz_takes_little_more_memory_than_five_minutes():
    trace, second = Trace(), np.arange(10_000) / 1000
    tracemalloc.start()
    try:
        for start in range(0, 3600, 10):
            trace.add(start + second, np.sin(second))
            if start == 300:
                early, _ = tracemalloc.get_traced_memory()
        late, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert late - early < 1_000_000  # the samples themselves are 53 MB
    assert len(trace.line(0, 3600, 600).time) <= 1206
