"""Members with real profiles, invites and entries, at two simulated sites."""

from contextlib import asynccontextmanager

from live_objects.testing import SimulatedTeam, until
from tests.support.virtual import on_virtual_time


@asynccontextmanager
async def two_sites():
    """Members 0 and 1 are at the office. 2 joins from behind a NAT by one address, and admits 3."""
    crew = SimulatedTeam(2)
    lan = crew._lan
    lan.site("office", "host0", "host1")
    lan.site("camp", "host2", "host3", nat=True)
    lan.wan("office", "camp").delay_s = 0.05
    async with crew:
        office = (lan.host("host0").ip, crew[0].status().port)
        await crew._new_profile(()).join_team(await crew[0].invite("editor"), [office])
        await crew.start(2)
        await crew.settle()
        await crew.join()
        await crew.settle()
        yield crew, lan


@on_virtual_time
async def test_a_member_who_reappears_at_the_other_site_gets_what_it_missed_once_and_in_order():
    async with two_sites() as (crew, lan):
        chats = await crew.create("chat", "Radio")
        await crew.stop(1)
        for number in range(30):
            chats[0].say(str(number))
        await crew.settle()
        lan.site("camp", "host1")
        chat = await (await crew.start(1)).get("Radio")
        for number in range(30, 40):
            chats[0].say(str(number))
        await crew.settle()
        assert [message.text for message in chat.messages] == [*map(str, range(40))]


@on_virtual_time
async def test_a_removed_bridge_is_shut_out_and_the_sites_find_each_other_again():
    async with two_sites() as (crew, _):
        plans = await crew.create("document", "Plan")
        await until(lambda: all(site.standby for site in crew[0]._peer.network.status().sites))
        crew[0].remove("Member 2")
        await crew.settle()
        plans[1].insert(0, "north ridge")
        await until(lambda: plans[3].text == "north ridge")
        assert plans[2].text == ""
