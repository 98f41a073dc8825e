"""Fuzzes tables and Word files: `python tests/fuzz/fuzz_office.py TARGET -max_total_time=60`.

Targets: cells (delimited text), formats (a number format), word (a document's XML, grown from the
tags that the reader knows). Anything but a MusterError is a failure.
"""

import sys
from contextlib import suppress

import atheris
import docx
from docx.oxml.parser import OxmlElement

with atheris.instrument_imports(include=["plugins.table", "plugins.document.word"]):
    from live_objects import MusterError
    from plugins.document.word.elements import W
    from plugins.document.word.walk import Walk
    from plugins.table.files import contents_of, split_cells
    from plugins.table.number_format import shown

TAGS = """p r t br tab tbl tr tc tcPr trPr gridSpan gridBefore vMerge pPr rPr pStyle rStyle numPr
numId ilvl ind b vanish vertAlign del ins hyperlink fldChar instrText checkBox checked drawing
txbxContent blip footnoteReference AlternateContent sym"""
VALUES = ["", "0", "1", "5", "-1", "9" * 9, "begin", "end", "Heading1", "ListNumber", "superscript"]
TEXTS = ["", " ", "word", "☐", "☒ ", 'HYPERLINK "a"', "\uf0fc"]
STORED = ["0", "-1234.5", "1e+300", "5e-324", "2025-07-06 14:05:09", "14:05:09", "26:00:00", "inf"]
WORD = docx.Document()


def cells(data):
    with suppress(MusterError):
        contents_of(
            split_cells(data.decode(errors="ignore"), ",", [], blank_rows=False), {}, [], {}
        )


def formats(data):
    for stored in STORED:
        assert shown(stored, data.decode(errors="ignore"))


def word(data):
    choose, at = atheris.FuzzedDataProvider(data), WORD.element.body
    at.clear()
    while choose.remaining_bytes():
        at.append(at := OxmlElement("w:" + choose.PickValueInList(TAGS.split())))
        at.attrib.update(
            dict.fromkeys([W + "val", W + "fldCharType"], choose.PickValueInList(VALUES))
        )
        if at.tag in (W + "t", W + "instrText"):
            at.text = choose.PickValueInList(TEXTS)
        for _ in range(choose.PickValueInList([0, 0, 1, 2])):
            at = at if at.tag == W + "body" else at.getparent()
    with suppress(MusterError, RecursionError):  # a real file is refused at 256 levels
        walk = Walk(WORD.part, "a")
        walk.lines()
        walk.notes()


if __name__ == "__main__":
    target = {"cells": cells, "formats": formats, "word": word}[sys.argv.pop(1)]
    atheris.Setup(sys.argv, target)
    atheris.Fuzz()
