"""Options whose choices are things in the file, such as its sheets or topics."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from fnmatch import fnmatchcase
from typing import NamedTuple

from live_objects._errors import MusterError
from live_objects.wording import printable

_NAMED = 100


class Picked(NamedTuple):
    found: Mapping[str, str]
    """Each name, with a remark on it."""
    chosen: Sequence[str]

    def notes(self, option: str, label: str, many: bool) -> list[str]:
        """For where there is no list to tick."""
        if len(self.found) < 2:
            return []
        if many:
            read = f"{len(self.chosen):,} of {len(self.found):,} (--{option} picks which)"
        else:
            read = f"“{''.join(self.chosen)}” (--{option} picks another)"
        return [printable(f"{label}: {read}. The file has: {_some(list(self.found))}.")]


_PICKS: ContextVar[dict[str, Picked]] = ContextVar("picks")


@contextmanager
def gathering_picks() -> Iterator[dict[str, Picked]]:
    """They also go with a refusal, which another choice may cure."""
    picks: dict[str, Picked] = {}
    token = _PICKS.set(picks)
    try:
        yield picks
    except MusterError as error:
        vars(error)["picks"] = picks
        raise
    finally:
        _PICKS.reset(token)


def picks_of(error: MusterError) -> Mapping[str, Picked]:
    picks: Mapping[str, Picked] = vars(error).get("picks", {})
    return picks


def pick(
    option: str,
    many: bool,
    given: str,
    found: Sequence[str] | Mapping[str, str],
    default: Sequence[str] | None,
) -> list[str]:
    remarks = dict(found) if isinstance(found, Mapping) else dict.fromkeys(found, "")
    names, picks = list(remarks), _PICKS.get({})
    picks[option] = Picked(remarks, [])
    if not given:
        chosen = list(default) if default is not None else names if many else names[:1]
    else:
        asked = [given] if given in remarks or not many else _split(given)
        wanted = {name for each in asked for name in _matching(option, each, names)}
        chosen = [name for name in names if name in wanted][: None if many else 1]
        if not chosen:
            raise MusterError(f"Pick at least one (--{option}).")
    picks[option] = Picked(remarks, chosen)
    return chosen


def join_names(names: Sequence[str]) -> str:
    """Several picks as an option's value."""
    csv.writer(text := io.StringIO(), quoting=csv.QUOTE_ALL).writerow(names)
    return text.getvalue().removesuffix("\r\n")


def _split(given: str) -> list[str]:
    rows = csv.reader(io.StringIO(given), skipinitialspace=True)
    return [name for row in rows for name in row if name]


def _matching(option: str, asked: str, names: list[str]) -> list[str]:
    """By its very name; or else in any case, with * for anything; or else by its place, from 1."""
    loose = asked.strip().casefold().lstrip("/").replace("[", "[[]")
    matches = (
        [name for name in names if name == asked]
        or [name for name in names if fnmatchcase(name.strip().casefold().lstrip("/"), loose)]
        or [name for place, name in enumerate(names, 1) if str(place) == loose]
    )
    if not matches:
        raise MusterError(
            printable(f"The file has no “{asked}” (--{option}). It has: {_some(names)}.")
        )
    return matches


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:_NAMED]) + f" and {len(names) - _NAMED:,} more" * (len(names) > _NAMED)
