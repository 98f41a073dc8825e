"""Ask for files to open, or for a place to save one. `kinds` is like "Pictures (*.png *.jpg)"."""

from pathlib import Path

from PySide6.QtCore import QStandardPaths
from PySide6.QtWidgets import QFileDialog, QToolButton, QWidget

from ui.kit import theme
from ui.kit.dialogs import accepted

_FILE_DIALOG_ICONS = {
    "backButton": "ph.arrow-left",
    "forwardButton": "ph.arrow-right",
    "toParentButton": "ph.arrow-up",
    "newFolderButton": "ph.folder-plus",
    "listModeButton": "ph.list",
    "detailModeButton": "ph.table",
}


async def ask_files(parent: QWidget | None, title: str, kinds: str = "") -> list[Path]:
    dialog = QFileDialog(parent, title, filter=kinds)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
    return await _chosen(dialog)


async def ask_file(parent: QWidget | None, title: str, kinds: str = "") -> Path | None:
    dialog = QFileDialog(parent, title, filter=kinds)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    return next(iter(await _chosen(dialog)), None)


async def ask_folder(parent: QWidget | None, title: str) -> Path | None:
    dialog = QFileDialog(parent, title)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    return next(iter(await _chosen(dialog)), None)


async def ask_save(
    parent: QWidget | None, title: str, name: str, kinds: str = "", *, folder: Path | None = None
) -> Path | None:
    """Suggests `name`, whose suffix is added to a name that is typed without one."""
    dialog = QFileDialog(parent, title, str(folder or ""), kinds)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(Path(name).suffix.lstrip("."))
    dialog.selectFile(name)
    return next(iter(await _chosen(dialog)), None)


def downloads() -> Path:
    return Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DownloadLocation))


async def _chosen(dialog: QFileDialog) -> list[Path]:
    # Where the desktop has no file dialog to lend, Qt shows its own, with icons from another age.
    dialog.resize(820, 520)
    for name, icon in _FILE_DIALOG_ICONS.items():
        if button := dialog.findChild(QToolButton, name):
            button.setIcon(theme.icon(icon))
    try:
        return [Path(name) for name in dialog.selectedFiles()] if await accepted(dialog) else []
    finally:
        dialog.deleteLater()
