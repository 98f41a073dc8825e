import pytest

from live_objects._roster.membership import Membership
from live_objects._storage.disk import Disk
from live_objects._sync.anti_entropy import AntiEntropy
from tests.live_objects.simulation import run_seed


@pytest.mark.parametrize("seed", range(30))
def test_a_team_converges_loses_nothing_and_keeps_the_removed_out(seed):
    run_seed(seed)


def test_a_seed_repeats_exactly():
    assert run_seed(3) == run_seed(3)


async def return_at_once(self):
    pass


def never_change_the_key(self, roster):
    return roster, roster.pre_auth_key


async def skip_gaps(self, peer, find_missing=AntiEntropy._find_missing):
    missing = await find_missing(self, peer)
    held = self._replica.holdings
    return {log: runs for log, runs in missing.items() if not held.of(*log)}


@pytest.mark.parametrize(
    ("owner", "name", "bug", "symptom"),
    [
        (Disk, "saved", return_at_once, "lost saved work"),
        (Membership, "_with_key", never_change_the_key, "removed member read"),
        (AntiEntropy, "_find_missing", skip_gaps, "TimeoutError"),
    ],
)
def test_the_simulation_notices_a_planted_bug(monkeypatch, owner, name, bug, symptom):
    monkeypatch.setattr(owner, name, bug)
    for seed in range(30):
        try:
            run_seed(seed)
        except (AssertionError, TimeoutError) as error:
            if symptom in repr(error):
                return
    pytest.fail("no seed noticed")
