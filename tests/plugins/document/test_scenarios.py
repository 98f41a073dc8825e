"""The ways in which shared editors fail their users, each tried on real widgets."""

import asyncio
import gzip
import json
import random

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtGui import QGuiApplication

from live_objects.testing import SimulatedTeam, until
from plugins.document.page import DocumentPage
from tests.plugins.editing import compose, focus, press, shared, type_text

FAMILY = "👩‍👩‍👧"


@pytest.fixture
async def editors(crew, show):
    return [show(document).editor for document in await shared(crew, "document")]


def texts(editors):
    return {text for each in editors for text in (each.toPlainText(), each.model.text)}


def formats(page):
    cursors = (page.mirror.select(at, at + 1) for at in range(len(page.toPlainText())))
    return [
        (page.look.style_of(each.block()), each.charFormat())
        for each in (page.mirror.select(0, 0), *cursors)
    ]


async def test_an_emoji_is_typed_before_another(crew, editors):
    mine, theirs = editors
    type_text(mine, "😀")
    await crew.settle()
    press(mine, "Home")
    type_text(mine, "😁")
    press(theirs, "End")
    type_text(theirs, "!")
    await crew.settle()
    assert texts(editors) == {"😁😀!"}


async def test_a_joined_emoji_is_deleted_while_a_teammate_types(crew, editors):
    mine, theirs = editors
    type_text(mine, f"a{FAMILY}")
    await crew.settle()
    crew.partition([0], [1])
    press(mine, "Backspace")
    press(theirs, "End")
    type_text(theirs, "🙂b")
    crew.heal()
    await crew.settle()
    assert texts(editors) == {"a🙂b"}


@pytest.mark.parametrize("arriving", ["北 ", "one\ntwo "])
async def test_a_composition_survives_a_remote_edit_and_commits_once(crew, editors, arriving):
    mine, theirs = editors
    type_text(mine, "to ")
    compose(mine, "に")
    compose(mine, "にほん")
    await crew.settle()
    assert theirs.toPlainText() == "to "
    theirs.model.insert(0, arriving)
    await crew.settle()
    cursor = mine.textCursor()
    assert cursor.block().layout().preeditAreaText() == "にほん"
    assert cursor.block().layout().preeditAreaPosition() == cursor.positionInBlock()
    compose(mine, commit="日本")
    await crew.settle()
    assert texts(editors) == {arriving + "to 日本"}
    assert not mine.document().begin().layout().preeditAreaText()


async def test_undo_after_a_teammate_typed_undoes_only_ones_own(crew, editors):
    mine, theirs = editors
    QGuiApplication.clipboard().setText("mine")
    press(mine, "Ctrl+V")
    await crew.settle()
    theirs.select(2)
    type_text(theirs, "THEIRS")
    await crew.settle()
    press(mine, "Ctrl+Z")
    await crew.settle()
    assert texts(editors) == {"THEIRS"}
    press(mine, "Ctrl+Shift+Z")
    await crew.settle()
    assert sorted(texts(editors).pop()) == sorted("mineTHEIRS")


async def test_reading_line_400_while_a_teammate_inserts_at_line_1(crew, editors):
    mine, theirs = editors
    theirs.model.insert(0, "".join(f"line {number}\n" for number in range(1, 801)))
    await crew.settle()
    start = mine.model.text.index("line 400")
    mine.select(start, start + 8)
    mine.verticalScrollBar().setValue(mine.verticalScrollBar().value() + 37)

    def seen():
        top = mine.cursorForPosition(QPoint(20, 5)).block().text()
        return top, mine.textCursor().selectedText(), pytest.approx(mine.cursorRect().top(), abs=1)

    before = seen()
    assert before[0].startswith("line 3")
    theirs.select(0)
    type_text(theirs, "# new\nlines\n")
    await crew.settle()
    assert seen() == before
    theirs.model.insert(0, "pasted\n" * 2000)
    await crew.settle()
    assert seen() == before
    theirs.model.delete(0, 14_100)
    await crew.settle()
    assert seen() == before


async def test_two_who_type_at_the_same_place_do_not_interleave(crew, editors):
    for letters in zip("abc", "xyz", strict=True):
        for editor, letter in zip(editors, letters, strict=True):
            type_text(editor, letter)
            await crew.settle()
    assert texts(editors) in ({"abcxyz"}, {"xyzabc"})


async def test_a_megabyte_is_pasted_at_ten_percent_loss_beside_a_chat(show):
    async with SimulatedTeam(size=2, loss=0.1) as crew:
        editors = [show(document).editor for document in await shared(crew, "document")]
        chats = [show(chat) for chat in await shared(crew, "chat")]
        text = random.Random(1).randbytes(500_000).hex("\n", 50)
        QGuiApplication.clipboard().setText(text)
        press(editors[0], "Ctrl+V")
        await asyncio.sleep(0)
        type_text(chats[0].composer, "Pasted\n")
        await until(lambda: "Pasted" in chats[1].transcript.toPlainText())
        await crew.settle()
        assert texts(editors) == {text}
        for tile in (*(each.tile for each in editors), *(each.lone_tile for each in chats)):
            tile.close()


async def test_a_silent_cut_is_shown_and_all_typing_merges_later(crew, editors):
    mine, theirs = editors
    type_text(mine, "one\ntwo")
    focus(theirs)
    await until(lambda: mine.carets.others)
    crew.partition([0], [1])
    type_text(mine, " mine")
    type_text(theirs, "theirs ")
    await until(lambda: not mine.carets.others and not crew[0].peers)
    crew.heal()
    await crew.settle()
    assert texts(editors) == {"theirs one\ntwo mine"}


async def test_a_real_trace_reaches_a_teammates_screen(crew, editors, corpus):
    path = corpus / "traces/sequential/clownschool_flat.json.gz"
    mine = editors[0]
    expected = ""
    for number, transaction in enumerate(
        json.loads(gzip.decompress(path.read_bytes()))["txns"][:2001]
    ):
        for position, deleted, inserted in transaction["patches"]:
            mine.select(position, position + deleted)
            mine.textCursor().insertText(inserted)
            expected = expected[:position] + inserted + expected[position + deleted :]
        if number % 1000 == 0:
            await crew.settle()
    await crew.settle()
    assert texts(editors) == {expected}


@pytest.mark.parametrize("seed", range(2))
async def test_random_editing_on_both_sides_looks_like_a_fresh_view(crew, editors, seed):
    rng = random.Random(seed)
    keys = "Return Return Backspace Backspace Delete Ctrl+B Ctrl+I Ctrl+Alt+1 Ctrl+Alt+4 Tab"
    keys += " Ctrl+Return Ctrl+Z Ctrl+Shift+Z Ctrl+X Ctrl+C Ctrl+V Ctrl+Backspace Home"
    for _ in range(8):
        for _ in range(30):
            editor = rng.choice(editors)
            if rng.random() < 0.4:
                start = rng.randint(0, len(editor.model.text))
                editor.select(start, start + rng.choice([0, 0, 1, 6]))
            if rng.random() < 0.4:
                type_text(editor, rng.choice(["ab", "😀", "- ", "é c"]))
            else:
                press(editor, rng.choice(keys.split()))
            assert editor.toPlainText() == editor.model.text
        await crew.settle()
        assert len(texts(editors)) == 1
        for editor in editors:
            assert formats(editor) == formats(DocumentPage(editor.model))
