"""A brief as it is set above its map, and on pages of its own if it is too long for that."""

from html import escape

from PySide6.QtCore import QRectF, QSizeF
from PySide6.QtGui import QAbstractTextDocumentLayout, QPainter, QPalette, QTextDocument

from live_objects import wording
from plugins.map.view.sheets.briefs import CHECK_INS, Brief
from plugins.map.view.sheets.lettering import font

_TABLE = '<table width=100% cellpadding=4 style="border-collapse:collapse; margin-top:3px">'
_CELL = 'style="border:1px solid black; white-space:pre-wrap"'
_BOLD = ("Channel", "Check in", "Warning")
_SHORT = 24  # characters of a value that shares a row
_ACROSS = 4


def set_above(brief: Brief, width: float, most: float) -> tuple[QTextDocument, bool]:
    """Also whether it had to be cut short."""
    text = _text(_tables(brief.fields, brief.check_ins), width)
    if text.size().height() <= most:
        return text, False
    short = [(title, wording.shortened(" ".join(v.split()), 80)) for title, v in brief.fields[:4]]
    more = "<p style='margin:3px'><b>Read the whole assignment: it follows the map.</b></p>"
    return _text(_tables(short, brief.check_ins) + more, width), True


def set_in_full(brief: Brief, width: float, height: float) -> QTextDocument:
    line = '<p style="white-space:pre-wrap"><b>{}:</b> {}</p>'
    text = _text("".join(line.format(*map(escape, each)) for each in brief.fields), width)
    text.setPageSize(QSizeF(width, height))
    return text


def paint_text(painter: QPainter, text: QTextDocument, box: QRectF, skipped: float = 0) -> None:
    context = QAbstractTextDocumentLayout.PaintContext()
    clip = QRectF(0, skipped, box.width(), box.height())
    context.clip, context.palette = clip, QPalette("white")
    painter.save()
    painter.translate(box.left(), box.top() - skipped)
    painter.setClipRect(clip)
    text.documentLayout().draw(painter, context)
    painter.restore()


def _tables(fields: list[tuple[str, str]], check_ins: list[str] | None) -> str:
    short = [each for each in fields[1:] if len(each[1]) <= _SHORT]
    across = _ACROSS + (len(short) % _ACROSS == 1)  # rather than a row for one, at the map's cost
    rows = [fields[:1], *(short[at : at + across] for at in range(0, len(short), across))]
    rows += [[each] for each in fields[1:] if each not in short]
    cells = [[_field(*each) for each in row] for row in rows]
    if check_ins is not None:
        times = [f"☐ <b>{time}</b>" for time in check_ins] or ["☐ ___:___"] * CHECK_INS
        cells.append(["<small>Call by</small>", *times])
    return "".join(
        f"{_TABLE}<tr>"
        + "".join(f"<td width={100 / len(row):.1f}% {_CELL}>{each}</td>" for each in row)
        + "</tr></table>"
        for row in cells
    )


def _field(title: str, value: str) -> str:
    shown = f"<b>{escape(value)}</b>" if title in _BOLD else escape(value)
    return f"<small>{escape(wording.shortened(title, 40))}</small><br>{shown or '&nbsp;'}"


def _text(html: str, width: float) -> QTextDocument:
    text = QTextDocument()
    text.setDefaultFont(font(14))
    text.setDocumentMargin(1)
    text.setUseDesignMetrics(True)
    text.setHtml(html)
    text.setTextWidth(width)
    return text
