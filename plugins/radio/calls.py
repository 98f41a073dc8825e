"""What a radio log stores, and the calls that its entries add up to."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta
from typing import Annotated

from msgspec import Meta, Struct

from live_objects import Member, MusterError, Record, wording
from plugins.radio import limits

_Name = Annotated[str, Meta(max_length=limits.NAME_CHARS)]
_OF_DAY = re.compile(r"([01]?\d|2[0-3])[:.]?([0-5]\d)(?::([0-5]\d))?")
_AGO = re.compile(r"-\s*(\d{1,3})|(\d{1,3})\s*m(?:in)?\s*ago")


class Entry(Struct, frozen=True, omit_defaults=True):
    id: _Name
    sender: _Name
    to: _Name
    text: Annotated[str, Meta(max_length=limits.TEXT_CHARS)]
    heard: Annotated[float, Meta(ge=0, le=limits.LAST_TIME)] | None = None
    """None is when the call was first logged, which is put right along with a wrong clock."""
    corrects: _Name = ""
    """The id of the call's first entry."""
    struck: bool = False


@dataclass(frozen=True)
class Call:
    """One entry of the log: a call, or a correction of one."""

    id: str
    sender: str
    to: str
    text: str
    heard: float
    logged: float
    member: Member
    first: str
    """The id of the call's first entry, which may be this."""
    struck: bool = False
    """Whether it says that there was no such call."""
    replaced: bool = False
    """Whether a later entry corrects it."""

    @property
    def stands(self) -> bool:
        return not (self.struck or self.replaced)

    @property
    def note(self) -> str:
        late = self.logged - self.heard > limits.LATE_S
        kind = "correction" if self.first != self.id else "late entry" if late else ""
        notes = "struck out" if self.struck else kind, "corrected below" * self.replaced
        return ", ".join(filter(None, notes))

    @property
    def parties(self) -> str:
        return f"{self.sender} to {self.to}" if self.to else self.sender

    @property
    def line(self) -> str:
        about = self.note, f"{self.member.name}, {wording.moment(self.logged)}", self.id[:8]
        said = f"{wording.moment(self.heard)}  {self.parties}: {self.text}"
        return f"{said}  [{'; '.join(filter(None, about))}]"

    def involves(self, unit: str) -> bool:
        return unit_key(unit) in (unit_key(self.sender), unit_key(self.to))


def unit_key(name: str) -> str:
    """The same for "Team 1" and "team1", but not for "Team 1-2" and "Team 12"."""
    return " ".join(re.findall(r"\d+|[^\W\d_]+", name.casefold())) or name.strip()


def calls_in(records: Iterable[Record[Entry]]) -> list[Call]:
    """By when each was heard, with its corrections after it. Of those, the last stands."""
    threads: dict[str, list[Call]] = {}
    seen = set()
    for record in sorted(records, key=lambda each: each.order):
        if (entry := record.value).id in seen:
            continue
        seen.add(entry.id)
        first, logged = entry.corrects or entry.id, record.time
        thread = threads.setdefault(first, [])
        heard = entry.heard if entry.heard is not None else thread[0].logged if thread else logged
        # A call from the future would hold off an alarm.
        heard = logged if heard > logged + limits.AHEAD_S else heard
        if thread:
            thread[-1] = replace(thread[-1], replaced=True)
        sender, to, text = map(wording.one_line, (entry.sender, entry.to, entry.text))
        thread.append(
            Call(entry.id, sender, to, text, heard, logged, record.member, first, entry.struck)
        )
    return [call for each in sorted(threads.values(), key=lambda t: t[-1].heard) for call in each]


def read_heard(text: str, now: float) -> float | None:
    """None for now. A time of day is the last such, in this laptop's zone."""
    if (text := text.strip()).casefold() in ("", "now"):
        return None
    if ago := _AGO.fullmatch(text.casefold()):
        return now - 60 * int(ago[1] or ago[2])
    if of_day := _OF_DAY.fullmatch(text):
        hour, minute, second = (int(part or 0) for part in of_day.groups())
        latest = wording.local_time(now + limits.AHEAD_S).replace(tzinfo=None)
        moment = datetime.combine(latest.date(), time(hour, minute, second))
        if moment > latest:
            moment -= timedelta(days=1)
        if latest - moment > timedelta(hours=18):
            raise MusterError(f"It is not yet {text}. If it was yesterday, give the date too.")
        return moment.timestamp()
    try:
        return datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError, OSError):
        raise MusterError(
            f"Cannot tell when “{text[:40]}” was. Write 14:05, or -10 for ten minutes ago, "
            "or 2027-01-31 14:05."
        ) from None
