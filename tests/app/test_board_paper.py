"""A board on paper by `muster cat --out`, in real processes."""

import asyncio

from PySide6.QtGui import QImage

from live_objects import open_team
from tests.support.paper import read_pdf
from tests.support.processes import Laptop


def test_a_board_is_written_to_files_and_a_failure_spares_the_old_one(tmp_path):
    (tmp_path / "Plan.md").write_text("Meet at the hut\n")
    pdf, png = tmp_path / "board.pdf", tmp_path / "board.png"

    async def explain():
        async with open_team(tmp_path / "home") as team:
            (await team.get("Board")).drawing.add_heading("Overview", 0, -60)

    with Laptop(tmp_path / "home") as laptop:
        laptop.run("new", "Crew", "--name", "Manager")
        laptop.run("add", tmp_path / "Plan.md")
        asyncio.run(explain())
        assert laptop.run("cat", "Board", "--format", "pdf", "--out", pdf) == ""
        laptop.run("cat", "Board", "--format", "png", "--out", png)
        assert (
            b"Choose from" in laptop.attempt("cat", "Board", "--format", "x", "--out", pdf).stderr
        )
    text = read_pdf(pdf.read_bytes()).text
    assert all(words in text for words in ("Overview", "Meet at the hut", "as of"))
    assert QImage(png).width() > 1000
