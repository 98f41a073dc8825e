"""A file's tile: its name and size, how far it has arrived, and ways to get it out."""

from pathlib import Path

import qtawesome
from PySide6.QtCore import QEvent, QLocale, QSize, QStandardPaths, Qt, QUrl
from PySide6.QtGui import QAction, QDesktopServices, QPalette, QResizeEvent
from PySide6.QtWidgets import (
    QFileDialog,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QProgressBar,
    QPushButton,
    QWidget,
)

from live_objects import Tile
from plugins.file.model import File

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
        self._icon = QLabel()
        self.title = QLabel(textFormat=Qt.TextFormat.PlainText)
        self.title.setMinimumWidth(1)
        self.title.setStyleSheet("font-weight: 600;")
        self.status = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.status.setForegroundRole(QPalette.ColorRole.PlaceholderText)
        self.progress = QProgressBar(maximum=1000, textVisible=False)
        self.progress.setMaximumHeight(6)
        self.progress.setAccessibleName("Arrived so far")
        self.open, self.save = QPushButton("Open"), QPushButton("Save a copy…")
        self.choose = QPushButton("Choose a file…")
        self.open.clicked.connect(lambda: tile.spawn(self._open()))
        self.save.clicked.connect(self._ask_where)
        self.choose.clicked.connect(self._ask_which)
        self._replace = QAction("Replace the file…", self)
        self._replace.triggered.connect(self._ask_which)
        self.addAction(self._replace)

        buttons = QHBoxLayout()
        buttons.setContentsMargins(0, 8, 0, 0)
        buttons.setSpacing(8)
        for button in (self.open, self.save, self.choose):
            buttons.addWidget(button)
        buttons.addStretch()
        layout = QGridLayout(self)
        layout.setContentsMargins(16, 8, 16, 8)
        layout.setHorizontalSpacing(12)
        layout.setVerticalSpacing(4)
        layout.addWidget(self._icon, 1, 0, 2, 1)
        for row, part in enumerate((self.title, self.status, self.progress), 1):
            layout.addWidget(part, row, 1)
        layout.addLayout(buttons, 4, 1)
        layout.setColumnStretch(1, 1)
        layout.setRowStretch(0, 1)
        layout.setRowStretch(5, 1)
        tile.hold(file.content.subscribe(self._refresh))
        tile.hold(file.details.subscribe(lambda keys: self._refresh()))
        tile.hold(file.team.subscribe(lambda topic: self._refresh()))
        tile.on_visible(lambda visible: self._refresh())
        self._refresh()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self.layout():
            self._refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if not self._tile.visible:
            return
        file, content = self._file, self._file.content
        held = content.size is not None
        whole = held and content.progress >= 1
        icon = _ICONS.get(Path(file.file_name).suffix.lower())
        glyph = qtawesome.icon(f"ph.{icon or 'file'}", color=self.palette().link().color())
        self._icon.setPixmap(glyph.pixmap(QSize(40, 40), 2))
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
        size = QLocale().formattedDataSize(content.size, 1, QLocale.DataSizeFormat.DataSizeSIFormat)
        if content.progress >= 1:
            copies = f"on {content.copies} laptops" if content.copies > 1 else "only on this laptop"
            return f"{size}, {copies}"
        verb = "Arriving" if self._file.team.peers else "Waiting for a teammate who has it"
        return f"{verb}: {int(content.progress * 100)}% of {size}"

    async def _open(self) -> None:
        folder = _downloads()
        folder.mkdir(parents=True, exist_ok=True)
        path = await self._file.save(folder)
        # Checked on the saved copy, because a teammate can rename the file at any moment.
        if path.suffix.lower() not in _ICONS or not QDesktopServices.openUrl(
            QUrl.fromLocalFile(path)
        ):
            self._tile.notify(f"Nothing here opens it. It is saved as {path}.")

    def _ask_where(self) -> None:
        dialog = QFileDialog(self._tile.window(), "Save a copy", str(_downloads()))
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.selectFile(self._file.file_name)
        dialog.fileSelected.connect(lambda path: self._tile.spawn(self._file.save(path)))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _ask_which(self) -> None:
        dialog = QFileDialog(self._tile.window(), "Choose a file")
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        dialog.fileSelected.connect(lambda path: self._tile.spawn(self._file.load(path)))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()


def _downloads() -> Path:
    return Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DownloadLocation))
