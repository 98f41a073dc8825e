import random

import pytest

from live_objects import MusterError
from live_objects.testing import until
from tests.plugins.editing import added, shared, written

DATA = random.Random(0).randbytes(600_000)


async def test_a_file_shows_progress_and_arrives_whole(crew, show, tmp_path):
    mine, theirs = await shared(crew, "file")
    view, seen = show(theirs), []
    assert view.choose.isVisible()
    theirs.content.subscribe(lambda: seen.append((view.progress.isVisible(), view.status.text())))
    (tmp_path / "plan.pdf").write_bytes(DATA)
    await mine.load(tmp_path / "plan.pdf")
    await until(lambda: "on 2 laptops" in view.status.text())
    assert any(bar and status.startswith("Arriving") for bar, status in seen)
    assert view.title.text() == "plan.pdf"
    assert view.open.isVisible()
    assert not view.progress.isVisible()
    assert await written(theirs) == DATA


async def test_a_teammates_name_never_picks_a_path_or_overwrites(crew, tmp_path):
    file = await added(crew, tmp_path / "a.bin", DATA[:100])
    folder = tmp_path / "downloads"
    folder.mkdir()
    names = ["../../up", "/etc/passwd", "C:\\boot.ini", "..", ".profile", "a\0b", "x" * 999, 7, 7]
    for name in names:
        file.details["name"] = name
        saved = await file.save(folder)
        assert (saved.parent, saved.read_bytes()) == (folder, DATA[:100])
    assert len(list(folder.glob("[!.]*"))) == len(names)
    with pytest.raises(MusterError, match="Cannot save"):
        await file.save(folder / "missing" / "a.bin")


async def test_a_program_can_be_saved_but_not_opened(crew, show, tmp_path):
    view = show(await added(crew, tmp_path / "map.pdf.exe", DATA[:100]))
    await until(view.save.isVisible)
    assert not view.open.isVisible()
