"""Batches are lossless and small, and a malformed one does no harm."""

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from live_objects import Series
from plugins.feed.batch import Batch, Column, Numbers
from plugins.feed.packing import pack, pack_numbers, unpack, unpack_numbers
from tests.plugins.feed.logs import gather

decimals = st.builds(lambda n, k: n / 10**k, st.integers(-(10**17), 10**17), st.integers(0, 14))
readings = st.builds(lambda n: n / 100, st.integers(-40_000, 40_000)) | st.just(np.nan)


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.one_of(map(st.lists, (st.floats(), st.floats(width=32), decimals, readings))))
def test_every_float_comes_back_exactly(values):
    unpacked = unpack_numbers(pack_numbers(np.array(values, float)), len(values))
    np.testing.assert_array_equal(unpacked, values)


def test_printed_decimals_take_two_bytes_or_less():
    values = np.round(20 + np.random.default_rng(1).normal(0, 1, 1000), 3)
    assert len(pack_numbers(values).data) <= 2 * len(values)


def test_long_series_are_cut_into_records_that_fit():
    noise = np.random.default_rng(1).random(100_000)
    series = Series(noise, {"x": noise, "say": ["😀" * 9] * len(noise)})
    batches = list(pack(series, live=False))
    assert max(len(msgspec.msgpack.encode(batch)) for batch in batches) < 1 << 20
    assert gather(unpack(batches)) == gather([series])


TWO = pack_numbers(np.array([1.0, 2.0]))


@pytest.mark.parametrize(
    ("rows", "time", "column"),
    [
        (3, TWO, Column("x", "", TWO)),
        (-1, TWO, Column("x", "", TWO)),
        (10**12, Numbers(4, b"", present=b"\0"), Column("x", "", TWO)),
        (2, pack_numbers(np.array([1, np.nan])), Column("x", "", TWO)),
        (2, TWO, Column("x", "", Numbers(3, b"123456"))),
        (2, TWO, Column("x", "", Numbers(8, b"123"))),
        (2, TWO, Column("x", "", Numbers(1, b"1", decimals=99))),
        (2, TWO, Column("x", "", Numbers(1, b"1", decimals=0, first=2**64 - 1))),
        (2, TWO, Column("x", "", texts=["one"])),
        (2, TWO, Column("x", "")),
    ],
)
def test_a_malformed_batch_is_passed_over(rows, time, column):
    good = Batch(2, TWO, [Column("x", "", TWO)], True, True)
    assert gather(unpack([Batch(rows, time, [column], True, True), good])).time == [1, 2]
