"""Lines to a docx file, with Word's own headings, lists, links, tables and pictures."""

import io
import re
from collections.abc import AsyncIterator, Sequence
from datetime import UTC, datetime
from itertools import groupby
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import nsdecls, qn
from docx.oxml.parser import OxmlElement, parse_xml
from docx.shared import Mm, Pt, RGBColor, Twips
from docx.text.paragraph import Paragraph

from live_objects import picture_kind
from plugins.document.figures import Grid, Picture, figure_of, snapshot
from plugins.document.files import lines_for_readers
from plugins.document.limits import MAX_INDENT
from plugins.document.lines import HEADINGS, Line, Run, numbers
from plugins.document.model import Document
from plugins.document.word.styles import INDENT_TWIPS

Block = Line | Grid | Picture

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# Word would follow a link to a file or a network share, so any other address is written as text.
_WEB_ADDRESS = re.compile(r"(https?://|mailto:)", re.IGNORECASE)
_STYLES = {kind: f"Heading {kind[-1]}" for kind in HEADINGS} | {
    **dict.fromkeys(("code", "table"), "Code"),
    **dict.fromkeys(("bullet", "number"), "List Paragraph"),
    "quote": "Quote",
}
_PAGE_MM, _MARGIN_MM = (210, 297), 22
_MOST_COLUMNS = 63  # Word refuses a file with more
_LONGEST_SIDE_PX = 2400
_MOST_PIXELS = 64_000_000


async def write(document: Document, follow: bool) -> AsyncIterator[bytes]:
    blocks: list[Block] = []
    for whole in await lines_for_readers(document):
        for line in whole.split():
            if embed := line.embed:
                blocks.append(await figure_of(document, embed) or await snapshot(document, embed))
            else:
                blocks.append(line)
    yield await document.offload(to_docx, document.name, blocks)


def to_docx(title: str, blocks: Sequence[Block]) -> bytes:
    file = _File(title)
    styles = (each.style if isinstance(each, Line) else Line().style for each in blocks)
    for before, block, number in zip([None, *blocks], blocks, numbers(styles), strict=False):
        if isinstance(block, Line):
            file.add_line(block, number, isinstance(before, Grid))
        elif isinstance(block, Grid):
            file.add_table(block.rows, isinstance(before, Grid))
        else:
            file.add_picture(block)
    file.word.save(out := io.BytesIO())
    return out.getvalue()


def _clean(text: str) -> str:
    return _NOT_IN_XML.sub(" ", text)


class _File:
    def __init__(self, title: str) -> None:
        self.word: Any = docx.Document()
        about, page, styles = self.word.core_properties, self.word.sections[0], self.word.styles
        about.title, about.author, about.comments = _clean(title)[:255], "", ""
        about.created = about.modified = datetime.now(UTC)
        page.page_width, page.page_height = map(Mm, _PAGE_MM)
        page.left_margin = page.right_margin = Mm(_MARGIN_MM)
        styles["Normal"].font.name = "Calibri"
        code = styles.add_style("Code", WD_STYLE_TYPE.PARAGRAPH)
        code.font.name, code.font.size, code.paragraph_format.space_after = "Courier New", Pt(9), 0
        styles.add_style("Inline Code", WD_STYLE_TYPE.CHARACTER).font.name = "Courier New"
        link = styles.add_style("Hyperlink", WD_STYLE_TYPE.CHARACTER, builtin=True).font
        link.underline, link.color.rgb = True, RGBColor(0x2A, 0x36, 0xB1)
        # python-docx searches the whole file for a style, and for its end, at each paragraph.
        self._style_ids = {kind: styles[name].style_id for kind, name in _STYLES.items()}
        self._end = self.word.element.body.sectPr
        self._numbering = self.word.part.numbering_part.element
        self._schemes = {kind: self._add_scheme(kind) for kind in ("bullet", "number")}
        self._bullets = self._numbering.add_num(self._schemes["bullet"]).numId
        self._lists: dict[int, tuple[int, int]] = {}  # by level: its id, and its latest number

    def add_line(self, line: Line, number: int, after_table: bool) -> None:
        kind, indent = line.style.kind, line.style.indent
        paragraph = self._paragraph()
        properties = paragraph._p.get_or_add_pPr()
        properties.style = self._style_ids.get(kind)
        if kind == "rule":
            border = '<w:bottom w:val="single" w:sz="6" w:space="1" w:color="999999"/>'
            properties.append(parse_xml(f"<w:pBdr {nsdecls('w')}>{border}</w:pBdr>"))
        if after_table:
            paragraph.paragraph_format.space_before = Pt(10)
        self._lists = {
            at: each for at, each in self._lists.items() if at < indent + (kind == "number")
        }
        if kind in self._schemes:
            item = properties.get_or_add_numPr()
            item.get_or_add_ilvl().val = indent
            list_id = self._bullets if kind == "bullet" else self._list(indent, number)
            item.get_or_add_numId().val = list_id
        elif indent:
            paragraph.paragraph_format.left_indent = Twips(indent * INDENT_TWIPS)
        if kind == "task":
            paragraph.add_run("☒ " if line.style.tick else "☐ ")
            paragraph.paragraph_format.space_after = Pt(3)
        for address, runs in groupby(line.runs, lambda run: run.styles.get("link")):
            self._add_runs(paragraph, list(runs), address)

    def add_table(self, rows: Sequence[Sequence[str]], after_table: bool) -> None:
        titled = bool(rows) and any(rows[0])
        rows = rows if titled else rows[1:]
        for left in range(0, max(map(len, rows), default=0), _MOST_COLUMNS):
            if after_table or left:
                self._paragraph()  # or else Word joins the two
            part = [row[left : left + _MOST_COLUMNS] for row in rows]
            table = self.word.add_table(len(part), max(map(len, part)), "Table Grid")
            for index, (row, texts) in enumerate(zip(table._tbl.tr_lst, part, strict=True)):
                for cell, text in zip(row.tc_lst, texts, strict=False):
                    run = cell[-1].add_r()
                    run.text = _clean(text)
                    if titled and not index:
                        run.get_or_add_rPr().get_or_add_b()
                if titled and not index:
                    row.get_or_add_trPr().append(OxmlElement("w:tblHeader"))

    def add_picture(self, picture: Picture) -> None:
        run = self._paragraph().add_run()
        try:
            shape = run.add_picture(io.BytesIO(_for_word(picture.data)))
        except Exception:  # neither Pillow's errors nor python-docx's have a common base
            run.text = _clean(f"[The picture “{picture.name}” cannot be shown.]")
        else:
            width, height = (
                Mm(side - 2 * _MARGIN_MM - 20 * at) for at, side in enumerate(_PAGE_MM)
            )
            scale = min(1, width / max(shape.width, 1), height / max(shape.height, 1))
            shape.width, shape.height = round(shape.width * scale), round(shape.height * scale)
            shape._inline.docPr.set("descr", _clean(picture.caption))
        if picture.caption:
            self.word.add_paragraph(_clean(picture.caption), "Caption")

    def _paragraph(self) -> Any:
        self._end.addprevious(element := OxmlElement("w:p"))
        return Paragraph(element, self.word._body)

    def _add_runs(self, paragraph: Any, runs: list[Run], address: str | None) -> None:
        link = None
        if address and _WEB_ADDRESS.match(address):
            part, kind = self.word.part, RELATIONSHIP_TYPE.HYPERLINK
            address, _, anchor = _clean(address).replace(" ", "%20").partition("#")
            target = part.relate_to(address, kind, is_external=True)
            paragraph._p.append(link := OxmlElement("w:hyperlink", {qn("r:id"): target}))
            if anchor:
                link.set(qn("w:anchor"), anchor)
        elif address and address != "".join(run.text for run in runs):
            runs.append(Run(f" ({address})", {}))
        for text, styles in runs:
            run = paragraph.add_run(_clean(text))
            for name in styles.keys() & {"bold", "italic", "strike"}:
                setattr(run.font, name, True)
            if "code" in styles or link is not None:
                run._r.style = "InlineCode" if "code" in styles else "Hyperlink"
            if link is not None:
                link.append(run._r)

    def _list(self, level: int, number: int) -> int:
        list_id, latest = self._lists.get(level, (0, -2))
        if number != latest + 1:
            new = self._numbering.add_num(self._schemes["number"])
            new.add_lvlOverride(level).add_startOverride(number)
            list_id = new.numId
        self._lists[level] = list_id, number
        return list_id

    def _add_scheme(self, kind: str) -> int:
        scheme = 1 + max(map(int, self._numbering.xpath("w:abstractNum/@w:abstractNumId")))
        levels = "".join(
            f'<w:lvl w:ilvl="{at}"><w:start w:val="1"/>'
            f'<w:numFmt w:val="{"bullet" if kind == "bullet" else "decimal"}"/>'
            f'<w:lvlText w:val="{"•" if kind == "bullet" else f"%{at + 1}."}"/><w:pPr>'
            f'<w:ind w:left="{(at + 1) * INDENT_TWIPS}" w:hanging="{INDENT_TWIPS}"/>'
            "</w:pPr></w:lvl>"
            for at in range(MAX_INDENT + 1)
        )
        xml = f'<w:abstractNum {nsdecls("w")} w:abstractNumId="{scheme}">{levels}</w:abstractNum>'
        self._numbering.insert(0, parse_xml(xml))
        return int(scheme)


def _for_word(data: bytes) -> bytes:
    """Upright, in a format that every Word shows, and without the place where it was taken."""
    from PIL import Image, ImageOps

    kind = picture_kind(data[:16])
    with Image.open(
        io.BytesIO(data), formats=["PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF"]
    ) as held:
        if kind == "png" and not held.getexif():
            return data
        if held.width * held.height > _MOST_PIXELS:
            raise ValueError("too large to decode")
        held.thumbnail((_LONGEST_SIDE_PX, _LONGEST_SIDE_PX))
        upright = ImageOps.exif_transpose(held).convert("RGB" if kind == "jpg" else "RGBA")
    upright.save(out := io.BytesIO(), "JPEG" if kind == "jpg" else "PNG", quality=92, dpi=(96, 96))
    return out.getvalue()
