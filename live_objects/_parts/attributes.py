"""What members say of themselves, and what owners vouch for.

Anybody can write anything to this log. So authority is checked on reading, by every peer: a grant
counts only while its signer is an owner, and a claim only under a name that no owner has reserved.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import cached_property

from live_objects._callbacks import Signal, Unsubscribe
from live_objects._encoding import Packed
from live_objects._errors import LimitExceeded, MusterError, NotAllowed, NotFound
from live_objects._roster.membership import Member
from live_objects._user_text import one_line

from .binding import Binding
from .log import Log, Record

Value = str | float | bool

PER_MEMBER = 64
VALUE_CHARS = 200
_NAME = re.compile(r"[^\W\d]\w{0,39}")
_FROM_ROSTER = ("name", "role")
_SELF, _NOBODY = "", "*"


class _Setting(Packed, frozen=True):
    about: str
    """A member's id in a grant, `_SELF` in a claim, and `_NOBODY` to reserve the name."""
    name: str
    value: Value | None


class Attributes:
    """Named texts, numbers and truths about members, such as `unit` or `battery`."""

    def __init__(self, binding: Binding) -> None:
        self._binding, self._membership = binding, binding.membership
        self._latest: dict[tuple[str, str, str], Record[_Setting]] = {}
        self._standing: dict[tuple[str, bool], dict[str, Value]] | None = None
        self._changed: Signal[[]] = Signal()

    def of(self, member: Member) -> dict[str, Value]:
        """Its claims and its grants, with its `name` and `role`."""
        reserved, now = self.reserved, self._membership.member(bytes.fromhex(member.id))
        claims = {k: v for k, v in self._held(member.id, False).items() if k not in reserved}
        return {**claims, **self.granted(member), "name": now.name, "role": now.role}

    def granted(self, member: Member) -> dict[str, Value]:
        return dict(self._held(member.id, True))

    @property
    def reserved(self) -> list[str]:
        """The names that only an owner can set."""
        return sorted(self._held(_NOBODY, True))

    def set(self, name: str, value: Value | None) -> None:
        """Say something of yourself. None takes it back."""
        if name in self.reserved:
            raise NotAllowed(f"Only an owner can grant “{name}”.")
        self._write(_SELF, name, value)

    def grant(self, member: Member | str, name: str, value: Value | None = True) -> None:
        """Vouch for a member, given by id or name. This reserves the name. None takes it back."""
        self._membership.require("owner", "grant attributes")
        everyone = [each for each in self._membership.members.values() if not each.removed]
        found = [each for each in everyone if member in (each, each.id, each.name)]
        if len(found) != 1:
            raise NotFound(f"{len(found) or 'No'} members are called {member!r}. Give one's id.")
        _check(name, value)
        if value is not None:
            self.reserve(name)
        self._write(found[0].id, name, value)

    def reserve(self, name: str, reserved: bool = True) -> None:
        """Have every peer ignore what members claim under a name, or heed it again."""
        self._membership.require("owner", "reserve attributes")
        self._write(_NOBODY, name, reserved or None)

    def subscribe(self, callback: Callable[[], object]) -> Unsubscribe:
        _ = self._log
        return self._changed.add(callback)

    @cached_property
    def _log(self) -> Log[_Setting]:
        log = Log(_Setting, role="viewer")._bind("attributes", self._binding)
        self._learn(log)
        log.subscribe(self._learn)
        self._membership.changed.add(lambda: self._learn(()))
        return log

    def _relearn(self) -> None:
        """Its log has gone back, in a replay."""
        self._latest.clear()
        self._learn(self._log)

    def _write(self, about: str, name: str, value: Value | None) -> None:
        _check(name, value)
        held = self._held(about or self._membership.me.id.hex(), about != _SELF)
        if value is not None and name not in held and len(held) >= PER_MEMBER:
            raise LimitExceeded(f"There can be {PER_MEMBER} attributes. Remove one first.")
        if (held.get(name), held.get(name) is True) != (value, value is True):
            self._log.append(_Setting(about, name, value))
            self._log.commit()

    def _learn(self, records: Iterable[Record[_Setting]]) -> None:
        for record in records:
            try:
                _check(record.value.name, record.value.value)
            except MusterError:
                continue
            key = record.member.id, record.value.about, record.value.name
            if key not in self._latest or self._latest[key].order < record.order:
                self._latest[key] = record
        self._standing = None
        self._changed.notify()

    def _held(self, member: str, granted: bool) -> dict[str, Value]:
        _ = self._log
        if self._standing is None:
            self._standing = {}
            for record in sorted(self._latest.values(), key=lambda each: each.order):
                setting, author = record.value, record.member.id
                is_grant = setting.about != _SELF
                if is_grant and self._membership.role(bytes.fromhex(author)) != "owner":
                    continue
                held = self._standing.setdefault((setting.about or author, is_grant), {})
                held.pop(setting.name, None)
                if setting.value is not None and len(held) < PER_MEMBER:
                    held[setting.name] = setting.value
        return self._standing.get((member, granted), {})


def _check(name: str, value: object) -> None:
    if not _NAME.fullmatch(name):
        raise MusterError(
            f"“{name[:50]}” cannot name an attribute. Use up to 40 letters, digits and "
            "underscores, starting with a letter."
        )
    if name in _FROM_ROSTER:
        raise NotAllowed(f"A member's {name} comes from the team's list of members.")
    if isinstance(value, str):
        if len(value) > VALUE_CHARS or value != one_line(value):
            raise LimitExceeded(f"An attribute is one line of at most {VALUE_CHARS} characters.")
    elif value is not None and not (isinstance(value, int | float) and abs(value) < 1e18):
        raise MusterError("An attribute is a text, a finite number, true or false.")
