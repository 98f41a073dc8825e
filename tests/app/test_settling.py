"""Collisions and encodings of notes, documents and tables, on the command line."""

import asyncio
import re
import shutil
from itertools import takewhile
from subprocess import PIPE

import pytest

from live_objects.testing import SimulatedTeam
from tests.support.processes import Laptop

pytestmark = pytest.mark.known_keys


async def collide(home):
    async with SimulatedTeam(2) as crew:
        note, table = crew[0].create("note", "Meeting"), crew[0].create("table", "Teams")
        note.text = "Meet at 14:00"
        table.add_row(["Alpha", "out"])
        await crew.settle()
        (await crew[1].get(note.id)).text, note.text = "Meet at 16:45", "Meet at 15:30"
        (await crew[1].get(table.id)).set_cell(0, 1, "INJURED")
        table.delete_rows([0])
        await crew.settle()
        await crew.stop(0)
        shutil.copytree(crew._profiles[0].home, home)


def test_cat_tells_of_collisions_and_settle_takes_a_choice(tmp_path):
    asyncio.run(collide(tmp_path / "home"))
    laptop = Laptop(tmp_path / "home")
    table = laptop.attempt("cat", "Teams")
    assert table.stdout == b"Alpha,INJURED\n"
    assert b"Row 1 is back: Member 0 deleted it while Member 1 wrote in it." in table.stderr
    with laptop:
        following = laptop.start("cat", "Meeting", "--follow", stdout=PIPE, stderr=PIPE, text=True)
        told = "".join(takewhile(lambda line: "muster settle" not in line, following.stderr))
    assert "Member 0: Meet at 15:30" in told
    marked = "[Not settled. Member 0: “Meet at 15:30” | Member 1: “Meet at 16:45”]"
    assert laptop.run("cat", "Meeting") == marked
    listed = laptop.run("settle", "Meeting")
    assert listed in told
    [code] = re.findall(r"(\w+)  Member 1: Meet at 16:45", listed)
    laptop.run("settle", "Meeting", code)
    done = laptop.attempt("cat", "Meeting")
    assert (done.stdout, b"versions" in done.stderr) == (b"Meet at 16:45", False)
    again = laptop.attempt("settle", "Meeting", code)
    assert (again.returncode, b"may have changed" in again.stderr) == (1, True)


def test_the_encoding_of_a_document_or_table_can_be_given(tmp_path):
    laptop = Laptop(tmp_path / "home")
    laptop.run("new", "Crew")
    for suffix in ("txt", "md", "csv"):
        (path := tmp_path / f"{suffix}.{suffix}").write_bytes("Имя,Дом\nЯн,Лодж\n".encode("cp1251"))
        laptop.run("add", path, "--encoding", "cp1251")
    assert sorted(hit["name"] for hit in laptop.listing("search", "Лодж")) == ["csv", "md", "txt"]
