"""A network with nobody on it, for work on a team that should open no socket."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from transport.interface import Event, Network, NetworkSettings, PeerId, Priority, Status


@dataclass(frozen=True)
class _NoNetwork:
    peer: PeerId

    def _ignore(self, *_: object, **__: object) -> None: ...

    follow = unfollow = reach = forget = rekey = impair = _ignore
    set_pre_auth_keys = pre_auth_request = pre_auth_reply = _ignore

    def followers(self, channel: int) -> frozenset[PeerId]:
        return frozenset()

    def publish(self, *_: object, **__: object) -> bool:
        return True

    def send(self, peer: PeerId, payload: bytes, priority: Priority) -> bool:
        return False

    def status(self) -> Status:
        return Status()

    async def drain(self, priority: Priority) -> None: ...

    async def close(self) -> None: ...


async def open_no_network(
    peer: PeerId, _settings: NetworkSettings, _deliver: Callable[[Sequence[Event]], None]
) -> Network:
    return _NoNetwork(peer)
