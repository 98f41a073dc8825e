"""What a team takes from the machine, so that a simulation can supply its own."""

from __future__ import annotations

import asyncio
import os
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from transport.interface import Event, Network, NetworkError, NetworkSettings, Opener

from ._errors import MusterError
from ._progress import awaiting_worker

T = TypeVar("T")


async def _open_sockets(
    settings: NetworkSettings, deliver: Callable[[Sequence[Event]], None]
) -> Network:
    from transport import open_network

    try:
        return await open_network(settings, deliver)
    except NetworkError as error:
        raise MusterError(str(error)) from error


def _steady_s() -> float:
    if sys.platform == "linux":
        return time.clock_gettime(time.CLOCK_BOOTTIME)
    if sys.platform == "darwin":
        return time.clock_gettime(time.CLOCK_MONOTONIC)
    return time.monotonic()


def _boot_id() -> str:
    with suppress(OSError):
        return Path("/proc/sys/kernel/random/boot_id").read_text()
    return ""


@dataclass(frozen=True)
class Host:
    open_network: Opener = _open_sockets
    random_bytes: Callable[[int], bytes] = os.urandom
    wall_s: Callable[[], float] = time.time
    steady_s: Callable[[], float] = _steady_s
    """Monotonic, and goes on while the laptop sleeps."""
    boot_id: Callable[[], str] = _boot_id
    """Changes when `steady_s` starts again. Where it is empty, any launch may follow a reboot."""
    simulated: bool = False
    """No threads or processes, no waiting for the disk, and cheap key stretching."""

    def wall_us(self) -> int:
        return int(self.wall_s() * 1e6)

    async def offload(self, work: Callable[[], T]) -> T:
        """Run something slow without holding up the event loop."""
        if self.simulated:
            return work()
        with awaiting_worker():
            return await asyncio.to_thread(work)


def chosen_interfaces(setting: Sequence[str] | None) -> list[str] | None:
    """The interfaces that confine all traffic: the environment's, or else the user's setting."""
    names = [name.strip() for name in os.environ.get("MUSTER_INTERFACES", "").split(",")]
    return [name for name in names if name] or list(setting or ()) or None
