"""Two members' changes to one line, in a note and in a document."""

import asyncio
import random

import pytest

from live_objects.testing import SimulatedTeam, until
from plugins.document.markdown_reader import from_markdown
from plugins.note.model import Note
from tests.plugins.editing import choose, go_apart, meet, said, shared, type_text
from tests.support.paper import read_pdf
from tests.support.virtual import on_virtual_time


async def versions(obj):
    return [
        {choice.label: choice.text for choice in each.choices if choice.text is not None}
        for each in await obj.collisions()
    ]


async def changed(crew, base, one, other, apart=True):
    notes = await crew.create(Note)
    notes[0].text = base
    await crew.settle()
    if apart:
        await go_apart(crew)
    notes[0].text, notes[1].text = one, other
    await meet(crew)
    return notes


@pytest.mark.parametrize(
    ("base", "one", "other", "expected"),
    [
        (
            "a\nMeet at 14:00\nb",
            "a\nMeet at 15:30\nb",
            "a\nMeet at 16:45\nb",
            ("Meet at 15:30", "Meet at 16:45"),
        ),
        ("Bring 2 😀", "Bring 12 😀", "Bring 25 😀", ("Bring 12 😀", "Bring 25 😀")),
        (
            "At 14:00, ford",
            "At 15:30, ford",
            "At 14:00, bridge",
            ("At 15:30, ford", "At 14:00, bridge"),
        ),
        ("Go at 9\nRadio", "Radio", "Go at 11\nRadio", ("Radio", "Go at 11\nRadio")),
        ("Go at 9.", "First\nGo at 10.\nmine", "Go at 11.\ntheirs", ("Go at 10.", "Go at 11.")),
        ("", "alive", "dead", ("alive", "dead")),
        ("one\ntwo", "one!\ntwo", "one\ntwo!", None),
        ("one", "one\nmine", "one\ntheirs", None),
        ("one\n", "one\nmine\n", "one\ntheirs\n", None),
        ("one\ntwo", "two", "two", None),
    ],
)
@on_virtual_time
async def test_a_line_that_both_changed_apart_keeps_each_version(base, one, other, expected):
    async with SimulatedTeam(2) as crew:
        wanted = [dict(zip(("Member 0", "Member 1"), expected, strict=True))] if expected else []
        for note in await changed(crew, base, one, other):
            assert await versions(note) == wanted


@on_virtual_time
async def test_two_corrections_of_a_time_make_no_third_even_before_the_cut_is_noticed():
    async with SimulatedTeam(2) as crew:
        mine, _ = await changed(crew, "Meet at 14:00", "Meet at 15:30", "Meet at 16:45", False)
        assert mine.text in ("Meet at 15:3016:45", "Meet at 16:4515:30")
        assert await versions(mine) == [{"Member 0": "Meet at 15:30", "Member 1": "Meet at 16:45"}]


@pytest.mark.parametrize("way", ["Member 1", "Keep both", "Leave it", "correct"])
@on_virtual_time
async def test_a_collision_stands_for_a_latecomer_until_it_is_settled(way):
    async with SimulatedTeam(2) as crew:
        mine, theirs = await changed(crew, "Go at 9", "Go at 10", "Go at 11")
        merged = mine.text
        theirs.text = f"Plan\n{merged}"
        crew[1].rename_me("Medic")
        late = await (await crew.join()).get(mine.id, timeout=30)
        await crew.settle()
        [collision] = await late.collisions()
        assert collision.summary == "Line 2 has two versions."
        if way == "correct":
            late.text = "Plan\nGo at noon"
        else:
            next(each for each in collision.choices if each.label == way).take()
        await crew.settle()
        outcomes = {"Member 1": "Go at 11", "Keep both": "Go at 10\nGo at 11", "Leave it": merged}
        assert mine.text == "Plan\n" + outcomes.get(way, "Go at noon")
        assert await mine.collisions() == await theirs.collisions() == []
        late.undo()
        await crew.settle()
        assert mine.text == f"Plan\n{merged}"


@pytest.mark.parametrize("seed", range(3))
@on_virtual_time
async def test_typing_and_backspacing_together_in_one_line_raises_nothing(seed):
    async with SimulatedTeam(2, loss=0.1, seed=seed) as crew:
        notes, chance = await crew.create(Note), random.Random(seed)

        async def type_on(note, letter):
            for _ in range(60):
                caret = note.text.rfind(letter) + 1
                if caret and chance.random() < 0.3:
                    note.body.delete(caret - 1, 1)
                else:
                    note.body.insert(caret, letter)
                await asyncio.sleep(chance.choice([0, 0.001, 0.1]))
                assert await note.collisions() == []

        await asyncio.gather(*map(type_on, notes, "ab"))
        await crew.settle()
        assert await notes[0].collisions() == []


@pytest.mark.parametrize("kind", ["note", "document"])
async def test_the_tile_shows_both_versions_and_settles_them(crew, show, kind):
    objects = await shared(crew, kind)
    editors = [getattr(view, "editor", view) for view in map(show, objects)]
    type_text(editors[0], "Meet at 14:00")
    await crew.settle()
    crew.partition([0], [1])
    for editor, time in zip(editors, ("15:30", "16:45"), strict=True):
        editor.select(8, 13)
        type_text(editor, time)
    await meet(crew)
    for editor in editors:
        assert await said(editor.collision_bar) == [
            "Line 1 has two versions.",
            "Member 0: Meet at 15:30",
            "Member 1: Meet at 16:45",
        ]
    if kind == "document":
        paper = read_pdf(b"".join([part async for part in crew[0].write(objects[0], "pdf")])).text
        assert ("Member 1: “Meet at 16:45”" in paper, objects[0].text in paper) == (True, False)
    choose(editors[0].collision_bar, "Use the version by Member 1")
    await crew.settle()
    assert editors[1].toPlainText() == "Meet at 16:45"
    await until(lambda: not any(editor.collision_bar.isVisible() for editor in editors))


async def test_an_export_gives_the_versions_of_a_line_in_place_of_their_blend(crew):
    mine, theirs = await shared(crew, "document")
    mine.add_lines(from_markdown("# Plan\n\n- Meet at 14:00\n- **Bring** water"))
    await crew.settle()
    crew.partition([0], [1])
    for document, time in ((mine, "15:30"), (theirs, "16:45")):
        document.body.rewrite(document.text.replace("14:00", time))
    await meet(crew)
    both = "Not settled. Member 0: “Meet at 15:30” | Member 1: “Meet at 16:45”"
    text, markdown = crew[0].write(mine, "text", follow=True), crew[0].write(mine, "markdown")
    assert (await anext(text)).decode() == f"Plan\n[{both}]\nBring water"
    assert (await anext(markdown)).decode() == f"# Plan\n\n- \\[{both}\\]\n- **Bring** water\n"
    [collision] = await mine.collisions()
    collision.choices[-1].take()
    assert (await anext(text)).decode() == "\n\f\n" + mine.text
    await text.aclose()
    await markdown.aclose()
