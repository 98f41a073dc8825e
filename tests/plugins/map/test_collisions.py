"""Two people change one feature at once: both changes survive, and the map says so."""

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel, QPushButton

from live_objects.testing import until


async def apart(crew, maps, ours, theirs):
    await crew.settle()
    crew.partition([0], [1])
    ours(maps[0])
    theirs(maps[1])
    crew.heal()
    await crew.settle()
    assert maps[0].features == maps[1].features


def press(view, label):
    buttons = view.panel.inspector.findChildren(QPushButton)
    next(button for button in buttons if button.text() == label and button.isVisible()).click()


def card(view):
    return [each.text() for each in view.panel.inspector.findChildren(QLabel) if each.isVisible()]


@pytest.mark.parametrize("imported", [False, True])
@pytest.mark.parametrize("remover", [0, 1])
@pytest.mark.parametrize("change", ["notes", "move"])
async def test_an_edit_brings_back_what_another_removed(
    crew, maps, tmp_path, imported, remover, change
):
    (path := tmp_path / "a.gpx").write_text(
        '<gpx><wpt lat="46" lon="7"><name>Clue</name></wpt></gpx>'
    )
    await crew[0].add(path, into=maps[0]) if imported else maps[0].add_marker((46, 7), "Clue")
    uid = maps[0].find("Clue").id
    acts = [
        lambda m: m.remove(uid),
        lambda m: m.edit(uid, notes="Blood") if change == "notes" else m.move(uid, (47, 7)),
    ]
    await apart(crew, maps, acts[remover], acts[1 - remover])
    clue = maps[0].find("Clue")
    assert (clue.notes, clue.position.lat) == (("Blood", 46) if change == "notes" else ("", 47))
    assert [rival.field for rival in clue.rivals] == ["removed"]
    maps[1].remove(clue)
    await until(lambda: not maps[0].features)


async def test_what_both_removed_stays_removed(crew, maps):
    clue = maps[0].add_marker((46, 7), "Clue")
    await apart(
        crew, maps, lambda m: m.remove(m.edit(clue, notes="Litter")), lambda m: m.remove(clue)
    )
    assert not maps[0].features


async def test_a_removal_that_collided_is_shown_until_somebody_chooses(crew, maps, show):
    clue, view = maps[0].add_marker((46, 7), "Clue"), show(maps[0])
    await apart(crew, maps, lambda m: m.remove(clue), lambda m: m.edit(clue, notes="Blood"))
    await until(lambda: view.status.news.text() == "Clue: changed by two people at once")
    view.state.select(clue)
    assert "Somebody removed this while somebody else was changing it" in card(view)
    press(view, "Keep")
    await until(lambda: not maps[1].find("Clue").rivals and "Somebody" not in "".join(card(view)))
    assert maps[1].find("Clue").notes == "Blood"


async def test_two_moves_both_survive_and_either_can_be_chosen(crew, maps, show):
    clue, view = maps[0].add_marker((46, 7), "Clue"), show(maps[0])
    await apart(crew, maps, lambda m: m.move(clue, (46.01, 7)), lambda m: m.move(clue, (46.02, 7)))
    clue = maps[0].find("Clue")
    [(_, other)] = clue.rivals
    assert {clue.position.lat, other.position.lat} == {46.01, 46.02}
    assert f"Also moved to {other.position.lat}".encode() in await anext(crew[0].write(maps[0]))
    view.state.select(clue)
    assert any(text.startswith("Also moved 1.11 km from here") for text in card(view))
    press(view, "Use that")
    await until(lambda: not maps[1].find("Clue").rivals)
    assert maps[1].find("Clue").position == other.position


async def test_rival_notes_outlast_more_typing_until_they_are_dismissed(crew, maps, show):
    clue, view = maps[0].add_marker((46, 7), "Clue"), show(maps[0])
    await apart(
        crew, maps, lambda m: m.edit(clue, notes="Safe"), lambda m: m.edit(clue, notes="Ice")
    )
    [(_, lost)] = maps[0].find("Clue").rivals
    assert lost in maps[0].search_text()
    maps[0].edit(clue, notes="Checked")
    view.state.select(clue)
    assert f"Also written as its notes: {lost}" in card(view)
    press(view, "Dismiss")
    await crew.settle()
    assert (maps[1].find("Clue").notes, maps[1].find("Clue").rivals) == ("Checked", ())


async def test_what_arrives_while_i_type_is_not_lost_and_nor_is_my_typing(crew, maps, show):
    clue, view = maps[0].add_marker((46, 7), "Clue", notes="5\xa0m "), show(maps[0])
    inspector = view.panel.inspector
    view.state.select(clue)
    QTest.keyClicks(inspector.notes, "Glove ")
    maps[0].edit(clue, notes="Boot")
    inspector.commit()
    clue = maps[0].find("Clue")
    assert (clue.notes, clue.rivals) == ("Glove 5\xa0m ", (("notes", "Boot"),))
    QTest.keyClicks(inspector.notes, "red ")
    maps[0].remove(clue)
    await until(lambda: maps[0].features)
    assert maps[0].find("Clue").notes == "Glove red 5\xa0m "
