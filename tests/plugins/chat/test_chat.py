import asyncio
import csv
import io
import random

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QWidget

from live_objects import LimitExceeded, MusterError, Page
from live_objects.testing import LoneTile, SimulatedTeam, until
from plugins.chat.limits import MESSAGES_A_PAGE
from plugins.chat.model import Attachment, Post
from plugins.chat.transcript import Transcript
from tests.plugins.editing import added, press, reopened, shared, type_text, written
from tests.support.virtual import on_virtual_time
from ui import kit


def click_link(transcript, words):
    cursor = transcript.document().find(words)
    cursor.setPosition(cursor.selectionStart() + 1)
    point = transcript.cursorRect(cursor).center()
    QTest.mouseClick(transcript.viewport(), Qt.MouseButton.LeftButton, pos=point)


async def test_a_reply_follows_its_question_whatever_the_clocks_say():
    async with SimulatedTeam(size=2, clock_offsets={0: 7 * 60, 1: -86_400}) as crew:
        mine, theirs = await shared(crew, "chat")
        question = mine.say("Where are you?")
        await crew.settle()
        theirs.say("At the ridge", re=question)
        await crew.settle()
        for chat in (mine, theirs):
            asked, answer = chat.messages
            assert (asked.id, answer.re, answer.member.id) == (question, question, crew[1].me.id)
            assert answer.time == pytest.approx(asked.time, abs=30)


async def test_messages_from_both_sides_of_a_partition_show_in_one_order(crew, show):
    chats = await shared(crew, "chat")
    views = [show(chat) for chat in chats]
    crew.partition([0], [1])
    for number in range(6):
        type_text(views[number % 2].composer, f"<b>call {number}\n")
        await crew[number % 2].saved()
    crew.heal()
    await crew.settle()
    mine, theirs = (view.transcript.toPlainText() for view in views)
    assert mine == theirs
    assert [row for row in mine.split("\n") if "<b>" in row] == [m.text for m in chats[0].messages]
    assert mine.count("<b>call") == 6


async def test_replying_in_the_view(crew, show):
    mine, theirs = await shared(crew, "chat")
    question = theirs.say("Radio check")
    await crew.settle()
    view = show(mine)
    click_link(view.transcript, "Reply")
    type_text(view.composer, "Loud")
    press(view.composer, "Shift+Return")
    type_text(view.composer, "clear\nNext\n")
    await crew.settle()
    assert [(each.text, each.re) for each in theirs.messages[1:]] == [
        ("Loud\nclear", question),
        ("Next", None),
    ]


async def test_a_long_chat_shows_its_end_and_does_not_move_under_a_reader(crew, show):
    mine, theirs = await shared(crew, "chat")
    for number in range(MESSAGES_A_PAGE + 5):
        theirs.say(f"call {number}.")
    await crew.settle()
    transcript = show(mine).transcript
    bar = transcript.verticalScrollBar()
    await until(lambda: bar.value() == bar.maximum() > 0)
    assert "call 4." not in transcript.toPlainText()
    bar.setValue(0)
    click_link(transcript, "Show earlier")
    assert "call 0." in transcript.toPlainText()
    reading = transcript.cursorForPosition(QPoint(20, 150)).position()
    theirs.say("new")
    await crew.settle()
    assert transcript.toPlainText().endswith("new")
    assert transcript.cursorForPosition(QPoint(20, 150)).position() == reading


@pytest.mark.parametrize("name", ["clue.png", "clue.tif"])
async def test_a_dropped_photo_arrives_with_a_preview(crew, show, tmp_path, name):
    mine, theirs = await shared(crew, "chat")
    transcript = show(theirs).transcript
    photo = QImage(600, 300, QImage.Format.Format_RGB32)
    photo.fill("red")
    photo.save(str(tmp_path / name))
    data = (tmp_path / name).read_bytes()
    await added(crew, tmp_path / name, data, into=mine)
    await until(lambda: "\ufffc" in transcript.document().toRawText())
    assert name in transcript.toPlainText()
    await theirs.save_attachment(theirs.messages[0].attachments[0], tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == data


async def test_a_teammates_attachment_cannot_name_a_path(crew, show):
    mine, theirs = await shared(crew, "chat")
    transcript = show(mine).transcript
    theirs.posts.append(Post("1", "", "gone", [Attachment("../x", "../../.bashrc.png", -1)]))
    await crew.settle()
    assert "/" not in mine.messages[0].attachments[0].name
    assert "arriving, 0%" in transcript.toPlainText()


async def test_the_log_is_printable_with_times(crew, qapp):
    chat = crew[0].create("chat", "Radio log")
    chat.say("=1+1", re=chat.say("<i>one\n2020-01-01 Fake: two"))
    first, name = chat.messages[0], crew[0].me.name
    rows = (await written(chat)).decode().splitlines()
    assert rows[0] == f"{first.local_time.isoformat(' ', 'seconds')}  {name}: <i>one"
    assert rows[1] == "    2020-01-01 Fake: two"
    assert rows[2].endswith(f"{name} (to {name}): =1+1")
    table = list(csv.DictReader(io.StringIO((await written(chat, "csv")).decode())))
    assert (table[1]["text"], table[1]["re"]) == ("'=1+1", first.id)
    assert "&lt;i&gt;one" in await Page(chat.team).draw(chat)
    assert b"/Type /Page\n" in await written(chat, "pdf")


async def test_messages_are_events_each_once(crew):
    mine, theirs = await shared(crew, "chat")
    mine.say("one")
    events = mine.read("events")
    assert [event.text for event in await anext(events)] == ["one"]
    theirs.say("two")
    assert [(event.kind, event.text) for event in await anext(events)] == [("message", "two")]
    await events.aclose()


async def test_a_refused_message_stays_in_the_box(crew, show):
    chat = crew[0].create("chat", "Chat")
    with pytest.raises(MusterError, match="empty"):
        chat.say(" ")
    with pytest.raises(LimitExceeded, match="20 attachments"):
        await chat.send_files(["x"] * 21)
    composer = show(chat).composer
    composer.setPlainText("word " * 2001)
    press(composer, "Return")
    assert (len(composer.toPlainText()), chat.messages) == (10_005, [])


@on_virtual_time
async def test_chat_stays_quick_while_a_megabyte_is_pasted_at_ten_percent_loss():
    async with SimulatedTeam(size=2, loss=0.1) as crew:
        documents, chats = await shared(crew, "document"), await shared(crew, "chat")
        clock, text = asyncio.get_running_loop().time, random.Random(1).randbytes(500_000).hex()
        documents[0].insert(0, text)
        await asyncio.sleep(0)
        sent = clock()
        chats[0].say("Pasted")
        await until(lambda: chats[1].messages)
        assert clock() - sent < 0.5  # simulated seconds
        await crew.settle()
        assert documents[1].text == text


async def test_the_session_log_can_match_a_reply_to_its_question(crew, monkeypatch):
    chat, actions = crew[0].create("chat", "Chat"), []
    monkeypatch.setattr(chat, "record", lambda name, _, **details: actions.append((name, details)))
    chat.say("Clear", re=(question := chat.say("Radio check")))
    assert [(name, details["id"] == question, details.get("re")) for name, details in actions] == [
        ("message", True, None),
        ("message", False, question),
    ]


async def test_a_new_name_rewrites_no_message_tick_or_version(crew, show):
    chat, plan = crew[0].create("chat", "Chat"), crew[0].create("document", "Plan")
    chat.say("Open the valve")
    plan.add_line("Valve", "task")
    plan.tick("Valve")
    await crew.settle()
    crew[0].rename_me("Medic")
    chat.say("It is open")
    await crew.settle()
    chat, plan = await crew[1].get(chat.id), await crew[1].get(plan.id)
    assert "Member 0: Open the valve" in (await written(chat)).decode()
    rows = list(csv.DictReader(io.StringIO((await written(chat, "csv")).decode())))
    assert [(row["member"], row["member_id"]) for row in rows] == [
        ("Member 0", crew[0].me.id),
        ("Medic", crew[0].me.id),
    ]
    assert "Member 0" in show(chat).transcript.toPlainText()
    assert plan.describe_tick(plan.checklist()[0].style.tick).startswith("Member 0, ")
    assert (
        kit.HistoryDialog(None, plan, lambda *_: QWidget())
        .list.item(0)
        .text()
        .startswith("Member 0\n")
    )


@on_virtual_time
async def test_a_tick_is_timed_by_the_teams_clock():
    async with SimulatedTeam(size=3, clock_offsets={2: 7200}) as crew:
        plan = crew[2].create("document", "Plan")
        plan.add_line("Valve", "task")
        plan.tick("Valve")
        assert plan.checklist()[0].style.tick.time == pytest.approx(crew[0].clock.now(), abs=1)


async def test_a_half_typed_reply_and_the_place_being_read_survive_a_change_of_board(crew, show):
    chat = crew[0].create("chat", "Chat")
    asked, *_ = (chat.say(f"call {number}.") for number in range(60))
    view = show(chat)
    bar = view.transcript.verticalScrollBar()
    await until(lambda: bar.value() == bar.maximum() > 0)
    bar.setValue(0)
    click_link(view.transcript, "Reply")
    type_text(view.composer, "5\xa0km to")
    bar.setValue(700)

    def read(transcript):
        return [transcript.cursorForPosition(QPoint(20, y)).block().text() for y in (90, 110)]

    before = read(view.transcript)
    for number in range(MESSAGES_A_PAGE):
        chat.say(f"later {number}.")
    again = reopened(show, chat, view)
    await until(lambda: read(again.transcript) == before)
    type_text(again.composer, " go\n")
    assert (chat.messages[-1].text, chat.messages[-1].re) == ("5\xa0km to go", asked)
    assert reopened(show, chat, again).composer.toPlainText() == ""


def test_the_times_on_screen_follow_when_the_teams_clock_is_put_right(qapp):
    @on_virtual_time
    async def scene():
        async with SimulatedTeam(size=1, clock_offsets={0: -7200}) as crew:
            chat = crew[0].create("chat", "Chat")
            chat.say("Radio check")
            with LoneTile(crew[0]) as tile:
                transcript = Transcript(chat, tile)
                before = transcript.messages[0].time
                crew.step_clock(0, 7200)
                await until(lambda: chat.messages[0].time > before + 7000)
                await crew.settle()
                assert f"{chat.messages[0].local_time:%H:%M:%S}" in transcript.toPlainText()

    scene()
