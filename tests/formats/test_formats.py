"""What users stored with any version must open whole. These files are never made again.

Each folder is the profile of a two-member team's owner, with one object of each kind that is
stored, and a `.live` file. Its key was made for it, and guards nothing. `export1` is an export
of the first, which tests/spark_export/test_promises.py opens.
"""

import shutil
from pathlib import Path

import pytest

from live_objects import open_team
from live_objects._storage.schema import VERSION

pytestmark = pytest.mark.known_keys


@pytest.mark.parametrize("version", range(1, VERSION + 1))
async def test_a_stored_profile_opens_whole(version, tmp_path):
    home = shutil.copytree(Path(__file__).with_name(f"version{version}"), tmp_path / "profile")
    expected = {path.name: path.read_bytes() for path in (home / "expected").iterdir()}
    async with open_team(home) as team:
        assert team.status().problem is None
        assert [(each.name, each.role) for each in team.members] == [
            ("Member 0", "owner"),
            ("Member 1", "editor"),
        ]
        assert [each.name for each in team.objects(trashed=True)] == ["Draft"]
        assert len((await team.get("Board")).tiles) == len(expected) == 6
        for name, content in expected.items():
            obj, form = await team.get(Path(name).stem), Path(name).suffix[1:] or None
            assert b"".join([chunk async for chunk in team.write(obj, form)]) == content, name
        assert [each.text for each in (await team.get("Radio")).messages] == ["Radio check"]
        plan = await team.add(home / "Plan.live")
        assert [each.member.name for each in plan.history()] == ["Member 0", "Member 1"]
        plan.insert(0, "Still editable. ")
        await check_claims(await team.get("Tasks"))
        await check_alerts(await team.get("Alerts"), await team.get("Too hot"))
        assert not +team._peer.replica.refused  # the network also counts other teams' datagrams


async def check_claims(tasks):
    assert [(each.name, each.holder and each.holder.name, each.done) for each in tasks.items] == [
        ("Sector 1", "Member 0", True),
        ("Sector 2", None, False),
        ("Drone", "Member 0", False),
    ]
    assert [each.text for each in tasks.happenings] == [
        "claimed “Sector 1”",
        "finished “Sector 1”",
        "took over without a majority",
        "claimed “Drone”",
    ]
    assert not tasks.available  # a copy of a profile is another voter
    await tasks.take_over()
    assert await tasks.take("Sector 2")


async def check_alerts(alerts, rule):
    match = "Oven: temperature is 82 °C, above 80 °C for 1 s"
    assert rule.description == "When temperature in Oven is above 80 for 1 s"
    assert [each.text for each in rule.matches] == [match]
    assert [(each.text, each.terms.to, each.terms.severity) for each in alerts.alerts] == [
        ("Storm in 20 minutes", 'role = "editor"', 2),
        (match, "", 3),
    ]


async def test_a_stored_profile_can_be_replayed_and_says_what_it_lacks(tmp_path):
    home = shutil.copytree(Path(__file__).with_name("version1"), tmp_path / "profile")
    async with open_team(home) as team:
        plan = await team.get("Plan")
        first, last = plan.history()
        for member in (None, first.member):
            async with await team.at(first.time, seen_by=member) as past:
                assert (await past.get("Plan")).text == plan.at(first).text != plan.text
        async with await team.at(last.time, seen_by=last.member) as past:
            assert past.caveat == "No record of what reached Member 1 is on this laptop."
        async with await team.at(last.time + 1, seen_by=team.me) as past:
            assert (await past.get("Plan")).text == plan.text
