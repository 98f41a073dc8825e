"""Making a record, from choosing its moment to signing it."""

from __future__ import annotations

import asyncio
from dataclasses import dataclass
from pathlib import Path

from live_objects import _limits as limits
from live_objects import wording
from live_objects._errors import MusterError
from live_objects._progress import report_progress, stage
from live_objects._team.past import Past
from live_objects._team.team import Team

from . import seal
from .chapters import Chapter, fill_board, fill_object
from .folder import INDEX, Draft, drafting
from .site import Site
from .timeline import deeds

_SKEW_S = 2.0  # how far ahead a teammate's newest change may be dated, and still be waited for
_STALLED_S = 3.0


@dataclass(frozen=True)
class Made:
    index: Path
    moment: float
    fingerprint: str
    left_out: list[str]


async def make_record(team: Team, folder: Path, at: float | None = None) -> Made:
    """Of the team as it is now, or was `at` a time. The folder must be new or empty."""
    team = team.present
    if at is not None and at > team.clock.now():
        raise MusterError(f"{seal.dated(at)} is still to come. A time with no zone is in UTC.")
    with drafting(folder, team._host) as draft:
        with stage("Fetching files"):
            await _gather_files(team)
        team.flush()
        async with await team.at(team.clock.now() if at is None else at) as past:
            past.blobs.waits = False  # type: ignore[attr-defined]
            gaps = [] if at is not None else await _reach_newest(past)
            if not past.objects():
                raise MusterError(
                    f"This laptop has nothing of the team from {seal.dated(past.time)}."
                )
            site = Site(past, await _chapters(past, draft), [*gaps, *_general_gaps(past)], draft)
            with stage("Writing the timeline"):
                ids, trashed = ({each.id for each in past.objects(gone)} for gone in (False, True))
                await site.write(await deeds(past, ids, trashed))
            await draft.put(seal.SUMS, seal.sums(draft.hashes))
            sealed, fingerprint = seal.seal(team._membership, past.time, site.made, draft.hashes)
            await draft.put(seal.SEAL, sealed)
    return Made(folder / INDEX, past.time, fingerprint, site.left_out)


async def _gather_files(team: Team) -> None:
    """Wait for files that are on their way, for as long as more of them comes."""
    listings = (team._catalog.get(bytes.fromhex(info.id)) for info in team.objects())
    refs = {ref for each in listings if each for ref in each.blobs}
    loop, best = asyncio.get_running_loop(), -1.0
    while (done := sum(map(team.blobs.progress, refs))) < len(refs) and team.peers:
        if done > best:
            best, deadline = done, loop.time() + _STALLED_S
        elif loop.time() > deadline:
            return
        report_progress(done, len(refs))
        await asyncio.sleep(0.05)


async def _reach_newest(past: Past) -> list[str]:
    """Clocks agree only so well, and "now" must hold all that the window shows."""
    clock = past.present.clock
    _, last = await past.span(each.id for each in past.present.objects()) or (0, 0)
    if last > clock.now() + _SKEW_S:
        return [f"Changes that are dated after this moment. The last is dated {seal.dated(last)}."]
    if last > past.time:
        await asyncio.sleep(last - clock.now())
        await past.seek(last)
    return []


async def _chapters(past: Past, draft: Draft) -> list[Chapter]:
    infos = sorted(past.objects(), key=lambda info: info.type != "board")
    if len(infos) > limits.RECORD_OBJECTS:
        raise MusterError(f"A record holds at most {limits.RECORD_OBJECTS:,} objects.")
    chapters = {}
    for info in infos:
        label = kind.label if (kind := past.plugins.type(info.type)) else info.type
        chapters[info.id] = Chapter(info, label, draft.name("pages", info.name, ".html"))
    with stage("Drawing"):
        for done, chapter in enumerate(chapters.values()):
            report_progress(done, len(chapters))
            await asyncio.sleep(0)
            if chapter.info.type == "board":
                await fill_board(chapter, past, draft, chapters)
            else:
                await fill_object(chapter, past, draft)
    return list(chapters.values())


def _general_gaps(past: Past) -> list[str]:
    live, gaps = past.present, [past.caveat]
    here = {live.me, *(peer.member for peer in live.peers)}
    if away := [each.name for each in live.members if each not in here and not each.removed]:
        who = wording.listing(away, limits.MEMBERS)
        gaps.append(
            f"Any work that had not reached this laptop from {who}: out of reach just then."
        )
    if live._peer.membership.removed:
        gaps.append("All that the team did after this record’s maker was removed from it.")
    if trashed := [each.name for each in past.objects(trashed=True)]:
        gaps.append(f"What was in the trash: {wording.listing(trashed, 30)}.")
    return [each for each in gaps if each]
