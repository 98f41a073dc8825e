"""A network with nobody on it, for work on a team that should open no socket."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from transport.interface import (
    Address,
    Event,
    Network,
    NetworkSettings,
    PeerId,
    PreAuthRequest,
    Priority,
    Status,
)


@dataclass(frozen=True)
class _NoNetwork:
    peer: PeerId

    def follow(self, channel: int) -> None: ...

    def unfollow(self, channel: int) -> None: ...

    def followers(self, channel: int) -> frozenset[PeerId]:
        return frozenset()

    def publish(
        self, channel: int, payload: bytes, priority: Priority, lifetime_s: float | None = None
    ) -> bool:
        return True

    def send(self, peer: PeerId, payload: bytes, priority: Priority) -> bool:
        return False

    async def drain(self, priority: Priority) -> None: ...

    def rekey(self, key: bytes) -> None: ...

    def set_pre_auth_keys(self, keys: Collection[bytes]) -> None: ...

    def pre_auth_request(
        self, key: bytes, payload: bytes, address: Address | None = None
    ) -> None: ...

    def pre_auth_reply(self, request: PreAuthRequest, payload: bytes) -> None: ...

    def reach(self, addresses: Sequence[Address]) -> None: ...

    def forget(self, address: Address) -> None: ...

    def impair(self, loss: float) -> None: ...

    def status(self) -> Status:
        return Status()

    async def close(self) -> None: ...


async def open_no_network(
    peer: PeerId, _settings: NetworkSettings, _deliver: Callable[[Sequence[Event]], None]
) -> Network:
    return _NoNetwork(peer)
