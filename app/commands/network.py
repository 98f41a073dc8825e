"""Seeing the network: `status` and `doctor`."""

import asyncio
import json
import sys
from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated, Any

import typer

from app.listing import print_json, print_rows
from app.options import Home, Json, Peers, TeamName
from app.running import note, opened_team, until_stopped
from live_objects import Finding, Link, Peer, Profile, Team, TeamStatus
from ui import network_facts as facts

_VERDICTS = {
    "good": ("ok", "green"),
    "unknown": ("?", "dim"),
    "warning": ("warning", "yellow"),
    "problem": ("PROBLEM", "bold red"),
}


async def status(
    watch: Annotated[
        bool, typer.Option("--watch", help="Plot it live, or into a pipe print it every second.")
    ] = False,
    as_json: Json = False,
    home: Home = None,
    team: TeamName = None,
) -> None:
    """Show who is in reach and by which path, round trips and loss, and how losses were repaired.

    It joins as a peer of its own, so the counts start when it does.

    Example: muster status --watch
    """

    async def report(opened: Team) -> None:
        await opened.caught_up()
        if watch and not as_json and sys.stdout.isatty():
            from app import watching

            await watching.watch(opened)
        while True:
            if not as_json:
                _print_status(opened)
            elif watch:
                print(json.dumps(_described(opened)))
            else:
                print_json(_described(opened))
            if not watch:
                return
            print(end="" if as_json else "\n", flush=True)
            await asyncio.sleep(1)

    async with opened_team(home, team) as opened:
        await until_stopped(report(opened))


async def doctor(
    peers: Peers = None,
    forget: Annotated[
        list[str] | None,
        typer.Option(metavar="HOST:PORT", help="First forget an address that was typed before."),
    ] = None,
    as_json: Json = False,
    home: Home = None,
    team: TeamName = None,
) -> None:
    """Test interfaces, mDNS, multicast, unicast and clocks, and say what is wrong and what to try.

    It needs no team, and learns most while Muster is open on another laptop.

    Example: muster doctor --peer 192.168.1.20:7777
    """
    for address in forget or ():
        await Profile(home).forget_address(address, team)
        note(f"Forgot {address}.")
    if not as_json:
        note("Testing the network, for about five seconds.")
    findings = await Profile(home).check_network(team, peers or ())
    if as_json:
        print_json([asdict(finding) for finding in findings])
    else:
        _print_findings(findings)
    if any(finding.verdict == "problem" for finding in findings):
        raise typer.Exit(1)


def _print_findings(findings: Sequence[Finding]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table, last = Table.grid(padding=(0, 2)), None
    table.add_column(style="bold", no_wrap=True)
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold", max_width=90)
    for each in findings:
        said = Text(each.text) + Text(f"\n{each.advice}" if each.advice else "", "dim")
        title, last = facts.CHECKS[each.check] if each.check != last else "", each.check
        table.add_row(title, Text(*_VERDICTS[each.verdict]), said)
    Console(highlight=False).print(table, Text(f"\n{facts.conclusion(findings)}"))


def _print_status(team: Team) -> None:
    now = team.status()
    print(f"{team.name}: {len(team.objects())} object(s), {len(team.members)} member(s)")
    role = "removed" if team.me.removed else team.me.role
    print(f"You: {team.me.name} ({role}), on {', '.join(now.interfaces) or 'no network'}")
    if invites := team.invites:
        print(f"Open invites: {len(invites)}. `muster invites` lists them.")
    for line in facts.site_lines(now):
        print(line)
    for reason, count in now.refused.items():
        print(f"Refused: {reason} ({count})")
    rows = [_link_row(link) | {"by": facts.path(link)} for link in now.links]
    if not team.me.removed:
        print_rows(rows, False, "Nobody is in reach. `muster doctor` finds out why.")


def _described(team: Team) -> dict[str, Any]:
    now = team.status()
    about = {"team": team.name, "id": team.id, "name": team.me.name, "role": team.me.role}
    state = {"objects": len(team.objects()), "members": len(team.members), "problem": now.problem}
    peers = [_link_row(link) | {"via": list(map(_name, link.via))} for link in now.links]
    network = {"interfaces": now.interfaces, "peers": peers, "refused": now.refused}
    standing = {"removed": team.me.removed, "stranded": now.stranded}
    return {**about, **state, **standing, **network, **_sites(now)}


def _sites(now: TeamStatus) -> dict[str, Any]:
    sites = [
        {
            "peers": list(map(_name, site.peers)),
            "bridge": _name(site.bridge),
            "standby": _name(site.standby),
        }
        for site in now.sites
    ]
    links = [
        {
            "ends": list(map(_name, link.ends)),
            "state": link.state,
            "rtt_ms": _milliseconds(link.rtt_s),
            "loss": round(link.loss, 3),
            "correcting": link.correcting,
        }
        for link in now.site_links
    ]
    return {"sites": sites, "site_links": links}


def _link_row(link: Link) -> dict[str, Any]:
    return {
        "name": link.peer.member.name,
        "address": link.address,
        "by": "relay" if link.via else "multicast" if link.multicast else "unicast",
        "rtt_ms": _milliseconds(link.rtt_s),
        "loss": round(link.loss, 3),
        "direct": link.direct,
        "lateral": link.lateral,
        "requested": link.requested,
        "caught_up": link.caught_up,
        "given_up": link.given_up,
    }


def _name(peer: Peer | None) -> str | None:
    return peer.member.name if peer else None


def _milliseconds(seconds: float | None) -> float | None:
    return None if seconds is None else round(seconds * 1000, 2)
