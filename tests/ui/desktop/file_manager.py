"""The least of a file manager: it drags the file it holds, and holds a copy of what is dropped.

Usage: file_manager.py FILE X Y. It prints "ready", and then the name of each file dropped on it.
Each line on its standard input is JSON: {"hold": PATH}, or {"copy": TEXT} for the clipboard.
"""

import json
import shutil
import sys
from pathlib import Path

from PySide6.QtCore import QMimeData, QSocketNotifier, Qt, QUrl
from PySide6.QtGui import QDrag
from PySide6.QtWidgets import QApplication, QLabel


class Folder(QLabel):
    def __init__(self, path):
        super().__init__(acceptDrops=True)
        self.path = path
        QSocketNotifier(0, QSocketNotifier.Type.Read, self).activated.connect(self.obey)

    def obey(self):
        match json.loads(sys.stdin.readline() or "null"):
            case {"hold": path}:
                self.path = Path(path)
            case {"copy": text}:
                QApplication.clipboard().setText(text)
            case _:
                QApplication.quit()
        print("ready", flush=True)

    def mouseMoveEvent(self, event):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(self.path)])
        drag = QDrag(self)
        drag.setMimeData(data)
        drag.exec(Qt.DropAction.CopyAction)

    def dragEnterEvent(self, event):
        if event.source() is None:
            event.acceptProposedAction()
            self.path.with_name("hovering").touch()

    def dropEvent(self, event):
        self.path = Path(shutil.copy(event.mimeData().urls()[0].toLocalFile(), self.path.parent))
        event.acceptProposedAction()
        print(self.path.name, flush=True)

    def paintEvent(self, event):
        if not self.text():
            self.setText("Files")
            print("ready", flush=True)
        super().paintEvent(event)


if __name__ == "__main__":
    app = QApplication([])
    folder = Folder(Path(sys.argv[1]))
    folder.setGeometry(int(sys.argv[2]), int(sys.argv[3]), 200, 60)
    folder.show()
    app.exec()
