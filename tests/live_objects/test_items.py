from dataclasses import dataclass
from typing import Literal

import pytest

from live_objects import Items, LiveObject, Log, MusterError, NotFound, Plugin
from live_objects._crdt import merged
from live_objects._encoding import encode
from live_objects._errors import Malformed
from live_objects.testing import SimulatedTeam, check_convergence
from tests.support.sampler import crew_of, shared
from tests.support.virtual import on_virtual_time


@dataclass(frozen=True)
class Card:
    title: str
    state: Literal["open", "done"] = "open"
    at: tuple[int, int] | None = None


class Deck(LiveObject, type="deck"):
    cards = Items(Card)

    def titles(self):
        return "".join(card.title for card in self.cards.values())


def decks(size=2):
    return SimulatedTeam(size, plugins=[Plugin(types=[Deck])])


@on_virtual_time
async def test_fields_moves_and_chosen_ids_merge():
    async with decks() as crew:
        ours, theirs = await crew.create(Deck)
        a, b, c = (ours.cards.add(Card(title)) for title in "abc")
        await crew.settle()
        crew.partition([0])
        ours.cards.edit(a, title="A")
        theirs.cards.edit(a, state="done", at=(1, 2))
        ours.cards.move(c, 0)
        theirs.cards.move(c, 0)
        del theirs.cards[b]
        ours.cards["same"] = theirs.cards["same"] = Card("s")
        crew.heal()
        await crew.settle()
        assert ours.titles() == theirs.titles() == "cAs"
        assert ours.cards[a] == theirs.cards[a] == Card("A", "done", (1, 2))
        theirs.cards.move("same", 0)
        theirs.cards.move("same", 1)
        assert theirs.titles() == "csA"
        theirs.cards.move(c, -1)
        assert theirs.titles() == "sAc"
        del ours.cards["same"]
        assert ours.titles() == "cA"


@on_virtual_time
@pytest.mark.parametrize(("choice", "left"), [("Keep it", "cA"), ("Delete it", "c")])
async def test_an_item_that_is_edited_while_it_is_deleted_comes_back_marked(choice, left):
    async with decks() as crew:
        ours, theirs = await crew.create(Deck)
        a, b, _ = (ours.cards.add(Card(title)) for title in "abc")
        ours.cards.edit(b, state="done")
        await crew.settle()
        crew.partition([0])
        ours.cards.edit(a, title="A")
        del theirs.cards[a], theirs.cards[b]
        assert theirs.titles() == "c"
        crew.heal()
        await crew.settle()
        assert ours.titles() == theirs.titles() == "cA"
        ours = await (await crew.restart(0)).get(ours.id)
        [collision] = ours.cards.collisions(lambda card: card.title)
        assert collision.summary == "“A” is back: Member 1 deleted it while it was being changed."
        next(each for each in collision.choices if each.label == choice).take()
        await crew.settle()
        assert (ours.titles(), theirs.titles(), theirs.cards.collisions(str)) == (left, left, [])


@on_virtual_time
async def test_items_have_order_undo_history_search_and_copies():
    async with decks(1) as crew:
        [deck] = await crew.create(Deck)
        told = []
        deck.cards.subscribe(lambda: told.append(deck.titles()))
        a = deck.cards.add(Card("a"))
        deck.cards.add(Card("c"))
        deck.cards.add(Card("b"), 1)
        for index in (1, 99, 0):
            deck.cards.move(a, index)
        then = deck.history()[-1]
        with deck.step():
            del deck.cards[a]
        deck.undo()
        assert told == ["a", "ac", "abc", "bac", "bca", "abc", "bc", "abc"]
        deck.cards.edit(a, title="radio")
        assert [hit.object.id for hit in await crew[0].search("radio")] == [deck.id]
        assert (await crew[0].duplicate(deck)).titles() == "radiobc"
        assert deck.at(then).titles() == "abc"
        deck.restore(then)
        assert deck.titles() == "abc"


@on_virtual_time
async def test_what_does_not_fit_is_refused_here_and_passed_over_from_a_teammate():
    async with decks() as crew:
        ours, theirs = await crew.create(Deck)
        a, b = ours.cards.add(Card("a", "done")), ours.cards.add(Card("b"))
        for error, text, mistake in (
            (TypeError, "Card.state does not fit", lambda: ours.cards.edit(a, title="x", state=1)),
            (TypeError, "no field 'colour'", lambda: ours.cards.edit(a, colour="red")),
            (TypeError, "holds Card items", lambda: ours.cards.add("a")),
            (NotFound, "no longer there", lambda: ours.cards.move("gone", 0)),
            (AttributeError, "cannot be replaced", lambda: setattr(ours, "cards", {})),
            (TypeError, "frozen=True", lambda: Items(dict)),
        ):
            with pytest.raises(error, match=text):
                mistake()
        ours._binding.merged.begin_edit()
        ours.cards._fields.insert(f"{a}/state", "lost")
        ours.cards._fields.insert(f"{b}/title", [7])
        ours.cards._order.insert(0, {"not": "an id"})
        await crew.settle()
        assert dict(theirs.cards) == {a: Card("a", "open")}


@dataclass(frozen=True)
class Shift:
    start: int
    end: int

    def __post_init__(self):
        if self.end < self.start:
            raise MusterError("It ends before it starts.")


class Rota(LiveObject, type="rota"):
    shifts = Items(Shift)
    worked = Log(Shift)


@on_virtual_time
async def test_a_class_that_checks_itself_refuses_our_edit_and_passes_over_a_teammates():
    async with SimulatedTeam(plugins=[Plugin(types=[Rota])]) as crew:
        ours, theirs = await crew.create(Rota)
        early, late = ours.shifts.add(Shift(1, 5)), ours.shifts.add(Shift(6, 9))
        with pytest.raises(MusterError, match="ends before"):
            ours.shifts.edit(late, end=2)
        await crew.settle()
        ours.shifts.edit(early, start=4)
        theirs.shifts.edit(early, end=2)
        theirs.worked.append(Shift(1, 2))
        theirs.worked._drafts.append(encode({"start": 2, "end": 1}))
        await crew.settle()
        assert dict(ours.shifts) == dict(theirs.shifts) == {late: Shift(6, 9)}
        assert [record.value for record in ours.worked] == [Shift(1, 2)]


def test_random_edits_of_items_converge():
    def add(deck, random):
        deck.cards.add(Card(random.choice("abcdef")), random.randrange(3))

    def change(deck, random):
        if deck.cards:
            key = random.choice(list(deck.cards))
            deck.cards.move(key, random.randrange(4))
            deck.cards.edit(key, title=random.choice("abcdef"))
            if random.random() < 0.3:
                del deck.cards[key]

    operations = [add, change, lambda deck, _: deck.undo(), lambda deck, _: deck.redo()]
    check_convergence(Deck, operations, read=lambda deck: list(deck.cards.items()), seeds=[0])


@on_virtual_time
async def test_every_part_tells_its_subscribers_when_its_document_is_rebuilt(monkeypatch):
    def refuse(*_, **__):
        raise Malformed("loro cannot take it")

    async with crew_of(2) as crew:
        ours, theirs = await shared(crew)
        told = {}
        theirs.items.subscribe(lambda: told.update(items=list(theirs.items)))
        theirs.total.subscribe(lambda: told.update(total=theirs.total.value))
        theirs.subscribe(lambda change: told.update({f"{change.part} changed": True}))
        monkeypatch.setattr(merged, "import_entries", refuse)
        ours.items.append("a")
        ours.total.add(2)
        await crew.settle()
        assert (told["items"], told["total"], told["items changed"]) == (["a"], 2, True)


@on_virtual_time
@pytest.mark.parametrize("apart", [False, True])
@pytest.mark.parametrize(("choice", "left"), [("Keep it", "a"), ("Delete it", "")])
async def test_undoing_an_add_leaves_the_item_if_a_teammate_has_edited_it(apart, choice, left):
    async with decks() as crew:
        ours, theirs = await crew.create(Deck)
        with ours.step():
            a, _ = ours.cards.add(Card("a", at=(1, 2))), ours.cards.add(Card("b"))
        await crew.settle()
        if apart:
            crew.partition([0])
        theirs.cards.edit(a, state="done")
        await crew.settle()
        ours.undo()
        crew.heal()
        await crew.settle()
        assert dict(ours.cards) == dict(theirs.cards) == {a: Card("a", "done", (1, 2))}
        (collision,) = ours.cards.collisions(lambda card: card.title)
        assert collision.summary == "“a” stays: it was changed before its adding was undone."
        next(each for each in collision.choices if each.label == choice).take()
        await crew.settle()
        assert (ours.titles(), theirs.titles(), theirs.cards.collisions(str)) == (left, left, [])


@on_virtual_time
async def test_an_add_is_undone_and_redone_whole_once_every_edit_is_undone():
    async with decks() as crew:
        ours, theirs = await crew.create(Deck)
        a = ours.cards.add(Card("a"))
        await crew.settle()
        theirs.cards.edit(a, title="A")
        theirs.undo()
        await crew.settle()
        for step, left in ((ours.undo, ""), (ours.redo, "a")):
            step()
            await crew.settle()
            assert (theirs.titles(), theirs.cards.collisions(str)) == (left, [])
