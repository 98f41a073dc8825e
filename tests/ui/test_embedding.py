"""Objects inside a document or a chat, in the real window."""

import asyncio

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QDragEnterEvent, QDragMoveEvent, QDropEvent, QImage, QWheelEvent
from PySide6.QtPrintSupport import QPrintDialog
from PySide6.QtWidgets import QApplication, QDialog, QLabel

from live_objects.testing import until
from tests.plugins.editing import written
from tests.support.paper import read_pdf
from tests.ui.kit import LEFT, NO_KEYS, files, pick, press
from ui import kit, limits
from ui.board import drops


def spot(tile, widget, point=None):
    """Where on the board a widget of a tile is."""
    inside = widget.mapTo(tile.body, widget.rect().center() if point is None else point)
    return tile.body.graphicsProxyWidget().mapToScene(QPointF(inside))


def below_text(tile):
    viewport = tile.body.view.editor.viewport()
    return spot(tile, viewport, QPoint(60, viewport.height() - 8))


async def card(tile, name, built=True):
    view = tile.body.view
    layer = view.editor.cards.layer if hasattr(view, "editor") else view.transcript.embeds

    def find():
        shown = (each for each in layer.cards.values() if each.isVisible())
        named = (each for each in shown if each.title.text() == name)
        return next((each for each in named if not built or each.body), None)

    return await until(find)


async def lay(user, obj, *frame):
    user.board.place(obj, *frame)
    return await user.tile(obj.name)


@pytest.fixture
async def plan(user):
    plan = user.team.create("document", "Plan")
    plan.add_markdown("# Plan\n\nFirst\n\nLast")
    await lay(user, plan, 300, 10, 560, 560)
    return plan


async def holding_pad(user, plan, text="hello"):
    pad = user.team.create("pad", "Pad")
    pad.fields["text"] = text
    plan.embed(len("Plan\nFirst"), pad)
    tile = await user.tile("Plan")
    return pad, tile, await card(tile, "Pad")


async def test_a_briefing_is_made_by_dragging_alone(crew, user, mate):
    team = user.team
    area, flow = team.create("map", "Area"), team.create("feed", "Flow")
    teams, briefing = team.create("table", "Teams"), team.create("document", "Briefing")
    area.add_marker((46.52, 8.01), "Last seen")
    area.add_area([(46.5, 8.0), (46.53, 8.0), (46.53, 8.04), (46.5, 8.05)], "Sector 3")
    for second in range(200):
        flow.append({"level (m)": 2 + (second % 50) / 25}, time=1.8e9 + second)
    teams.set_title(0, "Team")
    teams.add_row(["Ridge"])
    briefing.add_markdown("# Night search\n\nMeet at the hut.")
    for each in (user, mate):
        each.window.resize(1400, 1400)
        each.canvas.centre(QPointF(520, 600), 1)
    page = await lay(user, briefing, 330, 0, 700, 1240)
    sources = [
        await lay(user, obj, 0, 260 * n, 300, 240) for n, obj in enumerate((area, flow, teams))
    ]
    theirs = await mate.tile("Briefing")
    for peer in crew:
        peer.impair(0.05)
    for tile in sources:
        frame = tile.frame
        user.drag(user.title(tile), below_text(page))
        await card(theirs, tile.look.name)
        assert tile.frame == frame
    assert [each.object for each in briefing.embeds] == [area.id, flow.id, teams.id]

    mine = await card(page, "Area")
    corner = spot(page, mine, QPoint(mine.width() - 6, mine.height() - 6))
    user.drag(corner, corner - QPointF(40, 40))
    assert (briefing.embeds[0].width, briefing.embeds[0].height) == (600, 300)
    their_map = await card(theirs, "Area")
    await until(lambda: their_map.size().toTuple() == (600, 300))

    view = mine.body.view
    user.click(spot(page, list(view.tools.values())[1]))
    user.click(spot(page, view.canvas, QPoint(150, 120)))
    await until(lambda: "3 features" in their_map.body.view.canvas.scenery.describe())

    text, paths, pictures = read_pdf(await written(await crew[1].get("Briefing"), "pdf"))
    for words in ("Night search", "Area", "Last seen", "Sector 3", "level (m)", "Ridge", "as of"):
        assert words in text
    assert paths > 30
    assert not pictures


async def test_it_is_typed_in_and_nothing_spills_into_the_text(user, plan):
    pad, tile, shown = await holding_pad(user, plan)
    before = plan.text
    user.click(spot(tile, shown.body.view))
    user.type(" you")
    user.keys("Return", "Ctrl+B")
    assert (pad.fields["text"], shown.body.view.text()) == ("hello you", "HELLO YOU")
    user.keys("Escape")
    assert plan.text == before
    user.keys("Alt+Down")
    assert plan.embeds[0].height == 144
    user.keys("Return", "End")
    user.type("!")
    assert pad.fields["text"].endswith("!")
    user.keys("Escape", "Delete")
    await until(shown.isHidden)
    user.keys("Ctrl+Z")
    assert await card(tile, "Pad") is shown


async def test_copy_paste_move_and_change_of_view(user, plan):
    pad, tile, shown = await holding_pad(user, plan)
    shown.body.view.tile.settings["hint"] = "Say"
    assert shown.body.view.placeholderText() == "Say"
    user.click(spot(tile, shown.title))
    user.keys("Ctrl+C", "Ctrl+End", "Return", "Ctrl+V")
    assert QApplication.clipboard().text() == "[Pad]"
    first, second = plan.embeds
    assert (second.object, second.settings) == (pad.id, {"hint": "Say"})

    user.click(spot(tile, shown.switcher))
    pick(QApplication.activePopupWidget(), "Label")
    await until(lambda: shown.body and isinstance(shown.body.view, QLabel))
    assert [each.view for each in plan.embeds] == ["Label", ""]

    user.drag(spot(tile, shown.title), spot(tile, tile.body.view.editor.viewport(), QPoint(40, 5)))
    assert plan.text == "\ufffc\nPlan\nFirst\nLast\n\ufffc"
    assert (plan.embeds[0].view, plan.lines()[1].style.kind) == ("Label", "heading1")
    plan.undo()
    assert plan.embeds[0].key == first.key


async def test_listed_objects_new_ones_and_files_are_dropped_in(user, plan, tmp_path):
    tile, pad = await user.tile("Plan"), user.team.create("pad", "Pad")
    QImage(8, 8, QImage.Format.Format_RGB32).save(str(photo := tmp_path / "Boot.png"))
    (route := tmp_path / "Route.pad").write_text("North")
    (words := tmp_path / "More.txt").write_text("More words")
    dropped = drops.objects_data(user.team, [pad.id]), drops.type_data("note"), files(photo, route)
    for count, data in zip((1, 2, 4), dropped, strict=True):
        user.drop(data, spot(tile, tile.body.view.editor.viewport(), QPoint(40, 5)))
        await until(lambda count=count: len(plan.embeds) == count)
    assert list(map(plan.embed_name, plan.embeds)) == ["Boot", "Route", "Sticky note", "Pad"]
    user.drop(files(words), below_text(tile))
    await until(lambda: plan.text.endswith("More words"))
    assert user.names() == ["Plan"]


async def test_a_maximised_document_takes_drops_and_the_keyboard_does_too(user, plan):
    tile, pad = await user.tile("Plan"), user.team.create("pad", "Pad")
    user.stage.select([tile])
    user.page.toggle_maximised()
    await until(lambda: user.page.maximised)
    data, viewport = drops.objects_data(user.team, [pad.id]), tile.body.view.editor.viewport()
    at = QPointF(viewport.mapTo(user.window, QPoint(50, 300)))
    for kind in (QDragEnterEvent, QDragMoveEvent, QDropEvent):
        event = kind(at, Qt.DropAction.CopyAction, data, LEFT, NO_KEYS)
        QApplication.sendEvent(user.window.windowHandle(), event)
    await card(tile, "Pad")
    user.keys("Ctrl+Alt+O")
    pick(QApplication.activePopupWidget(), "Pad")
    await until(lambda: len(plan.embeds) == 2)


@pytest.mark.logs_errors
async def test_placeholders_and_a_view_that_fails(user, plan):
    pad, tile, shown = await holding_pad(user, plan, "explode")
    assert "stopped working" in shown.body.placeholder.title.text()
    user.team.trash(pad)
    await until(lambda: "in the trash" in shown.placeholder.advice.text())
    assert shown.body is None
    pad.fields["text"] = "fine"
    user.team.restore(pad)
    await until(lambda: shown.body and shown.body.view)

    other = user.team.create("document", "Other")
    other.embed(0, plan)
    plan.embed(0, other)
    inner = (await card(tile, "Other")).body.view.editor.cards.layer.cards
    await until(
        lambda: any("not shown again" in e.placeholder.advice.text() for e in inner.values())
    )


async def test_an_object_that_crashed_the_window_is_left_out_here_too(user, plan):
    pad = user.team.create("pad", "Pad")
    user.window.context.crashes.leave_out([pad.id])
    plan.embed(0, pad)
    shown = await card(await user.tile("Plan"), "Pad")
    assert shown.body.view is None
    user.window.context.crashes.show_again(pad.id)
    await until(lambda: shown.body.view)


async def test_out_of_sight_nothing_is_built_and_the_wheel_scrolls_past(user, plan, monkeypatch):
    monkeypatch.setattr(limits, "EMBED_REST_S", 0.05)
    _, tile, shown = await holding_pad(user, plan)
    for number in range(20):
        plan.embed(len(plan.text), user.team.create("pad", f"Pad {number}"))
    await card(tile, "Pad 0")
    editor, view = tile.body.view.editor, shown.body.view
    assert len(editor.cards.layer.cards) < 6
    notch, at = QPoint(0, -120), QPointF(5, 5)
    wheel = QWheelEvent(at, at, QPoint(), notch, LEFT, NO_KEYS, Qt.ScrollPhase.NoScrollPhase, False)
    QApplication.sendEvent(view, wheel)
    assert editor.verticalScrollBar().value() > 0
    editor.verticalScrollBar().setValue(10_000)
    last = await card(tile, "Pad 19")
    await until(lambda: view.closed)
    assert view.wakes == [False]
    user.canvas.centre(QPointF(9000, 9000), 1)
    await until(lambda: last.body is None)


async def test_history_names_the_embeds(user, plan):
    _, tile, _ = await holding_pad(user, plan)
    dialog = tile.body.show_history()
    await asyncio.sleep(0)
    assert [key for key, _ in kit.embeds_in_sight(dialog.preview.view)] == [plan.embeds[0].key]
    assert not dialog.grab().isNull()
    dialog.reject()


async def test_a_tile_dropped_on_a_chat_is_sent_as_a_live_card(user, mate):
    chat, note = user.team.create("chat", "Chat"), user.team.create("note", "Note")
    tile, source = await lay(user, chat, 400, 10), await lay(user, note, 10, 10)
    user.drag(user.title(source), spot(tile, tile.body.view.transcript))
    await until(tile.body.view._card_bar.isVisible)
    assert not chat.messages
    user.type("Look")
    user.keys("Return")
    assert chat.messages[0].summary == "Look [Note]"
    theirs = await card(await mate.tile("Chat"), "Note")
    note.text = "Changed"
    await until(lambda: theirs.findChild(kit.TextEditor).toPlainText() == "Changed")


async def test_what_has_events_is_wired_by_a_drop_and_sent_as_a_card_by_the_button(user):
    chat, steps = user.team.create("chat", "Chat"), user.team.create("claim", "Steps")
    tile, source = await lay(user, chat, 400, 10), await lay(user, steps, 10, 10)
    view = tile.body.view
    user.hold(user.title(source), spot(tile, view.transcript))
    await until(lambda: user.jiggle() and tile.look.aimed_at)
    user.let_go()
    await until(lambda: chat.wires)
    assert not view._card_bar.isVisible()
    press(view, "Show an object")
    pick(QApplication.activePopupWidget(), "Steps")
    await until(view._card_bar.isVisible)
    press(view, "Send")
    assert chat.messages[0].card.object == source.object_id


async def test_any_tile_prints(user, tmp_path):
    tile = await user.put("pad", "Gate", 0, 0, text="Twelve inside")
    pick(user.menu(tile), "Print…")
    dialog = await user.dialog(QPrintDialog)
    assert dialog.printer().docName() == "Gate"
    dialog.printer().setOutputFileName(str(out := tmp_path / "gate.pdf"))
    QDialog.done(dialog, QDialog.DialogCode.Accepted)
    await until(lambda: out.exists() and b"%%EOF" in out.read_bytes())
    assert "Twelve inside" in read_pdf(out.read_bytes()).text


async def test_a_viewer_sees_it_live_and_changes_nothing_for_the_team(crew, user, mate, plan):
    await holding_pad(user, plan)
    user.team.set_role(mate.team.me.id, "viewer")
    await until(lambda: mate.team.me.role == "viewer")
    before, tile = (plan.text, plan.embeds), await mate.tile("Plan")
    shown = await card(tile, "Pad")
    corner = spot(tile, shown, QPoint(shown.width() - 6, shown.height() - 6))
    mate.drag(corner, corner + QPointF(60, 60))
    mate.drag(spot(tile, shown.title), below_text(tile))
    mate.click(spot(tile, shown.switcher))
    pick(QApplication.activePopupWidget(), "Label")
    await until(lambda: shown.body and isinstance(shown.body.view, QLabel))
    theirs = await mate.team.get("Plan")
    assert (theirs.text, theirs.embeds) == before
    assert not tile.body.view.aim(QPoint(50, 50))
