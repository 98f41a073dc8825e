"""The fallbacks for Windows and macOS, tried on Linux by taking features away."""

import asyncio
import errno
import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from app.listing import print_json
from live_objects import MusterError, Profile, open_team
from live_objects._storage import atomic
from tests.support.lan import Lan, can_make_namespaces
from tests.support.processes import PATIENCE_S, Laptop, wait_until

OTHER_SYSTEM = Path(__file__).with_name("other_system.py")


async def found_team(home):
    await Profile(home).create_team("Search")
    async with open_team(home) as team:
        return await team.invite()


@pytest.mark.skipif(not can_make_namespaces(), reason="needs network namespaces")
def test_a_laptop_with_nothing_of_unix_joins_shares_and_tests_an_ipv6_link(tmp_path):
    with (
        Lan(2) as lan,
        Laptop(tmp_path / "linux", lan.prefix(0)) as linux,
        Laptop(tmp_path / "other", lan.prefix(1)) as other,
    ):

        def run(*words):
            process = other.script(OTHER_SYSTEM, *words, stdout=subprocess.PIPE)
            printed = process.communicate(timeout=PATIENCE_S)[0]
            assert process.returncode == 0, printed
            return printed

        for host in lan.hosts:
            lan.use_only_ipv6(host)
        invite = asyncio.run(found_team(linux.home))
        linux.serve()
        run("join", invite, "--timeout", PATIENCE_S)
        (other.home / "identity.key").chmod(0o644)
        (tmp_path / "photo.bin").write_bytes(photo := os.urandom(600_000))
        stored = next(linux.home.glob("teams/*/files"))
        run("add", tmp_path / "photo.bin", "--name", "Photo")
        wait_until(lambda: photo in map(Path.read_bytes, stored.glob("*-600000")), "the file")
        findings = json.loads(run("doctor", "--json"))
        works = ["mdns-works", "multicast-works", "unicast-works", "in-reach", "clocks-agree"]
        assert [finding["cause"] for finding in findings] == ["in-use", *works], findings


def test_a_file_that_another_process_has_open_for_a_moment_is_replaced(tmp_path, monkeypatch):
    refusals, replace = [PermissionError(), PermissionError()], os.replace

    def busy(*paths):
        if refusals:
            raise refusals.pop()
        replace(*paths)

    monkeypatch.setattr(atomic, "_PAUSES_S", (0, 0, 0))
    monkeypatch.setattr(os, "replace", busy)
    atomic.write_whole(tmp_path / "roster", b"new")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("roster", b"new")]


def test_settings_that_cannot_be_read_are_not_written_over(tmp_path, monkeypatch):
    def refuse(path):
        raise PermissionError(errno.EACCES, "Access is denied")

    profile = Profile(tmp_path)
    profile.name = "Radio"
    with monkeypatch.context() as patch:
        patch.setattr(Path, "read_bytes", refuse)
        with pytest.raises(MusterError, match="cannot be read: Access is denied"):
            profile.settings["window.theme"] = "dark"
    assert Profile(tmp_path).name == "Radio"


def test_macos_is_asked_to_flush_the_drive_too(tmp_path, monkeypatch):
    asked = []
    fcntl = SimpleNamespace(F_FULLFSYNC=51, fcntl=lambda _, command: asked.append(command))
    monkeypatch.setitem(sys.modules, "fcntl", fcntl)
    atomic.write_whole(tmp_path / "identity.key", b"key")
    assert asked == [51]


def test_json_keeps_names_whole_in_a_pipe_with_a_legacy_encoding(tmp_path, monkeypatch):
    with (tmp_path / "pipe").open("w", encoding="cp1252", errors="replace") as pipe:
        monkeypatch.setattr(sys, "stdout", pipe)
        print_json(["Řízení 本部"])
    assert json.loads((tmp_path / "pipe").read_bytes()) == ["Řízení 本部"]
