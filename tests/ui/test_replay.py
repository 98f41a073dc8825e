"""Replay through the real window, with built-in types and an example plugin."""

import importlib
from pathlib import Path

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtPrintSupport import QPrintDialog
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog

from live_objects import Notice, Page, wording
from live_objects.testing import SimulatedTeam, until
from plugins.video.model import RecordingPart
from tests.plugins.video.clips import number_of, write_clip
from tests.support.paper import read_pdf
from tests.ui.kit import LEFT, PLUGIN, pick, press
from ui import kit

HOUR_S = 3600


@pytest.fixture
async def crew(qt_loop, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples/poll")
    poll = importlib.import_module("muster_poll").plugin
    async with SimulatedTeam(2, plugins=[PLUGIN, poll]) as crew:
        yield crew


async def an_hour(crew):
    """Passes. Returns a moment in the middle of it."""
    await crew.settle()
    await crew.suspend(HOUR_S)
    return crew[0].clock.now() - HOUR_S / 2


def add(user, type, name, x=0, y=0):
    user.board.place(obj := user.team.create(type, name), x, y)
    return obj


async def wind(user, to, seen_by=None):
    user.window.playback.go(to, seen_by)
    await user.window.playback.caught_up()


async def view(user, name):
    return (await user.tile(name)).body.view


def drag_to(user, time, keys=Qt.KeyboardModifier.NoModifier, since=None):
    track = user.window.time_bar.timeline
    start, end = (QPoint(round(track.x_of(t)), track.height() - 4) for t in (since or time, time))
    QTest.mousePress(track, LEFT, keys, start)
    QTest.mouseMove(track, end)
    QTest.mouseRelease(track, LEFT, keys, end)
    return user.window.playback.caught_up()


def said(transcript):
    return [message.text for message in transcript.messages]


async def test_every_tile_embed_and_the_layout_follow_and_one_key_returns(crew, user):
    poll, chat = add(user, "poll", "Lunch"), add(user, "chat", "Radio", 360)
    plan, note = add(user, "document", "Plan", 730), user.team.create("chat", "Inner")
    soup = poll.add_choice("Soup")
    plan.embed(0, note)
    chat.say("early")
    chat.show(poll)
    note.say("first")
    before = await an_hour(crew)
    poll.vote(soup)
    chat.say("late")
    note.say("second")
    user.board.move((await user.tile("Lunch")).id, 0, 80)
    add(user, "pad", "Later", 0, 450)
    after = await an_hour(crew)

    user.keys("Ctrl+R")
    await until(user.window.time_bar.isVisible)
    for moment, voters, y, messages, inner, names in (
        (before, "", 0, ["early", ""], ["first"], []),
        (after, "Member 0", 80, ["early", "", "late"], ["first", "second"], ["Later"]),
    ) * 2:
        await drag_to(user, moment)
        lunch, radio, page = [await view(user, name) for name in ("Lunch", "Radio", "Plan")]
        await until(lambda: lunch.bars[soup].voters == voters)  # noqa: B023
        assert (await user.tile("Lunch")).frame.y() == y
        assert said(radio.transcript) == messages
        embed, card = [await until(lambda v=v: built(v)) for v in (page, radio)]
        assert said(embed.transcript) == inner
        await until(lambda: card.bars[soup].voters == voters)  # noqa: B023
        await until(lambda: user.names() == [*names, "Lunch", "Plan", "Radio"])  # noqa: B023
    assert not user.window.toast.isVisible()
    assert lunch.question.isReadOnly()
    user.window.sidebar.type_chosen.emit("pad")
    assert "Go back to live first" in user.toast
    user.stage.select([await user.tile("Lunch")])
    user.keys("Ctrl+M")
    await until(lambda: user.page.maximised)
    await drag_to(user, before)
    assert user.page.maximised.body.view.bars[soup].voters == ""
    assert user.window.time_bar.timeline.hasFocus()
    assert not user.window.commands.actions["paste"].isEnabled()
    assert user.window.windowTitle().startswith("Replay – ")
    assert user.window.time_bar.strip.words.text().startswith("Replay: the board as it was at")

    user.team.notices.post(Notice("hot", chat.id, "Too hot", level="critical"))
    chat.say("now")
    assert user.window.banners.shown["hot"].isVisible()
    assert "now" not in said(radio.transcript)
    user.keys("Esc")
    assert user.board.writable
    assert not user.window.time_bar.isVisible()
    assert not user.window.time_bar.strip.isVisible()
    await until(lambda: user.page.maximised)
    user.page.restore()
    assert said((await view(user, "Radio")).transcript)[-1] == "now"


async def test_a_plot_follows_without_a_blank_and_never_says_live(crew, user):
    feed, moments = add(user, "feed", "Tank"), []
    for level in (1, 2, 3):
        feed.append({"level": level})
        await crew.settle()
        moments.append(user.team.clock.now())
        await an_hour(crew)
    feed.pin(moments[1], "Valve")
    await wind(user, moments[2])
    plot, pages = await view(user, "Tank"), []
    await until(lambda: plot.status.text().startswith("Replay"))
    plot.layout().currentChanged.connect(pages.append)
    for level in (1, 3, 2):
        await wind(user, moments[level - 1])
        await until(lambda n=level: [each.value for each in plot.cache.channels.values()] == [n])
    assert not pages
    await until(lambda: [m.lane for m in user.window.time_bar.timeline.marks] == ["Note"])


def built(outer):
    cards = [card for card in outer.findChildren(kit.EmbeddedView) if card.body]
    return cards and cards[0].body.view


async def test_steps_marks_speed_and_a_loop_by_keyboard(crew, user):
    chat, chart = add(user, "chat", "Radio"), add(user, "map", "Ridge", 400)
    alerts = user.team.create("alert", "Alerts")
    for number in range(3):
        await an_hour(crew)
        chart.add_marker((46, 8 + number), f"Clue {number}")
    await an_hour(crew)
    chat.say("Found <b>him</b>")
    await an_hour(crew)
    alerts.send("Rockfall", severity="critical")
    await an_hour(crew)
    playback, bar = user.window.playback, user.window.time_bar
    press(user.window.footer, "Replay")
    await until(lambda: bar.timeline.marks)

    user.keys("PgUp")
    assert bar.caption.text().endswith("Alarm in “Alerts”: Member 0: Rockfall")
    user.keys("PgUp")
    assert bar.caption.text().endswith("Message in “Radio”: Found <b>him</b>")
    spot = QPointF(bar.timeline.x_of(playback.time), 24)
    assert [mark.lane for mark in bar.timeline.marks_at(spot)] == ["Message"]
    for key, markers in (("Left", 3), ("Left", 2), ("Left", 1), ("Right", 2)):
        user.keys(key)
        await playback.caught_up()
        assert len((await playback.past.get(chart.id)).features) == markers
    assert bar.caption.text() == "Member 0 changed “Ridge”"

    whole, start = bar.timeline.end - bar.timeline.start, playback.time
    user.keys("+", "I", "Shift+Right", "O")
    assert bar.timeline.end - bar.timeline.start == pytest.approx(whole / 2)
    assert playback.loop == pytest.approx((start, start + whole / 200), abs=0.01, rel=0)
    for typed, speed in (("fast", 1), ("750", 750)):
        bar.speed.setEditText(typed)
        QTest.keyClick(bar.speed, Qt.Key.Key_Return)
        assert playback.speed == speed
    seen = []
    playback.shown.connect(lambda: seen.append(playback.past.time))
    user.keys("Space")
    await until(lambda: seen != sorted(seen))
    assert start <= min(seen) < max(seen) <= playback.loop[1]
    user.keys("L", "End", "Shift+Left")
    await until(lambda: not playback.playing)
    assert bar.caption.text() == "The replay has reached the present."
    await drag_to(user, playback.last - 60, Qt.KeyboardModifier.ShiftModifier, playback.last - 999)
    assert playback.loop[1] - playback.loop[0] == pytest.approx(939, abs=30)


async def test_as_seen_by_a_member_who_was_out_of_reach(crew, user, tmp_path, monkeypatch):
    chat = add(user, "chat", "Radio")
    chat.say("heard")
    await crew.settle()
    crew.partition([0], [1])
    await until(lambda: not user.team.peers)
    chat.say("missed")
    (unseen := user.team.create("board", "Unseen")).place(chat, 0, 0)
    apart = await an_hour(crew)
    crew.heal()
    await an_hour(crew)
    for team in crew:
        await team.synced()
    bar = user.window.time_bar
    await wind(user, apart)
    assert said((await view(user, "Radio")).transcript) == ["heard", "missed"]
    await until(lambda: any("Member 1 was out of reach" in m.text for m in bar.timeline.marks))
    bar.viewpoint.setFocus()
    user.keys("Down", "Down")
    await user.window.playback.caught_up()
    assert "as Member 1 saw it" in bar.strip.words.text()
    assert said((await view(user, "Radio")).transcript) == ["heard"]

    async def ask_save(window, title, name):
        return tmp_path / name

    monkeypatch.setattr(kit, "ask_save", ask_save)
    pick(user.menu(await user.tile("Radio")), "Export", "As text (.txt)…")
    await until(lambda: "Saved" in user.toast)
    (saved,) = tmp_path.glob("Radio as Member 1 saw it at *.txt")
    assert "heard" in saved.read_text()
    assert "missed" not in saved.read_text()

    pick(user.menu(await user.tile("Radio")), "Print…")
    dialog = await user.dialog(QPrintDialog)
    dialog.printer().setOutputFileName(str(out := tmp_path / "radio.pdf"))
    QDialog.done(dialog, QDialog.DialogCode.Accepted)
    await until(lambda: out.exists() and b"%%EOF" in out.read_bytes())
    printed = read_pdf(out.read_bytes()).text
    assert f"replay, as of {wording.moment(apart)}" in printed
    assert "as seen by Member 1" in printed
    assert "heard" in printed
    assert "missed" not in printed

    await user.front()
    user.window.boards.choose(unseen.id)
    await until(lambda: user.board is unseen and not bar.isVisible())
    await wind(user, apart, crew[1].me.id)
    assert user.page is None
    user.keys("Esc")
    assert user.board is unseen


async def test_a_link_goes_from_the_bar_through_a_chat_or_a_document(crew, user, mate):
    chat, plan = add(user, "chat", "Radio"), add(user, "document", "Plan", 400)
    moment = await an_hour(crew)
    await wind(user, moment)
    span, channels = kit.Span(1.5, 4.0, True), (f"{chat.id}/thrust (N) & more",)
    user.window.playback.shared.set(span=span, channels=channels)
    user.keys("C", "Esc")
    link = QApplication.clipboard().text()
    chat.say(f"See {link}.")
    (await view(user, "Plan")).editor.paste()
    assert plan.text == "Look at 1.5 s to 4 s (thrust (N) & more)"
    await crew.settle()

    for name in ("Radio", "Plan"):
        shown = await view(mate, name)
        text = shown.transcript if name == "Radio" else shown.editor
        await until(lambda: "Look at 1.5 s to 4 s" in text.toPlainText())  # noqa: B023
        found = text.document().find("Look a")
        QTest.mouseClick(text.viewport(), LEFT, pos=text.cursorRect(found).center())
        await until(mate.window.time_bar.isVisible)
        assert mate.window.playback.past.time == moment
        assert kit.Look.of(mate.window.playback.shared)[2:5] == (span, None, channels)
        press(mate.window.time_bar.strip, "Back to live (Esc)")
    mate.window.playback.shared.asked.notify(kit.Look(chat.id, moment))
    await until(lambda: "not in this team" in mate.toast)
    assert mate.board.writable


@pytest.mark.parametrize(
    "rest",
    ["at=nan", "at=1e99", "at=x", "span=2~1", "span=1", "board=../x", "by=Z", "c=" + "x" * 2000],
)
def test_an_unsound_link_is_only_text(rest):
    assert kit.Look.parse(f"muster:look?{rest}") is None


def test_a_link_keeps_as_many_channels_as_fit():
    look = kit.Look("a" * 24, 1.8e9, channels=tuple(f"{'b' * 24}/é {n}" for n in range(300)))
    kept = kit.Look.parse(look.link)
    assert 20 < len(kept.channels) < 64
    assert kept == look._replace(channels=look.channels[: len(kept.channels)])


async def test_replay_is_private_but_to_a_follower(crew, user, mate):
    add(user, "chat", "Radio")
    moment = await an_hour(crew)
    live, theirs = mate.board, mate.window.playback
    await wind(user, moment)
    await until(lambda: live.presence.others("sight"))
    assert not live.presence.others("look")
    assert theirs.past is None

    mate.team.presenter = next(m for m in mate.team.members if m.id == user.team.me.id)
    await until(lambda: theirs.past and theirs.past.time == moment)
    await wind(user, moment - 60)
    user.window.playback.shared.set(span=(span := kit.Span(moment - 90, moment, False)))
    await until(lambda: theirs.past.time == moment - 60 and theirs.shared.span == span)
    user.canvas.centre(QPointF(3000, 0), 1)
    await until(lambda: mate.canvas.sight.center().x() > 2900)
    user.window.playback.stop()
    await until(lambda: mate.board.writable)
    await wind(user, moment)
    await until(lambda: theirs.past and theirs.settled)
    await drag_to(mate, moment - 600)
    assert mate.window.boards.followed is None


async def test_a_recording_keeps_step_with_the_playhead_and_the_pointer(crew, user, tmp_path):
    video = add(user, "video", "Pad camera")
    await an_hour(crew)
    write_clip(clip := tmp_path / "clip.mp4", 60)
    blob = await user.team.blobs.store(clip)
    began = user.team.clock.now() - 2
    video.parts.append(RecordingPart("take", 0, blob, 2.0, filmed=True))
    await an_hour(crew)

    async def sees(number):
        screen = (await view(user, "Pad camera")).screen_area
        await until(lambda: screen.picture and abs(number_of(screen.picture.frame) - number) < 3)
        return screen.overlay

    assert video.began == pytest.approx(began, abs=0.5, rel=0)
    began, shared = video.began, user.window.playback.shared
    await sees(0)
    shared.set(pointer=kit.Instant(began + 1, False))
    await sees(30)
    (await view(user, "Pad camera")).controls.zero.trigger()
    shared.set(pointer=kit.Instant(-0.5, True))
    await sees(15)
    for seconds in (1.5, 0.2):
        await wind(user, began + seconds)
        await sees(30 * seconds)
    await wind(user, began - 60)
    async with await user.team.at(began + 1) as past:
        assert "0:01 into" in await Page(past).draw(await past.get(video.id))
    assert (await sees(0)).notice == "At this moment the recording had not begun."


async def test_a_paused_replay_keeps_up_with_the_present(crew, user, monkeypatch):
    monkeypatch.setattr("ui.replay.bar._MARKS_EVERY_S", 0.05)
    chat, bar = add(user, "chat", "Net"), user.window.time_bar
    await wind(user, await an_hour(crew))
    assert "30 min ago" in bar.strip.words.text()
    await an_hour(crew)
    chat.say("Fire")
    await until(lambda: any(mark.lane == "Message" for mark in bar.timeline.marks))
    assert max(mark.time for mark in bar.timeline.marks) <= bar.timeline.end
    assert "1 h 30 min ago" in bar.strip.words.text()


def test_a_links_times_are_as_fine_as_its_span_needs():
    wide, narrow = kit.Span(-0.3139761, 6.3645012, True), kit.Span(5000.0001, 5000.0003, True)
    assert kit.Look(span=wide).words == "Look at -0.314 s to 6.365 s"
    assert kit.Look(span=narrow).words == "Look at 5000.0001 s to 5000.0003 s"
