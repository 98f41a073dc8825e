"""Notes and chats, in the real window."""

from live_objects.testing import until
from tests.plugins.editing import meet, said, type_text
from tests.ui.kit import press


async def test_two_corrections_of_a_note_are_shown_and_settled_on_the_board(crew, user):
    view = (await user.put("note", "Meeting", 100, 100)).body.view
    mine = await crew[0].get("Meeting")
    mine.text = "Meet at 14:00"
    await crew.settle()
    theirs = await crew[1].get(mine.id)
    crew.partition([0], [1])
    mine.text, theirs.text = "Meet at 15:30", "Meet at 16:45"
    await meet(crew)
    assert "Member 1: Meet at 16:45" in await said(view.collision_bar)
    press(view, "Keep both")
    await until(lambda: theirs.text == "Meet at 15:30\nMeet at 16:45")


async def test_a_half_typed_message_survives_a_change_of_board(crew, user):
    first = user.board
    type_text((await user.put("chat", "Radio", 100, 100)).body.view.composer, "Half a mes")
    await user.go_to(crew[0].create("board", "Other"))
    await user.go_to(first)
    assert (await user.tile("Radio")).body.view.composer.toPlainText() == "Half a mes"
