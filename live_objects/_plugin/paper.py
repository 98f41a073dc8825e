"""HTML and drawings laid out on sheets. Qt is loaded only when this is used, and needs no screen.

Qt lays out a blank picture in each drawing's place, and the drawing is then played over it.
"""

from __future__ import annotations

import base64
import re
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from live_objects._errors import MusterError

if TYPE_CHECKING:
    from PySide6.QtCore import QPointF, QRectF
    from PySide6.QtGui import QPagedPaintDevice, QPainter, QPicture, QTextDocument

WIDTH = 680  # of the text on an A4 sheet
SCHEME = "drawing:"
KEEP_WITH_NEXT = "text-indent:0.01px"  # Qt knows no break-after, so this marks such a paragraph
SEAM = "<!--seam-->"
"""Where the layout may be done in parts: no other thread runs while Qt lays one out."""
ROW_SEAM = "<!--seam among rows-->"
"""The same, inside a table."""
_ANY_SEAM = "<!--seam"
_MARGIN, _FOOT, _LEAST_ROOM, _TALLEST_PNG = 57, 30, 80, 8000
_TABLE_SHRUNK = 2.4
_MOST_SHRUNK, _MOST_WITHIN = 1.6, 40_000  # the latter in characters of HTML
_NOT_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]|\xef\xbf[\xbe\xbf]")  # Qt lets these by
_DRAWING = re.compile(rf'<img src="{SCHEME}(\d+)"')


class Drawing(NamedTuple):
    picture: QPicture
    width: int
    height: int


_Part = tuple["QTextDocument", list[tuple["QPointF", Drawing]], int]  # the last is its sheet's top


def need_qt() -> None:
    try:
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        raise MusterError(f"Paper needs Qt, which cannot start here: {error}.") from error
    if QApplication.instance() is None:
        QApplication(["muster", "-platform", "offscreen"])  # fonts need one


def record(paint: Callable[[Any], object], width: int, height: int) -> Drawing:
    need_qt()
    from PySide6.QtGui import QPicture

    paint(picture := QPicture())
    return Drawing(picture, width, height)


def paint_image(image: Any, width: int, height: int, device: QPicture) -> None:
    from PySide6.QtCore import QRectF
    from PySide6.QtGui import QPainter

    with QPainter(device) as painter:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(QRectF(0, 0, width, height), image)


def to_pdf(html: str, drawings: Sequence[Drawing], title: str, foot: str) -> bytes:
    from PySide6.QtCore import QBuffer, QMarginsF
    from PySide6.QtGui import QPdfWriter

    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setTitle(title)
    writer.setPageMargins(QMarginsF())
    to_sheets(html, drawings, foot, writer)
    del writer  # before the buffer that it borrows
    return bytes(buffer.data().data())


def to_sheets(html: str, drawings: Sequence[Drawing], foot: str, device: QPagedPaintDevice) -> None:
    from PySide6.QtCore import QRectF, Qt
    from PySide6.QtGui import QColor, QFont, QPainter

    scale = device.width() / (WIDTH + 2 * _MARGIN)
    height = int(device.height() / scale) - 2 * _MARGIN - _FOOT
    sheets, painter, small = _paginate(html, drawings, height), QPainter(), QFont()
    small.setPixelSize(10)
    small.setFeature(QFont.Tag("calt"), 0)
    if not painter.begin(device):
        raise MusterError("The printer cannot be used.")
    with painter:
        for number, parts in enumerate(sheets, 1):
            if number > 1:
                device.newPage()
            painter.resetTransform()
            painter.scale(scale, scale)
            painter.translate(_MARGIN, _MARGIN)
            for text, places, top in parts:
                _paint(painter, text, places, top, height)
            painter.setFont(small)
            painter.setPen(QColor("#676c7b"))
            line, bottom = QRectF(0, height, WIDTH, _FOOT), Qt.AlignmentFlag.AlignBottom
            painter.drawText(line, bottom, foot)
            painter.drawText(
                line, bottom | Qt.AlignmentFlag.AlignRight, f"{number} of {len(sheets)}"
            )


def _paginate(html: str, drawings: Sequence[Drawing], height: int) -> list[list[_Part]]:
    """What is on each sheet. A part starts with a gap as tall as what is already on its first."""
    sheets: list[list[_Part]] = [[]]
    taken = 0

    def lay_out(part: str) -> QTextDocument:
        gap = f'<p style="margin:0; line-height:{taken}px">&nbsp;</p>' if taken else ""
        return _paged(gap + part, height)

    def add(text: QTextDocument, count: int) -> None:
        places = list(_places(text, drawings))
        sheets[-1].append((text, places, 0))
        sheets.extend([(text, places, sheet * height)] for sheet in range(1, count))

    for whole in filter(None, html.split(SEAM)):
        if taken > height - _LEAST_ROOM:
            sheets.append([])
            taken = 0
        part, *runs = whole.split(ROW_SEAM)
        for run in runs:
            # A part starts with the titles, so it takes over all the rows of the last sheet.
            head, end, body = part[part.rindex("<table") :].partition("</thead>")
            rows, text = body.split("<tr>")[1:], lay_out(part)
            kept, count = _without_last_sheet(text, height)
            if kept:
                add(text, count)
                sheets.append([])
                part, taken = "<tr>".join([head + end, *rows[kept:]]), 0
            part += run
        text = lay_out(part)
        add(text, count := text.pageCount())
        bottom = text.documentLayout().blockBoundingRect(text.lastBlock()).bottom()
        taken = int(bottom) - (count - 1) * height
    return sheets


def _paged(html: str, height: int) -> QTextDocument:
    from PySide6.QtCore import QSizeF

    text = _text(html)
    text.setPageSize(QSizeF(WIDTH, height))
    if KEEP_WITH_NEXT in html:
        _keep_captions(text, height)
    if "<thead>" in html:
        _keep_rows(text, height)
    return text


def _keep_rows(text: QTextDocument, height: int) -> None:
    """Send a row that a sheet's end would cut to the next sheet, unless it is very tall."""
    from PySide6.QtGui import QTextTable

    def y_of(block: Any, line: int) -> float:
        top = text.documentLayout().blockBoundingRect(block).top()
        return float(top + block.layout().lineAt(line % max(1, block.layout().lineCount())).y())

    frames = text.rootFrame().childFrames() if text.pageCount() > 1 else []
    for table in (each for each in frames if isinstance(each, QTextTable)):
        for row in range(2, table.rows()):
            cells = [table.cellAt(row, column) for column in range(table.columns())]
            top = y_of(cells[0].firstCursorPosition().block(), 0)
            if top % height < height * 2 / 3:
                continue
            bottom = max(y_of(each.lastCursorPosition().block(), -1) for each in cells)
            if top // height != bottom // height:
                # A page break in a cell may leave a blank sheet, so the row above grows instead.
                (edit := cells[0].firstCursorPosition()).beginEditBlock()  # for one layout
                for above in (table.cellAt(row - 1, column) for column in range(len(cells))):
                    look = above.format().toTableCellFormat()
                    look.setBottomPadding(height - top % height - table.format().cellPadding())
                    above.setFormat(look)
                edit.endEditBlock()


def _without_last_sheet(text: QTextDocument, height: int) -> tuple[int, int]:
    """How many rows of the table that ends a text lie before its last sheet, on how many sheets."""
    table: Any = text.rootFrame().childFrames()[-1]
    count, layout = text.pageCount(), text.documentLayout()
    top = (count - 1) * height

    def span(row: int) -> tuple[float, float]:
        cells = (table.cellAt(row, column) for column in range(table.columns()))
        ends = [layout.blockBoundingRect(each.lastCursorPosition().block()) for each in cells]
        first = table.cellAt(row, 0).firstCursorPosition().block()
        return layout.blockBoundingRect(first).top(), max(each.bottom() for each in ends)

    row = table.rows()
    while row > 1 and span(row - 1)[1] > top:
        row -= 1
    if 1 < row < table.rows() and span(row)[0] < top:  # it starts on the sheet before
        table.removeRows(row, table.rows() - row)
        return row - 1, int(span(row - 1)[1] // height) + 1
    return row - 1, count - 1


def to_png(html: str, drawings: Sequence[Drawing]) -> bytes:
    from PySide6.QtCore import QBuffer
    from PySide6.QtGui import QImage, QPainter

    text = _text(html)
    text.setTextWidth(WIDTH)
    height = min(int(text.size().height()) + 1, _TALLEST_PNG)
    image = QImage(2 * WIDTH, 2 * height, QImage.Format.Format_RGB32)
    image.fill("white")
    with QPainter(image) as painter:
        painter.scale(2, 2)
        _paint(painter, text, list(_places(text, drawings)), 0, height)
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    image.save(buffer, "png")  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def paint_within(painter: QPainter, room: QRectF, html: str, drawings: Sequence[Drawing]) -> None:
    """Shrunk to fit while it stays legible. Past that it is cut short, and says so."""
    from PySide6.QtCore import QPointF

    text = _text(html if (seam := html.find(_ANY_SEAM, _MOST_WITHIN)) < 0 else html[:seam])
    # A table's columns are shared out for a whole sheet, and on less would break words.
    shrunk = min(max(1, WIDTH / max(1, room.width())), _TABLE_SHRUNK) if "<thead>" in html else 1.0
    while True:
        text.setTextWidth(room.width() * shrunk)
        if (fits := text.size().height() <= room.height() * shrunk) or shrunk >= _MOST_SHRUNK:
            break
        shrunk += 0.1
    height = int(room.height() * shrunk) - (0 if fits else 20)
    whole = [(at, each) for at, each in _places(text, drawings) if at.y() + each.height <= height]
    painter.save()
    painter.translate(room.topLeft())
    painter.scale(1 / shrunk, 1 / shrunk)
    _paint(painter, text, whole, 0, height)
    if not fits:
        painter.setFont(text.defaultFont())
        painter.setPen("#676c7b")
        painter.drawText(QPointF(1, height + 18), "There is more…")
    painter.restore()


def with_svg(html: str, drawings: Sequence[Drawing]) -> str:
    def inlined(found: re.Match[str]) -> str:
        data = base64.b64encode(_svg(drawings[int(found[1])])).decode()
        return f'<img alt="" src="data:image/svg+xml;base64,{data}"'

    return _DRAWING.sub(inlined, html)


def _svg(drawing: Drawing) -> bytes:
    from PySide6.QtCore import QBuffer, QRect
    from PySide6.QtGui import QPainter
    from PySide6.QtSvg import QSvgGenerator

    buffer, svg = QBuffer(), QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
    svg.setOutputDevice(buffer)
    svg.setResolution(drawing.picture.logicalDpiX())
    svg.setViewBox(QRect(0, 0, drawing.width, drawing.height))
    with QPainter(svg) as painter:
        _play(painter, drawing)
    return _NOT_XML.sub(b"", bytes(buffer.data().data()))


def _text(html: str) -> QTextDocument:
    from PySide6.QtCore import QEventLoop
    from PySide6.QtGui import QFont, QImage, QTextDocument

    blank = QImage(1, 1, QImage.Format.Format_ARGB32)
    blank.fill(0)

    class Sealed(QTextDocument):
        def loadResource(self, type: int, name: Any) -> QImage:
            return blank  # never a file from this disk

    QEventLoop()  # gives this thread the timers that a layout starts
    text = Sealed()
    font = text.defaultFont()
    font.setPixelSize(14)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    font.setFeature(QFont.Tag("calt"), 0)  # a PDF loses the meaning of an alternate colon or dash
    text.setDefaultFont(font)
    text.setDocumentMargin(1)
    text.setUseDesignMetrics(True)
    text.setDefaultStyleSheet("a { color: #2a36b1; }")  # whatever the theme on screen
    text.setHtml(html)
    return text


def _keep_captions(text: QTextDocument, height: int) -> None:
    """Send a caption to the next sheet if that is where what it names begins."""
    from PySide6.QtGui import QTextCursor, QTextFormat

    def sheet_of(block: Any) -> float:
        top = text.documentLayout().blockBoundingRect(block).top()
        return float(top + (block.layout().lineAt(0).y() if block.lineCount() else 0)) // height

    block = text.begin()
    while (following := block.next()).isValid():
        look = block.blockFormat()
        if look.textIndent() and sheet_of(block) != sheet_of(following):
            look.setPageBreakPolicy(QTextFormat.PageBreakFlag.PageBreak_AlwaysBefore)
            QTextCursor(block).setBlockFormat(look)
        block = following


def _places(text: QTextDocument, drawings: Sequence[Drawing]) -> Iterator[tuple[QPointF, Drawing]]:
    from PySide6.QtCore import QPointF

    found = text.find("\ufffc") if drawings else None
    while found and not found.isNull():
        name, block = found.charFormat().toImageFormat().name(), found.block()
        if name.startswith(SCHEME):
            drawing = drawings[int(name.removeprefix(SCHEME))]
            corner = text.documentLayout().blockBoundingRect(block).topLeft()
            line = block.layout().lineAt(0)
            yield corner + QPointF(line.x(), line.y()), drawing
        found = text.find("\ufffc", found)


def _paint(
    painter: QPainter,
    text: QTextDocument,
    places: list[tuple[QPointF, Drawing]],
    top: int,
    height: int,
) -> None:
    from PySide6.QtCore import QRectF
    from PySide6.QtGui import QAbstractTextDocumentLayout, QPalette

    context: Any = QAbstractTextDocumentLayout.PaintContext()
    context.clip, context.palette = QRectF(0, top, text.textWidth(), height), QPalette("white")
    painter.save()
    painter.translate(0, -top)
    painter.setClipRect(context.clip)
    text.documentLayout().draw(painter, context)
    painter.restore()
    for corner, drawing in places:
        if top <= corner.y() < top + height:
            painter.save()
            painter.translate(corner.x(), corner.y() - top)
            _play(painter, drawing)
            painter.restore()


def _play(painter: QPainter, drawing: Drawing) -> None:
    painter.setClipRect(0, 0, drawing.width, drawing.height)
    # Qt would enlarge a picture by the device's resolution, which the painter has allowed for.
    shrink = drawing.picture.logicalDpiX() / painter.device().logicalDpiX()
    painter.scale(shrink, shrink)
    painter.drawPicture(0, 0, drawing.picture)
