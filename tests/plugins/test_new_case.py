"""A finished search's board, copied for the next case."""

import asyncio

from loro import ExportMode, VersionVector

from live_objects.testing import SimulatedTeam, until
from tests.support.virtual import on_virtual_time

RIDGE = [(46.0, 7.0), (46.0, 7.1), (46.1, 7.1), (46.1, 7.0)]
OUTSIDE, INSIDE = {"lat": 45.5, "lon": 7.05}, {"lat": 46.05, "lon": 7.05}
SECRETS = [b"Subject found here", b"diabetic", b"Red jacket", b"Last seen at noon"]


async def finished_case(team, folder):
    kinds = ["map", "feed", "rule", "note", "document", "table", "chat", "claim"]
    names = ["Map", "GPS", "Fence", "Note", "Plan", "Clues", "Chat", "Sectors"]
    made = list(map(team.create, kinds, names))
    chart, gps, fence, note, plan, clues, chat, sectors = made
    (folder / "records.bin").write_bytes(b"\0\1\2")
    board = await team.get("Board")
    for obj in (*made, await team.add(folder / "records.bin")):
        board.place(obj)
    chart.add_marker((46.02, 7.02), "Subject found here")
    chart.add_area(RIDGE, "Ridge")
    gps.append({"lat": 44.0, "lon": 7.05})
    chart.wire(gps)
    await fence.when_entering(chart, "Ridge")
    await fence.alert()
    note.text = "Subject: age 71, diabetic"
    plan.add_markdown("# Briefing\n\nLast seen at noon\n\n- [x] Radios")
    clues.set_title(0, "Clue")
    clues.set_cell(0, 0, "Red jacket")
    chat.say("Found him")
    sectors.add("Sector A")
    await sectors.take("Sector A")
    await sectors.finish("Sector A")
    return board, gps


async def shown_on(team, name):
    board = await team.get(name)
    shown = [await team.get(tile.object) for tile in board.tiles.values()]
    return {obj.name.removesuffix(f" ({name})"): obj for obj in shown}


def secrets_in(objects):
    """In all that was ever written to them, as a `.live` file or a latecomer gets it."""
    everything = ExportMode.Updates(VersionVector())
    stored = b"".join(obj._binding.merged.document.export(everything) for obj in objects)
    return [secret for secret in SECRETS if secret in stored]


async def rules_that_alarm(crew, gps):
    for fix in (OUTSIDE, INSIDE):
        await asyncio.sleep(2)
        gps.append(fix)
    await until(lambda: list(crew[1].notices))
    await asyncio.sleep(5)
    assert len(list(crew[1].notices)) == 1
    rules = [await crew[1].get(info.id) for info in crew[1].objects() if info.type == "rule"]
    return [rule.name for rule in rules if rule.matches]


@on_virtual_time
async def test_the_next_case_has_nothing_of_the_last_and_one_event_raises_one_alarm(tmp_path):
    async with SimulatedTeam(2) as crew:
        board, gps = await finished_case(crew[0], tmp_path)
        await crew[0].duplicate(board, "Case 2")
        await crew.settle()
        new, old = await shown_on(crew[1], "Case 2"), await shown_on(crew[1], "Board")
        assert sorted(new) == ["Chat", "Clues", "Fence", "GPS", "Map", "Note", "Plan", "Sectors"]
        assert (secrets_in(old.values()), secrets_in(new.values())) == (SECRETS, [])
        assert [feature.name for feature in new["Map"].features.values()] == ["Ridge"]
        assert (await new["Map"].trails(), new["Note"].text, new["Chat"].messages) == ([], "", [])
        assert [(line.text, line.style.tick) for line in new["Plan"].checklist()] == [
            ("Radios", None)
        ]
        assert new["Clues"].titles[0] == "Clue"
        assert [(item.name, item.done) for item in new["Sectors"].items] == [("Sector A", False)]
        assert (len(old["Chat"].messages), len(old["Map"].features)) == (1, 2)

        assert await rules_that_alarm(crew, gps) == ["Fence (Case 2)"]


@on_virtual_time
async def test_a_template_that_is_used_twice_alarms_on_the_newest_board_alone(tmp_path):
    async with SimulatedTeam(2) as crew:
        board, gps = await finished_case(crew[0], tmp_path)
        for name in ("Case 2", "Case 3"):
            await crew[0].duplicate(board, name)
            await crew.settle()
        assert await rules_that_alarm(crew, gps) == ["Fence (Case 3)"]


@on_virtual_time
async def test_what_is_kept_is_copied_whole_or_shared_and_still_alarms_once(tmp_path):
    async with SimulatedTeam(2) as crew:
        board, gps = await finished_case(crew[0], tmp_path)
        await crew[0].duplicate(board, "Case 2", keep=[gps, "Note", "records.bin"])
        await crew.settle()
        new, old = await shown_on(crew[1], "Case 2"), await shown_on(crew[1], "Board")
        assert (new["GPS"].id, secrets_in(new.values())) == (gps.id, [b"diabetic"])
        assert new["Note"] is not old["Note"]
        assert await new["records.bin"].content.read() == b"\0\1\2"
        assert await rules_that_alarm(crew, gps) == ["Fence (Case 2)"]
