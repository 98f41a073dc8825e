"""A kit for testing plugins and scripts: whole teams on a simulated network, in one process.

pytest also gets the fixtures `crew` and `show`. docs/plugins.md describes them.
"""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from ._testing.convergence import check_convergence
from ._testing.lone_tile import LoneTile
from ._testing.simulated_team import SimulatedTeam

__all__ = ["LoneTile", "SimulatedTeam", "check_convergence", "until"]

T = TypeVar("T")


async def until(condition: Callable[[], T], timeout: float = 30) -> T:
    """Wait until a condition holds, and return its value."""
    deadline = asyncio.get_running_loop().time() + timeout
    while not (value := condition()):
        if asyncio.get_running_loop().time() > deadline:
            raise TimeoutError(f"the condition was still false after {timeout} s")
        await asyncio.sleep(0.005)
    return value
