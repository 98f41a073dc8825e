"""A team's roster: a history of records that starts at the founder. Immutable, and does no I/O."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from hashlib import blake2b

from live_objects import _limits as limits
from live_objects._encoding import decode, encode
from live_objects._errors import Malformed, NotAllowed
from live_objects._user_text import one_line

from .identity import Identity
from .records import Change, Found, RosterRecord, read_record, record_id, write_record
from .state import Placed, RosterState


class Roster:
    def __init__(self, placed: dict[bytes, Placed]) -> None:
        self._placed = placed
        self._history = sorted(placed.values())
        founding = self._history[0].record
        assert isinstance(founding.change, Found)
        self.team = founding.id
        self.name = one_line(founding.change.team_name)
        self.pre_auth_key = founding.change.pre_auth_key
        self.state = RosterState(self._history)

    @classmethod
    def of(cls, records: list[bytes]) -> Roster:
        """From records with the founding one first, and each after its parents."""
        first = read_record(records[0] if records else b"")
        if first.parents or not isinstance(first.change, Found):
            raise Malformed("a roster must start with its founding")
        return cls({first.id: Placed(0, first.id, 1, 0, first)}).merged(records[1:])

    @classmethod
    def unpack(cls, packed: bytes) -> Roster:
        return cls.of(decode(packed, list[bytes]))

    @property
    def records(self) -> list[bytes]:
        return [placed.record.data for placed in self._history]

    @cached_property
    def packed(self) -> bytes:
        return encode(self.records)

    @cached_property
    def digest(self) -> bytes:
        return blake2b(self.packed, digest_size=16).digest()

    def merged(self, records: Iterable[bytes]) -> Roster:
        """This roster with every new record that its author was allowed to write."""
        fresh: dict[bytes, RosterRecord] = {}
        for data in records:
            if record_id(data) not in self._placed:
                with suppress(Malformed):
                    fresh[record_id(data)] = read_record(data)
        if not fresh:
            return self
        # Peers may have taken different records of an author who passed its quota. What an
        # owner built on must fit everywhere, or the author's removal would not.
        exempt: set[bytes] = set()
        for record in reversed(fresh.values()):
            if record.id in exempt or self.state.role(record.author) == "owner":
                exempt.update(record.parents)
        placed, written = dict(self._placed), Counter[bytes]()
        for each in self._history:
            written[each.record.author] += len(each.record.data)
        for record in fresh.values():
            if new := _place(record, placed, 0 if record.id in exempt else written[record.author]):
                placed[record.id] = new
                written[record.author] += len(record.data)
        return Roster(placed) if len(placed) > len(self._placed) else self

    def extended(self, author: Identity, change: Change) -> Roster:
        followed = {parent for each in self._history for parent in each.record.parents}
        heads = [each.id for each in self._history if each.id not in followed]
        longer = self.merged([write_record(author, heads, change)])
        if longer is self:
            quota = _quota(self.state, author.id)
            own = (each.record for each in self._history if each.record.author == author.id)
            if sum(len(record.data) for record in own) >= quota:
                raise NotAllowed(
                    f"You have used your {quota >> 10:,} KB for changes to members and invites. "
                    "Ask another member to make this one."
                )
            raise NotAllowed("Your role does not allow that change to the team.")
        return longer


def _quota(state: RosterState, author: bytes) -> int:
    """It keeps one member from filling the roster against its own removal."""
    owner = state.role(author) == "owner"
    return limits.ROSTER_BYTES_PER_OWNER if owner else limits.ROSTER_BYTES_PER_MEMBER


def _place(record: RosterRecord, placed: dict[bytes, Placed], written: int) -> Placed | None:
    if not record.parents or not all(parent in placed for parent in record.parents):
        return None
    past = 0
    for parent in record.parents:
        past |= placed[parent].past | placed[parent].bit
    seen = RosterState(sorted(each for each in placed.values() if each.bit & past))
    if written >= _quota(seen, record.author) or not seen.permits(record):
        return None
    depth = 1 + max(placed[parent].depth for parent in record.parents)
    return Placed(depth, record.id, 1 << len(placed), past, record)
