"""Real sockets, with the kernel's own routing and NAT, in network namespaces."""

import pytest

from benchmarks.sites.probe import Remote
from tests.support.lan import can_make_namespaces
from tests.support.processes import wait_until
from tests.support.sites import Chain, TwoSites

pytestmark = pytest.mark.skipif(not can_make_namespaces(), reason="needs network namespaces")


def all_arrive(sender, receivers, count=20):
    sender("send", count, 200)
    wait_until(lambda: all(each("count") >= count for each in receivers), "the messages")
    assert all([row[0] for row in each("take")] == [*range(count)] for each in receivers)


def test_standbys_carry_on_through_a_nat_when_both_bridges_are_killed():
    with TwoSites(2, 2, nat=True) as lan:
        hosts = [Remote(lan, host) for host in lan.hosts]
        ids = [hosts[n]("open", *[lan.address(0)] * (n == 2)) for n in lan.hosts]
        wait_until(lambda: hosts[1]("posts") == [ids[:2], ids[2:]], "bridges and standbys")
        all_arrive(hosts[1], [hosts[0], *hosts[2:]])
        hosts[0].process.kill()
        all_arrive(hosts[1], hosts[2:])
        hosts[2].process.kill()
        all_arrive(hosts[3], hosts[1:2])
        assert [bridge for bridge, _ in hosts[1]("posts")][:2] == [ids[1], ids[3]]


def test_the_ends_of_a_chain_hear_each_other():
    with Chain(4) as lan:
        hosts = [Remote(lan, host) for host in lan.hosts]
        for host in hosts:
            host("open")
        wait_until(lambda: all(host("up") == 3 for host in hosts), "all to meet")
        all_arrive(hosts[0], hosts[1:])
