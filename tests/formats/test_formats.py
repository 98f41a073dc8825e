"""What users stored with any version must open whole. These files are never made again.

Each folder is the profile of a two-member team's owner, with one object of each kind that is
stored, and a `.live` file. Its key was made for it, and guards nothing.
"""

import shutil
from pathlib import Path

import pytest

from live_objects import open_team
from live_objects._schema import VERSION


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
        assert team.status().refused == {}
