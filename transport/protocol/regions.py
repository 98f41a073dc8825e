"""Who follows what. A set of peers is an integer with one bit for each one's slot.

Channels with the same followers have the same integer, and all else in the protocol works on
those: costs follow the number of regions, not of channels.
"""

from collections import Counter

from transport import limits
from transport.interface import Address
from transport.protocol import wire
from transport.protocol.context import PeerContext
from transport.protocol.link import PeerLink


class Regions:
    def __init__(self, context: PeerContext) -> None:
        self._context = context
        self.followed: set[int] = set()
        self.audiences: dict[int, int] = {}
        """For each channel, the other peers that follow it."""
        self.version = 0
        self._theirs: dict[PeerLink, set[int]] = {}
        self._unannounced: dict[int, bool] = {}
        self._group_users: Counter[Address] = Counter()

    def group(self, channel: int) -> Address:
        return self._context.data_groups[channel % wire.DATA_GROUPS]

    def groups(self) -> list[Address]:
        return [group for group, users in self._group_users.items() if users]

    def set_followed(self, channel: int, followed: bool) -> None:
        if (channel in self.followed) == followed:
            return
        if followed and len(self.followed) >= limits.CHANNELS:
            self._context.refused["too many channels"] += 1
            return
        self.followed ^= {channel}
        self._group_users[self.group(channel)] += 1 if followed else -1
        self._unannounced[channel] = followed
        self.version += 1

    def take_changes(self) -> wire.Follow | None:
        if not self._unannounced:
            return None
        changes, self._unannounced = self._unannounced, {}
        return wire.Follow(
            added=[channel for channel, followed in changes.items() if followed],
            removed=[channel for channel, followed in changes.items() if not followed],
        )

    def on_follow(self, link: PeerLink, follow: wire.Follow) -> None:
        theirs = self._theirs.setdefault(link, set())
        for channel in theirs.intersection(follow.removed):
            theirs.remove(channel)
            self._leave(link, channel)
        room = limits.CHANNELS - len(theirs)
        if len(follow.added) > room:
            self._context.refused["too many channels"] += 1
        for channel in follow.added[:room]:
            theirs.add(channel)
            self.audiences[channel] = self.audiences.get(channel, 0) | link.bit
        self.version += 1

    def forget(self, link: PeerLink) -> None:
        for channel in self._theirs.pop(link, ()):
            self._leave(link, channel)
        self.version += 1

    def _leave(self, link: PeerLink, channel: int) -> None:
        self.audiences[channel] &= ~link.bit
        if not self.audiences[channel]:
            del self.audiences[channel]
