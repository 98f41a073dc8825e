"""`muster doctor`: runs a test of the network, and says what it means for a team and its clocks."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from statistics import median

from live_objects._network.addresses import parse_address, show_address
from live_objects._roster.membership import Member
from live_objects._team.status import Finding, TeamStatus
from live_objects._team.team import Team
from live_objects.wording import count
from transport import Address, NetworkSettings, survey_network
from transport.survey import Survey

from .diagnosis import Diagnosis, listed

_CLOCKS_AGREE_S = 5.0
_EARLIEST = datetime(2025, 1, 1, tzinfo=UTC)
"""Muster did not exist before."""
_SET_THE_CLOCK = (
    "Set the date and time in that laptop's settings. Meanwhile Muster keeps the time that most "
    "of the team's clocks tell. Of two that differ, it takes that of the earlier member."
)


async def examine(
    team: Team | str, interfaces: Sequence[str] | None, typed: Sequence[Address], passing: bool
) -> list[Finding]:
    """In place of a team, why there is none. A `passing` one was opened only for this."""
    last_seen: dict[Address, Member] = {}
    earlier: list[Address] = []
    if isinstance(team, Team):
        team.addresses.try_once(typed)
        members = {bytes.fromhex(member.id): member for member in team.members}
        learnt = await team.addresses.learnt()
        latest = dict(reversed(learnt))
        last_seen = {address: members[member] for member, address in latest.items()}
        earlier = await team.addresses.typed()
    addresses = list(dict.fromkeys([*typed, *last_seen, *earlier]))
    survey = await survey_network(NetworkSettings(None, peers=addresses, interfaces=interfaces))
    if isinstance(team, str):
        findings = Diagnosis(survey, typed).findings()
        return [*findings, Finding("team", "unknown", "no-team", team), *judge_clocks(None)]
    if answering := [at for at, target in survey.given.items() if at in typed and target.answers]:
        team.addresses.keep(answering)
    status = team.status()
    links = [link for link in status.links if link.peer.member != team.me]
    names = {address: member.name for address, member in last_seen.items()}
    names |= {parse_address(link.address): link.peer.member.name for link in links if link.address}
    present = {link.peer.member for link in links}
    missing = [address for address, member in last_seen.items() if member not in present]
    missing += [] if present and present >= {*team.members} - {team.me} else earlier
    findings = Diagnosis(survey, typed, names, missing, bool(links)).findings()
    findings += _judge_team(team, status, survey)
    if ours := _own_addresses(status, survey, passing):
        text = f"If teammates do not find this laptop, they can type {' or '.join(ours)}."
        findings.append(Finding("team", "good", "own-address", text))
    for shown in map(show_address, await team.addresses.typed()):
        text = f"{shown} was typed, and is tried at every launch."
        findings.append(Finding("team", "good", "remembered", text, address=shown))
    return [*findings, *judge_clocks(status)]


def _judge_team(team: Team, status: TeamStatus, survey: Survey) -> Iterator[Finding]:
    if status.problem:
        yield Finding("team", "problem", "team-problem", status.problem)
    present = {link.peer.member for link in status.links} - {team.me}
    absent = [member for member in team.members if member not in present and member != team.me]
    if present:
        yield Finding("team", "good", "in-reach", f"In reach: {listed(m.name for m in present)}.")
    if absent:
        text = f"Out of reach: {listed(member.name for member in absent)}."
        advice = "See that Muster is open there, with this team, and run this check there too."
        yield Finding("team", "warning", "out-of-reach", text, advice)
    if not present and not absent:
        yield Finding("team", "unknown", "alone", f"You are the only member of {team.name} so far.")
    linked = {link.peer.id for link in status.links}
    strangers = [
        show_address(target.address)
        for target in survey.found.values()
        if target.answers_largest and target.peer and target.peer.hex() not in linked
    ]
    if strangers and absent:
        text = f"Muster answers at {listed(strangers)}, but not as a member of {team.name}."
        advice = (
            "If that is a teammate, it has another team open, or another of the same name. "
            "Switch teams there, or join this one with an invite."
        )
        yield Finding("team", "warning", "other-team", text, advice)
    for link in status.site_links:
        if link.state == "silent":
            ends = " and ".join(end.member.name for end in link.ends)
            advice = "Check the connection between the two sites."
            text = f"The link between {ends} is silent."
            yield Finding("team", "warning", "site-link-silent", text, advice)


def _own_addresses(status: TeamStatus, survey: Survey, passing: bool) -> list[str]:
    """Beside a window or `serve`, it is their port that will still be open afterwards."""
    beside = [link.address for link in status.links if link.peer.member == status.peer.member]
    port = parse_address(beside[0])[1] if passing and beside and beside[0] else status.port
    adapters = [each for each in survey.adapters if each.chosen and "." in each.address]
    likely = [each for each in adapters if not each.virtual] or adapters
    return [f"{each.address.partition('/')[0]}:{port}" for each in likely]


def judge_clocks(status: TeamStatus | None) -> Iterator[Finding]:
    offsets = {
        link.peer.member: link.clock_offset_s
        for link in (status.links if status else ())
        if link.clock_offset_s is not None and status and link.peer.member != status.peer.member
    }
    ours = _SET_THE_CLOCK.replace("that laptop's", "this laptop's")
    if time.time() < _EARLIEST.timestamp():
        text = f"This laptop's clock says that it is {time.gmtime(max(0, time.time())).tm_year}."
        yield Finding("clocks", "warning", "own-clock", text, ours)
        return
    if not offsets:
        text = "The date is plausible, but there is no teammate's clock to compare it with."
        yield Finding("clocks", "unknown", "no-clocks", text)
        return
    # Of two that differ, neither is the odd one out.
    usual_s = median([0.0, *offsets.values()]) if len(offsets) > 1 else 0.0
    usual_s = min([0.0, *offsets.values()], key=lambda offset_s: abs(offset_s - usual_s))
    wrong = {m: s - usual_s for m, s in offsets.items() if abs(s - usual_s) > _CLOCKS_AGREE_S}
    if abs(usual_s) > _CLOCKS_AGREE_S:
        text = f"This laptop's clock is {_difference(-usual_s)} the team's."
        yield Finding("clocks", "warning", "own-clock", text, ours)
    elif not wrong:
        text = (
            f"Teammates' clocks are within {max(0.1, *map(abs, offsets.values())):.1f} s of ours."
        )
        yield Finding("clocks", "good", "clocks-agree", text)
    for member, offset_s in wrong.items():
        whose = "the team's" if len(offsets) > 1 else "this laptop's"
        text = f"{member.name}'s clock is {_difference(offset_s)} {whose}."
        either = _SET_THE_CLOCK.replace("in that laptop's settings", "on the one that is wrong")
        advice = _SET_THE_CLOCK if len(offsets) > 1 else either
        yield Finding("clocks", "warning", "their-clock", text, advice)


def _difference(offset_s: float) -> str:
    units = {"year": 31_557_600, "day": 86_400, "hour": 3600, "minute": 60, "second": 1}
    unit = next(name for name, size_s in units.items() if abs(offset_s) >= 0.98 * size_s)
    amount = count(round(abs(offset_s) / units[unit]), unit)
    return f"{amount} {'ahead of' if offset_s > 0 else 'behind'}"
