"""Who made a change, how a text is rewritten, and what leaves in a `.live` file."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from live_objects import NotFound, edits_between
from live_objects.testing import SimulatedTeam, until
from plugins.chat.limits import MAX_CHARACTERS
from plugins.note.model import Note
from tests.support.virtual import on_virtual_time


@pytest.mark.parametrize("edits", [1, 12])
@on_virtual_time
async def test_a_relayed_change_names_its_own_author_or_nobody(edits):
    async with SimulatedTeam(3) as crew:
        ours, first, second = await crew.create(Note)
        seen = []
        ours.subscribe(lambda change: seen.append((change.part, change.member, ours.text)))
        crew.partition([0], [1, 2])
        await until(lambda: not crew[0].peers)
        for note, letter in ((first, "a"), (second, "b")):
            for _ in range(edits):
                note.text += letter
                await crew.settle()
        second.colour = "blue"
        await crew.settle()
        one, two = crew[1].me, crew[2].me
        await crew.stop(1)
        crew.heal()
        await crew.settle()
        assert [member for part, member, _ in seen if part == "look"] == [two]
        assert [member for part, member, _ in seen if part == "body"] in ([one, two], [None])


@on_virtual_time
async def test_rewriting_both_ends_leaves_a_teammates_words_in_their_line():
    async with SimulatedTeam(2) as crew:
        mine, theirs = await crew.create(Note)
        mine.text = "Alpha out\nBravo\nCharlie out"
        await crew.settle()
        mine.text = "Alpha in\nBravo\nCharlie in"
        theirs.text = "Alpha out\nBravo is back\nCharlie out"
        await crew.settle()
        assert mine.text == theirs.text == "Alpha in\nBravo is back\nCharlie in"


@given(st.text("ab1: \n😀"), st.text("ab1: \n😀"), st.integers(0, 9))
def test_edits_lead_from_one_text_to_the_other(old, new, caret):
    for edit in edits_between(old, new, caret):
        old = old[: edit.position] + edit.inserted + old[edit.position + edit.deleted :]
    assert old == new


def test_edits_are_small_in_a_long_text_and_replace_whole_words():
    old = "".join(f"line {number} at 14:00\n" for number in range(30_000))
    new = "First\n" + old.replace("line 29000 at 14:00", "line 29000 at 14:30")
    assert [edit[1:3] for edit in edits_between(old, new)] == [(0, "First\n"), (5, "14:30")]


@on_virtual_time
async def test_a_live_file_shows_an_outsider_no_text_and_opens_after_the_key_has_changed(tmp_path):
    async with SimulatedTeam(3) as crew:
        crew.partition([0], [1], [2])
        plan = crew[1].create("document", "Plan")
        plan.insert(0, "Subject found. Door code 4417-SECRET.")
        await crew.settle()
        plan.delete(14, 23)
        await crew[1].save_live(plan, before := tmp_path / "before.live")
        assert b"SECRET" not in before.read_bytes()
        assert b"Subject" not in before.read_bytes()
        crew[0].remove(crew[2].me)
        assert (await crew[0].add(before)).text == "Subject found."


@on_virtual_time
async def test_a_removed_member_cannot_open_a_later_live_file(tmp_path):
    async with SimulatedTeam(2) as crew:
        crew.partition([0], [1])
        crew[0].remove(crew[1].me)
        plan = crew[0].create("document", "Plan")
        plan.insert(0, "Not for them")
        await crew[0].save_live(plan, path := tmp_path / "Plan.live")
        with pytest.raises(NotFound, match="has not reached this laptop"):
            await crew[1].add(path)


@on_virtual_time
async def test_search_reaches_the_end_of_a_long_chat_and_words_that_have_no_spaces():
    async with SimulatedTeam(1) as crew:
        chat = crew[0].create("chat", "Radio")
        for _ in range(220):
            chat.say("routine " * (MAX_CHARACTERS // 8))
        chat.say("Found a red jacket 🧥 在北边的山脊上")
        for words in ("jacket", "山脊", "🧥", "red 山脊"):
            [hit] = await crew[0].search(words)
            assert words.split()[0] in hit.excerpt
        assert await crew[0].search("blue 山脊") == await crew[0].search("red 河") == []


@on_virtual_time
async def test_matches_in_the_trash_crowd_out_no_others():
    async with SimulatedTeam(1) as crew:
        old = [crew[0].create("note", "Clue") for _ in range(210)]
        crew[0].create("note", "Found").text = "One more clue among many other words"
        await crew[0].search("clue")
        for note in old:
            crew[0].trash(note.id)
        assert [hit.object.name for hit in await crew[0].search("clue")] == ["Found"]
