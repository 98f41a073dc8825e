"""A plugin travels between real processes, with no pip."""

import os
import random
import sys

import pytest

from tests.live_objects.test_near_copies import changed, prose
from tests.support.processes import Laptop, wait_until
from tests.support.wheels import altered, build_example

MAKE = """
import asyncio, sys
from live_objects import open_team
async def main():
    async with open_team(sys.argv[1]) as team:
        team.create("poll", "Lunch").add_choice("Soup")
asyncio.run(main())
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it answers at a pseudo-terminal")
def test_share_accept_update_and_withdraw(tmp_path):
    mark = tmp_path / "imported"
    leaves_mark = {"muster_poll/__init__.py": f"open({str(mark)!r}, 'w').close()\n"}
    wheel = altered(build_example("poll", tmp_path), add=leaves_mark)
    (script := tmp_path / "make.py").write_text(MAKE)
    with Laptop(tmp_path / "owner") as owner, Laptop(tmp_path / "mate") as mate:

        def answer(word):
            ours, theirs = os.openpty()
            with open(ours, "wb", 0) as keyboard, open(theirs, "rb") as terminal:
                keyboard.write(word + b"\n")
                return mate.attempt("plugin", "accept", "poll", stdin=terminal)

        owner.run("new", "Crew")
        invite = owner.run("invite").split()[0]
        owner.run("plugin", "share", wheel)
        assert owner.script(script).wait() == 0
        owner.serve()
        mate.run("join", invite)
        mark.unlink()
        wait_until(lambda: mate.listing("plugin", "offers"), "the offer")
        assert mate.attempt("cat", "Lunch").returncode
        assert mate.attempt("plugin", "accept", "poll", "--sha256", "x").returncode
        refused = answer(b"n")
        assert refused.returncode
        assert b"with your rights" in refused.stderr
        assert not mark.exists()

        assert answer(b"y").returncode == 0
        assert "Soup,0" in mate.read("Lunch")
        owner.run("plugin", "share", altered(wheel, {"0.1.0": "0.2.0", '"votes")': '"ayes")'}))
        assert "choice,votes" in mate.read("Lunch")
        mate.run("plugin", "accept", "muster-poll", input=b"")
        assert "choice,ayes" in mate.read("Lunch")
        assert len(owner.listing("plugin", "offers")[0]["accepted"]) == 2
        mate.run("plugin", "decline", "poll")
        assert mate.attempt("cat", "Lunch").returncode
        owner.run("plugin", "withdraw", "poll")
        assert mate.listing("plugin", "offers") == []


def test_add_says_what_a_file_is_nearly(tmp_path):
    text = prose(chance := random.Random(4))
    (first := tmp_path / "Briefing.md").write_text(text)
    (second := tmp_path / "Plan.txt").write_text(changed(text, chance))
    with Laptop(tmp_path / "home") as laptop:
        laptop.run("new", "Crew")
        assert b"nearly" not in laptop.attempt("add", first).stderr
        assert "This is nearly “Briefing”" in laptop.attempt("add", second).stderr.decode()
