"""A map, or its assignments, as pages for a PDF, a printer or a preview."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from typing import Any

import numpy as np
from PySide6.QtCore import QBuffer, QMarginsF, QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPagedPaintDevice, QPageLayout, QPdfWriter, QPen

from live_objects import MusterError, Page, Tile, Writer, report_progress, wording
from plugins.map.features import Feature
from plugins.map.model import SharedMap
from plugins.map.units import area_text, length_text
from plugins.map.view.camera import Camera, Floats
from plugins.map.view.ground_picture import DrawnGround, Ground, open_ground
from plugins.map.view.ink import faded
from plugins.map.view.paper import Still, last_fixes
from plugins.map.view.sheets import briefs, collar, limits, pages
from plugins.map.view.sheets.brief_text import paint_text
from plugins.map.view.sheets.frame import Frame
from plugins.map.view.sheets.georeference import georeferenced
from plugins.map.view.sheets.lettering import BLACK, WHITE, paragraph, write
from plugins.map.view.sheets.markup import Markup, SheetInk, SheetPainter
from plugins.map.view.sheets.pages import COLLAR, FOOT, GUTTER, Paper, Sheet
from plugins.map.view.sheets.tiling import BeyondUtm
from plugins.map.view.sheets.utm_grid import UtmGrid

_DENSITY = 2
_LEGEND = 42  # its height


async def write_pdf(
    map: SharedMap, follow: bool, options: Mapping[str, str]
) -> AsyncIterator[bytes]:
    try:
        printout = await Printout.of(map, options)
    except BeyondUtm:
        if options:
            raise
        plain: Any = Writer.paper("map", "pdf").write  # as in a document, with no scale
        async for chunk in plain(map, follow):
            yield chunk
    else:
        yield await printout.pdf()


class Printout:
    paper: Paper
    sheets: list[Sheet]

    def __init__(self, still: Still, page: Page) -> None:
        self._still, self._map, self._page = still, still.state.map, page
        self._markup = Markup(still.state, still.trails)

    @classmethod
    async def of(
        cls,
        map: SharedMap,
        options: Mapping[str, str],
        tile: Tile | None = None,
        places: Floats | None = None,
    ) -> "Printout":
        """With what `tile` hides left out. `places` are to be on it, in place of everything."""
        (page := Page(map.team)).start_qt()
        choices = pages.Choices.read(options)
        self = cls(
            await Still.of(map, tile.settings if tile else {}, tile.private if tile else {}), page
        )
        if wanted := options.get("assignments"):
            self.paper, self.sheets = choices.papers[0], []
            for brief in briefs.choose(await briefs.read_briefs(map), wanted):
                self._add(brief, choices.scale)
                await asyncio.sleep(0)
        else:
            if names := options.get("around"):
                places = _places([map.find(name.strip()) for name in names.split(",")])
            places = self._everything() if places is None else places
            self.paper, self.sheets = pages.of_map(map.name, places, choices)
        return self

    def _add(self, brief: briefs.Brief, scale: int | None) -> None:
        imperial, segments = self._still.state.imperial, brief.segments
        area = sum(each.area_m2 for each in segments)
        length = sum(each.length_m for each in segments if each.kind == "line")
        sizes = area and area_text(area, imperial), length and length_text(length, imperial)
        remark = " · ".join(str(each) for each in (self._map.name, *sizes) if each)
        places, scale = (_places(segments), scale) if segments else (self._everything(), None)
        self.sheets += pages.of_brief(brief, remark, places, self.paper, scale)
        if len(self.sheets) > limits.PAGES:
            raise MusterError(
                f"A printout has at most {limits.PAGES} pages. Choose fewer assignments, or a "
                "scale that puts more on a page."
            )

    def _everything(self) -> Floats:
        if shown := [*self._markup.shown[0], *self._still.trails]:
            return _places(shown)
        if not (bases := self._map.base_maps):
            raise BeyondUtm("Nothing is on this map.")
        west, south, east, north = bases[-1].bounds
        return np.array(
            [(lat, lon) for lat in (south, north) for lon in np.linspace(west, east, 5)]
        )

    def set_up(self, device: QPagedPaintDevice) -> None:
        way = QPageLayout.Orientation
        device.setPageSize(self.paper.size)
        device.setPageOrientation(way.Landscape if self.paper.landscape else way.Portrait)

    async def pdf(self) -> bytes:
        (buffer := QBuffer()).open(QBuffer.OpenModeFlag.WriteOnly)
        writer = QPdfWriter(buffer)
        try:
            writer.setTitle(self._map.name)
            writer.setPageMargins(QMarginsF())
            self.set_up(writer)
            await self.print(writer)
        finally:
            del writer  # before the buffer that it borrows
        frames = {n: (self._corner(s), s.frame) for n, s in enumerate(self.sheets) if s.frame}
        return await self._map.offload(georeferenced, bytes(buffer.data().data()), frames)

    async def print(self, device: Any) -> None:
        """True to scale, whatever its paper."""
        async with open_ground(self._map, self._still.state.hidden) as ground:
            with SheetPainter(device, Camera(), SheetInk()) as painter:
                if not painter.isActive():
                    raise MusterError("The printer cannot be used.")
                painter.scale(device.logicalDpiX() / 96, device.logicalDpiY() / 96)
                for at in range(len(self.sheets)):
                    report_progress(at, len(self.sheets))
                    await asyncio.sleep(0)
                    if at:
                        device.newPage()
                    self._paint(painter, at, await self._ground(ground, at))

    async def preview(self, at: int, zoom: float) -> QImage:
        async with open_ground(self._map, self._still.state.hidden) as ground:
            drawn = await self._ground(ground, at, 1)
        image = QImage((self.paper.whole.size() * zoom).toSize(), QImage.Format.Format_RGB32)
        image.fill(WHITE)
        with SheetPainter(image, Camera(), SheetInk()) as painter:
            painter.scale(zoom, zoom)
            self._paint(painter, at, drawn)
        return image

    async def _ground(self, ground: Ground, at: int, density: int = _DENSITY) -> DrawnGround | None:
        if (frame := self.sheets[at].frame) is None:
            return None
        density = density if self._map.base_maps else 1
        return await ground.picture(frame.width, frame.height, frame.place_at, density)

    def _corner(self, sheet: Sheet) -> QPointF:
        above = int(sheet.text.size().height()) if sheet.text else 0
        return self.paper.body.topLeft() + QPointF(GUTTER, GUTTER + above)

    def _paint(self, painter: SheetPainter, at: int, ground: DrawnGround | None) -> None:
        sheet, inner, body = self.sheets[at], self.paper.inner, self.paper.body
        frame, (left, top) = sheet.frame, inner.topLeft().toTuple()
        painter.setRenderHints(
            painter.RenderHint.Antialiasing | painter.RenderHint.SmoothPixmapTransform
        )
        scale = f"1:{frame.scale:,}" if frame else ""
        taken = write(painter, inner.right(), top + 21, scale, 22, True, anchor=1)
        write(painter, left, top + 21, sheet.title, 22, True, room=inner.width() - taken - 16)
        write(painter, left, top + 39, sheet.remark, 12, room=inner.width())
        if sheet.text:
            paint_text(painter, sheet.text, body, sheet.text_page * body.height())
        if frame and ground:
            self._paint_map(painter, sheet, frame, ground)
            trails = self._markup.trails_ending_in(painter.camera)
            said = [f"Base map: {name}" for name in ground.names]
            said += [ground.credit, *ground.remarks, *self._still.remarks, *last_fixes(trails[:6])]
            box = QRectF(left, body.bottom() - 8, inner.width(), FOOT - 3)
            paragraph(painter, box, wording.shortened(" · ".join(filter(None, said)), 600), 9)
        number = f"Page {at + 1} of {len(self.sheets)}"
        write(painter, inner.right(), inner.bottom(), number, 10, anchor=1)
        write(painter, left, inner.bottom(), self._page.foot(self._map.name), 10)

    def _paint_map(
        self, painter: SheetPainter, sheet: Sheet, frame: Frame, ground: DrawnGround
    ) -> None:
        painter.camera, painter.own = frame.camera(), sheet.brief.segments if sheet.brief else ()
        rect, grid = painter.camera.rect, UtmGrid(frame)
        painter.save()
        painter.translate(self._corner(sheet))
        if ground.names or ground.credit:
            painter.drawImage(rect, ground.image)
        grid.paint(painter)
        painter.save()
        painter.setClipRect(rect)
        self._markup.draw(painter)
        for number, part in enumerate(sheet.index, 1):
            _paint_part(painter, frame, part, number)
        painter.restore()
        painter.use(QPen(BLACK, 1.2, j=Qt.PenJoinStyle.MiterJoin), None)
        painter.drawRect(rect)
        painter.restore()
        left, top = self.paper.body.left() + GUTTER, self.paper.body.bottom() - COLLAR
        self._markup.paint_legend(painter, QRectF(left, top, frame.width, _LEGEND))
        half = QRectF(left, top + _LEGEND, frame.width / 2, COLLAR - _LEGEND - 8)
        collar.paint_scale(painter, half, frame, grid)
        collar.paint_norths(painter, half.translated(half.width(), 0), frame, self._page.time)


def _paint_part(painter: SheetPainter, index: Frame, part: Frame, number: int) -> None:
    box = QRectF(
        0, 0, part.width * part.scale / index.scale, part.height * part.scale / index.scale
    )
    box.moveCenter(QPointF(*index.pixels((part.east, part.north))[0]))
    painter.use(QPen(faded(BLACK, 0.45), 5), None)  # unlike any line on the map
    painter.drawRect(box)
    size = int(min(24, max(7, min(box.width(), box.height()) / 4)))
    painter.circle(box.center(), size, QPen(BLACK, 1), WHITE)
    write(
        painter,
        box.center().x(),
        box.center().y() + size * 0.36,
        str(number),
        size,
        True,
        anchor=0.5,
    )


def _places(features: list[Feature]) -> Floats:
    return np.array([point[:2] for each in features for part in each.parts for point in part])
