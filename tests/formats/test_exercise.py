"""`exercise1` is an owner's profile after a short exercise, as 0.1.0 stored it.

It is never made again. Its key was made for it, and guards nothing.
"""

import shutil
from pathlib import Path

import pytest

from live_objects import open_team
from live_objects.testing import until
from tests.plugins.editing import written

pytestmark = pytest.mark.known_keys

HOT = "Oven: temp is 95 °C, above 80 °C"
STRONG = "Doubled is 60, above 50"


@pytest.fixture
def home(tmp_path):
    return shutil.copytree(Path(__file__).with_name("exercise1"), tmp_path / "profile")


async def runs_of(feed):
    runs = {}
    async for series in feed.series():
        (values,) = series.columns.values()
        runs.setdefault(series.provenance.run, []).extend(values)
    return list(runs.values())


async def test_readings_people_and_the_trash_are_as_they_were(home):
    async with open_team(home) as team:
        assert team.status().problem is None
        assert [(each.name, each.role) for each in team.members] == [
            ("Base", "owner"),
            ("Medic", "editor"),
        ]
        assert sorted(each.role for each in team.invites) == ["editor", "viewer"]
        assert await runs_of(await team.get("Oven")) == [[70, 95, 70]]
        assert await runs_of(await team.get("Thrust")) == [[1, 3, 2], [10, 30, 20]]
        assert await runs_of(await team.get("Doubled")) == [[2, 6, 4], [20, 60, 40]]
        assert [each.text for each in (await team.get("Chat")).messages] == ["Valve open"]
        assert [each.name for each in team.objects(trashed=True)] == ["Draft"]
        team.restore("Draft")
        assert (await team.get("Draft")).text == "Meet at 14:00"
        assert not +team._peer.replica.refused


async def test_a_claim_adds_the_present_name_only_if_it_is_another(home):
    async with open_team(home) as team:
        tasks = await team.get("Tasks")
        held, done = (await written(tasks)).decode().splitlines()
        assert held == "Sector 1: Medic (earlier root (2), Radio)"
        assert done == "Sector 2: done by Base (earlier root)"
        team.rename_me("Control")
        assert (await written(tasks)).decode().endswith("Base (earlier root) (now Control)\n")


async def test_the_past_raises_no_alarm_and_is_not_matched_again(home):
    for launch in (1, 2):
        async with open_team(home) as team:
            hot, strong, alerts = [await team.get(name) for name in ("Hot", "Strong", "Alerts")]
            # Rules read in order, so once they show a new reading they have judged the old ones.
            (await team.get("Oven")).append({"temp (°C)": 20 + launch})
            (await team.get("Thrust")).append({"thrust (N)": launch}, 2 + launch, relative=True)
            await until(lambda rule=hot, value=20 + launch: f": {value} °C" in rule.status)
            await until(lambda rule=strong, value=2 * launch: rule.status.endswith(f": {value}"))
            await team.saved()
            assert [[each.text for each in rule.matches] for rule in (hot, strong)] == [
                [HOT],
                [STRONG],
            ]
            assert sorted((each.text, len(each.acknowledged)) for each in alerts.alerts) == [
                (STRONG, 0),
                (HOT, 1),
            ]
            # Nobody ever answered one of them, which is worth a line but no sound.
            notices = [(each.text, each.silent) for each in team.notices]
            assert notices == [(f"Missed: {STRONG}", True)]
