import pytest
from muster_poll import Poll, plugin

from live_objects.testing import check_convergence

pytestmark = pytest.mark.crew(plugins=[plugin])


async def test_a_viewer_votes_and_only_the_last_vote_counts(crew, show):
    await crew.join("viewer")
    ours, theirs, viewers = await crew.create(Poll)
    north, east = ours.add_choice("North"), ours.add_choice("=East")
    await crew.settle()
    view = show(viewers)
    view.bars[north].click()
    view.bars[east].click()
    theirs.vote(east)
    await crew.settle()
    assert await anext(crew[0].write(ours, "csv")) == b"choice,votes\nNorth,0\n'=East,2\n"
    assert (view.bars[east].share, view.bars[east].mine) == (1, True)
    assert not view.grab().isNull()
    assert len([event async for batch in ours.read("events", False) for event in batch]) == 3


def test_it_converges():
    def add(poll, random):
        poll.add_choice(f"Choice {random.randrange(100)}")

    def vote(poll, random):
        if poll.choices:
            poll.vote(random.choice(list(poll.choices)))

    check_convergence(Poll, [add, vote, vote, vote], read=Poll.tally, seeds=[0])
