import pytest
from PySide6.QtGui import QGuiApplication

from live_objects import MusterError
from tests.plugins.editing import compose, press, shared, type_text, written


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
