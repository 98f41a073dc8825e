"""A file's tile: its name and size, how far it has arrived, and ways to get it out."""

from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QResizeEvent
from PySide6.QtWidgets import QProgressBar, QWidget

from live_objects import Tile, wording
from plugins.file.model import File
from ui import kit

# Only these are handed to another program. Anything else, which might run, can only be saved.
_OPENABLE = {
    "file-pdf": ".pdf",
    "file-doc": ".docx .odt",
    "file-xls": ".xlsx .ods",
    "file-ppt": ".pptx .odp",
    "file-text": ".txt .md .log",
    "file-zip": ".zip",
    "file-image": ".png .jpg .jpeg .heic",
    "file-audio": ".mp3 .wav .ogg .flac .m4a",
    "file-video": ".mp4 .mov .webm .mkv",
}
_ICONS = {suffix: icon for icon, suffixes in _OPENABLE.items() for suffix in suffixes.split()}


class FileView(QWidget):
    def __init__(self, file: File, tile: Tile) -> None:
        super().__init__()
        self._file, self._tile = file, tile
        self._icon = kit.Glyph("ph.file", "link", 40)
        self.title = kit.label(bold=True)
        self.title.setMinimumWidth(1)
        self.status = kit.label(tone="quiet", wrap=True)
        self.progress = QProgressBar(maximum=1000, textVisible=False)
        self.progress.setMaximumHeight(6)
        self.progress.setAccessibleName("Arrived so far")
        self.open = kit.button("Open", lambda: tile.spawn(self._open()))
        self.save = kit.button("Save a copy…", lambda: tile.spawn(self._save()))
        self._replace = kit.action(self, "Replace the file…", lambda: tile.spawn(self._choose()))
        self.choose = kit.button("Choose a file…", self._replace.trigger)

        words = kit.column(self.title, self.status, self.progress, gap=kit.XS)
        about = kit.row(self._icon, words, gap=kit.M)
        about.setStretch(1, 1)
        buttons = kit.row(self.open, self.save, self.choose, kit.STRETCH)
        buttons.setContentsMargins(self._icon.width() + kit.M, kit.XS, 0, 0)
        self.setLayout(kit.column(kit.STRETCH, about, buttons, kit.STRETCH, margin=kit.L))
        outdate = tile.watch(file, self._refresh)
        tile.hold(file.content.subscribe(outdate))
        tile.hold(file.team.subscribe(outdate))  # whether anybody is there to send it

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        file, content = self._file, self._file.content
        held = content.size is not None
        whole = held and content.progress >= 1
        icon = _ICONS.get(Path(file.file_name).suffix.lower())
        self._icon.set_icon(f"ph.{icon or 'file'}", "link")
        name = file.file_name if held else "No file yet"
        room = self.width() - 100
        self.title.setText(self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, room))
        self.status.setText(self._status())
        self.progress.setVisible(held and not whole)
        self.progress.setValue(round(content.progress * 1000))
        self.open.setVisible(whole and icon is not None)
        self.save.setVisible(whole)
        self.choose.setVisible(not held and file.writable)
        self._replace.setEnabled(file.writable)

    def _status(self) -> str:
        content = self._file.content
        if content.size is None:
            return "Drop one here to share it."
        size = wording.file_size(content.size)
        if content.progress >= 1:
            copies = f"on {content.copies} laptops" if content.copies > 1 else "only on this laptop"
            return f"{size}, {copies}"
        verb = "Arriving" if self._file.team.peers else "Waiting for a teammate who has it"
        return f"{verb}: {int(content.progress * 100)}% of {size}"

    async def _open(self) -> None:
        folder = kit.downloads()
        folder.mkdir(parents=True, exist_ok=True)
        path = await self._file.save(folder)
        # Checked on the saved copy, because a teammate can rename the file at any moment.
        if path.suffix.lower() not in _ICONS or not QDesktopServices.openUrl(
            QUrl.fromLocalFile(path)
        ):
            self._tile.notify(f"Nothing here opens it. It is saved as {path}.")

    async def _save(self) -> None:
        window, name = self._tile.window(), self._file.file_name
        if path := await kit.ask_save(window, "Save a copy", name, folder=kit.downloads()):
            await self._file.save(path)

    async def _choose(self) -> None:
        if path := await kit.ask_file(self._tile.window(), "Choose a file"):
            await self._file.load(path)
