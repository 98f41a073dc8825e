from contextlib import suppress
from itertools import permutations
from math import inf
from random import Random

import pytest

from tests.plugins.claim.checker import Call, after, is_linearizable
from tests.plugins.claim.histories import NotLinearizable, run_seed


def take(member, began, ended, holder):
    return Call(member, "take", "drone", began, ended, holder)


@pytest.mark.parametrize(
    ("fits", "calls"),
    [
        (True, [take("a", 0, 3, "b"), take("b", 1, 2, "b")]),
        (False, [take("a", 0, 3, "a"), take("b", 1, 2, "b")]),
        (False, [take("a", 0, 1, "b"), take("b", 2, 3, "b")]),
        (True, [take("a", 0, inf, None), take("b", 1, 2, "a")]),
        (True, [take("a", 0, inf, None), take("b", 1, 2, "b")]),
        (False, [take("a", 0, 1, "a"), Call("a", "release", "drone", 2, 3), take("b", 4, 5, "a")]),
    ],
)
def test_the_checker_on_histories_that_can_be_judged_by_eye(fits, calls):
    assert is_linearizable(calls) == fits


def test_the_checker_agrees_with_trying_every_order():
    chance, verdicts = Random(0), []
    for _ in range(400):
        calls = []
        for _ in range(4):
            began, verb = chance.random(), chance.choice(["take", "take", "release", "free"])
            ended = began + chance.choice([0.1, 0.5, inf])
            holder = chance.choice("ab" if verb == "take" else [None, None, "a"])
            calls.append(Call(chance.choice("ab"), verb, "drone", began, ended, holder))
        verdicts.append(is_linearizable(calls))
        assert verdicts[-1] == any(map(explains, permutations(calls))), calls
    assert 50 < sum(verdicts) < 350


def explains(order):
    """A call that never took effect can always come last."""
    holder = None
    for at, call in enumerate(order):
        holder = after(holder, call)
        if call.ended != inf and holder != call.holder:
            return False
        if any(later.ended < call.began for later in order[at:]):
            return False
    return True


def test_claims_are_linearizable():
    tallies = [run_seed(seed) for seed in range(24)]
    for what in ("answered", "refused", "unknown", "changes of voters"):
        assert sum(tally[what] for tally in tallies) > 15


def test_and_so_they_are_in_a_whole_team():
    assert run_seed(4, whole=True)["answered"] > 10


def test_takeovers_end_in_one_order():
    for seed in range(4):
        assert run_seed(seed, takeovers=True)["answered"]


def test_a_seed_repeats_exactly():
    assert run_seed(3) == run_seed(3)


def test_the_checker_catches_a_proposer_that_ignores_what_was_accepted():
    for seed in range(300):
        with suppress(AssertionError):  # other checks may notice too, but this is the checker's
            try:
                run_seed(seed, bug="ignore-accepted")
            except NotLinearizable:
                return
    pytest.fail("the planted bug went unnoticed")
