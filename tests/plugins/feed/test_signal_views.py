"""XY, Spectrum and States: their sums against numpy's, and the views as a user drives them."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from live_objects import MusterError, Series
from live_objects.testing import until
from plugins.feed import limits
from plugins.feed.pairing import Samples, pair
from plugins.feed.spectrum import WINDOWS, spectrum
from plugins.feed.views.spectrum import SpectrumView
from plugins.feed.views.states import StatesView
from plugins.feed.views.xy import XYView
from tests.plugins.feed.test_views import show
from tests.plugins.test_paper import printed
from tests.support.pointer import hover
from ui import kit

__all__ = ["show"]
pytestmark = pytest.mark.qt_log_ignore("This plugin does not support propagateSizeHints")
SECONDS = np.arange(4000) / 1000


def sine(time, hz, amplitude):
    return amplitude * np.sin(2 * np.pi * hz * time + 1)


def load(feed, time, units=None, relative=True, **columns):
    feed.extend(Series(time, columns, units or {}, relative), live=False)


async def saying(view, words):
    await until(lambda: words in view.canvas.accessibleDescription())
    view.grab()
    return view.canvas.figure


def test_a_spectrum_is_the_plain_windowed_transform():
    values = np.random.default_rng(1).normal(size=1024)
    found, window = spectrum(Samples(SECONDS[:1024], values)), np.hanning(1025)[:-1]
    line = np.polyval(np.polyfit(SECONDS[:1024], values, 1, w=window**0.5), SECONDS[:1024])
    expected = 2 * abs(np.fft.rfft((values - line) * window)) / window.sum()
    assert found.frequency_hz[::4] == pytest.approx(np.fft.rfftfreq(1024, 0.001))
    assert found.amplitude[4:-4:4] == pytest.approx(expected[1:-1])


@pytest.mark.parametrize("window", WINDOWS)
@pytest.mark.parametrize("hz", [37.0, 50.125, 431.3])
@pytest.mark.parametrize("jitter_s", [0, 3e-4])
def test_a_peak_has_its_true_amplitude_between_bins_and_on_uneven_samples(window, hz, jitter_s):
    time = SECONDS + np.random.default_rng(2).uniform(-jitter_s, jitter_s, 4000)
    found = spectrum(Samples(1.7e9 + time, 2000 + 30 * time + sine(time, hz, 2.5)), window)
    assert found.peak == (pytest.approx(hz, abs=0.01), pytest.approx(2.5, rel=0.02))
    assert found.even == (not jitter_s)


def test_a_slow_swell_has_no_echo_where_short_and_long_steps_alternate():
    time = np.cumsum(np.tile([0.004, 0.0085], 960))
    found = spectrum(Samples(time, 2000 + sine(time, 0.1, 300) + sine(time, 23, 5)))
    above = found.frequency_hz > 2
    assert found.frequency_hz[above][found.amplitude[above].argmax()] == pytest.approx(23, abs=0.05)
    assert found.amplitude[above].max() == pytest.approx(5, rel=0.02)


def test_a_spectrum_bridges_no_gap_and_finds_no_peak_in_a_constant():
    time = np.append(SECONDS[:500], 10 + SECONDS)
    found = spectrum(Samples(time, sine(time, 20, 1)))
    assert (found.gaps, found.start, found.samples) == (1, 10, 4000)
    assert spectrum(Samples(SECONDS, np.full(4000, 3.3))).peak is None
    with pytest.raises(MusterError, match="This span has 1"):
        spectrum(Samples(np.zeros(99), np.ones(99)))


def test_the_slower_channel_sets_the_pace_and_nothing_is_paired_across_a_gap():
    fast, slow = np.append(SECONDS[:1000], SECONDS[2000:]), np.arange(-2, 10) / 2 + 0.0005
    found = pair(Samples(fast, fast * 3), Samples(slow, -slow))
    assert found.time == pytest.approx(np.array([0, 0.5, 2, 2.5, 3, 3.5]) + 0.0005)
    assert found.x == pytest.approx(-3 * found.y)
    assert (found.paced_by, found.unpaired) == (1, 6)
    assert found.joined.tolist() == [True, False, True, True, True]


async def test_the_spectrum_is_of_the_cursors_and_prints_them(feed, show):
    thrust = np.where(SECONDS < 2, sine(SECONDS, 50, 9), sine(SECONDS, 120, 2))
    load(feed, SECONDS, {"thrust": "N"}, thrust=thrust)
    view = show(SpectrumView, feed)
    await saying(view, "4,000 samples")
    view.shared.set(span=kit.Span(0, 1.9, True))
    await saying(view, "thrust: peak 9 N at 50 Hz")
    view.shared.set(cursors=kit.Span(2, 3, True))
    await saying(view, "thrust: peak 2 N at 120 Hz")
    QTest.keyClick(view.canvas, Qt.Key.Key_Plus)
    assert view.canvas.figure.band == pytest.approx((60, 310), abs=0.1)
    paper = await printed(feed, "Spectrum")
    assert ("peak 2 N at 120 Hz" in paper.text, paper.pictures) == (True, 0)
    view.scale.choose("log")
    view.scale.activated.emit(1)
    assert view.tile.settings["spectrum scale"] == "log"
    view.keep.trigger()
    view.shared.set(cursors=None)
    await feed.calibrate("thrust", scale=2, unit="lbf")
    await saying(view, "peak 4 lbf at 120 Hz")


async def test_a_spectrum_says_that_it_left_out_old_samples(feed, show, monkeypatch):
    monkeypatch.setattr(limits, "STUDIED_SAMPLES", 1500)
    for part in np.split(SECONDS, 4):
        load(feed, part, x=sine(part, 50, 1))
    figure = await saying(show(SpectrumView, feed), "Only the newest 1,500 samples")
    assert figure.curves[0].start == 2.5


async def test_xy_pairs_two_feeds_and_shares_its_pointer(team, feed, show):
    load(feed, SECONDS, {"thrust": "N"}, thrust=SECONDS * 500)
    view = show(XYView, feed)
    await saying(view, "Drop another feed")
    tank, time = team.create("feed", "Tank"), np.arange(50) / 10
    load(tank, 1.7e9 + time, {"pressure": "bar"}, False, pressure=time * 10)
    feed.wire(tank)
    await saying(view, "Set time zero")
    await tank.set_zero(1.7e9)
    figure = await saying(view, "Each sample of Tank · pressure is paired with Probe · thrust")
    assert figure.curves[0].y == pytest.approx(figure.curves[0].x * 50)
    assert "10 had no partner" in view.remarks.text()
    axes = figure._axes
    hover(view.canvas, QPoint(round(axes.x_of(20)), round(axes.y_of(1000))))
    await until(lambda: view.shared.pointer == (2, True))
    view.grab()
    assert "Tank · pressure (bar)" in (await printed(feed, "XY")).text


async def test_states_keep_a_single_row_and_hold_into_the_span(feed, show):
    modes = ["idle" if t < 1 else "abort" if t == 2 else "burn" for t in SECONDS]
    load(feed, SECONDS, mode=modes, valve=["open", *[None] * 3999], thrust=SECONDS)
    view = show(StatesView, feed)
    mode, valve = (await saying(view, "A state holds")).strips
    assert mode.states == ["idle", "burn", "abort", "burn"]
    assert mode.edges.tolist() == [0, 1, 2, 2.001, 3.999]
    assert valve.edges.tolist() == [0, 3.999]
    view.shared.set(span=kit.Span(2.5, 3.5, True), pointer=kit.Instant(3, True))
    await saying(view, "2.500 s to 3.500 s")
    text = (await printed(feed, "States")).text
    assert ("burn" in text, "open" in text, "idle" in text) == (True, True, False)
    QTest.keyClick(view.canvas, Qt.Key.Key_Minus)
    assert view.shared.span == (2, 4, True)
