"""A map's Print…, and its assignment sheets, in the window."""

import pypdfium2 as pdfium
from PySide6.QtPrintSupport import QPrintDialog
from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit

from live_objects.testing import until
from plugins.map.view.sheets.dialog import PrintDialog
from tests.plugins.map.test_sheets import assign, pdf_of
from tests.support.paper import read_pdf
from tests.ui.kit import pick, press


async def test_a_map_is_previewed_and_printed(user, tmp_path):
    tile = await user.put("map", "Search", 0, 0)
    chart = await user.team.get("Search")
    menu = user.menu(tile)
    assert [each.text() for each in menu.actions()].count("Print…") == 1
    await assign(chart, tmp_path)
    secret = chart.add_marker((46.105, -114.295), "Find")
    tile.body.view.state.show({secret.id}, False)
    pick(menu, "Print…")
    dialog = await user.dialog(PrintDialog)
    dialog.paper.choose("letter")
    dialog.scale.choose("other")
    dialog.other.setText("3")
    await until(lambda: "A scale is from" in dialog.error.text())
    assert not dialog.go.isEnabled()
    dialog.other.setText("8000")
    await until(dialog.go.isEnabled)
    assert dialog.summary.text().startswith("2 pages at 1:8,000, and an index")
    first = dialog.picture.pixmap().toImage()
    dialog.on.click()
    await until(lambda: dialog.picture.pixmap().toImage() != first)
    press(dialog, "Print…")
    printing = await user.dialog(QPrintDialog)
    printing.printer().setOutputFileName(str(out := tmp_path / "map.pdf"))
    QDialog.done(printing, QDialog.DialogCode.Accepted)
    await until(lambda: out.exists() and b"%%EOF" in out.read_bytes())
    assert [page.get_size() for page in pdfium.PdfDocument(out)] == [(612, 792)] * 3
    assert ("1:8,000" in (text := read_pdf(out).text), "Find" in text) == (True, False)


async def test_assignment_sheets_are_saved(user, tmp_path):
    tile = await user.put("map", "Search", 0, 0)
    rows = "Team 1,A,Sweep,Out,3,30,,", "Team 2,B,Hasty,Planned,4,30,,"
    await assign(chart := await user.team.get("Search"), tmp_path, *rows)
    tile.body.view.state.select(chart.find("A"))  # which must not show on paper
    pick(user.menu(tile), "Print assignment sheets…")
    dialog = await user.dialog(PrintDialog)
    dialog.paper.choose("a4")
    await until(dialog.save.isEnabled)
    assert dialog.number.text() == "Page 1 of 2"
    press(dialog, "Save as PDF…")
    saving = await user.dialog(QFileDialog)
    saving.findChild(QLineEdit).setText(str(out := tmp_path / "sheets.pdf"))
    saving.accept()
    await until(lambda: "Saved" in user.toast)
    assert "Team 2 · Segment B" in read_pdf(out).text
    assert read_pdf(out).paths == read_pdf(await pdf_of(chart, assignments="all")).paths
    assert out.read_bytes().count(b"/GPTS") == 2
