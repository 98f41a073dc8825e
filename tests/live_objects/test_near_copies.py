import random
import string

from live_objects import edits_between
from live_objects._team.near_copies import fingerprints
from live_objects.testing import SimulatedTeam
from tests.support.virtual import on_virtual_time

_chance = random.Random(0)
WORDS = ["".join(_chance.choices(string.ascii_lowercase, k=2 + n % 8)) for n in range(2000)]
WEIGHTS = [1 / rank for rank in range(1, len(WORDS) + 1)]  # Zipf's law, as in real prose


def prose(chance):
    return " ".join(chance.choices(WORDS, WEIGHTS, k=1100))[:5000]


def changed(text, chance):
    words = text.split()
    for at in chance.sample(range(len(words)), 5):
        words[at] = "changed"
    return " ".join(words)


def test_altered_texts_are_matched_and_unrelated_or_empty_ones_are_not():
    chance = random.Random(1)
    texts = [prose(chance) for _ in range(200)]
    known = [set(fingerprints(text)) for text in texts]
    altered = [fingerprints(changed(text, chance)) for text in texts]
    assert sum(len(a.intersection(b)) >= 3 for a, b in zip(known, altered, strict=True)) >= 194
    known += [set(fingerprints(text)) for text in ("", " \n", "-" * 900)]
    for text in [*(prose(chance) for _ in range(997)), "", " \n", "-" * 900]:
        hashes = fingerprints(text)
        assert all(len(each.intersection(hashes)) < 3 for each in known)


def test_five_changed_words_in_a_long_paragraph_are_five_small_differences():
    chance = random.Random(5)
    for text in (prose(chance).strip() for _ in range(50)):
        edits = edits_between(text, changed(text, chance))
        assert sum(edit.deleted + len(edit.inserted) for edit in edits) <= 5 * (9 + len("changed"))


@on_virtual_time
async def test_a_teammates_document_is_found_as_it_now_is():
    chance = random.Random(2)
    text, other = prose(chance)[:4000], prose(chance)[:4000]
    async with SimulatedTeam(2) as crew:
        briefing, copy = crew[0].create("document", "Briefing"), crew[1].create("note", "Copy")
        crew[0].create("document", "Other").body.insert(0, other)
        briefing.body.insert(0, text)
        copy.text = changed(text, chance).upper().replace(" ", "\n", 40)
        await crew.settle()
        assert (await crew[1].near_copy(copy)).name == "Briefing"
        assert await crew[1].near_copy(crew[1].create("document", "Empty")) is None
        crew[1].trash("Briefing")
        assert await crew[1].near_copy(copy) is None
        copy.text = other
        assert (await crew[1].near_copy(copy)).name == "Other"
