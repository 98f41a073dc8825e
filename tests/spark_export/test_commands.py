"""The commands and the window's dialog, in real processes. None of these gets as far as Spark."""

import subprocess
import sys

import pyarrow.parquet as pq
import pytest
from PySide6.QtCore import QProcess
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QWidget

from live_objects import Profile, open_team
from live_objects.testing import until
from ui.review import ReviewSheet


def muster(*words):
    command = [sys.executable, "-P", "-m", "app", *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture
async def sheet(qt_loop, qtbot, tmp_path):
    await Profile(tmp_path / "home").create_team("Ridge search")
    async with open_team(tmp_path / "home") as team:
        team.create("chat", "Radio").say("a secret")
        team.create("feed", "GPS").append({"lat": 46, "lon": 7})
        await team.saved()
        qtbot.addWidget(window := QWidget())
        sheet = ReviewSheet(team, window)
        sheet.folder.setText(str(tmp_path / "review"))
        sheet.open()
        yield sheet


async def test_the_dialog_exports_as_chosen_and_explains_missing_java(sheet, tmp_path, monkeypatch):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    sheet.pseudonyms.setChecked(True)
    assert sheet.left_in.isVisible()
    assert sheet.left_in.text().startswith("Left in:\n•  Times")
    sheet.go.click()
    assert not sheet.go.isEnabled()
    await until(sheet.error.text, timeout=200)
    assert sheet.error.text().startswith("Spark needs Java")
    assert sheet.go.isEnabled()
    (logs,) = (tmp_path / "review" / "logs").iterdir()
    assert "message" in pq.read_table(logs / "actions")["action"].to_pylist()
    exported = str([pq.read_table(logs / table).to_pylist() for table in ("actions", "names")])
    assert not any(word in exported for word in ("secret", "Radio", "Ridge"))
    assert pq.read_table(logs / "samples")["readings"].to_pylist() == [[]]


async def test_the_dialog_keeps_positions_only_when_asked_and_says_so(sheet, tmp_path, monkeypatch):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    assert not sheet.positions.isVisible()
    sheet.pseudonyms.click()
    sheet.positions.click()
    assert "Exact positions" in sheet.left_in.text()
    sheet.go.click()
    await until(sheet.error.text, timeout=200)
    (logs,) = (tmp_path / "review" / "logs").iterdir()
    assert pq.read_table(logs / "samples")["readings"].to_pylist() == [[("lat", 46), ("lon", 7)]]


async def test_the_dialog_shows_progress_and_opens_the_report(sheet, tmp_path, monkeypatch):
    stand_in, opened = tmp_path / "python", []
    stand_in.write_text("#!/bin/sh\necho '[3/9] Made table links' >&2\n")
    stand_in.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(stand_in))

    def browse(url):
        opened.append((url.toLocalFile(), sheet.status.text()))
        return True

    monkeypatch.setattr(QDesktopServices, "openUrl", browse)
    sheet.go.click()
    await until(lambda: opened)
    assert opened == [(str(tmp_path / "review" / "report.html"), "Made table links")]


async def test_cancelling_ends_the_process_and_starts_no_other(sheet, tmp_path):
    sheet.go.click()
    sheet.findChild(QProcess).waitForStarted()
    sheet.reject()
    assert [each.state() for each in sheet.findChildren(QProcess)] == [
        QProcess.ProcessState.NotRunning
    ]
    assert not (tmp_path / "review" / "report.html").exists()


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["analyze", "absent", "--out", "out"], 1, "absent does not exist"),
        (["analyze", ".", "--out", "out", "--limit", "high"], 2, "thrust=2400"),
        (["sql", ".", "SELECT 1", "--conf", "fast"], 2, "KEY=VALUE"),
    ],
)
def test_mistakes_get_a_short_message(words, status, message):
    done = muster(*words)
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr
