import asyncio
from collections import Counter

import pytest

from live_objects import Gossip, LiveObject, MusterError, Plugin
from live_objects._limits import GOSSIP_BYTES
from live_objects._network.gossip import ROUND_S, GossipHandler
from live_objects.testing import SimulatedTeam, until
from plugins.summary.averaging import Averaging, Figures, Share
from tests.plugins.editing import shared, written
from tests.plugins.summary.crowd import Crowd
from tests.support.virtual import on_virtual_time


@on_virtual_time
async def test_a_crowd_is_within_one_percent_in_15_rounds_at_5_percent_loss():
    async with Crowd(16, loss=0.05) as crowd:
        for peer in crowd.peers:
            peer.summarise()
        await asyncio.sleep(15 * ROUND_S)
        assert crowd.worst_error() < 0.01


@on_virtual_time
async def test_many_objects_take_turns_in_one_bounded_message():
    async with Crowd(2) as crowd:
        heard = Counter()
        for peer in crowd.peers:
            for n in range(40):
                handler = GossipHandler(
                    lambda: 0, lambda n=n: bytes([n]) * 500, lambda i: heard.update(i[:1])
                )
                peer.mill.join(bytes([n]) * 16, handler)
        await asyncio.sleep(14 * ROUND_S)
        assert len(heard) == 40
        assert max(heard.values()) <= 2 * min(heard.values())
        assert 3000 < max(peer.largest for peer in crowd.peers) <= GOSSIP_BYTES


@on_virtual_time
async def test_a_summary_follows_values_counts_members_once_and_forgets_who_left():
    async with SimulatedTeam(4) as crew:
        for team, value in zip(crew, (20, 50, 80), strict=False):
            team.attributes.set("fuel", value)
        summary = crew[0].create("summary", "Fuel")
        summary.attribute = "fuel"
        crew._teams[9] = await crew._profiles[2]._open(None)  # a command beside a window
        await crew.settle()
        await asyncio.sleep(4)
        assert await summary.fresh() == Figures(4, 3, 20, pytest.approx(50, rel=0.01), 80)

        crew[1].attributes.set("fuel", 10)
        for index in (2, 9):
            await crew.stop(index)
        await until(lambda: len(crew[0].peers) == 2)
        theirs = await crew[3].get("Fuel")
        assert await written(theirs) == b"fuel: 2 of 3 members, minimum 10, mean 15, maximum 20\n"
        summary.attribute = "role"
        await crew.settle()
        assert (await written(theirs, "csv")).endswith(b"\nrole,3,3,,,\n")
        with pytest.raises(MusterError, match="cannot name an attribute"):
            summary.attribute = "=1+1"


@on_virtual_time
async def test_a_summary_says_when_its_mean_leaves_out_words_and_keeps_its_extremes_exact():
    async with SimulatedTeam(3) as crew:
        for team, value in zip(crew, (19.9996, 60, "5%"), strict=True):
            team.attributes.set("fuel", value)
        summary = crew[0].create("summary", "Fuel")
        summary.attribute = "fuel"
        await crew.settle()
        await asyncio.sleep(4)
        assert (await written(summary)).decode() == (
            "fuel: 3 of 3 members, minimum 19.9996, mean 40, maximum 60; "
            "leaving out 1 whose value is not a number\n"
        )


class Chatter(LiveObject, type="chatter", always_open=True):
    words = Gossip(int)


@pytest.mark.logs_errors
@on_virtual_time
async def test_bad_gossip_is_refused_and_silences_nobody_else(caplog):
    async with SimulatedTeam(2, plugins=[Plugin(types=[Chatter])]) as crew:
        (liar, dupe), (loud, _) = await shared(crew, "chatter"), await shared(crew, "chatter")
        liar.words.join(pick=lambda: "text", merge=print)
        dupe.words.join(pick=lambda: None, merge=pytest.fail)
        loud.words.join(pick=lambda: "x" * 2000, merge=print)
        summary, _ = await shared(crew, "summary")
        assert (await summary.fresh()).members == 2
        assert crew[1]._peer.replica.refused["malformed gossip"]
        assert caplog.text.count("failed to gossip") == 1


async def test_the_tile_shows_the_figures_and_changes_the_attribute(crew, show, monkeypatch):
    monkeypatch.setattr("live_objects._network.gossip.ROUND_S", 0.02)
    for team, value in zip(crew, (30, 60), strict=True):
        team.attributes.set("fuel", value)
    mine, theirs = map(show, await shared(crew, "summary"))
    mine.chooser.textActivated.emit("fuel")
    await until(lambda: theirs.headline.text() == "45")
    assert theirs.chooser.currentText() == "fuel"
    assert theirs.caption.text() == "mean over 2 of 2 members in reach"
    assert not theirs.grab().isNull()


def test_an_absurd_share_does_not_stop_the_rounds():
    shown = []
    averaging = Averaging("fuel", lambda: None, lambda: 2, lambda figures, _: shown.append(figures))
    averaging.merge(Share("fuel", 0, 0, 0, weight=1.0, members=5e-324, count=1e6))
    for _ in range(5):
        averaging.tick()
    assert (averaging.epochs, shown) == (2, [Figures(1, 1, None, None, None, words=1)])
