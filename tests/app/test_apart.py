"""What commands say when teammates are out of reach, between real processes."""

from datetime import UTC, datetime

import pytest

from tests.support.processes import Laptop, wait_until


@pytest.fixture
def apart(tmp_path):
    with Laptop(tmp_path / "owner") as owner, Laptop(tmp_path / "member") as member:
        invite = owner.run("new", "Crew", "--name", "Manager", "--hours", 2)
        owner.serve()
        member.run("join", invite, "--name", "Radio", "--timeout", 100)
        owner.lose_power()
        yield owner, member


def said(laptop, *words, **options):
    return laptop.attempt(*words, **options).stderr.decode()


def test_commands_say_what_is_unshared_out_of_date_or_ambiguous(apart):
    owner, member = apart
    for laptop, row in ((owner, b"level\n1\n"), (member, b"level\n2\n")):
        assert "Saved on this laptop only" in said(laptop, "feed", "Tank", "-", input=row)
    assert "may be out of date" in said(member, "cat", "Tank")

    owner.serve()
    wait_until(lambda: "Give one's id" in said(member, "cat", "Tank"), "both feeds")
    assert "Give one's id" in said(member, "trash", "Tank")
    assert "your own Tank" in said(member, "feed", "Tank", "-", input=b"level\n3\n")
    ours = next(row["id"] for row in member.listing("ls") if row["creator"] == "Radio")
    assert [line[-1] for line in member.run("cat", ours).splitlines()[1:]] == ["2", "3"]


def test_invites_say_when_they_lapse_and_stranded_work_is_named(apart, tmp_path):
    owner, member = apart
    code = owner.run("invite", "--hours", 12).strip()
    rows = owner.listing("invites")
    left = [datetime.fromisoformat(row["expires"]) - datetime.now(UTC) for row in rows]
    assert [round(each.total_seconds() / 3600) for each in left] == [2, 12]
    assert rows[1]["ends_in"] == code[-2:]

    owner.run("role", "Radio", "viewer")
    (tmp_path / "Clue.txt").write_text("A red glove")
    member.run("add", tmp_path / "Clue.txt", "--name", "Clue")
    owner.serve()
    wait_until(lambda: "“Board”, “Clue”" in said(member, "status"), "word of it")
    assert member.run("cat", "Clue").strip() == "A red glove"
