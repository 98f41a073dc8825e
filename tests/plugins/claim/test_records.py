"""What a list of claims shows stays true across names, restarts, merges and templates."""

import asyncio

import pytest

from live_objects.testing import SimulatedTeam, until
from tests.plugins.claim.test_claims import lists
from tests.plugins.editing import written
from tests.support.virtual import on_virtual_time


@on_virtual_time
async def test_a_new_name_does_not_change_who_claimed_and_finished():
    async with SimulatedTeam(2) as crew:
        _, tasks = await lists(crew)
        await tasks.take("Sector 1")
        await tasks.finish("Sector 1")
        await tasks.take("Drone")
        crew[1].rename_me("Medic")
        await crew.settle()
        tasks = await (await crew.restart(0)).get("Tasks")
        assert (await written(tasks)).decode().splitlines() == [
            "Sector 1: done by Member 1 (now Medic)",
            "Drone: Member 1 (now Medic)",
        ]
        assert (await written(tasks, "csv")).decode().splitlines()[:2] == [
            "item,holder,state,holder_id",
            f"Sector 1,Member 1,done,{crew[1].me.id}",
        ]
        assert b"Medic" not in await written(tasks, "history")


@on_virtual_time
@pytest.mark.parametrize("takeover", [False, True])
async def test_the_banner_of_a_lost_item_outlives_restarts_until_it_is_dismissed(takeover):
    async with SimulatedTeam(3) as crew:
        owner, holder, _ = await lists(crew)
        if takeover:
            crew.partition([0])
        await holder.take("Radio")
        await holder.release("Radio")
        await holder.take("Drone")
        await crew.stop(1)
        await (owner.take_over() if takeover else owner.seize("Drone"))
        crew.heal()
        await crew.start(1)
        await crew.settle()
        await crew.restart(1)
        (notice,) = await until(lambda: list(crew[1].notices))
        assert notice.text == "“Drone” is no longer yours."
        notice.actions["Dismiss"]()
        await crew.restart(1)
        await asyncio.sleep(3)
        assert list(crew[1].notices) == []


@on_virtual_time
async def test_nothing_that_was_added_or_finished_apart_goes_out_of_sight():
    async with SimulatedTeam(3) as crew:
        apart, tasks, _ = await lists(crew)
        tasks.add("Sector 1")
        await crew.settle()
        crew.partition([0])
        await apart.remove("Sector 1")
        await tasks.take("Sector 1")
        await tasks.finish("Sector 1")
        apart.add(*(f"A{number}" for number in range(150)))
        tasks.add(*(f"B{number}" for number in range(150)))
        crew.heal()
        await crew.settle()
        assert len(tasks.items) == 301
        assert (await written(tasks)).endswith(b"Sector 1: done by Member 1\n")


@on_virtual_time
async def test_following_the_history_prints_a_claim_that_was_made_again_within_the_second():
    async with SimulatedTeam(1) as crew:
        (tasks,) = await lists(crew)
        lines, printed = crew[0].write(tasks, "history", follow=True), b""
        for act in (tasks.take, tasks.release) * 2:
            await act("Drone")
            printed += await asyncio.wait_for(anext(lines), 5)
        await lines.aclose()
        assert printed.count(b"claimed") == 2


@on_virtual_time
async def test_a_template_keeps_the_items_all_open():
    async with SimulatedTeam(1) as crew:
        (tasks,), board = await lists(crew), await crew[0].get("Board")
        await tasks.take("Sector A")
        await tasks.finish("Sector A")
        await tasks.take("Drone")
        board.place(tasks)
        await crew[0].duplicate(board, "Case 2")
        fresh = await crew[0].get("Tasks (Case 2)")
        assert await written(fresh) == b"Sector A: free\nDrone: free\n"
        assert (await written(fresh, "history"), await fresh.take("Sector A")) == (b"", True)
        assert await written(tasks) == b"Sector A: done by Member 0\nDrone: Member 0\n"
