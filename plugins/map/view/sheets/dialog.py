"""Print…, for a map or its assignments: the choices, beside the page as it will be."""

import asyncio
from collections.abc import Awaitable, Callable

import numpy as np
from PySide6.QtCore import QLocale, QPointF, QSize, Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QCheckBox, QLabel, QProgressBar, QWidget

from live_objects import MusterError, safe_file_name, wording
from plugins.map.view.camera import Camera
from plugins.map.view.sheets.briefs import ALL
from plugins.map.view.sheets.printout import Printout
from plugins.map.view.state import MapViewState
from ui import kit

_PREVIEW = QSize(470, 500)
_SCALES = (1_000, 2_500, 5_000, 10_000, 15_000, 24_000, 25_000, 50_000, 100_000)
_OTHER = "other"
_PARTS = {"": "All that is on the map", "view": "What is in view"}
_WAYS = {"": "Automatic", "portrait": "Portrait", "landscape": "Landscape"}
_TYPING_S = 0.3


class PrintDialog(kit.Sheet):
    def __init__(self, state: MapViewState, camera: Camera, *, assignments: bool) -> None:
        title = "Print assignment sheets" if assignments else f"Print “{state.map.name}”"
        super().__init__(state.tile.window(), wording.shortened(title, 60), width=800)
        self._state, self._camera, self._assignments = state, camera, assignments
        self.printout: Printout | None = None
        self._at = 0
        self._task: asyncio.Task[None] | None = None
        self.part = kit.drop_down("Print", _PARTS)
        self.only = kit.field("Only for", hint="All that are not done")
        self.only.setToolTip("Units or segments, with commas")
        scales = {str(each): f"1:{each:,}" for each in _SCALES}
        self.scale = kit.drop_down("Scale", {"": "To fit one page", **scales, _OTHER: "Another…"})
        self.other = kit.field("One to", hint="12500")
        self.paper = kit.drop_down("Paper", {"a4": "A4", "letter": "Letter"})
        self.way = kit.drop_down("Orientation", _WAYS)
        self.grey = QCheckBox("Preview in black and white")
        self.summary = kit.label(wrap=True)
        self.bar = QProgressBar(textVisible=False)
        self.bar.setMaximumHeight(6)
        self.bar.setRange(0, 0)
        self.picture = QLabel(alignment=Qt.AlignmentFlag.AlignCenter)
        self.picture.setAccessibleName("Preview")
        self.picture.setFixedSize(_PREVIEW)
        self.picture.setStyleSheet("background: #80868f")  # a white page shows on it in any theme
        self.number = kit.label(tone="quiet")
        self.number.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.number.setMinimumWidth(120)
        self.back = kit.tool("ph.caret-left", "Previous page", lambda: self._turn(-1))
        self.on = kit.tool("ph.caret-right", "Next page", lambda: self._turn(1))
        first = self.only if assignments else self.part
        self._form = kit.form(first, self.scale, self.other, self.paper, self.way)
        choices = kit.column(self._form, self.grey, self.summary, self.bar, kit.STRETCH, gap=kit.M)
        pager = kit.row(kit.STRETCH, self.back, self.number, self.on, kit.STRETCH)
        self._parts = QWidget()
        self._parts.setLayout(
            kit.row(choices, kit.column(self.picture, pager), gap=kit.L, grow=choices)
        )
        self.add(self._parts)
        self.go = self.offer("Print…", lambda: self._start(self._print))
        self.save = kit.button("Save as PDF…", lambda: self._start(self._save))
        self.buttons.insertWidget(self.buttons.count() - 1, self.save)

        last = state.recall("printing", dict[str, str]) or {}
        letter = QLocale.system().measurementSystem() == QLocale.MeasurementSystem.ImperialUSSystem
        self.paper.choose(last.get("paper", "letter" if letter else "a4"))
        self.scale.choose(last.get("scale", ""))
        for each in (self.part, self.scale, self.paper, self.way):
            each.currentIndexChanged.connect(lambda _: self._plan())
        for field in (self.only, self.other):
            field.textChanged.connect(lambda _: self._plan(_TYPING_S))
        self.grey.toggled.connect(lambda _: self._turn(0))
        self.finished.connect(self._stop)
        self._plan()

    def _stop(self) -> None:
        if self._task:
            self._task.cancel()

    def _start(self, work: Callable[[], Awaitable[None]]) -> None:
        async def run() -> None:
            with self.complaining():
                await work()
            self._show_state(busy=False)

        self._stop()
        self.error.say("")
        self._show_state(busy=True)
        self._task = self._state.tile.spawn(run())

    def _show_state(self, *, busy: bool) -> None:
        count = len(self.printout.sheets) if self.printout else 0
        self.bar.setVisible(busy)
        self._parts.setEnabled(True)
        for button in (self.go, self.save):
            button.setEnabled(bool(count) and not busy)
        self.back.setEnabled(bool(count) and self._at > 0)
        self.on.setEnabled(self._at < count - 1)
        self.number.setText(f"Page {self._at + 1} of {count}" if count else "")
        if not (count or busy):
            self.picture.clear()
            self.summary.say("")

    def _plan(self, wait_s: float = 0) -> None:
        state, scale, paper = self._state, self.scale.currentData(), self.paper.currentData()
        self._form.setRowVisible(self.other, scale == _OTHER)
        options = {
            "scale": self.other.text() if scale == _OTHER else scale,
            "paper": paper,
            "orientation": self.way.currentData(),
            "assignments": (self.only.text().strip() or ALL) * self._assignments,
        }
        width, height = self._camera.width, self._camera.height
        spots = [QPointF(x * width / 4, y * height) for x in range(5) for y in (0, 1)]
        in_view = np.array([self._camera.place_at(spot)[:2] for spot in spots])

        async def plan() -> None:
            await asyncio.sleep(wait_s)
            places = in_view if self.part.currentData() else None
            try:
                self.printout = await Printout.of(state.map, options, state.tile, places)
            except MusterError as error:
                said = str(error).replace("(--around names one)", "with “What is in view”")
                raise MusterError(said) from error
            state.remember("printing", {"paper": paper, "scale": scale})
            self.summary.say(_summary(self.printout))
            await self._preview()

        self.printout, self._at = None, 0
        self._start(plan)

    def _turn(self, by: int) -> None:
        if self.printout:
            self._at += by
            self._start(self._preview)

    async def _preview(self) -> None:
        if printout := self.printout:
            image, density = await printout.preview(self._at, 1.5), self.devicePixelRatioF()
            if self.grey.isChecked():
                image.convertTo(QImage.Format.Format_Grayscale8)
            smooth = Qt.TransformationMode.SmoothTransformation
            room = (_PREVIEW - QSize(kit.L, kit.L)) * density
            image = image.scaled(room, Qt.AspectRatioMode.KeepAspectRatio, smooth)
            image.setDevicePixelRatio(density)
            self.picture.setPixmap(QPixmap.fromImage(image))

    async def _print(self) -> None:
        self._parts.setEnabled(False)  # a change would cancel it
        if not (printout := self.printout):
            return
        if printer := await kit.ask_printer(self, self._state.map.name, printout.set_up):
            if printer.pageLayout().fullRectPoints().size() != printout.paper.points:
                raise MusterError("The printer has another paper or orientation. Choose it here.")
            try:
                await printout.print(printer)
            except asyncio.CancelledError:
                printer.abort()
                raise
            self._close()

    async def _save(self) -> None:
        self._parts.setEnabled(False)
        name = safe_file_name(self._state.map.name + " assignments" * self._assignments)
        path = await kit.ask_save(self, "Save as PDF", f"{name}.pdf", "PDF (*.pdf)")
        if path and self.printout:
            try:
                await self._state.map.offload(path.write_bytes, await self.printout.pdf())
            except OSError as error:
                raise MusterError(f"Cannot save {path}: {error.strerror}.") from error
            self._state.tile.notify(f"Saved {path}")
            self._close()

    def _close(self) -> None:
        self._task = None
        self.accept()


def _summary(printout: Printout) -> str:
    sheets = printout.sheets
    scales = sorted({each.frame.scale for each in sheets if each.frame and not each.index})
    at = " to ".join(f"1:{each:,}" for each in dict.fromkeys((scales[0], scales[-1])))
    indexed = bool(sheets[-1].index)
    words = f"{wording.count(len(sheets) - indexed, 'page')} at {at}{', and an index' * indexed}."
    return f"{words} Print at actual size, or the scale will be wrong."
