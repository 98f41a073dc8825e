from contextlib import closing

import psutil
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QDesktopServices, QGuiApplication
from PySide6.QtTest import QTest

from live_objects import MusterError, Page
from live_objects.testing import until
from plugins.file.pdf import limits
from plugins.file.pdf.renderer import Renderer
from tests.plugins.editing import added, press, reopened, written

RED = "1 0 0 rg 0 0 200 300 re f"


def says(words):
    return f"BT /F 12 Tf 20 270 Td ({words}) Tj ET"


def pdf_of(*drawings, forms=(), catalog="", page=""):
    """Pages of 200 by 300 points. The first of `forms` is /X3, and so on."""
    named = " ".join(f"/X{n} {n} 0 R" for n in range(3, 3 + len(forms)))
    font = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"
    shared = f"/Resources<</Font<</F {font}>>/XObject<<{named}>>>>"
    first = 3 + len(forms)
    kids = " ".join(f"{first + 2 * n} 0 R" for n in range(len(drawings)))

    def stream(text, more=""):
        return f"<<{more}/Length {len(text)}>>stream\n{text}\nendstream"

    objects = [f"<</Type/Catalog/Pages 2 0 R{catalog}>>"]
    objects.append(f"<</Type/Pages/Kids[{kids}]/Count {len(drawings)}>>")
    objects += [stream(each, f"/Subtype/Form/BBox[0 0 200 300]{shared}") for each in forms]
    for each in drawings:
        own = f"/MediaBox[0 0 200 300]/Contents {len(objects) + 2} 0 R{page}"
        objects += [f"<</Type/Page/Parent 2 0 R{own}{shared}>>", stream(each)]
    body = "".join(f"{n} 0 obj\n{each}\nendobj\n" for n, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF\n".encode()


async def drawn(view):
    """The colour in the middle, once all that is in sight is there."""
    await until(lambda: view.pages.sizes)
    view.grab()
    await until(lambda: not view.pages.missing())
    picture = view.pages.viewport().grab().toImage()
    return picture.pixelColor(picture.rect().center()).name()


async def test_a_teammate_reads_searches_and_saves_it(crew, show, tmp_path):
    data = pdf_of(says("North ridge"), RED, says("Ridge road"))
    pdf = await added(crew, tmp_path / "plan.pdf", data)
    assert await written(pdf) == await written(pdf, "pdf") == data
    assert await written(pdf, "text") == b"North ridge\n\f\n\fRidge road\n\f"
    assert "Ridge road" in pdf.search_text()
    view = show(pdf)
    assert (await drawn(view), view.count.text()) == ("#ffffff", "of 3")
    view.number.setText("2")
    press(view.number, "Return")
    view.pages.zoom_to(8)
    assert await drawn(view) == "#ff0000"
    assert len(view.pages.pieces) <= 5  # not the 24 of the whole page

    view = reopened(show, pdf, view)
    assert (await drawn(view), view.number.text(), view.pages.zoom) == ("#ff0000", "2", 8)
    view.words.setText("RIDGE")
    view._find()
    await until(lambda: view.found.text() == "1 of 2")
    press(view.words, "Return")
    assert (view.found.text(), view.number.text()) == ("2 of 2", "3")
    assert view.pages.matches[1][1][0] == pytest.approx((0.1, 0.11, 0.26, 0.07), abs=0.01)
    await view._copy()
    assert QGuiApplication.clipboard().text() == "Ridge road"


async def test_it_opens_nothing_by_itself_or_by_a_click(crew, show, tmp_path, monkeypatch):
    monkeypatch.setattr(QDesktopServices, "openUrl", (opened := []).append)
    link = "<</S/URI/URI(https://plan.example)>>"
    page = f"/Annots[<</Subtype/Link/Rect[0 0 200 300]/A{link}>>]"
    script = "/OpenAction<</S/JavaScript/JS(while\\(1\\);)>>"
    view = show(await added(crew, tmp_path / "a.pdf", pdf_of(RED, catalog=script, page=page)))
    assert await drawn(view) == "#ff0000"
    QTest.mouseClick(view.pages.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(99, 99))
    assert not opened


async def test_an_endless_page_costs_only_itself(crew, show, tmp_path, monkeypatch):
    forms = [f"/X{n + 1} Do " * 20 for n in range(3, 12)] + [RED]
    pdf = crew[0].create("pdf", "Endless")
    await pdf.content.store(pdf_of("/X3 Do", RED, forms=forms))
    monkeypatch.setattr(limits, "MEMORY_BYTES", 300 << 20)
    view = show(pdf)
    await drawn(view)
    assert list(view.pages.problems) == [0]
    view.pages.go_to(1)
    assert await drawn(view) == "#ff0000"


@pytest.mark.parametrize(("fate", "message"), [("suspend", "takes over"), ("kill", "damaged")])
def test_a_hang_or_crash_is_a_message(tmp_path, monkeypatch, fate, message):
    (path := tmp_path / "a.pdf").write_bytes(pdf_of(RED))
    with closing(Renderer(path)) as renderer:
        assert renderer.count() == 1
        process = psutil.Process(renderer._process.pid)
        getattr(process, fate)()
        with monkeypatch.context() as patch:
            patch.setattr(limits, "TIMEOUT_S", 0.05 if fate == "suspend" else 30)
            with pytest.raises(MusterError, match=message):
                renderer.count()
        assert not process.is_running()
        assert renderer.count() == 1


async def test_a_damaged_one_is_kept_and_can_be_replaced(crew, show, tmp_path):
    pdf = await added(crew, tmp_path / "a.pdf", b"%PDF-1.7\ncut")
    view = show(pdf)
    await until(lambda: "damaged" in view.problem.text())
    assert view.card.save.isVisible()
    assert await written(pdf) == b"%PDF-1.7\ncut"
    (tmp_path / "b.pdf").write_bytes(pdf_of(RED))
    await pdf.load(tmp_path / "b.pdf")
    assert await drawn(view) == "#ff0000"


async def test_on_paper_it_is_its_pages(crew, qt_loop, tmp_path):
    pdf = await added(crew, tmp_path / "a.pdf", pdf_of(RED, RED))
    await pdf.content.path()
    page = Page(pdf.team)
    assert (await page.draw(pdf)).count("<img") == 2
    inside = await page.embed(pdf.id, size=(300, 300))
    assert (inside.count("<img"), "1 of its 2 pages" in inside) == (1, True)
