"""The command line, between real processes on loopback."""

import os
import subprocess
import sys
from dataclasses import fields
from pathlib import Path
from subprocess import PIPE

import pytest
import typer

from app.cli import build
from live_objects import Finding
from live_objects._roster import invite_code
from tests.api.surface import json_keys
from tests.support.processes import PATIENCE_S, Laptop

UNKNOWN_INVITE = invite_code.new_code(bytes(range(14)))


@pytest.fixture(scope="module")
def crew(tmp_path_factory):
    """An owner who is serving, and a member with a profile of its own."""
    folder = tmp_path_factory.mktemp("crew")
    with Laptop(folder / "owner") as owner, Laptop(folder / "member") as member:
        invite = owner.run("new", "Crew", "--name", "Manager")
        assert len(invite.splitlines()) == 1
        owner.serve()
        member.run("join", *invite.lower().split("-"), "--name", "[red]Radio", "--timeout", 100)
        yield owner, member


def assert_fails(done, *phrases, status=1):
    message = done.stderr.decode()
    assert (done.returncode, done.stdout) == (status, b""), message
    assert "Traceback" not in message
    assert all(phrase in message for phrase in phrases), message


def test_listings_show_both_members(crew):
    _, member = crew
    rows = [(row["name"], row["role"], row["online"]) for row in member.listing("members")]
    assert rows == [("Manager", "owner", True), ("[red]Radio", "editor", True)]
    assert "[red]Radio  editor" in member.run("members")
    assert [peer["name"] for peer in member.listing("status")["peers"]] == ["Manager"]


@pytest.mark.parametrize(
    "command", ["ls", "search Board", "members", "invites", "plugin list", "status"]
)
def test_json_has_the_promised_keys(crew, command):
    listed = crew[1].listing(*command.split())
    if command == "status":
        assert set(listed["peers"][0]) == json_keys("peers")
        listed = [listed]
    assert set(listed[0]) == json_keys(command.removesuffix(" Board"))


def test_a_finding_has_the_promised_keys():
    assert {each.name for each in fields(Finding)} == json_keys("doctor")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("command", ["ls", "preview log.csv"])
def test_output_that_cannot_be_written_gets_a_short_message(crew, command, tmp_path):
    (tmp_path / "log.csv").write_text("time,bar\n0,1.5\n")
    full, closed = (
        Laptop(crew[1].home, ["sh", "-c", f'"$@" {to}', "sh"]) for to in (">/dev/full", ">&-")
    )
    done = full.attempt(*command.split(), cwd=tmp_path)
    assert_fails(done, "Cannot write the output: No space left")
    assert closed.run(*command.split(), cwd=tmp_path) == ""


def test_a_file_is_added_found_trashed_and_restored(crew, tmp_path):
    owner, member = crew
    (path := tmp_path / "plan.txt").write_bytes("Café on the ridge\r\n".encode("utf-16"))
    object_id = member.run("add", path, "--name", "Plan").strip()
    assert owner.run("cat", object_id) == member.run("preview", path) == "Café on the ridge\n"
    assert [hit["name"] for hit in owner.listing("search", "cafe", "rid")] == ["Plan"]
    assert_fails(owner.attempt("cat", "Plan", "--format", "gpx"), "text, markdown")
    owner.run("trash", "Plan")
    assert_fails(member.attempt("cat", "Plan"), "in the trash")
    member.run("restore", "Plan")
    assert {"name": "Plan", "type": "document"}.items() <= owner.listing("ls")[1].items()


@pytest.mark.parametrize(
    "lines",
    [
        [b"time,bar\n0,1.5\n", b"1,2.5\n"],
        [b'{"time": 0, "bar": 1.5}\n', b'{"time": 1, "bar": 2.5}\n'],
    ],
    ids=["csv", "json"],
)
def test_each_row_fed_reaches_a_follower_before_the_next_is_written(crew, lines, request):
    owner, member = crew
    follower = owner.start("cat", request.node.name, "--follow", stdout=PIPE)
    feeder = member.start("feed", request.node.name, "-", stdin=PIPE, bufsize=0)
    feeder.stdin.write(lines[0])
    assert follower.stdout.readline() == b"time,bar\n"
    assert follower.stdout.readline() == b"0,1.5\n"
    feeder.stdin.write(lines[1])
    assert follower.stdout.readline() == b"1,2.5\n"
    feeder.stdin.close()
    follower.terminate()
    assert (feeder.wait(PATIENCE_S), follower.wait(PATIENCE_S)) == (0, 0)


def test_a_missing_file_makes_no_object(crew):
    _, member = crew
    for words in (["add"], ["preview"], ["feed", "Ghost"], ["stream", "Ghost"]):
        assert_fails(member.attempt(*words, "nowhere.csv"), "nowhere.csv")
    assert not {"Ghost", "nowhere"} & {row["name"] for row in member.listing("ls")}


def test_a_typo_and_an_unknown_invite_are_told_apart(crew, tmp_path):
    stranger = Laptop(tmp_path)
    assert_fails(stranger.attempt("join", "Z" + UNKNOWN_INVITE[1:]), "typo")
    assert_fails(stranger.attempt("join", UNKNOWN_INVITE, "--timeout", 3), "nobody there knows")


def test_mistakes_get_a_short_message(tmp_path):
    laptop = Laptop(tmp_path)
    assert_fails(laptop.attempt("ls"), "muster new TEAM")
    assert_fails(laptop.attempt("join", UNKNOWN_INVITE, "--peer", "nowhere"), "HOST:PORT")
    assert_fails(laptop.attempt("invite", "--role", "king"), "viewer", status=2)
    plain = {k: v for k, v in os.environ.items() if "DISPLAY" not in k and "QT_" not in k}
    assert_fails(laptop.attempt(env=plain), "no display")


def test_a_missing_qt_library_is_named_and_other_commands_do_without_it(tmp_path):
    (fake := tmp_path / "PySide6").mkdir()
    error = "libEGL.so.1: cannot open shared object file"
    (fake / "__init__.py").write_text(f"raise ImportError({error!r})")
    laptop, broken = Laptop(tmp_path / "home"), {**os.environ, "PYTHONPATH": str(tmp_path)}
    assert_fails(laptop.attempt(env=broken), "sudo apt install libegl1")
    (path := tmp_path / "log.csv").write_text("time,bar\n0,1.5\n1,2.5\n")
    assert laptop.run("preview", path, env=broken) == "time,bar\n0,1.5\n1,2.5\n"


def test_starting_imports_nothing_heavy():
    heavy = [
        "PySide6",
        "av",
        "numpy",
        "pyarrow",
        "pyspark",
        "matplotlib",
        "sqlite_utils",
        "zeroconf",
    ]
    code = "import sys, app.cli; app.cli.build(['feed']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "plugins.feed" in loaded.split()
    assert not set(heavy) & set(loaded.split())


def test_every_command_is_documented():
    manual = (Path(__file__).parents[2] / "docs/commands.md").read_text()
    commands = typer.main.get_command(build([])).commands
    assert len(commands) > 20
    assert [name for name in commands if f"`muster {name}" not in manual] == []
