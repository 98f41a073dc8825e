import pytest
from PySide6.QtGui import QGuiApplication

from live_objects import MusterError
from live_objects.testing import until
from tests.plugins.editing import compose, press, reopened, shared, type_text, written


@pytest.fixture
async def notes(crew):
    return await shared(crew, "note")


async def test_two_type_at_once_and_undo_takes_back_only_ones_own(crew, notes, show):
    mine, theirs = map(show, notes)
    notes[1].text = "😀"
    await crew.settle()
    press(mine, "End")
    type_text(mine, "😁")
    type_text(theirs, "a\n")
    await crew.settle()
    assert mine.toPlainText() == theirs.toPlainText() == "a\n😀😁"
    press(mine, "Ctrl+Z")
    await crew.settle()
    assert await written(notes[1]) == "a\n😀".encode()


async def test_a_composition_survives_a_remote_edit(crew, notes, show):
    view = show(notes[0])
    type_text(view, "to ")
    compose(view, "にほん")
    await crew.settle()
    notes[1].text = "go\nto "
    await crew.settle()
    assert view.textCursor().block().layout().preeditAreaText() == "にほん"
    compose(view, commit="日本")
    assert view.toPlainText() == notes[0].text == "go\nto 日本"


async def test_the_colour_is_shared(crew, notes, show):
    mine, theirs = map(show, notes)
    yellow = theirs.grab().toImage().pixelColor(300, 300)
    next(action for action in mine.actions() if action.text() == "Blue").trigger()
    await crew.settle()
    blue = theirs.grab().toImage().pixelColor(300, 300)
    assert yellow.red() > yellow.blue()
    assert blue.blue() > blue.red()
    with pytest.raises(MusterError, match="yellow"):
        notes[0].colour = "plaid"


async def test_words_shrink_to_fit_and_too_many_are_refused(notes, show):
    view = show(notes[0], 240, 200)
    large = view.document().defaultFont().pixelSize()
    notes[0].text = text = "word " * 40
    assert view.document().defaultFont().pixelSize() < large
    QGuiApplication.clipboard().setText("x" * 5000)
    press(view, "Ctrl+V")
    assert view.toPlainText() == notes[0].text == text


@pytest.mark.parametrize("kind", ["note", "document"])
@pytest.mark.parametrize("odd", ["\r\n", "\u2029", "\ufeff", "\xa0\u2028\ufdd0"], ids=ascii)
async def test_a_key_changes_only_what_was_typed(crew, show, kind, odd):
    mine, theirs = await shared(crew, kind)
    mine.body.rewrite(text := f"{odd}Alpha{odd}Bravo{odd}Charlie")
    await crew.settle()
    editor = getattr(view := show(mine), "editor", view)
    press(editor, "Ctrl+End")
    type_text(editor, "x")
    theirs.body.insert(text.index("Bravo") + 5, " is back")
    await crew.settle()
    text = f"{odd}Alpha{odd}Bravo is back{odd}Charliex"
    assert mine.text == text
    for keys in ("Ctrl+A", "Ctrl+C", "Ctrl+End"):
        press(editor, keys)
    assert not {"␍", "\u2060", "\ufffd"} & set(QGuiApplication.clipboard().text())
    QGuiApplication.clipboard().setText("a\ufeffb")
    press(editor, "Ctrl+V")
    theirs.body.insert(0, "!")
    await crew.settle()
    type_text(editor, "y")
    assert mine.text == f"!{text}a\ufeffby"


@pytest.mark.parametrize("kind", ["note", "document"])
async def test_the_place_being_read_survives_a_change_of_board(crew, show, kind):
    obj = crew[0].create(kind, "Long")
    obj.body.rewrite("line\n" * 300)
    bar = getattr(view := show(obj), "editor", view).verticalScrollBar()
    await until(lambda: bar.maximum() > 2000)
    bar.setValue(2000)
    again = reopened(show, obj, view)
    await until(lambda: getattr(again, "editor", again).verticalScrollBar().value() == 2000)


async def test_a_template_keeps_only_the_structure_of_notes_documents_and_chats(crew):
    team = crew[0]
    board = await team.get("Board")
    note, plan, chat = (team.create(kind, kind) for kind in ("note", "document", "chat"))
    note.text, note.colour = "Subject: age 71, diabetic", "blue"
    plan.add_markdown("Subject is Ann\n\n# Kit\n\nCall her son\n\n- [ ] Radios\n- [ ] Water")
    plan.tick("Radios")
    chat.say("Subject found")
    for obj in (note, plan, chat):
        board.place(obj)
    tiles = (await team.duplicate(board, "Case 2")).tiles.values()
    copies = {obj.type: obj for obj in [await team.get(tile.object) for tile in tiles]}
    assert (copies["note"].text, copies["note"].colour) == ("", "blue")
    assert copies["document"].markdown == "# Kit\n\n- [ ] Radios\n- [ ] Water\n"
    assert (copies["chat"].messages, len(chat.messages)) == ([], 1)
