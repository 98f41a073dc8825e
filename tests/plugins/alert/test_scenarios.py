"""Selective Notification and alarms, on whole simulated teams."""

import asyncio
import itertools

import pytest

from live_objects import LimitExceeded, MusterError, NotAllowed
from live_objects._parts.attributes import _Setting
from live_objects.testing import SimulatedTeam, until
from plugins.alert.records import Mark, Sent, Terms
from tests.support.virtual import on_virtual_time


async def everywhere(crew):
    crew[0].create("alert", "Alerts")
    await crew.settle()
    return [await team.get("Alerts") for team in crew]


def banners(team):
    """Without a rule's own warning that its input has fallen silent."""
    return [notice for notice in team.notices if not notice.id.startswith("trouble ")]


def shown(team):
    return [notice.text for notice in banners(team)]


def greetings(team):
    """The ids of the notices that a team posts from now on, once for each time that they sound."""
    seen, up = [], set()

    def look():
        now = {notice.id for notice in team.notices if not notice.silent}
        seen.extend(now - up)
        up.clear()
        up.update(now)

    team.notices.subscribe(look)
    return seen


@on_virtual_time
async def test_of_every_combination_of_the_three_conditions_one_displays_the_alert():
    async with SimulatedTeam(9) as crew:
        sender, *others = await everywhere(crew)
        crew[0].attributes.set("desk", "weather")
        for alerts, (interested, selected, accepts) in zip(
            others, itertools.product((False, True), repeat=3), strict=True
        ):
            alerts.team.attributes.set("unit", "north")
            alerts.team.attributes.set("battery", 15 if selected else 20)
            alerts.set_interests(
                f"severity >= {2 if interested else 3}",
                f'desk = "{"weather" if accepts else "medical"}"',
            )
        await crew.settle()
        to = 'unit = "north" and battery < 20'
        assert sender.audience(to=to) == [crew[8].me]
        assert set(sender.left_out(to=to).values()) == {
            "sent it",
            "does not fit the selector",
            "is not interested",
            "does not accept this sender",
        }
        alert = sender.send("Come back and charge", to=to)
        await asyncio.sleep(1)
        assert [shown(team) for team in crew] == [[]] * 8 + [["Come back and charge"]]
        assert (list(alert.received), alert.acknowledged) == ([crew[8].me], {})
        next(iter(crew[8].notices)).actions["Acknowledge"]()
        await crew.settle()
        assert alert.acknowledged[crew[8].me] == pytest.approx(1, abs=0.1)
        assert shown(crew[8]) == []


@on_virtual_time
async def test_an_alert_reaches_once_whoever_qualifies_while_it_lives():
    async with SimulatedTeam(3, clock_offsets={1: 7200, 2: -7200}) as crew:
        sender, *_ = await everywhere(crew)
        early, late = greetings(crew[1]), greetings(crew[2])
        sender.send("Leave the lab", to='site = "Lab 2"', lifetime_s=60)
        await asyncio.sleep(30)
        for site in ("Lab 2", "Hall", "Lab 2"):
            crew[1].attributes.set("site", site)
            await asyncio.sleep(1)
            assert shown(crew[1]) == ["Leave the lab"]
        await asyncio.sleep(28)
        crew[2].attributes.set("site", "Lab 2")
        await asyncio.sleep(3)
        assert (len(early), late, shown(crew[1])) == (1, [], ["Missed: Leave the lab"])


@on_virtual_time
async def test_a_laptop_that_was_off_learns_the_time_left_from_teammates_and_not_from_clocks():
    async with SimulatedTeam(4, clock_offsets={0: -7200}) as crew:
        sender, *_ = await everywhere(crew)
        await crew.stop(2)
        await crew.stop(3)
        sender.send("Storm", lifetime_s=30)
        sender = await crew[1].get("Alerts")
        await asyncio.sleep(1)
        await crew.stop(0)
        await asyncio.sleep(14)
        alerts = await (await crew.start(2)).get("Alerts")
        await asyncio.sleep(3)
        assert shown(crew[2]) == ["Storm"]
        assert alerts.left_s(alerts.inbox[0]) == pytest.approx(12, abs=0.5)
        await asyncio.sleep(13)
        too_late = greetings(await crew.start(3))
        await asyncio.sleep(5)
        assert (too_late, shown(crew[2])) == ([], ["Missed: Storm"])
        assert len((await crew[3].get("Alerts")).alerts) == 1


@on_virtual_time
async def test_a_restart_keeps_what_was_unanswered_and_not_what_was_acknowledged():
    async with SimulatedTeam(2, clock_offsets={0: -7200}) as crew:
        sender, alerts = await everywhere(crew)
        sender.send("First")
        sender.send("Second")
        await until(lambda: len(alerts.inbox) == 2)
        alerts.acknowledge(alerts.inbox[0])
        await crew.stop(0)
        await crew.restart(1)
        await asyncio.sleep(3)
        assert shown(crew[1]) == ["Second"]


@on_virtual_time
async def test_a_self_declared_officer_is_ignored_until_an_owner_grants_it():
    async with SimulatedTeam(4) as crew:
        _, officer, by_name, by_grant = await everywhere(crew)
        by_name.set_interests(senders="officer")
        by_grant.set_interests(senders="granted.officer")
        crew[1].attributes.set("officer", True)
        crew[1].attributes.set("Officer", True)
        crew[0].attributes.reserve("officer")
        await crew.settle()
        with pytest.raises(NotAllowed, match="Only an owner"):
            crew[1].attributes.set("officer", 1)
        with pytest.raises(NotAllowed, match="Only an owner"):
            crew[1].attributes.grant(crew[1].me, "officer")
        # What a changed program could write, and sign with its own key.
        crew[1].attributes._log.append(_Setting(crew[1].me.id, "officer", True))
        crew[1].attributes._log.append(_Setting("*", "officer", None))
        crew[1].attributes._log.append(_Setting("", "role", "owner"))
        officer.send("Unvouched", lifetime_s=2)
        await asyncio.sleep(1)
        assert shown(crew[2]) == shown(crew[3]) == []
        assert crew[2].attributes.of(crew[1].me)["role"] == "editor"
        await asyncio.sleep(2)
        crew[0].attributes.grant("Member 1", "officer")
        await crew.settle()
        officer.send("Vouched")
        await asyncio.sleep(1)
        assert shown(crew[2]) == shown(crew[3]) == ["Vouched"]
        crew[0].attributes.grant("Member 1", "muted")
        await crew.settle()
        assert officer.audience() == []


@on_virtual_time
async def test_the_all_clear_goes_to_the_first_audience_wherever_it_is_now():
    async with SimulatedTeam(3) as crew:
        sender, *_ = await everywhere(crew)
        crew[1].attributes.set("room", "Lab 2")
        await crew.settle()
        alert = sender.send("Gas", to='room = "Lab 2"')
        await until(lambda: shown(crew[1]))
        crew[1].attributes.set("room", "Hall")
        sender.follow_up(alert, "All clear", close=True)
        await crew.settle()
        crew[2].attributes.set("room", "Lab 2")
        await asyncio.sleep(1)
        assert [shown(team) for team in crew] == [[], ["All clear"], []]


@on_virtual_time
@pytest.mark.parametrize("second", [10, 59.5])
async def test_a_guest_who_raises_one_alarm_100_times_is_heard_once_and_only_by_experts(second):
    async with SimulatedTeam(2) as crew:
        for _ in range(2):
            await crew.join("viewer")
        *_, other_guest, guest = await everywhere(crew)
        crew[0].attributes.grant(crew[1].me, "expert")
        other_guest.set_interests(senders="granted.expert")
        await crew.settle()
        await asyncio.sleep((second - crew.wall_s()) % 60)  # the minute's turn splits no banner
        heard = greetings(crew[1])
        for _ in range(100):
            alert = guest.send("Patient fell")
        await asyncio.sleep(1)
        assert (len(heard), alert.repeats, shown(crew[2])) == (1, 99, [])
        assert "repeated 99 times" in next(iter(crew[1].notices)).detail

        # A changed program skips the sender's checks. The receivers' still hold.
        for number in range(100):
            copy = Sent(f"{crew[3].me.id}{number}", alert.text, Terms(), subject=alert.subject)
            guest.sent.append(copy)
        guest.sent.append(Sent("auto0", "Posing as a rule", Terms(), source=guest.id))
        theirs = (await crew[0].get("Alerts")).send("From the owner")
        guest.marks.append(Mark(theirs.id, "closed", 0))
        guest.marks.append(Mark(theirs.id, "ended", 0))
        await asyncio.sleep(1)
        assert shown(crew[1]) == ["Patient fell", "From the owner"]


@on_virtual_time
@pytest.mark.parametrize("acknowledged", [False, True])
async def test_an_unanswered_alert_escalates_once_with_its_sender_gone(acknowledged):
    async with SimulatedTeam(4, loss=0.05) as crew:
        owner, sender, inspector, _ = await everywhere(crew)
        crew[2].attributes.set("inspector", True)
        await crew.settle()
        told = greetings(crew[0])
        sender.send("Check bed 4", to="inspector", escalate_after_s=20, lifetime_s=60)
        await crew.settle()
        await crew.stop(1)
        await asyncio.sleep(18)
        if acknowledged:
            inspector.acknowledge(inspector.inbox[0])
            await crew.settle()
        await crew.stop(2)
        assert told == []
        await asyncio.sleep(8)
        assert owner.alerts[0].escalated is not acknowledged
        assert len(told) == (0 if acknowledged else 1)
        assert [notice.level for notice in crew[0].notices] == ["critical"] * len(told)
        assert shown(crew[3]) == []


@on_virtual_time
async def test_an_alert_that_needs_everyone_escalates_for_the_one_who_is_away():
    async with SimulatedTeam(3) as crew:
        sender, present, _ = await everywhere(crew)
        await crew.stop(2)
        alert = sender.send("Muster at the gate", needs="everyone", escalate_after_s=3)
        present.acknowledge(*await until(lambda: present.inbox))
        await asyncio.sleep(4)
        assert alert.escalated
        assert [shown(team) for team in crew] == [["Muster at the gate"], []]
        text = b"".join([chunk async for chunk in crew[1].write(present)]).decode()
        assert "warning   Member 0: Muster at the gate  [acknowledged: Member 1;" in text
        assert text.endswith("not reached: Member 2; escalated]\n")


@on_virtual_time
async def test_a_wired_object_raises_alerts_for_what_is_new_only():
    async with SimulatedTeam(3) as crew:
        alerts, *_ = await everywhere(crew)
        chat = crew[0].create("chat", "Radio")
        chat.say("Before")
        alerts.wire(chat)
        await asyncio.sleep(0.1)
        chat.say("=After")
        await asyncio.sleep(3)
        alerts.unwire(alerts.wires[0])
        await crew.settle()
        chat.say("Unwired")
        await alerts.listen(chat, severity="critical")
        chat.say("Again")
        await crew.join()
        await asyncio.sleep(5)
        assert [sorted(shown(team)) for team in crew] == [["=After", "Again"]] * 4
        assert [alert.terms.severity for alert in alerts.alerts] == [2, 3]
        assert b",Radio,'=After," in b"".join([c async for c in crew[0].write(alerts, "csv")])


@on_virtual_time
async def test_bad_input_is_refused_with_its_cause():
    async with SimulatedTeam(1) as crew:
        (alerts,) = await everywhere(crew)
        for text, terms, cause in [
            (" ", {}, "empty"),
            ("x" * 501, {}, "500 characters"),
            ("x", {"to": "battery <"}, "ends too soon"),
            ("x", {"severity": "dire"}, "notice, warning or critical"),
            ("x", {"lifetime_s": float("nan")}, "a second to a week"),
            ("x", {"escalate_after_s": 900, "lifetime_s": 600}, "before it escalates"),
            ("x", {"colour": "red"}, "no “colour”"),
        ]:
            with pytest.raises(MusterError, match=cause):
                alerts.send(text, **terms)
        for name, value in [("two words", 1), ("role", "owner"), ("a", [1]), ("a", float("inf"))]:
            with pytest.raises(MusterError):
                crew[0].attributes.set(name, value)
        for number in range(20):
            alerts.send(f"Alert {number}")
        with pytest.raises(LimitExceeded, match="20 alerts a minute"):
            alerts.send("One too many")
