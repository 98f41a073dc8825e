"""Starting a source again doubles nothing, and a full disk loses nothing in silence."""

import signal
import sqlite3
from subprocess import PIPE

import pytest

from live_objects._storage.store import Store
from live_objects.testing import until
from plugins.feed.sources import sink
from tests.plugins.feed.logs import columns, shared
from tests.support.processes import Laptop, wait_until

LOG = "time,x\n0,0\n1,1\n2,2\n"


@pytest.fixture
def log(tmp_path):
    (tmp_path / "log.csv").write_text(LOG)
    return tmp_path / "log.csv"


async def publish(feed, path, **options):
    async with shared(feed, path, **options) as sharing:
        await sharing.wait()
    return sharing.status


async def test_a_file_published_again_adds_only_what_is_new_to_its_run(feed, log):
    assert await publish(feed, log) == "Published 3 rows."
    assert (await publish(feed, log)).startswith("Published 0 rows. The feed already had 3")
    older = log.rename(log.with_name("older.csv"))
    log.write_text(LOG + "3,3\n")
    await publish(feed, log)
    await publish(feed, older)
    assert columns(feed) == {"x": [0, 1, 2, 3]}
    assert len({series.provenance.run async for series in feed.series()}) == 1


async def test_another_file_that_starts_alike_is_published_whole(feed, log):
    await publish(feed, log, speed="1000")
    log.write_text(LOG.replace("2,2", "2,7"))
    await publish(feed, log)
    assert columns(feed) == {"x": [0, 1, 2, 0, 1, 7]}


async def test_a_file_can_be_published_again_on_purpose(feed, log):
    await publish(feed, log)
    await publish(feed, log, again="yes")
    assert columns(feed) == {"x": [0, 1, 2] * 2}


async def test_a_teammate_who_adds_the_same_file_doubles_nothing(crew, log):
    feed = await crew[0].add(log)
    await crew[0].synced()
    theirs, said = await crew[1].get(feed.id), []
    await crew[1].add(log, into=theirs, report=said.append)
    assert columns(theirs) == {"x": [0, 1, 2]}
    assert "already had 3" in said[-1]


async def test_a_replay_goes_on_where_it_stopped_without_waiting(feed, log):
    log.write_text("time,x\n0,0\n90000,1\n90000,2\n")
    async with shared(feed, log, pace="yes"):
        await until(lambda: columns(feed))
    await publish(feed, log, pace="yes")
    assert columns(feed) == {"x": [0, 1, 2]}


async def test_a_tail_goes_on_in_the_middle_of_a_line_that_has_no_time(feed, log):
    log.write_text("x\n5\n5\n1")
    async with shared(feed, log, tail="yes"):
        await until(lambda: columns(feed))
    log.write_text("x\n5\n5\n12\n")
    async with shared(feed, log, tail="yes"):
        await until(lambda: 12 in columns(feed)["x"])
    assert columns(feed) == {"x": [5, 5, 12]}


async def test_a_tailed_file_that_is_saved_afresh_is_not_doubled(feed, log):
    await publish(feed, log)
    async with shared(feed, log, tail="yes"):
        for rows in (4, 5):
            log.with_name("new").write_text(log.read_text() + f"{rows - 1},{rows - 1}\n")
            log.with_name("new").replace(log)
            await until(lambda rows=rows: rows - 1 in columns(feed)["x"])
    assert columns(feed) == {"x": [0, 1, 2, 3, 4]}


@pytest.mark.parametrize("stored", [1, 2, 3])
async def test_rows_of_several_devices_are_completed_after_a_crash(feed, log, monkeypatch, stored):
    log.write_text("time,id,x\n1,A,1\n1,B,2\n2,A,3\n2,B,4\n")
    add = feed.publisher.add_series
    with monkeypatch.context() as patch:
        left = iter(range(stored))
        patch.setattr(feed.publisher, "add_series", lambda *a: next(left, None) is None or add(*a))
        await publish(feed, log)
    await publish(feed, log)
    await publish(feed, log)
    assert columns(feed)["x"] == [1, 2, 3, 4]


def test_the_commands_double_nothing_after_a_kill(tmp_path, log):
    def values():
        return [
            line.split(",")[1] for line in laptop.attempt("cat", "Log").stdout.decode().split()[1:]
        ]

    with Laptop(tmp_path / "home") as laptop:
        laptop.run("new", "Crew")
        laptop.start("feed", "Log", log, "--tail")
        wait_until(values, "the first rows")
        laptop.lose_power()
        log.write_text(LOG + "3,3\n")
        tail = laptop.start("feed", "Log", log, "--tail", stderr=PIPE)
        wait_until(lambda: "3" in values(), "the new row")
        tail.send_signal(signal.SIGINT)
        assert b"Published " in tail.communicate()[1]
        assert tail.returncode == 0
        laptop.run("add", log, "--into", "Log")
        assert values() == ["0", "1", "2", "3"]
        laptop.run("feed", "Log", log, "--again", "--pace", "--speed", 1000)
        assert values() == ["0", "1", "2", "3"] * 2


@pytest.fixture
def make_room(monkeypatch):
    """The disk is full until this is called."""

    def full(store):
        raise sqlite3.OperationalError("database or disk is full")

    commit = Store.commit
    monkeypatch.setattr(sink, "_LOOK_S", 0.01)
    monkeypatch.setattr(Store, "commit", full)
    return lambda: monkeypatch.setattr(Store, "commit", commit)


async def test_a_source_waits_for_room_before_it_says_published(feed, log, make_room):
    async with shared(feed, log) as sharing:
        await until(lambda: "Waiting for room" in sharing.status)
        assert "Up to 3 of 3 rows are not saved" in sharing.status
        make_room()
        await sharing.wait()
    assert sharing.status == "Published 3 rows."


async def test_a_source_stopped_on_a_full_disk_says_what_is_not_saved(feed, log, make_room):
    sharing = await feed.team.share(feed, str(log))
    await until(lambda: "Waiting for room" in sharing.status)
    sharing.stop()
    await until(lambda: not sharing.active)
    make_room()
    assert "is full" in sharing.error
    assert "Up to 3 of 3 rows are not saved on this laptop. Unless a teammate" in sharing.status


def download(path, rows):
    lines = (f"2024-01-01T00:00:0{second},{value},ok\n" for second, value in rows)
    path.write_text("time,x (V),state\n" + "".join(lines))
    return path


@pytest.mark.parametrize("options", [{}, {"speed": "1000"}])
async def test_a_download_that_overlaps_the_last_adds_only_the_rows_that_differ(feed, log, options):
    await publish(feed, download(log, [(0, 1), (1, 2), (2, 3), (3, 4), (4, 5)]))
    download(log, [(2, 3), (3, 9), (4, 5), (4, 5), (5, 5)])
    said = await publish(feed, log, **options)
    assert said.startswith("Published 3 rows. The feed already had 2")
    await publish(feed, log)
    assert columns(feed)["x"] == [1, 2, 3, 4, 5, 9, 5, 5]


async def test_a_dated_file_that_grows_by_a_row_like_its_last_keeps_both(feed, log):
    await publish(feed, download(log, [(0, 1), (1, 2)]))
    await publish(feed, download(log, [(0, 1), (1, 2), (1, 2)]))
    assert columns(feed)["x"] == [1, 2, 2]


async def test_a_tailed_file_that_is_replaced_by_a_later_download_doubles_nothing(feed, log):
    async with shared(feed, download(log, [(0, 1), (1, 2), (2, 3)]), tail="yes"):
        await until(lambda: len(columns(feed).get("x", ())) == 3)
        download(log.with_name("next.csv"), [(1, 2), (2, 3), (3, 4)]).replace(log)
        await until(lambda: 4 in columns(feed)["x"])
    assert columns(feed)["x"] == [1, 2, 3, 4]


async def test_equal_rows_of_another_sender_are_no_overlap(crew, log):
    feed = await crew[0].add(download(log, [(0, 1), (1, 2), (2, 3)]))
    await crew[0].add(download(log, [(1, 2), (2, 3), (3, 4)]), into=feed)
    await crew[0].synced()
    theirs = await crew[1].get(feed.id)
    await crew[1].add(log, into=theirs)  # the very same file
    await crew[1].add(download(log, [(2, 3), (3, 7)]), into=theirs)
    assert columns(theirs)["x"] == [1, 2, 3, 4, 3, 7]
