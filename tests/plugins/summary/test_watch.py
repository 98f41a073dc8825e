import asyncio

import pytest

from live_objects import MusterError
from live_objects.testing import SimulatedTeam, until
from plugins.summary.heartbeat import PATIENCE, Beat, WitnessBeats
from tests.plugins.editing import shared, written
from tests.support.virtual import on_virtual_time


async def all_come_to(watches, state):
    await until(lambda: {each.state for each in watches} == {state})


@on_virtual_time
async def test_one_alert_when_the_last_recorder_goes_and_none_before():
    async with SimulatedTeam(4, loss=0.05) as crew:
        camera, watch = crew[0].create("video", "Gate"), crew[0].create("watch", "Recording")
        await watch.expect_recording(camera)
        await crew.settle()
        watches = [await team.get("Recording") for team in crew]
        await all_come_to(watches, "false")
        cameras = [await team.get("Gate") for team in crew]
        for each in cameras[:2]:
            each.start_recording()
        await all_come_to(watches, "true")
        await cameras[1].stop_recording()
        await asyncio.sleep(8)
        assert (watches[3].state, watches[3].witness) == ("true", crew[0].me)
        assert not watches[3].lapses

        await crew.stop(0)  # the laptop that made the watch, too
        await all_come_to(watches[1:], "false")
        await asyncio.sleep(3)
        for team in crew:
            (alert,) = (await team.get("Alerts")).alerts
            assert alert.text == "Nobody in reach is recording “Gate”"
        assert await written(watches[2]) == "Someone is recording “Gate”: false\n".encode()

        late = await (await crew.start(0)).get("Recording")
        assert await late.known() == "false"
        await crew.settle()
        assert len(late.lapses) == 1


@on_virtual_time
async def test_a_laptop_that_walks_away_is_told_so_and_alarms_nobody():
    async with SimulatedTeam(3) as crew:
        crew[0].attributes.set("medic", True)
        await crew[0].create("watch", "Medic").expect_attribute("medic")
        await crew.settle()
        watches = [await team.get("Medic") for team in crew]
        await all_come_to(watches, "true")
        crew.partition([2])
        await until(lambda: watches[2].state == "cut off")
        assert "cannot tell whether anyone has medic" in next(iter(crew[2].notices)).text
        crew.heal()
        await all_come_to(watches, "true")
        await asyncio.sleep(8)
        assert (watches[0].lapses, list(crew[2].notices)) == ([], [])

        for count in (1, 2):
            crew[0].attributes.set("medic", False)
            await until(lambda count=count: len(watches[1].lapses) == count)
            crew[0].attributes.set("medic", True)
            await all_come_to(watches, "true")
        with pytest.raises(MusterError, match="can be recorded"):
            await watches[0].expect_recording(watches[0])
        for junk in (7, ["having", "=", ""], ["recording", "nothing", ""]):
            watches[0].settings["condition"] = junk
            assert await written(watches[0]) == b"Nothing is being watched\n"


async def test_dropping_a_stream_on_the_tile_watches_it_and_alerts(crew, show):
    watch, theirs = await shared(crew, "watch")
    view = show(theirs)
    assert "Drop a video" in view.caption.text()
    watch.wire(crew[0].create("video", "<i>Gate"))
    await until(lambda: view.headline.text() == "Someone is recording “<i>Gate”")
    await until(view.alerting.isChecked)
    await view.choices()["Someone has role = owner"](alert=False)
    await until(lambda: view.caption.text() == "True of Member 0" and not view.alerting.isChecked())
    assert not theirs.wires


def test_an_absurd_beat_does_not_drown_the_witness():
    witness, other = WitnessBeats("c", "a", "m"), WitnessBeats("c", "b", "n")
    other.merge(Beat("c", 1 << 60, "z", "", 0, "z"))
    for _ in range(3 * PATIENCE):
        witness.tick(True, 1)
        other.tick(False, 1)
        witness.merge(other.pick())
        other.merge(witness.pick())
    assert other.state == "true"


def shown(team):
    return [notice.text for notice in team.notices]


async def medic_on_site(crew, medic):
    crew[medic].attributes.set("medic", True)
    await crew[0].create("watch", "Medic").expect_attribute("medic")
    await crew.settle()
    await all_come_to([await team.get("Medic") for team in crew], "true")
    await asyncio.sleep(3)


@on_virtual_time
async def test_what_stopped_being_true_while_all_laptops_were_off_is_raised_once():
    async with SimulatedTeam(3) as crew:
        await medic_on_site(crew, 2)
        for index in range(3):
            await crew.stop(index)
        await crew.start(0)
        await asyncio.sleep(10)
        assert shown(crew[0]) == ["Nobody in reach has medic"]
        assert (await crew[0].get("Alerts")).alerts == []  # alone, it may be the one who is away
        await crew.start(1)
        await asyncio.sleep(10)
        await crew.restart(0)
        await asyncio.sleep(10)
        assert [shown(team) for team in crew] == [["Nobody in reach has medic"]] * 2
        assert [each.repeats for each in (await crew[0].get("Alerts")).alerts] == [0]


@on_virtual_time
async def test_a_laptop_that_restarts_out_of_reach_alarms_nobody_else():
    async with SimulatedTeam(3) as crew:
        await medic_on_site(crew, 2)
        crew.partition([0])
        await crew.restart(0)
        await until(lambda: shown(crew[0]))
        crew.heal()
        await crew.settle()
        await asyncio.sleep(10)
        assert [shown(team) for team in crew] == [[]] * 3


@on_virtual_time
async def test_a_viewer_is_told_of_a_lapse_when_no_editor_is_left_to_raise_it():
    async with SimulatedTeam(1) as crew:
        await crew.join("viewer")
        await medic_on_site(crew, 0)
        await crew.stop(0)
        await asyncio.sleep(10)
        assert shown(crew[1]) == ["Nobody in reach has medic"]
        next(iter(crew[1].notices)).actions["Dismiss"]()
        await asyncio.sleep(5)
        assert shown(crew[1]) == []


@on_virtual_time
async def test_a_lapse_is_raised_though_alerts_is_in_the_trash():
    async with SimulatedTeam(2) as crew:
        await medic_on_site(crew, 1)
        crew[0].trash("Alerts")
        await crew.restart(0)
        watch = await crew[0].get("Medic")
        await watch.set_alerting(True)
        assert await watch.known() == "true"
        await crew.stop(1)
        await asyncio.sleep(10)
        assert shown(crew[0]) == ["Nobody in reach has medic"]
        assert [info.type for info in crew[0].objects()].count("alert") == 1


@on_virtual_time
async def test_a_long_number_is_watched_in_full():
    async with SimulatedTeam(1) as (team,):
        team.attributes.set("radio", 1234567.0)
        for value, state in (("1234567", "true"), ("1.23457e+06", "false")):
            await (watch := team.create("watch", value)).expect_attribute("radio", value)
            assert await watch.known() == state


@on_virtual_time
async def test_the_newest_copy_of_a_board_takes_over_the_alerting_of_its_watch():
    async with SimulatedTeam(1) as crew:
        await medic_on_site(crew, 0)
        team, board = crew[0], await crew[0].get("Board")
        alerts, watch = await team.get("Alerts"), await team.get("Medic")
        await alerts.listen(watch, severity="critical")
        summary = team.create("summary", "Fuel")
        summary.attribute = "fuel"
        for each in (watch, alerts, summary):
            board.place(each)
        for name in ("Case 2", "Case 3"):
            copy = await team.duplicate(board, name)
        assert alerts.id in {tile.object for tile in copy.tiles.values()}
        assert (await team.get("Fuel (Case 3)")).attribute == "fuel"
        await asyncio.sleep(3)
        team.attributes.set("medic", False)
        await asyncio.sleep(10)
        (alert,) = alerts.alerts
        assert (alert.sender_name, alert.terms.severity) == ("Medic (Case 3)", 3)


@on_virtual_time
async def test_a_copied_watch_follows_the_source_into_the_copied_feed():
    async def publish(feed, report):
        await asyncio.Event().wait()

    async with SimulatedTeam(1) as (team,):
        board, feed = await team.get("Board"), team.create("feed", "Probe")
        sharing = team._sources.start(feed, "probe", publish)
        await team.create("watch", "Shared").expect_sharing(feed)
        board.place(feed)
        await asyncio.sleep(2)
        await team.duplicate(board, "Case 2")
        await asyncio.sleep(10)
        assert ((await team.get("Shared (Case 2)")).state, shown(team)) == ("true", [])
        sharing.stop()
        await asyncio.sleep(10)
        assert shown(team) == ["Nobody in reach is sharing “Probe”"]
