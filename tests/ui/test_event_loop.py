"""The other tests run objects on asyncio's loop, so the window's must not differ from it."""

import asyncio
import math

import pytest

from live_objects.testing import until
from ui import event_loop

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:qasync")


@pytest.fixture
def run(qapp):
    with event_loop.EventLoop(qapp) as loop:
        yield lambda work: loop.run_until_complete(asyncio.wait_for(work, 60))


@pytest.mark.parametrize("seconds", [30 * 86_400, math.inf])
def test_a_wait_may_be_longer_than_a_qt_timer(run, seconds):
    async def wait():
        async with asyncio.timeout(seconds):
            return await asyncio.sleep(0, "in time")

    assert run(wait()) == "in time"


def test_a_long_wait_ends_when_due_unless_cancelled(run, monkeypatch):
    async def wait():
        loop, ended = asyncio.get_running_loop(), []
        monkeypatch.setattr(event_loop, "_LONGEST_TIMER_S", 0.01)
        due = loop.time() + 0.05
        loop.call_later(0.02, ended.append, "cancelled").cancel()
        loop.call_later(0.05, lambda: ended.append(loop.time() >= due))
        return await until(lambda: ended)

    assert run(wait()) == [True]


def test_a_generator_left_by_break_finishes_tidying_up(run):
    tidied = []

    async def rows():
        try:
            yield 1
        finally:
            tidied.append(await asyncio.sleep(0, "closed"))

    async def read_one():
        async for _ in rows():
            break
        return await until(lambda: tidied)

    assert run(read_one()) == ["closed"]


def test_whatever_a_worker_raises_reaches_its_caller(run):
    class Panic(BaseException):
        """As libraries written in Rust raise."""

    def fail():
        raise Panic

    with pytest.raises(Panic):
        run(asyncio.to_thread(fail))
