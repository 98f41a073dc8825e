import random

import pytest

from live_objects import MusterError
from plugins.alert.selectors import fits, parse

MEMBER = {"unit": "North", "battery": 15, "medic": True, "orange": 0, "notes": "has a Dog"}


@pytest.mark.parametrize(
    ("selector", "expected"),
    [
        ("", True),
        ('unit = "north" and battery < 20', True),
        ("UNIT == north AND battery >= 15.5", False),
        ("unit = “north”", True),
        ("medic or orange and battery > 99", True),
        ("(medic or orange) and battery > 99", False),
        ("not medic or not orange", True),
        ("unit in (south, 'north')", True),
        ('notes contains "dog"', True),
        ("battery > -1 and medic = true", True),
        ("medic = 1", False),
        ('battery = "15"', False),
        ("height != 3", False),
        ("not height = 3", True),
        ("index or android", False),
    ],
)
def test_a_selector_means_what_it_says(selector, expected):
    assert fits(selector, MEMBER, if_unreadable=not expected) is expected


@pytest.mark.parametrize(
    "selector",
    ["a =", "a b", "(a", 'a = "b', "__import__('os')", "a; b", "not " * 100 + "a", "a" * 501],
)
def test_a_bad_selector_is_refused(selector):
    with pytest.raises(MusterError, match="selector"):
        parse(selector)


def test_the_recipients_among_500_random_members_are_those_of_a_plain_evaluation():
    chance = random.Random(5)
    members = [{"unit": chance.choice("abc"), "load": chance.randrange(100)} for _ in range(500)]

    def invent(depth):
        if depth == 0:
            unit, load = chance.choice("abc"), chance.randrange(100)
            return chance.choice(
                [
                    (f'unit = "{unit}"', {n for n, m in enumerate(members) if m["unit"] == unit}),
                    (f"load < {load}", {n for n, m in enumerate(members) if m["load"] < load}),
                ]
            )
        (one, these), (other, those) = invent(depth - 1), invent(chance.randrange(depth))
        return chance.choice(
            [
                (f"({one} and {other})", these & those),
                (f"({one} or {other})", these | those),
                (f"not {one}", set(range(500)) - these),
            ]
        )

    for selector, expected in (invent(3) for _ in range(40)):
        assert {n for n, member in enumerate(members) if fits(selector, member)} == expected
