"""Async tests on a clock that jumps, so that timeouts cost nothing and runs repeat exactly."""

import asyncio
import functools

from transport.simulator import VirtualLoop


def on_virtual_time(test):
    @functools.wraps(test)
    def run(*args, **kwargs):
        with asyncio.Runner(loop_factory=VirtualLoop) as runner:
            runner.run(test(*args, **kwargs))

    return run
