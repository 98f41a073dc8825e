"""A list of claims as text, as CSV, and as its history."""

import csv
import io
from collections import Counter
from collections.abc import AsyncIterator, Callable
from datetime import UTC, datetime

from live_objects import Member, Team, spreadsheet_text
from plugins.claim.model import Claims, HistoryLine, Item

_LAST_TIME = 32_503_680_000  # the year 3000, which every platform can turn into a date


def known_as(team: Team, holder: Member) -> str:
    """The name on the claim, and the one to call them by."""
    now = team.member(holder.id).name
    # A claim from before renamings were dated may already give it: "Ann (earlier Base)".
    said = now == holder.name or holder.name.startswith(f"{now} (earlier ")
    return holder.name if said else f"{holder.name} (now {now})"


def _standing(team: Team, item: Item) -> str:
    if item.holder is None:
        return "free"
    name = known_as(team, item.holder) + " (removed)" * team.member(item.holder.id).removed
    return f"done by {name}" if item.done else name


def line_of(line: HistoryLine) -> str:
    time = datetime.fromtimestamp(min(max(line.time, 86_400), _LAST_TIME), UTC).astimezone()
    return f"{time:%Y-%m-%d %H:%M:%S}  {line.member.name} {line.text}"


def _text(claims: Claims) -> str:
    return "".join(
        f"{item.name}: {_standing(claims.team, item)}{' (pending)' * item.pending}\n"
        for item in claims.items
    )


def _csv(claims: Claims) -> str:
    rows = csv.writer(text := io.StringIO(), lineterminator="\n")
    rows.writerow(["item", "holder", "state", "holder_id"])
    for item in claims.items:
        state = "done" if item.done else "claimed" if item.holder else "free"
        cells = item.name, item.holder.name if item.holder else ""
        last = "pending" if item.pending else state, item.holder.id if item.holder else ""
        rows.writerow([*map(spreadsheet_text, cells), *last])
    return text.getvalue()


def _history(claims: Claims) -> str:
    return "".join(f"{line_of(each)}\n" for each in claims.happenings)


async def _write(
    claims: Claims, follow: bool, render: Callable[[Claims], str]
) -> AsyncIterator[bytes]:
    """When following, each line that is new."""
    changes, shown = claims.changes() if follow else None, render(claims)
    yield shown.encode()
    if changes:
        async for _ in changes:
            known, shown = Counter(shown.splitlines()), render(claims)
            if new := list((Counter(shown.splitlines()) - known).elements()):
                yield "".join(f"{line}\n" for line in new).encode()


def write_text(claims: Claims, follow: bool) -> AsyncIterator[bytes]:
    return _write(claims, follow, _text)


def write_csv(claims: Claims, follow: bool) -> AsyncIterator[bytes]:
    return _write(claims, follow, _csv)


def write_history(claims: Claims, follow: bool) -> AsyncIterator[bytes]:
    return _write(claims, follow, _history)
