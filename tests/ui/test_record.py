"""The hand-over record, from the Team menu."""

from PySide6.QtWidgets import QFileDialog, QPlainTextEdit

from live_objects.testing import until
from tests.ui.kit import press
from ui import kit
from ui.dialogs.record import RecordSheet


async def make(user, folder):
    user.window.commands.run("record")
    sheet = await user.dialog(RecordSheet)
    sheet.folder.setText(str(folder))
    press(sheet, "Make the record")
    return sheet


async def read_and_close(user, title):
    def shown():
        sheets = user.window.findChildren(kit.Sheet)
        return next((s for s in sheets if s.isVisible() and s.windowTitle() == title), None)

    text = (sheet := await until(shown)).findChild(QPlainTextEdit).toPlainText()
    press(sheet, "Close")
    return text


async def test_a_record_is_made_refused_a_second_time_and_checked(user, tmp_path):
    await user.put("note", "Plan", 100, 100)
    await make(user, out := tmp_path / "record")
    assert "Fingerprint" in await read_and_close(user, "The record is ready")
    again = await make(user, out)
    assert "is not empty" in again.error.text()
    again.reject()
    (out / "pages/Plan.html").unlink()
    user.window.commands.run("check_record")
    dialog = await user.dialog(QFileDialog)
    dialog.setDirectory(str(out))
    dialog.accept()
    said = await read_and_close(user, "This record has been altered")
    assert "Signed by Member 0" in said
    assert "removed: pages/Plan.html" in said


async def test_cancel_leaves_nothing(user, tmp_path):
    for number in range(60):
        user.team.create("note", f"Note {number}")
    await make(user, out := tmp_path / "record")
    await until(lambda: any(out.rglob("*.txt")))
    [(task, label)] = user.window.context.jobs.labelled.items()
    assert label == "Making the record"
    task.cancel()
    await until(task.done)
    assert not out.exists()


async def test_in_a_replay_it_is_of_the_moment_shown(crew, user, tmp_path):
    await user.put("note", "Early", 100, 100)
    user.team.flush()
    then = user.team.clock.now() + 5
    await crew.suspend(10)
    await user.put("note", "Late", 500, 100)
    user.window.playback.go(then)
    await until(lambda: user.page and user.names() == ["Early"])
    await make(user, out := tmp_path / "record")
    await read_and_close(user, "The record is ready")
    assert sorted(each.stem for each in (out / "pages").iterdir()) == ["Board", "Early"]
