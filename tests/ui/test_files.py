"""Files, the clipboard and sources, in and out."""

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt
from PySide6.QtGui import QDragEnterEvent, QDragMoveEvent, QDropEvent, QImage
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit

from live_objects.testing import until
from tests.ui.kit import LEFT, NO_KEYS, files, pick, press
from ui import limits
from ui.board.drops import objects_data
from ui.dialogs.preview import PreviewDialog
from ui.dialogs.source import SourceDialog

SPOT = QPointF(500, 300)


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


@pytest.fixture
def clipboard(qapp):
    qapp.clipboard().clear()  # another file's tests may have run in this process
    yield qapp.clipboard()
    qapp.clipboard().clear()


async def test_a_text_file_is_previewed_only_if_it_is_not_unicode(user, tmp_path):
    for name, encoding in (("new.md", "utf-8"), ("old.md", "cp1252")):
        (tmp_path / name).write_text("21 °C, café au lait", encoding)
        user.drop(files(tmp_path / name), SPOT)
    await user.tile("new")
    assert (await user.dialog(PreviewDialog)).windowTitle() == "Add old.md"


async def test_dropped_files_land_side_by_side_and_a_bad_one_stops_no_other(user, write, tmp_path):
    user.drop(files(write("a.pad", "A"), tmp_path, write("b.pad", "B")), SPOT)
    first, second = await user.tile("a"), await user.tile("b")
    assert first.frame.contains(SPOT)
    assert not first.frame.intersects(second.frame)
    assert second.body.object.fields["text"] == "B"
    assert "is a folder" in user.toast

    user.drop(files(*[tmp_path / "a.pad"] * (limits.FILES_PER_DROP + 1)), SPOT)
    assert user.toast == "Add at most 100 files at a time."


async def test_a_wrong_guess_is_shown_and_put_right_before_anything_is_made(user, write):
    user.drop(files(write("run.probe", "time;load\n1;2\n")), SPOT)
    dialog = await user.dialog(PreviewDialog)
    assert dialog.error.text() == "run.probe has only one column."
    assert (dialog.go.isEnabled(), len(user.team.objects())) == (False, 1)

    dialog.form.fields["separator"].setCurrentText(";")
    await until(dialog.go.isEnabled)
    assert (dialog.sample.item(0, 1).text(), dialog.notes.toPlainText()) == ("2", "1 rows")
    press(dialog, "Add to the board")
    probe = (await user.tile("run")).body.object
    assert probe.fields["run.probe"] == [["time", "load"], ["1", "2"]]


async def test_a_file_can_be_read_as_another_type_or_not_at_all(user, write):
    path = write("run.probe", "a,b\n")
    user.drop(files(path), SPOT)
    dialog = await user.dialog(PreviewDialog)
    assert dialog.form.fields["separator"].currentText() == ",  (guessed)"
    press(dialog, "Cancel")
    await until(lambda: not user.window.context.jobs.labelled)
    assert len(user.team.objects()) == 1

    user.drop(files(path), SPOT)
    dialog = await user.dialog(PreviewDialog)
    dialog.kinds.setCurrentText("Pad")
    await until(dialog.go.isEnabled)
    press(dialog, "Add to the board")
    await until(user.names)
    assert [info.type for info in user.team.objects()] == ["board", "pad"]


async def test_a_file_still_lands_where_it_was_dropped_after_a_change_of_board(user, write):
    first = user.board
    user.drop(files(write("run.probe", "a,b\n")), SPOT)
    dialog = await user.dialog(PreviewDialog)
    user.window.boards.choose(user.team.create("board", "Other").id)
    await until(lambda: user.board is not first)
    press(dialog, "Add to the board")
    await until(lambda: first.tiles and not user.window.context.jobs.labelled)
    assert user.names() == []


async def test_a_file_dropped_on_a_tile_goes_into_it_but_replaces_no_other(user, write):
    tile = await user.put("pad", "Pad", 0, 0)
    user.drop(files(write("more.pad", "more")), user.title(tile))
    await until(lambda: user.toast == "Added more.pad.")
    assert (user.names(), tile.body.object.fields["text"]) == (["Pad"], "more")

    tile = await user.put("file", "Held", 300, 0)
    user.drop(files(write("a.bin", "first"), write("b.bin", "\0\1\2")), user.title(tile))
    await until(lambda: len(user.names()) == 3 and not user.window.context.jobs.labelled)
    assert await tile.body.object.content.read() == b"first"


async def test_a_view_that_asks_for_a_file_gets_it_though_the_last_move_had_no_data(user, write):
    tile = await user.put("pad", "Pad", 400, 240)
    view = tile.body.view
    await until(lambda: view.isVisible() and view.width() == tile.body.width())
    middle = tile.body.graphicsProxyWidget().mapToScene(QPointF(view.geometry().center()))
    at, copy = QPointF(user.canvas.mapFromScene(middle)), Qt.DropAction.CopyAction
    data, late = files(write("photo.xyz", "")), QMimeData()
    data.setText("photo.xyz")
    for kind, held in ((QDragEnterEvent, data), (QDragMoveEvent, late), (QDropEvent, data)):
        QApplication.sendEvent(user.canvas.viewport(), kind(at, copy, held, LEFT, NO_KEYS))
    assert view.text() == "photo.xyz"


async def test_a_cancelled_import_leaves_no_half_object_on_the_board(user, write):
    user.drop(files(write("long.probe", "a,b\nstall,1\n")), SPOT)
    press(await user.dialog(PreviewDialog), "Add to the board")
    await user.tile("long")
    assert user.window.footer.job.text() == "Adding long.probe…"
    press(user.window.footer, "Cancel")
    await until(lambda: not user.names())


async def test_text_cells_and_images_are_pasted_as_objects(user, clipboard):
    user.keys("Ctrl+V")
    assert "nothing to paste" in user.toast
    picture = QImage(8, 8, QImage.Format.Format_RGB32)
    picture.fill(Qt.GlobalColor.red)
    clipboard.setText("\tAn indented line — é😀")
    user.keys("Ctrl+V")
    document = (await user.tile("Pasted text")).body.object
    await until(lambda: document.text == "\tAn indented line — é😀")
    clipboard.setImage(picture)
    user.keys("Ctrl+V")
    await until(lambda: len(user.names()) == 2)

    cells = QMimeData()
    cells.setText("Team\tArea\nAlpha\tRidge\n")
    cells.setImageData(picture)
    clipboard.setMimeData(cells)
    user.keys("Ctrl+V")
    await until(lambda: len(user.names()) == 3)
    assert [info.type for info in user.team.objects()] == ["board", "document", "image", "table"]


async def export(user, tile, path):
    pick(user.menu(tile), "Export", "As text (.txt)…")
    dialog = await user.dialog(QFileDialog)
    proposed = dialog.findChild(QLineEdit).text()
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
    dialog.findChild(QLineEdit).setText(str(path))
    dialog.accept()
    return proposed


async def test_an_export_is_whole_or_leaves_the_old_file(user, tmp_path):
    tile = await user.put("pad", "../../plan", 0, 0, text="whole")
    (folder := tmp_path / "out").mkdir()
    assert "/" not in await export(user, tile, folder / "plan.txt")
    await until(lambda: user.toast.startswith("Saved"))
    tile.body.object.fields["text"] = "half"
    await export(user, tile, folder / "plan.txt")
    await until(lambda: user.toast == "The rest is missing.")
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"plan.txt": "whole"}


async def test_what_this_laptop_shares_is_in_plain_sight_and_one_click_stops_it(user):
    tile = await user.put("probe", "Probe", 0, 0)
    pick(user.menu(tile), "Share from this laptop…")
    dialog = await user.dialog(SourceDialog)
    dialog.spec.setText("port:gone")
    press(dialog, "Start sharing")
    await until(lambda: dialog.error.text() == "There is no such port.")
    dialog.spec.setText("port:2")
    dialog.form.fields["rate"].setText("3")
    press(dialog, "Start sharing")

    (strip,) = (await until(lambda: user.window.strips.sharing)).values()
    await until(
        lambda: strip.words.text() == "You are sharing port:2 into “Probe” · 3 rows a second"
    )
    assert tile.body.object.fields["rate"] == "3"
    user.window.commands.run("maximise")
    await until(lambda: user.page.maximised)
    press(strip, "Stop")
    await until(lambda: not user.team.sharing and not user.window.strips.sharing)

    await user.team.share(tile.body.object, "port:flaky")
    await until(lambda: user.toast == "Stopped sharing port:flaky: It was unplugged.")


@pytest.mark.parametrize("dropped", ["object", "file"])
async def test_undo_after_a_drop_takes_that_back_and_not_earlier_typing(user, tmp_path, dropped):
    pad = await user.put("pad", "Pad", 0, 0)
    user.click(pad.frame.center())
    user.type("abc")
    (path := tmp_path / "Other.pad").write_text("words")
    other = [user.team.create("pad", "Other").id] if dropped == "object" else []
    await until(lambda: all(key in user.window.context.objects for key in other))
    user.drop(objects_data(user.team, other) if other else files(path), QPointF(500, 300))
    await user.tile("Other")
    user.keys("Ctrl+Z")
    assert (pad.body.view.text(), user.names()) == ("abc", ["Pad"])
