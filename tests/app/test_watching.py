"""What `muster status` says of paths and sites, and plots with --watch."""

import asyncio
import io
import json
import os
import pty
import signal
import subprocess
from dataclasses import replace

import pytest
from rich.console import Console

from app import watching
from app.commands import network
from live_objects import Link, Member, Peer, Profile, TeamStatus
from live_objects.testing import until
from tests.api.surface import json_keys
from tests.support.processes import Laptop
from tests.support.virtual import on_virtual_time
from tests.transport.sites.test_whole_teams import two_sites
from ui.network_facts import POLL_S, StatusTracker


def peer(name):
    return Peer(name, Member(name, name, "editor"))


def status(*links):
    return TeamStatus(
        True, 1, None, ["eth0"], 7000, list(links), {}, 0, 0, peer("Me"), [], [], 0, 0, []
    )


def link(name):
    return Link(peer(name), "10.0.0.2:7000", 0.001, 0, 0, 0, 0, 0, 0, 0, False, True, [])


def drawn(statuses, encoding="utf-8"):
    seen, file = StatusTracker(), io.TextIOWrapper(io.BytesIO(), encoding)
    for number, each in enumerate(statuses):
        seen.add(each, 100 + number * POLL_S)
    console = Console(file=file, width=80, height=24, color_system=None)
    console.print(watching.picture("Search", statuses[-1], seen, console))
    file.seek(0)
    return file.read().splitlines()


@pytest.mark.parametrize(("encoding", "full"), [("utf-8", "█"), ("cp1252", "#")])
def test_a_burst_of_loss_shows_in_all_three_plots_and_a_name_is_not_markup(encoding, full):
    calm = replace(link("[red]Radio"), via=[peer("Relay")])
    rough = replace(calm, rtt_s=0.04, loss=0.1, requested=5)
    lines = drawn([status(calm)] * 9 + [status(rough)], encoding)
    assert lines[3].split() == [full] * 3
    assert "[red]Radio" in lines[6]
    assert lines[7].split() == ["Via", "Relay", "40.0", "ms", "10.0%", "10/s"]


def test_a_large_team_fits_the_terminal_at_a_line_each():
    lines = drawn([status(*(link(f"Unit {number}") for number in range(16)))] * 3)
    assert sum("1.0 ms" in line for line in lines) == 16
    assert len(lines) <= 24


@on_virtual_time
async def test_status_tells_the_sites_their_bridges_and_each_path(capsys):
    async with two_sites() as (crew, _):
        await until(lambda: all(site.standby for site in crew[0].status().sites))
        network._print_status(crew[0])
        described = network._described(crew[0])
    here, there = described["sites"]
    assert sorted(here["peers"]) == ["Member 0", "Member 1"]
    assert {there["bridge"], there["standby"]} == {"Member 2", "Member 3"}
    active = next(link for link in described["site_links"] if link["state"] == "active")
    assert (set(here), set(active)) == (json_keys("sites"), json_keys("site_links"))
    assert set(active["ends"]) == {here["bridge"], there["bridge"]}
    assert 99 < active["rtt_ms"] < 110
    printed = capsys.readouterr().out
    assert f"{there['bridge']} (bridge)" in printed.partition("Site 2: ")[2]
    assert "Via Member" in printed


def test_watch_plots_in_a_terminal_and_prints_lines_into_a_pipe(tmp_path):
    with Laptop(tmp_path) as laptop:
        asyncio.run(Profile(tmp_path).create_team("Search"))
        piped = laptop.start("status", "--watch", "--json", stdout=subprocess.PIPE)
        screen, terminal = pty.openpty()
        plotting = laptop.start(
            "status", "--watch", stdout=terminal, env=os.environ | {"TERM": "xterm"}
        )
        os.close(terminal)
        with os.fdopen(screen, "rb") as shown:
            next(line for line in shown if "▁".encode() in line)
            while not (peers := json.loads(piped.stdout.readline())["peers"]):
                pass
            plotting.send_signal(signal.SIGINT)
            while b"\x1b[?25h" not in shown.read1():  # the cursor is given back
                pass
            assert plotting.wait() == 0
        assert [(each["name"], each["via"]) for each in peers] == [(Profile(tmp_path).name, [])]
