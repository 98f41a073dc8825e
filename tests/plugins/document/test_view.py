import pytest
from PySide6.QtCore import QMimeData, Qt
from PySide6.QtGui import QDesktopServices, QFont, QGuiApplication
from PySide6.QtTest import QTest

from live_objects.testing import until
from plugins.document.changes import draw_version
from plugins.document.page import _box
from tests.plugins.editing import focus, press, shared, type_text
from ui import kit


@pytest.fixture
async def view(crew, show):
    return show(crew[0].create("document", "Plan"))


def box_of(editor, block):
    return _box(editor.look.style_of(block), editor._first_row(block)).center().toPoint()


def click(editor, point, modifier=Qt.KeyboardModifier.NoModifier):
    QTest.mouseClick(editor.viewport(), Qt.MouseButton.LeftButton, modifier, point)


async def test_typing_makes_headings_lists_and_emphasis(view):
    editor = view.editor
    type_text(editor, "# Plan\nGo ")
    press(editor, "Ctrl+B")
    type_text(editor, "north")
    press(editor, "Ctrl+B")
    type_text(editor, ".\n1. one\n\tinner\n\ntwo\n\n[] fuel")
    assert editor.model.markdown == (
        "# Plan\n\nGo **north**.\n\n1. one\n   1. inner\n2. two\n- [ ] fuel\n"
    )
    assert editor.mirror.select(9, 10).charFormat().fontWeight() == QFont.Weight.Bold
    press(editor, "Home")
    press(editor, "Backspace")
    assert editor.model.markdown.endswith("2. two\n\nfuel\n")


async def test_a_new_line_starts_without_emphasis(view):
    press(view.editor, "Ctrl+I")
    type_text(view.editor, "one\ntwo")
    assert view.editor.model.markdown == "*one*\n\ntwo\n"


async def test_a_click_ticks_for_everyone(crew, show):
    mine, theirs = (show(each).editor for each in await shared(crew, "document"))
    mine.model.add_markdown("Before firing:\n- [ ] Fuel")
    await crew.settle()
    click(theirs, box_of(theirs, theirs.document().lastBlock()))
    await crew.settle()
    assert mine.look.tick_label(mine.look.style_of(mine.document().lastBlock())).startswith(
        crew[1].me.name
    )
    theirs.undo()
    await crew.settle()
    assert mine.look.style_of(mine.document().lastBlock()).tick is None


async def test_a_link_is_made_and_only_a_web_link_opens(view, monkeypatch):
    opened, editor = [], view.editor
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toString()))
    type_text(editor, "the map")
    editor.select(4, 7)
    press(editor, "Ctrl+K")
    type_text(view.address, "example.org/map\n")
    assert editor.model.markdown == "the [map](https://example.org/map)\n"
    editor.model.set_style(0, 3, "link", "file:///etc/hostname")
    for position in (1, 5):
        point = editor.cursorRect(editor.mirror.select(position, position)).center()
        click(editor, point)
        click(editor, point, Qt.KeyboardModifier.ControlModifier)
    assert opened == ["https://example.org/map"]


async def test_copy_and_paste_keep_styles(view):
    editor, source = view.editor, "## A\n\n- **b** c\n"
    editor.model.add_markdown(source)
    press(editor, "Ctrl+A")
    press(editor, "Ctrl+X")
    assert QGuiApplication.clipboard().text() == "A\nb c"
    press(editor, "Ctrl+V")
    assert editor.model.markdown == source

    web = QMimeData()
    web.setHtml("<h1>Web</h1><ol><li>😀 <i>it</i><img src='x.png'></li></ol>")
    press(editor, "Ctrl+A")
    editor.insertFromMimeData(web)
    assert editor.model.markdown == "# Web\n\n1. 😀 *it*\n"
    QGuiApplication.clipboard().clear()


async def test_characters_that_qt_would_alter_stay_in_the_text(view):
    editor, odd = view.editor, "\ufeffa\r\nb\u2029c\ufdd0\xa0\ufffc\x00"
    editor.model.insert(0, odd)
    press(editor, "Ctrl+End")
    type_text(editor, "z")
    assert editor.model.text == odd + "z"


async def test_a_teammates_caret_and_selection_follow_the_text(crew, show):
    mine, theirs = (show(each).editor for each in await shared(crew, "document"))
    type_text(mine, "north ridge")
    await crew.settle()
    focus(theirs)
    theirs.select(6, 11)
    await until(
        lambda: [each.cursor.selectedText() for each in mine.extraSelections()] == ["ridge"]
    )
    mine.model.insert(0, "😀 the ")
    [(member, cursor)] = mine.carets.others
    assert (member.id, cursor.selectedText()) == (crew[1].me.id, "ridge")
    theirs.model.presence.set("caret", [b"junk", 3])
    await until(lambda: not mine.carets.others)


async def test_history_names_authors_marks_their_words_and_restores(crew, show):
    mine, theirs = await shared(crew, "document")
    mine.add_line("Go north", "heading1")
    await crew.settle()
    theirs.insert(3, "far ")
    theirs.set_kind(0, 0, "bullet")
    await crew.settle()
    view = show(mine)
    view.commands["history"].trigger()
    assert view.lone_tile.histories_asked == 1
    history = kit.HistoryDialog(None, mine, draw_version)
    authors = [history.list.item(row).text().split("\n")[0] for row in range(2)]
    assert authors == [crew[1].me.name, crew[0].me.name]
    assert [each.cursor.selectedText() for each in history.preview.extraSelections()] == ["far "]
    history.list.setCurrentRow(1)
    assert history.preview.toPlainText() == "Go north"
    history.restore.click()
    await crew.settle()
    assert theirs.markdown == "# Go north\n"
    assert (view.editor.toPlainText(), view.editor.line_style().kind) == ("Go north", "heading1")


async def test_a_viewer_reads_but_cannot_change_anything(crew, show):
    plan = crew[0].create("document", "Plan")
    plan.add_line("Fuel", "task")
    viewer = await crew.join(role="viewer")
    await crew.settle()
    editor = show(await viewer.get(plan.id, timeout=30)).editor
    type_text(editor, "x\n")
    press(editor, "Ctrl+Alt+5")
    click(editor, box_of(editor, editor.document().begin()))
    assert (editor.toPlainText(), editor.model.markdown) == ("Fuel", "- [ ] Fuel\n")


async def test_history_reaches_a_single_edit(crew):
    mine, _ = await shared(crew, "document")
    for words in ("north", "far ", "Go "):
        mine.insert(0, words)
        await crew.settle()
    history = kit.HistoryDialog(None, mine, draw_version)
    assert history.list.count() == 1
    history.split.click()
    assert (history.list.count(), history.split.isEnabled()) == (3, False)
    history.list.setCurrentRow(1)
    assert [each.cursor.selectedText() for each in history.preview.extraSelections()] == ["far "]
    history.restore.click()
    assert mine.text.strip() == "far north"
