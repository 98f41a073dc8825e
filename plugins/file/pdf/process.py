"""The program that runs PDFium on one file: `process.py FILE MEMORY_BYTES`.

Each line of input is a JSON list: a method of `Pages` and its arguments. Each reply is four bytes
of length, then JSON or pixels. This build of PDFium has no JavaScript engine, and neither forms nor
actions are ever asked for. It imports nothing of Muster's, so as to start at once.
"""

import ctypes
import json
import os
import sys
from functools import lru_cache
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

_GRID = 100_000  # PDFium gives places on a page in whole pixels


class Pages:
    def __init__(self, path: str) -> None:
        self._document = pdfium.PdfDocument(path)
        self._page = lru_cache(2)(self._document.get_page)

    def count(self) -> int:
        return len(self._document)

    def sizes(self, count: int) -> list[tuple[float, float]]:
        size = raw.FS_SIZEF(595, 842)  # a damaged page is as large as the one before
        sizes = []
        for index in range(count):
            raw.FPDF_GetPageSizeByIndexF(self._document, index, size)
            sizes.append((size.width, size.height))
        return sizes

    def draw(self, index: int, size: list[int], piece: list[int]) -> bytes:
        left, top, width, height = piece
        bitmap = pdfium.PdfBitmap.new_native(width, height, raw.FPDFBitmap_BGRx)
        bitmap.fill_rect((255, 255, 255, 255), 0, 0, width, height)
        raw.FPDF_RenderPageBitmap(bitmap, self._page(index), -left, -top, *size, 0, raw.FPDF_ANNOT)
        return bytes(bitmap.buffer)

    def text(self, start: int, end: int) -> list[str]:
        # U+0002 and U+FFFE stand for a hyphen that split a word between two lines.
        plain = dict.fromkeys(map(ord, "\r\x02\ufffe"))
        texts = (self._page(index).get_textpage() for index in range(start, end))
        return [text.get_text_range().translate(plain) for text in texts]

    def find(self, start: int, end: int, words: str, most: int) -> list[tuple[int, list[Any]]]:
        found: list[tuple[int, list[Any]]] = []
        for index in range(start, end):
            text = (page := self._page(index)).get_textpage()
            search = text.search(words)
            while len(found) < most and (match := search.get_next()):
                boxes = map(text.get_rect, range(text.count_rects(*match)))
                found.append((index, [_at(page, *box[:2]) + _at(page, *box[2:]) for box in boxes]))
        return found


def _at(page: Any, x: float, y: float) -> list[float]:
    """As fractions of the page as it is shown, after its cropping and turning."""
    across, down = ctypes.c_int(), ctypes.c_int()
    raw.FPDF_PageToDevice(page, 0, 0, _GRID, _GRID, 0, x, y, across, down)
    return [across.value / _GRID, down.value / _GRID]


def _confine(memory_bytes: int) -> None:
    if sys.platform != "win32":
        import resource

        os.nice(10)
        caps = {resource.RLIMIT_CORE: 0, resource.RLIMIT_FSIZE: 0, resource.RLIMIT_NPROC: 0}
        if sys.platform == "linux":
            caps[resource.RLIMIT_AS] = memory_bytes
        for kind, cap in caps.items():
            if not 0 <= resource.getrlimit(kind)[1] < cap:
                resource.setrlimit(kind, (cap, cap))


def main() -> None:
    _confine(int(sys.argv[2]))
    try:
        pages = Pages(sys.argv[1])
    except pdfium.PdfiumError as error:
        sys.exit(10 + (error.err_code or 0))
    for line in sys.stdin.buffer:
        name, *arguments = json.loads(line)
        reply = getattr(pages, name)(*arguments)
        data = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        sys.stdout.buffer.write(len(data).to_bytes(4) + data)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
