"""What is in a PDF."""

from typing import NamedTuple

import pypdfium2 as pdfium
from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE, FPDF_PAGEOBJ_PATH


class Printed(NamedTuple):
    text: str
    paths: int
    pictures: int


def read_pdf(data):
    text, paths, pictures = "", 0, 0
    with pdfium.PdfDocument(data) as document:
        for sheet in document:
            text += " ".join(sheet.get_textpage().get_text_range().split()) + "\f"
            for each in sheet.get_objects():
                paths += each.type == FPDF_PAGEOBJ_PATH
                pictures += each.type == FPDF_PAGEOBJ_IMAGE and each.get_px_size() != (1, 1)
    return Printed(text, paths, pictures)
