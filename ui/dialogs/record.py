"""The hand-over record in the window: making one, and checking one."""

import asyncio
from pathlib import Path

from PySide6.QtCore import QStandardPaths, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QPlainTextEdit

from live_objects import MusterError, safe_file_name, wording
from live_objects._front_end import Made, check_record, make_record, require_empty, stage
from ui import kit
from ui.context import WindowContext
from ui.kit.files import ask_folder

_INTRO = (
    "One signed folder that opens in any browser, without Muster: every board and object, "
    "photos and files, the data, and who did what. Whoever gets it can read all of it."
)


class RecordSheet(kit.Sheet):
    def __init__(self, context: WindowContext) -> None:
        """In a replay, it is of the moment that is shown."""
        super().__init__(context.window, "Hand-over record", _INTRO, width=560)
        self._context, self._at = context.live, context.team.moment
        when = wording.moment(context.team.clock.now())
        place = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
        self._name = safe_file_name(f"{context.team.name} record {when.replace(':', '.')}")
        self.folder = kit.field("Folder", str(Path(place, "Muster", self._name)))
        moment = "It shows the team as it is now. For an earlier moment, go there in Replay first."
        if self._at is not None:
            moment = f"It shows the whole team as it was at {when}."
        choose = kit.button("Choose…", lambda: self._context.jobs.start(self._choose()))
        self.add(kit.label(moment, wrap=True), kit.row(kit.label("Folder"), self.folder, choose))
        self.submit("Make the record", self._start)

    async def _choose(self) -> None:
        if chosen := await ask_folder(self, "Where to put the record"):
            self.folder.setText(str(chosen / self._name))

    def _start(self) -> None:
        if not (folder := Path(self.folder.text().strip()).expanduser()).is_absolute():
            raise MusterError("Choose a folder for the record, or type its whole path.")
        require_empty(folder)
        self._context.jobs.start(_make(self._context, folder, self._at), "Making the record")


async def _make(context: WindowContext, folder: Path, at: float | None) -> None:
    _show(context, await make_record(context.team, folder, at))


def _show(context: WindowContext, made: Made) -> None:
    def visit(path: Path) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(path))

    intro = f"It shows {wording.moment(made.moment)}. Hand over the whole folder."
    sheet = kit.Sheet(context.window, "The record is ready", intro, width=560)
    lines = [str(made.index.parent), f"Fingerprint: {made.fingerprint}"]
    sheet.add(_text([*lines, *(f"Left out: {gap}" for gap in made.left_out)]))
    sheet.buttons.addWidget(kit.button("Show the folder", lambda: visit(made.index.parent)))
    sheet.submit("Open in the browser", lambda: visit(made.index), cancel="Close")
    sheet.open()


async def check(context: WindowContext) -> None:
    if not (folder := await ask_folder(context.window, "The record to check")):
        return
    with context.jobs.showing("Checking the record"), stage("Reading"):
        verdict = await asyncio.to_thread(check_record, folder, context.team, context.profile)
    sheet = kit.Sheet(context.window, verdict.headline, width=560)
    sheet.add(_text([str(folder), *verdict.lines()]))
    sheet.offer("Close", sheet.accept, cancel="")
    sheet.open()


def _text(lines: list[str]) -> QPlainTextEdit:
    text = QPlainTextEdit("\n".join(lines), readOnly=True)
    text.setAccessibleName("Details")
    text.setFixedHeight(160)
    return text
