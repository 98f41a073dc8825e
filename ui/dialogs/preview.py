"""How a file was read, before the team sees it: each guess, a sample, and other ways to read it."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import (
    QFrame,
    QPlainTextEdit,
    QStackedWidget,
    QTableWidget,
    QTableWidgetItem,
)

from live_objects import Contents, MusterError, Reader
from live_objects._front_end import picks_of
from ui import kit, limits
from ui.context import WindowContext
from ui.dialogs.options import OptionsForm
from ui.flags import in_words

Reading = tuple[Reader, Contents]
_TYPING_PAUSE_MS = 300


class PreviewDialog(kit.Sheet):
    def __init__(
        self,
        context: WindowContext,
        path: Path,
        readers: Sequence[Reader],
        first: Reading | MusterError,
    ) -> None:
        super().__init__(context.window, f"Add {path.name}", width=860)
        self._context = context
        self._path = path
        self._reading: Reading | None = None
        self._job: asyncio.Task[None] | None = None
        # A type is read by the best of its readers, so that is the one to offer.
        self._readers = [r for r in readers if r is next(o for o in readers if o.type == r.type)]
        self.kinds = kit.drop_down("Read it as")
        for reader in self._readers:
            self.kinds.addItem(kit.icon(context.icon_name(reader.type)), reader.label)
        self.form = OptionsForm()
        self.sample = QTableWidget()
        self.notes = QPlainTextEdit(readOnly=True)
        self._right = QStackedWidget()
        self._lay_out()
        self.go = self.offer("Add to the board", self.accept)

        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._pause.timeout.connect(self._read_again)
        self._ticking = QTimer(self, interval=limits.PROGRESS_MS)
        self._ticking.timeout.connect(self._show_progress)
        self.form.ask(self._readers[0].options)
        self.form.changed.connect(self._invalidate)
        self.kinds.currentIndexChanged.connect(self._change_kind)
        self.finished.connect(self._stop)
        self._show(first)

    async def ask(self) -> Reading | None:
        return self._reading if await kit.accepted(self) else None

    def _lay_out(self) -> None:
        self.sample.setObjectName("sample")
        self.sample.setAccessibleName("Sample")
        self.sample.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.sample.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
        self.sample.setTabKeyNavigation(False)
        self.sample.setWordWrap(False)
        self.sample.verticalHeader().hide()
        self.sample.horizontalHeader().setStretchLastSection(True)
        self.sample.horizontalHeader().setMaximumSectionSize(280)
        self.sample.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.notes.setAccessibleName("How it was read")
        self.notes.setFrameShape(QFrame.Shape.NoFrame)
        self.notes.viewport().setAutoFillBackground(False)
        self.notes.setFixedHeight(136)
        self._right.addWidget(self.sample)
        self._right.addWidget(kit.EmptyState("ph.file", "No sample to show"))
        scroll = kit.scrolled(kit.column(self.form, kit.STRETCH))
        scroll.setFixedWidth(320)
        left = kit.column(kit.label("Read it as", tone="quiet"), self.kinds, scroll)
        right = kit.column(self._right, self.notes)
        self.add(kit.row(left, right, gap=kit.XL, grow=right))
        self.resize(920, 630)

    def _change_kind(self, index: int) -> None:
        self.form.ask_instead(self._readers[index].options)
        self._invalidate()

    def _invalidate(self) -> None:
        self._stop()
        self.go.setEnabled(False)
        self.notes.setPlainText("Reading…")
        self._pause.start()

    def _stop(self) -> None:
        self._pause.stop()
        self._ticking.stop()
        if self._job:
            self._job.cancel()

    def _read_again(self) -> None:
        kind, options = self._readers[self.kinds.currentIndex()].type, self.form.values

        async def read() -> None:
            try:
                self._show(await self._context.team.read_file(self._path, kind, options))
            except MusterError as error:
                self._show(error)

        self._job = self._context.jobs.start(read())
        self._ticking.start()

    def _show_progress(self) -> None:
        meter = self._job and self._context.jobs.meters.get(self._job)
        if meter and meter.fraction is not None:
            self.notes.setPlainText(f"Reading… {meter.fraction:.0%}")

    def _show(self, result: Reading | MusterError) -> None:
        self._reading = None if isinstance(result, MusterError) else result
        contents = self._reading[1] if self._reading else None
        team = self._context.team
        self._ticking.stop()
        if isinstance(result, MusterError):
            self.complain(in_words(team, str(result)))
            self.form.show_picks(picks_of(result))
        else:
            self.complain("")
            self.form.show_picks(result[1].picks)
        self.go.setEnabled(contents is not None)
        self.notes.setPlainText(in_words(team, "\n".join(contents.notes)) if contents else "")
        self.form.show_guesses(contents.guesses if contents else {})
        self._show_sample(contents.sample if contents else [])

    def _show_sample(self, sample: Sequence[Sequence[str]]) -> None:
        self._right.setCurrentIndex(0 if sample else 1)
        cut = [row[: limits.PREVIEW_COLUMNS] for row in sample[: limits.PREVIEW_ROWS + 1]]
        header, *rows = cut or [[]]
        self.sample.clear()
        self.sample.setColumnCount(max(map(len, [header, *rows])))
        self.sample.setRowCount(len(rows))
        self.sample.setHorizontalHeaderLabels(list(header))
        for r, row in enumerate(rows):
            for c, cell in enumerate(row):
                self.sample.setItem(r, c, QTableWidgetItem(cell))
        self.sample.resizeColumnsToContents()
