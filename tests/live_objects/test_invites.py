import asyncio

import pytest

from live_objects import LimitExceeded, MusterError, _limits
from live_objects._roster import invite_code
from live_objects._roster.records import Issue
from live_objects.testing import until

HOUR = 3600


async def admits(crew, code):
    try:
        await crew._new_profile([]).join_team(code, timeout=3)
    except MusterError as error:
        return "lapsed" not in str(error) and error
    return True


@pytest.mark.crew(size=2, clock_offsets={1: -5 * HOUR})
async def test_an_invite_lapses_whoever_answers_and_whatever_its_clock(crew):
    usual, long = await crew[0].invite(), await crew[0].invite("viewer", lifetime_s=3 * HOUR)
    await crew.settle()
    await crew.stop(0)
    await crew.suspend(HOUR - 60)
    assert await admits(crew, usual) is True
    await crew.suspend(120)
    assert await admits(crew, usual) is False
    assert await admits(crew, long) is True
    assert [(each.role, each.ending) for each in crew[1].invites] == [("viewer", long[-2:])]


@pytest.mark.crew(size=1)
async def test_one_stored_with_no_lifetime_lapses_an_hour_after_the_first_opening(crew):
    membership, code = crew[0]._membership, invite_code.new_code(bytes(range(14)))
    keys = invite_code.stretch(code, cheaply=True)
    proof = keys.identity.sign(b"invite", membership.team, b"")
    membership.record(Issue(keys.identity.key, keys.pre_auth_key, "editor", proof))
    await crew.suspend(HOUR / 2)
    await crew.restart(0)
    assert await admits(crew, code) is True
    topics = []
    crew[0].subscribe(topics.append)
    await crew.suspend(HOUR / 2)
    await until(lambda: "members" in topics)
    await asyncio.sleep(0.1)
    assert await admits(crew, code) is False


@pytest.mark.crew(size=1)
async def test_lapsed_invites_make_room_for_new_ones(crew, monkeypatch):
    monkeypatch.setattr(_limits, "OPEN_INVITES", 2)
    for _ in range(3):
        await crew[0].invite()
        await crew[0].invite()
        with pytest.raises(LimitExceeded):
            await crew[0].invite()
        await crew.suspend(HOUR + 1)
    assert crew[0].invites == []


@pytest.mark.crew(size=1)
@pytest.mark.parametrize("lifetime_s", [0, -1, float("nan"), 31 * 24 * HOUR])
async def test_an_invite_cannot_last_for_ever(crew, lifetime_s):
    with pytest.raises(LimitExceeded, match="30 days"):
        await crew[0].invite(lifetime_s=lifetime_s)
