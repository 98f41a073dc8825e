"""Styled lines to and from the clipboard: exact within Muster, as HTML for other programs."""

from contextlib import suppress

import msgspec
from PySide6.QtCore import QMimeData
from PySide6.QtGui import QFont, QTextBlock, QTextDocument, QTextListFormat

from plugins.document.limits import MAX_FILE_BYTES
from plugins.document.lines import OBJECT, Embed, Line, LineStyle, Run, plain_lines, run_styles
from plugins.document.model import Document
from plugins.document.printing import to_html

_OURS = "application/x-muster-lines"
_BULLETS = (
    QTextListFormat.Style.ListDisc,
    QTextListFormat.Style.ListCircle,
    QTextListFormat.Style.ListSquare,
)


def pack(document: Document, start: int, end: int, into: QMimeData) -> None:
    """Put what lies between two positions on the clipboard."""
    parts = []
    for line in document.lines(start, end):
        part, at = Line([], line.style), line.position
        for run in line.runs:
            part.add(run.text[max(start - at, 0) : max(end - at, 0)], run.styles)
            at += len(run.text)
        if line.position < start or (line.position == end and line.runs):
            part.style = LineStyle()
        parts.append(part)
    into.setText("\n".join(map(document.in_words, parts)))
    named = (each for part in parts for each in part.split())
    into.setHtml(to_html([Line([Run(document.in_words(e), {})]) if e.embed else e for e in named]))
    into.setData(_OURS, msgspec.json.encode(parts))


def unpack(source: QMimeData) -> list[Line]:
    try:
        lines = msgspec.json.decode(source.data(_OURS).data(), type=list[Line])
    except msgspec.MsgspecError:
        lines = []
    for line in lines:
        # A copy of an item is not the one that somebody ticked.
        line.style = LineStyle.from_marks(line.style._replace(tick=None).marks())
        line.runs = [_checked(run) for run in line.runs if run.text]
    if not lines and 0 < len(html := source.html()) < MAX_FILE_BYTES and "<table" not in html:
        lines = _from_html(html)
    return lines if any(line.runs for line in lines) else unpack_text(source.text())


def unpack_text(text: str) -> list[Line]:
    return plain_lines(text.replace("\r\n", "\n").replace("\r", "\n"))


def _checked(run: Run) -> Run:
    with suppress(msgspec.ValidationError):
        if run.text == OBJECT:
            return Run(OBJECT, {"embed": msgspec.convert(run.styles.get("embed"), Embed)})
    return Run(run.text, run_styles(run.styles))


def _from_html(html: str) -> list[Line]:
    page = QTextDocument()
    page.setHtml(html)
    lines: list[Line] = []
    block = page.begin()
    while block.isValid():
        style = _line_style(block)
        lines.append(Line([], style))
        place = block.begin()
        while not place.atEnd():
            text, look = place.fragment().text(), place.fragment().charFormat()
            marks = {
                "bold": look.fontWeight() > QFont.Weight.Medium and "heading" not in style.kind,
                "italic": look.fontItalic(),
                "strike": look.fontStrikeOut(),
                "link": look.anchorHref(),
            }
            for index, row in enumerate(text.replace(OBJECT, "").split("\u2028")):
                if index:
                    lines.append(Line())
                lines[-1].add(row, run_styles(marks))
            place += 1
        block = block.next()
    return lines


def _line_style(block: QTextBlock) -> LineStyle:
    if level := block.blockFormat().headingLevel():
        return LineStyle(f"heading{min(level, 6)}")
    if listed := block.textList():
        kind = "bullet" if listed.format().style() in _BULLETS else "number"
        return LineStyle.from_marks(LineStyle(kind, listed.format().indent() - 1).marks())
    return LineStyle()
