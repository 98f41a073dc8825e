"""The review dialog: says what is logged, exports it, analyses it, and opens the report.

The work is done by Muster's own `export` and `analyze` commands in child processes, so the window
never stalls, and cancelling is ending a process. Both commands leave whole results or none.
"""

import re
import sys
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QProcess, QStandardPaths, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox, QFileDialog, QProgressBar, QWidget

from live_objects import Team, safe_file_name
from ui import kit
from ui.kit.layouts import panel

_LOGGED = (
    "•  Who did what to which object and when, with a few words of detail",
    "•  When each change reached each laptop, and by which path",
    "•  Who was in reach, how good the links were, and how clocks differed",
    "•  The numbers that sensors reported, including positions",
)
_LEFT_IN = (
    "Times, roles, kinds of action, and sensors’ other numbers",
    "Ids, by which a teammate can tell who is who",
)
_STEP = re.compile(r"\[(\d+)/(\d+)\] (.*)")
_GRACE_MS = 500


class ReviewSheet(kit.Sheet):
    def __init__(self, team: Team, parent: QWidget) -> None:
        intro = "Make a report of what the whole team did. It stays on this laptop."
        super().__init__(parent, "Review this session", intro, width=520)
        self._team = team
        self._process: QProcess | None = None

        self.content = QCheckBox(
            "Include the details of actions, which may quote what people wrote"
        )
        self.pseudonyms = QCheckBox("Hide who and where: use pseudonyms, and leave out positions")
        self.positions = QCheckBox("Keep exact positions all the same")
        self.left_in = kit.label(tone="quiet")
        self._hiding = panel(kit.column(self.positions, self.left_in, margin=(kit.XL, 0, 0, 0)))
        self._usual = self._usual_folder()
        self.folder = kit.field("Folder", self._usual)
        for box in (self.content, self.pseudonyms, self.positions):
            box.toggled.connect(self._suggest_folder)
            box.toggled.connect(self._say_what_is_left)
        place = kit.row(kit.label("Folder"), self.folder, kit.button("Choose…", self._choose))
        self._form = panel(kit.column(self.content, self.pseudonyms, self._hiding, place))
        self.status = kit.label(tone="quiet")
        self._bar = QProgressBar(textVisible=False)
        self._bar.setAccessibleName("Progress")
        self._bar.setFixedHeight(6)

        logged = kit.heading("What every laptop logs", 13), kit.label("\n".join(_LOGGED))
        self.add(*logged, self._form, kit.column(self._bar, self.status))
        self.go = self.offer("Make the report", self._export)
        self._say_what_is_left()
        self._show_busy(False)

    def done(self, result: int) -> None:
        if process := self._process:
            self._process = None
            process.terminate()
            if not process.waitForFinished(_GRACE_MS):
                process.kill()
                process.waitForFinished()
        super().done(result)

    def _chosen(self) -> list[str]:
        switches = {"content": self.content, "pseudonyms": self.pseudonyms}
        if self.pseudonyms.isChecked():
            switches["positions"] = self.positions
        return [name for name, box in switches.items() if box.isChecked()]

    def _say_what_is_left(self) -> None:
        risks = {
            self.positions: "Exact positions",
            self.content: "What people wrote, which may name anyone or anywhere",
        }
        kept = [*(words for box, words in risks.items() if box.isChecked()), *_LEFT_IN]
        self.left_in.setText("\n•  ".join(["Left in:", *kept]))
        self._hiding.setVisible(self.pseudonyms.isChecked())

    def _usual_folder(self) -> str:
        """Each set of choices has its own, so that no real name lies beside the pseudonyms."""
        place = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
        name = " with ".join([f"{safe_file_name(self._team.name)} review", *self._chosen()])
        return str(Path(place, "Muster", name))

    def _suggest_folder(self) -> None:
        if self.folder.text() == self._usual:
            self._usual = self._usual_folder()
            self.folder.setText(self._usual)

    def _choose(self) -> None:
        dialog = QFileDialog(self, "Folder for the review", str(Path(self.folder.text()).parent))
        dialog.setFileMode(QFileDialog.FileMode.Directory)
        dialog.fileSelected.connect(self.folder.setText)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _export(self) -> None:
        if not self.folder.text().strip():
            self.complain("Choose a folder for the report.")
            return
        out = Path(self.folder.text().strip()).expanduser().absolute()
        logs = out / "logs"
        profile = [f"--home={self._team.home}", f"--team={self._team.id}"]

        def analyse() -> None:
            self._run("Starting Spark", ["analyze", str(logs), f"--out={out}", "--steps"], show)

        def show() -> None:
            report = out / "report.html"
            if QDesktopServices.openUrl(QUrl.fromLocalFile(report)):
                self.accept()
            else:
                self._show_busy(False)
                self.complain(f"The report is ready, but no browser opened it. It is {report}")

        self._show_busy(True)
        options = [*profile, *(f"--{name}" for name in self._chosen())]
        self._run("Collecting the team’s logs", ["export", str(logs), *options], analyse)

    def _run(self, status: str, arguments: list[str], then: Callable[[], None]) -> None:
        self.status.setText(f"{status}…")
        self._bar.setRange(0, 0)
        process = self._process = QProcess(self)
        process.setReadChannel(QProcess.ProcessChannel.StandardError)
        said = [f"Muster’s {arguments[0]} command ended unexpectedly."]

        def read() -> None:
            while process.canReadLine():
                line = bytes(process.readLine().data()).decode(errors="replace").strip()
                if step := _STEP.fullmatch(line):
                    self._bar.setRange(0, int(step[2]))
                    self._bar.setValue(int(step[1]))
                    self.status.setText(step[3])
                elif line:
                    said.append(line)

        def ended(well: bool) -> None:
            if self._process is not process:
                return
            self._process = None
            read()
            if well:
                then()
            else:
                self._show_busy(False)
                self.complain(said[-1].removeprefix("muster: "))

        def failed(error: QProcess.ProcessError) -> None:
            if error == QProcess.ProcessError.FailedToStart:
                said.append(process.errorString())
            ended(False)

        process.readyReadStandardError.connect(read)
        process.errorOccurred.connect(failed)
        process.finished.connect(lambda code: ended(code == 0))
        # -P: a folder named `app` where the user happens to be must not stand in for Muster's.
        process.start(sys.executable, ["-P", "-X", "utf8", "-m", "app", *arguments])

    def _show_busy(self, busy: bool) -> None:
        self._form.setEnabled(not busy)
        self.go.setEnabled(not busy)
        self._bar.setVisible(busy)
        self.status.setVisible(busy)
        self.complain("")
