import asyncio
from contextlib import ExitStack

from tests.plugins.claim.claimant import Claimant, found_team
from tests.support.processes import Laptop


def test_five_processes_choose_one_presenter_and_gossip(tmp_path):
    """The summary and the watch ride along, since starting the processes is most of the cost."""
    with ExitStack() as stack:
        laptops = [stack.enter_context(Laptop(tmp_path / str(n))) for n in range(5)]
        asyncio.run(found_team([laptop.home for laptop in laptops]))
        peers = [Claimant(laptop) for laptop in laptops]

        def all_come_to(condition, among=peers):
            for peer in among:
                assert peer(f"until(lambda: {condition}, 120)")

        all_come_to("len(claims.voters) == 5 and claims.available")
        for index, peer in enumerate(peers):
            peer(f"team.attributes.set('fuel', {10 * index})")
        peers[0]("setattr(team.create('summary', 'Fuel'), 'attribute', 'fuel')")
        peers[0]("team.create('watch', 'Full').expect_attribute('fuel', '40')")
        peers[1]("(watch := await team.get('Full', timeout=60)).name")
        for peer in peers:
            peer.tell("claims.present()")
        won = [peer.hear() for peer in peers]
        assert sorted(won) == [False] * 4 + [True]
        all_come_to(f"team.presenter and team.presenter.name == 'Member {won.index(True)}'")

        all_come_to("watch.state == 'true'", peers[1:2])
        peers[4]("team.attributes.set('fuel', 5)")
        peers[2]("(fuel := await team.get('Fuel', timeout=60)).name")
        all_come_to("(f := fuel.figures) and (f.count, round(f.mean)) == (5, 13)", peers[2:3])
        all_come_to("len(watch.lapses) == 1", peers[1:2])

        for peer in peers[3:]:
            peer("team.impair(1)")
        peers[0]("claims.release('Presenter')")
        assert peers[1]("claims.present()") is True
        for peer in peers[3:]:
            peer("claims.add(f'From {team.me.name}')")
        assert peers[3]("claims.present()") == "NoMajority"
        for peer in peers[3:]:
            peer("team.impair(0)")
        all_come_to("getattr(team.presenter, 'name', 0) == 'Member 1' and len(claims.items) == 3")
        assert "Presenter: Member 1\n" in laptops[4].run("cat", "Tasks")
