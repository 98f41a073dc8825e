"""Spreadsheets as tables, Word files and PDFs."""

import os
import random

from benchmarks.formats.case import Case


def make_xlsx(path, size_bytes):
    import xlsxwriter

    with xlsxwriter.Workbook(path) as book:
        sheet, money = book.add_worksheet(), book.add_format({"num_format": "#,##0.00"})
        for row in range(min(size_bytes // 60, 10_000)):
            sheet.write_row(row, 0, [f"item {random.randrange(1000)}" for _ in range(8)])
            sheet.write_row(row, 8, [random.uniform(0, 9999) for _ in range(2)], money)


def bare_xlsx(path):
    from python_calamine import CalamineWorkbook

    CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()


def make_docx(path, size_bytes):
    from plugins.document.lines import plain_lines
    from plugins.document.word.writer import to_docx

    text = "\n".join(os.urandom(200).hex(" ", 4) for _ in range(size_bytes // 250))
    path.write_bytes(to_docx("Plan", plain_lines(text)))


def bare_docx(path):
    import docx

    return [paragraph.text for paragraph in docx.Document(path).paragraphs]


def make_pdf(path, size_bytes):
    from PIL import Image

    scans = [Image.effect_noise((1200, 1700), 64) for _ in range(size_bytes // 1_000_000 + 1)]
    scans[0].save(path, save_all=True, append_images=scans[1:])


def bare_pdf(path):
    import pypdfium2

    return [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(path)]


CASES = [
    Case("xlsx as a table", ".xlsx", make_xlsx, bare_xlsx, ("--type", "table"), most_mb=0.6),
    Case("docx", ".docx", make_docx, bare_docx, most_mb=2),
    Case("PDF", ".pdf", make_pdf, bare_pdf),
]
