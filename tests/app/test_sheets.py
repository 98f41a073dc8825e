"""`muster cat MAP --format pdf` and `muster sheets`."""

import shlex

import pypdfium2 as pdfium

from tests.app.test_plugin_commands import muster
from tests.support.paper import read_pdf
from tests.support.processes import Laptop

__all__ = ["muster"]


def test_a_map_and_its_assignments_are_printed(qapp, tmp_path, muster, monkeypatch):
    monkeypatch.setattr("live_objects._sync.barrier.DISCOVERY_S", 0)  # there is nobody to meet
    (tmp_path / "Search.geojson").write_text('{"type": "Point", "coordinates": [7.5, 46]}')
    (tmp_path / "Tasks.csv").write_text(
        "Unit,Segment,Task,State\nDog 1,A,Sweep,Out\nTeam 2,A,Grid,"
    )

    def run(words, status=0):
        return muster("--home", str(tmp_path / "home"), *shlex.split(words), status=status)

    run("new Crew --name Manager")
    run("add Search.geojson")
    run("add Tasks.csv --type table")
    run("draw Search segment --at 46,7 --at 46,7.01 --at 46.01,7")
    assert "has no assignments" in run("sheets Search --out none.pdf", status=1)
    assert not (tmp_path / "none.pdf").exists()
    run("wire Tasks Search")
    flags = "--scale 25000 --paper letter --orientation landscape"
    run(f"cat Search --format pdf --around A {flags} --out map.pdf")
    run(f"sheets Search --only 'dog 1' {flags} --out one.pdf")
    for name in ("map.pdf", "one.pdf"):
        assert [page.get_size() for page in pdfium.PdfDocument(tmp_path / name)] == [(792, 612)]
        assert "1:25,000" in read_pdf(tmp_path / name).text
    assert "takes no --scale" in run("cat Tasks --format pdf --scale 25000", status=1)
    with Laptop(tmp_path / "home") as laptop:
        laptop.run("sheets", "Search", "--out", str(tmp_path / "all.pdf"))
    first, second, _ = read_pdf(tmp_path / "all.pdf").text.split("\f")
    assert ("Sweep" in first, "Grid" in second, "Sweep" in second) == (True, True, False)
