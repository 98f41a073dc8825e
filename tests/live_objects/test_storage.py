"""Full disks, damaged files, backups, and formats from other versions."""

import asyncio
import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from live_objects import MusterError, Profile, open_team
from live_objects.testing import until
from tests.support.sampler import PLUGIN, Sampler, crew_of, shared, values
from tests.support.virtual import on_virtual_time


def database_of(team):
    return team._peer._folder.database


async def write_lines(obj, lines):
    for line in lines:
        obj.lines.append(line)
        await asyncio.sleep(0.01)


@on_virtual_time
async def test_a_full_disk_is_reported_and_nothing_is_lost():
    async with crew_of(2) as crew:
        ours, theirs = await shared(crew)
        await crew[0].saved()
        db = crew[0]._peer.disk._store.db
        db.execute("PRAGMA max_page_count = 1")  # no further than it has grown
        ours.lines.append(line := "x" * 100_000)
        with pytest.raises(MusterError, match="is full"):
            await crew[0].saved()
        assert not crew[0].status().saved
        await crew.settle()
        assert values(ours.lines) == values(theirs.lines) == [line]
        db.execute("PRAGMA max_page_count = 1000000")
        await until(lambda: crew[0].status().saved)
        assert crew[0].status().problem is None
        await crew.stop(1)
        assert values((await (await crew.restart(0)).get(ours.id)).lines) == [line]


@on_virtual_time
async def test_work_that_a_checkpoint_commits_counts_as_saved(tmp_path):
    async with crew_of(1) as crew:
        (ours,) = await shared(crew)
        ours.text.insert(0, "queued")
        await crew[0].save_live(ours, tmp_path / "makes a checkpoint.live")
        await crew[0].saved()
        assert crew[0].status().saved


def test_a_wrong_setting_is_named(tmp_path):
    (tmp_path / "settings.json").write_text('{"file_quota_gb": "20"}')
    with pytest.raises(MusterError, match="file_quota_gb"):
        Profile(tmp_path)


def overwrite_header(data):
    return os.urandom(200) + data[200:]


def cut_short(data):
    return data[: len(data) // 2]


def zero_a_page(data):
    at = data.index(b"line 20 ") // 4096 * 4096
    return data[:at] + bytes(4096) + data[at + 4096 :]


def flip_a_letter(data):
    return data.replace(b"line 20 ", b"line 99 ")


@pytest.mark.parametrize("damage", [overwrite_header, cut_short, zero_a_page, flip_a_letter])
@on_virtual_time
async def test_a_damaged_database_is_kept_and_refilled(damage):
    async with crew_of(2) as crew:
        ours, _ = await shared(crew)
        await write_lines(ours, lines := [f"line {n} {'.' * 900}" for n in range(60)])
        await crew.settle()
        path = database_of(crew[1])
        await crew.stop(1)
        path.write_bytes(damaged := damage(path.read_bytes()))
        team = await crew.start(1)
        if team.status().problem is None:  # damage in the middle shows when it is read
            with pytest.raises(MusterError, match="Open Muster again"):
                list((await team.get(ours.id)).lines)
            team = await crew.restart(1)
        else:
            assert path.with_name("damaged-1.db").read_bytes() == damaged
        assert "damaged-1.db" in team.status().problem
        await crew.settle()
        assert values((await team.get(ours.id)).lines) == lines


@on_virtual_time
async def test_mending_keeps_sound_work_that_no_teammate_has():
    async with crew_of(1) as crew:
        (ours,) = await shared(crew)
        await write_lines(ours, lines := [f"line {n} {'.' * 900}" for n in range(60)])
        path = database_of(crew[0])
        await crew.stop(0)
        path.write_bytes(zero_a_page(path.read_bytes()))
        path.with_name("damaged").touch()
        kept = values((await (await crew.start(0)).get(ours.id)).lines)
        assert set(kept) < set(lines)
        assert len(kept) >= 56  # a page holds four at most


@on_virtual_time
async def test_a_profile_restored_from_an_old_backup_forks_nothing(tmp_path):
    async with crew_of(2) as crew:
        ours, _ = await shared(crew)
        home = crew[1].home
        await crew.stop(1)
        shutil.copytree(home, tmp_path / "backup")
        (await (await crew.start(1)).get(ours.id)).text.insert(0, "[after the backup]")
        await crew.settle()
        await crew.stop(1)
        shutil.rmtree(home)
        shutil.copytree(tmp_path / "backup", home)
        crew.partition([1])
        theirs = await (await crew.start(1)).get(ours.id)
        theirs.text.insert(0, "[after the restore]")
        crew.heal()
        await crew.settle()
        assert str(ours.text) == str(theirs.text)
        assert sorted(str(ours.text).split("][")) in (
            ["[after the backup", "after the restore]"],
            ["[after the restore", "after the backup]"],
        )


async def test_a_newer_database_is_refused_by_name_and_left_untouched(tmp_path):
    await Profile(tmp_path).create_team("Crew")
    (path,) = tmp_path.glob("teams/*/team.db")
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    with pytest.raises(MusterError, match="database version 99"):
        async with open_team(tmp_path):
            pass
    assert path.read_bytes() == before


async def test_the_identity_is_for_its_owner_alone_and_never_silently_replaced(tmp_path):
    await Profile(tmp_path).create_team("Crew")
    key = tmp_path / "identity.key"
    assert key.stat().st_mode & 0o777 == 0o600
    key.unlink()
    with pytest.raises(MusterError, match="Restore it from a backup"):
        async with open_team(tmp_path):
            pass


async def test_two_processes_on_one_profile_keep_in_step_with_no_network(tmp_path):
    await Profile(tmp_path).create_team("Crew")
    async with (
        open_team(tmp_path, plugins=[PLUGIN]) as window,
        open_team(tmp_path, plugins=[PLUGIN]) as command,
    ):
        window.impair(1)
        command.create(Sampler, "Note").text.insert(0, "from a command")
        await command.invite()
        note = await window.get("Note", timeout=30)
        await until(lambda: str(note.text) == "from a command" and window.invites)
