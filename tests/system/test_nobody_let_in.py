"""The security promises, between real processes on a namespace LAN."""

import sys
from pathlib import Path
from subprocess import PIPE

from live_objects._roster import invite_code
from tests.support.processes import PATIENCE_S

HERE = Path(__file__).parent
SECRET = "The cache is under the third cairn."


def test_the_wire_tells_nothing_and_only_editors_in_the_team_write(hosts, tmp_path):
    lan, (owner, editor, viewer) = hosts(3)
    tap = lan.popen(0, [sys.executable, HERE / "capture.py", tmp_path / "wire"], stdout=PIPE)
    assert tap.stdout.readline()
    invite = owner.run("new", "Nightingale", "--name", "Quartermaster").strip()
    owner.serve()
    editor.run("join", invite, "--name", "Cartographer", "--timeout", PATIENCE_S)
    wrong = viewer.attempt("join", invite_code.new_code(bytes(14)), "--timeout", 3)
    assert (wrong.returncode, b"nobody there knows" in wrong.stderr) == (1, True)
    for_viewers = owner.run("invite", "--role", "viewer").strip()
    (plan := tmp_path / "Itinerary.txt").write_text(SECRET)
    editor.run("add", plan)
    viewer.run("join", for_viewers, "--name", "Correspondent", "--timeout", PATIENCE_S)
    assert viewer.read("Itinerary") == SECRET
    assert b"your role is viewer" in viewer.attempt("add", plan).stderr

    def misbehave(laptop, how):
        """Returns what the owner then reads, with the culprit still on the network."""
        with laptop.script(HERE / "misbehave.py", how, "Itinerary", stdin=PIPE, stdout=PIPE) as it:
            assert it.stdout.readline() == b"sent\n"
            return owner.run("cat", "Itinerary")

    assert misbehave(viewer, "own") == SECRET
    assert misbehave(editor, "forge") == SECRET
    allowed = misbehave(editor, "own")  # the same trick works for one who may edit
    assert allowed.count("GRAFFITI") == 1

    members = owner.listing("members")
    owner.run("remove", "Cartographer")
    assert misbehave(editor, "own") == allowed
    owner.run("add", plan, "--name", "Afterwards")
    assert viewer.read("Afterwards") == SECRET
    removed = editor.attempt("cat", "Afterwards")
    assert (removed.returncode, removed.stdout) == (1, b"")
    assert editor.attempt("join", invite, "--timeout", 3).returncode == 1

    wire = (tmp_path / "wire").read_bytes()
    assert b"_muster" in wire, "discovery was captured too"
    assert len(wire) > 50_000
    ids = [owner.listing("status")["id"], *(member["id"] for member in members)]
    names = ["Nightingale", "Itinerary", "cairn", "GRAFFITI", *(each["name"] for each in members)]
    for secret in (*ids, *names, invite, invite.replace("-", "")):
        assert secret.lower().encode() not in wire.lower()
    assert not any(bytes.fromhex(each) in wire for each in ids)
