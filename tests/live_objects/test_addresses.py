"""Addresses that outlast a restart, and the clocks that `muster doctor` compares."""

import asyncio

import pytest

from live_objects import MusterError, Profile
from live_objects._diagnostics.doctor import judge_clocks
from live_objects._network import addresses
from live_objects._roster import records
from live_objects.testing import SimulatedTeam, until
from tests.support.virtual import on_virtual_time


async def learnt(team):
    await asyncio.sleep(11)
    return [address for _, address in await team._peer.addresses.learnt()]


@on_virtual_time
async def test_a_team_that_restarts_with_multicast_blocked_meets_where_it_met_before():
    async with SimulatedTeam(3) as crew:
        crew._lan.readdress("host2")
        await asyncio.sleep(15)
        for index in range(3):
            await crew.stop(index)
        crew._lan.multicast = False
        await crew.start(2)
        await asyncio.sleep(600)
        await crew.start(1)
        await crew.start(0)
        await until(lambda: all(len(team.peers) == 2 for team in crew), timeout=1)


@on_virtual_time
async def test_few_addresses_are_kept_and_none_of_a_removed_member(monkeypatch):
    monkeypatch.setattr(addresses, "LEARNT", 3)
    async with SimulatedTeam(4) as crew:
        await learnt(crew[0])
        await crew.stop(3)
        await crew.stop(2)
        hosts = []
        for _ in range(4):
            crew._lan.readdress("host1")
            hosts.insert(0, crew._lan.host("host1").ip)
            known = await learnt(crew[0])
        assert len(known) == 3
        assert [host for host, _ in known if host in hosts] == hosts[:2]
        crew[0].remove("Member 1")
        assert await learnt(crew[0]) == known[2:]


@on_virtual_time
async def test_a_second_process_takes_another_port_and_does_not_displace_the_first():
    async with SimulatedTeam(2) as crew:
        usual = crew[1].status().port
        for _ in range(3):
            async with crew._profiles[1]._open(None) as command:
                assert command.status().port != usual
                await learnt(crew[0])
        assert (await learnt(crew[0]))[0] == (crew._lan.host("host1").ip, usual)


@on_virtual_time
async def test_an_address_typed_while_running_is_tried_at_once_and_kept():
    async with SimulatedTeam(2) as crew:
        port = crew[1].status().port
        await crew.stop(1)
        crew._lan.multicast = False
        for host in ("host0", "host1"):
            crew._lan.readdress(host)
        await crew.start(1)
        await asyncio.sleep(30)
        assert not crew[0].peers
        with pytest.raises(MusterError, match="HOST:PORT"):
            crew[0].reach("10.0.0.9")
        crew[0].reach(f"{crew._lan.host('host1').ip}:{port}")
        await until(lambda: crew[0].peers, timeout=1)
        await crew[0].saved()
        typed = await (await crew.restart(0))._peer.addresses.typed()
        assert typed == [(crew._lan.host("host1").ip, port)]


@on_virtual_time
async def test_a_forgotten_address_is_not_tried_again_even_if_a_teammate_was_met_there():
    async with SimulatedTeam(2) as crew:
        profile, there = crew._profiles[0], (await learnt(crew[0]))[0]
        typed, tried = addresses.show_address(there), set()
        crew[0].reach(typed)
        await crew.stop(1)
        crew._lan.tap = lambda _source, destination, _datagram: not tried.add(destination)
        await asyncio.sleep(6)
        assert there in tried
        await profile.forget_address(typed, crew[0])
        await asyncio.sleep(0.1)
        tried.clear()
        await asyncio.sleep(6)
        await crew.restart(0)
        await asyncio.sleep(6)
        assert there not in tried


@on_virtual_time
async def test_an_address_forgotten_by_a_command_is_not_brought_back_by_the_window():
    async with SimulatedTeam(1) as crew:
        crew[0].reach("10.0.0.9:7000")
        await crew[0].saved()
        await crew._profiles[0].forget_address("10.0.0.9:7000")
        crew[0].reach("10.0.0.8:7000")
        with pytest.raises(MusterError, match=r"not remembered. Typed addresses: 10.0.0.8:7000\.$"):
            await crew._profiles[0].forget_address("10.0.0.9:7000", crew[0])


@on_virtual_time
async def test_a_window_stops_trying_an_address_that_a_command_has_forgotten():
    async with SimulatedTeam(1) as crew:
        there, tried = ("10.0.0.9", 7000), set()
        crew._lan.tap = lambda _source, destination, _datagram: not tried.add(destination)
        crew[0].reach("10.0.0.9:7000")
        await asyncio.sleep(12)
        assert there in tried
        await crew._profiles[0].forget_address("10.0.0.9:7000")
        await asyncio.sleep(12)
        tried.clear()
        await asyncio.sleep(60)
        assert there not in tried


@on_virtual_time
async def test_a_laptop_that_slept_has_caught_up_within_ten_seconds_and_is_listed_once():
    async with SimulatedTeam(3) as crew:
        crew.partition([2])
        crew._lan.pause("host2", 120)
        await asyncio.sleep(60)
        crew[0].create("board", "Made meanwhile")
        await asyncio.sleep(60)
        crew.heal()
        await until(lambda: len(crew[2].objects()) == 2 and len(crew[0].peers) == 2, timeout=10)
        assert sorted(peer.member.name for peer in crew[0].peers) == ["Member 1", "Member 2"]


@pytest.mark.parametrize(
    ("offsets", "text"),
    [
        ({1: 2}, "Teammates' clocks are within 2.0 s of ours."),
        ({1: 420}, "Member 1's clock is 7 minutes ahead of the team's."),
        ({0: -86_400}, "This laptop's clock is 1 day behind the team's."),
    ],
)
@on_virtual_time
async def test_the_clock_that_is_wrong_is_the_odd_one_out(offsets, text):
    async with SimulatedTeam(3, clock_offsets=offsets) as crew:
        await asyncio.sleep(3)
        assert [finding.text for finding in judge_clocks(crew[0].status())] == [text]


def test_a_clock_in_1970_is_noticed_with_nobody_to_compare_it_with(monkeypatch):
    monkeypatch.setattr("live_objects._diagnostics.doctor.time.time", lambda: 5000.0)
    assert [finding.cause for finding in judge_clocks(None)] == ["own-clock"]


async def test_choosing_a_team_checks_one_signature_of_each(tmp_path, monkeypatch):
    profile = Profile(tmp_path)
    for name in "AB":
        await profile.create_team(name)
    async with profile._open("A", offline=True) as team:
        for number in range(5):
            team.rename_me(f"Name {number}")
    checked, verify = [], records.verify
    monkeypatch.setattr(records, "verify", lambda *each: checked.append(1) or verify(*each))
    assert profile._choose("A").name == "A"
    assert len(checked) == 2
