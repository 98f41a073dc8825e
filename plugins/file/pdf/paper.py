"""A PDF on paper: pictures of its first pages, or of one if it lies inside something else."""

from contextlib import closing

from PySide6.QtGui import QImage

from live_objects import Page
from plugins.file.pdf.limits import MAX_PRINTED_PAGES
from plugins.file.pdf.model import Pdf
from plugins.file.pdf.renderer import Renderer

_FINEST_PX = 1700
_TALLEST = 880  # under a heading, on one sheet


async def draw(pdf: Pdf, page: Page) -> str:
    if pdf.content.progress < 1:
        return page.note("It has not reached this laptop.")
    sheet, html = Page(pdf.team), ""
    if alone := (page.width, page.height) == (sheet.width, sheet.height):
        page.height = _TALLEST
    with closing(Renderer(await pdf.content.path())) as renderer:
        sizes = await pdf.offload(renderer.sizes)
        shown = sizes[: MAX_PRINTED_PAGES if alone else 1]
        for index, size in enumerate(shown):
            width, height = (round(side * _FINEST_PX / max(size)) for side in size)
            pixels = await pdf.offload(renderer.draw, index, (width, height), (0, 0, width, height))
            html += page.picture(QImage(pixels, width, height, QImage.Format.Format_RGB32).copy())
    rest = f"{len(shown)} of its {len(sizes):,} pages. Save a copy of the PDF to print them all."
    return html + page.note(rest) * (len(shown) < len(sizes))
