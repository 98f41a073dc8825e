"""Office files, from the drop to the export."""

import docx
import openpyxl
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QFileDialog, QLineEdit

from live_objects.testing import until
from tests.plugins.file.test_pdf import RED, drawn, pdf_of, says
from tests.plugins.table.test_sheets import STORES
from tests.ui.kit import files, pick
from ui.dialogs.preview import PreviewDialog


async def dropped(user, path, name):
    user.drop(files(path), QPointF(500, 300))
    await until(lambda: name in user.names() or user.window.findChild(PreviewDialog))
    if name not in user.names():
        (await user.dialog(PreviewDialog)).accept()
    return await user.tile(name)


async def exported(user, tile, path):
    pick(user.menu(tile), "Export", f"As {path.suffix[1:]} ({path.suffix})…")
    saving = await user.dialog(QFileDialog)
    saving.findChild(QLineEdit).setText(str(path))
    saving.accept()
    await until(path.exists)
    return path


async def test_an_old_workbook_goes_out_as_xlsx(user, tmp_path):
    tile = await dropped(user, STORES.with_suffix(".xls"), "stores")
    sheet = openpyxl.load_workbook(await exported(user, tile, tmp_path / "out.xlsx")).active
    assert [cell.value for cell in sheet[4]] == ["badge", "007"]


async def test_a_word_file_comes_and_goes(user, tmp_path):
    word = docx.Document()
    word.add_heading("Briefing")
    word.save(path := tmp_path / "plan.docx")
    tile = await dropped(user, path, "plan")
    (heading,) = docx.Document(await exported(user, tile, tmp_path / "out.docx")).paragraphs
    assert (heading.text, heading.style.name) == ("Briefing", "Heading 1")


async def test_a_pdf_is_shown_and_goes_out_unchanged(user, tmp_path):
    (path := tmp_path / "plan.pdf").write_bytes(pdf_of(f"{RED} {says('Ridge')}"))
    tile = await dropped(user, path, "plan.pdf")
    assert await drawn(await until(lambda: tile.body.view)) == "#ff0000"
    assert (await exported(user, tile, tmp_path / "out.pdf")).read_bytes() == path.read_bytes()
