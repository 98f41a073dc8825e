"""A PDF's tile: its pages under a row of tools, or the file's card until they can be shown."""

import asyncio
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QWidget

from live_objects import Change, MusterError, Team, Tile
from plugins.file.pdf import limits
from plugins.file.pdf.model import Pdf
from plugins.file.pdf.pages import PagesArea
from plugins.file.pdf.renderer import Renderer, batches
from plugins.file.view import FileView
from ui import kit

T = TypeVar("T")
_IDLE_S = 3.0  # after which its process ends, since a board may hold many PDFs
_turns: WeakKeyDictionary[Team, asyncio.Semaphore] = WeakKeyDictionary()


class PdfView(QWidget):
    def __init__(self, pdf: Pdf, tile: Tile) -> None:
        super().__init__()
        self._pdf, self._tile = pdf, tile
        self._showing: asyncio.Task[None] | None = None
        self._finding: asyncio.Task[None] | None = None
        self._lacking = asyncio.Event()
        self.card, self.pages = FileView(pdf, tile), PagesArea()
        self.problem = kit.label(tone="warning", wrap=True)
        self.problem.setMargin(kit.L)
        self.problem.hide()
        self.number, self.found = kit.field("Page"), kit.label(tone="quiet")
        self.number.setFixedWidth(46)
        self.number.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.number.returnPressed.connect(self._turn)
        self.count = kit.label(tone="quiet")
        for label in (self.count, self.found):
            label.setIndent(kit.XS)
        self.words = kit.field("Find in this PDF", hint="Find")
        self.words.setMaxLength(200)
        self.words.textChanged.connect(kit.Debounce(tile, 0.25, self._find))
        self.words.returnPressed.connect(self._next_match)
        pages = self.pages
        self.tools = kit.toolbar(
            self.number,
            self.count,
            kit.action(self, "Zoom out", lambda: pages.zoom_to(pages.zoom / 1.25), "ph.minus", "-"),
            kit.action(self, "Zoom in", lambda: pages.zoom_to(pages.zoom * 1.25), "ph.plus", "+"),
            kit.action(self, "Fit the width", lambda: pages.zoom_to(1), "ph.frame-corners"),
            self.words,
            self.found,
        )
        self.tools.setContentsMargins(kit.S, 0, kit.S, kit.XS)
        kit.action(self, "Find in this PDF", self.words.setFocus, key="Ctrl+F")
        kit.action(self, "Copy this page's text", lambda: tile.spawn(self._copy()))
        kit.action(self, "Open in another program", self.card.open.click)
        kit.action(self, "Save a copy…", self.card.save.click)
        self.addActions(self.card.actions())
        self.setLayout(kit.column(self.tools, pages, self.card, self.problem, gap=0))
        self.setFocusProxy(pages)
        pages.lacking.connect(self._lacking.set)
        pages.moved.connect(self._moved)
        self._show_pages([])
        tile.on_visible(lambda _: pages.pieces.clear())
        tile.hold(pdf.subscribe(self._changed))
        tile.hold(pdf.content.subscribe(tile.watch(pdf, self._refresh)))

    def _changed(self, change: Change) -> None:
        if change.part == "content":
            for task in filter(None, (self._showing, self._finding)):
                task.cancel()
            self._showing = None
            self.problem.say("")
            self._show_pages([])

    def _refresh(self) -> None:
        if self._pdf.content.progress >= 1 and not self._showing:
            self._showing = self._tile.spawn(self._show())

    def _show_pages(self, sizes: list[tuple[float, float]]) -> None:
        zoom, place = (self._tile.private.get(key) for key in ("zoom", "place"))
        self.card.setVisible(not sizes)
        self.tools.setVisible(bool(sizes))
        self.pages.setVisible(bool(sizes))
        self.count.setText(f"of {len(sizes):,}")
        self.words.clear()
        self.pages.show_pages(sizes)
        self.pages.zoom_to(zoom if isinstance(zoom, float) else 1.0)
        self.pages.go_to(place if isinstance(place, float) else 0)
        self._moved()

    async def _ask(self, call: Callable[..., T], *arguments: Any) -> T:
        async with _turns.setdefault(self._pdf.team, asyncio.Semaphore(limits.AT_ONCE)):
            return await self._pdf.offload(call, *arguments)

    async def _show(self) -> None:
        path = await self._pdf.content.path()
        while True:
            with closing(Renderer(path)) as renderer, suppress(TimeoutError):
                try:
                    if not self.pages.sizes:
                        self._show_pages(await self._ask(renderer.sizes))
                except MusterError as error:
                    self.problem.say(f"Its pages cannot be shown. {error}")
                    return
                while True:
                    await self._draw(renderer)
                    await asyncio.wait_for(self._lacking.wait(), _IDLE_S)
            await self._lacking.wait()

    async def _draw(self, renderer: Renderer) -> None:
        while piece := self.pages.missing():
            try:
                pixels = await self._ask(renderer.draw, *piece)
                picture = QImage(pixels, *piece.part[2:], QImage.Format.Format_RGB32)
                self.pages.put(piece, picture.copy())
            except MusterError as error:
                self.pages.problems[piece.page] = str(error)
                self.pages.viewport().update()
        self._lacking.clear()

    def _moved(self) -> None:
        if self.pages.sizes:
            self.number.setText(str(self.pages.page + 1))
            self._tile.private.update(zoom=float(self.pages.zoom), place=self.pages.place)

    def _turn(self) -> None:
        with suppress(ValueError):
            self.pages.go_to(int(self.number.text()[:9]) - 1)
        self.pages.setFocus()

    def _find(self) -> None:
        if self._finding:
            self._finding.cancel()
        self.pages.matches = []
        self.pages.viewport().update()
        self.found.setText("Looking…" if (words := self.words.text().strip()) else "")
        self._finding = self._tile.spawn(self._look_for(words)) if words else None

    async def _look_for(self, words: str) -> None:
        matches = self.pages.matches
        with closing(Renderer(await self._pdf.content.path())) as renderer:
            for pages in batches(len(self.pages.sizes)):
                if not (room := limits.MAX_MATCHES - len(matches)):
                    break
                try:
                    matches += await self._ask(renderer.find, pages, words, room)
                except MusterError as error:
                    self._tile.notify(f"The search stopped near page {pages.start + 1}. {error}")
                    break
                if matches:
                    self._show_match(self.pages.current if room < limits.MAX_MATCHES else 0)
        if not matches:
            self.found.setText("Not found")

    def _next_match(self) -> None:
        if self.pages.matches:
            back = QGuiApplication.keyboardModifiers() & Qt.KeyboardModifier.ShiftModifier
            self._show_match((self.pages.current + (-1 if back else 1)) % len(self.pages.matches))

    def _show_match(self, index: int) -> None:
        self.pages.show_match(index)
        count = len(self.pages.matches)
        self.found.setText(f"{index + 1} of {count:,}{'+' * (count == limits.MAX_MATCHES)}")

    async def _copy(self) -> None:
        page = self.pages.page
        with closing(Renderer(await self._pdf.content.path())) as renderer:
            text = "".join(await self._ask(renderer.text, range(page, page + 1)))
        if text.strip():
            QGuiApplication.clipboard().setText(text)
        else:
            self._tile.notify("This page has no text, as with a scan.")
