"""Real processes in network namespaces, none of which has a default route or DNS unless said."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.lan import Lan, can_make_namespaces
from tests.support.processes import wait_until

pytestmark = pytest.mark.skipif(not can_make_namespaces(), reason="needs network namespaces")


class Remote:
    def __init__(self, lan, host, **settings):
        argv = [sys.executable, "-m", "tests.transport.remote_peer", json.dumps(settings)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.process = lan.popen(host, argv, cwd=Path(__file__).parents[2], **pipes)

    def __call__(self, *question):
        print(json.dumps(question), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())


def all_talk(*peers, size=20_000):
    others = len(peers) - 1
    wait_until(lambda: all(peer("up") == others for peer in peers), "all to meet")
    for peer in peers:
        assert peer("say", size)
    wait_until(lambda: all(peer("heard").count(size) == others for peer in peers), "all to hear")


def mdns_sockets(lan):
    return lan.run(0, "ss", "-Huna", "sport", "5353").splitlines()


def test_a_vpn_twin_container_bridges_a_small_mtu_and_two_peers_on_one_host():
    with Lan(3) as lan:
        for host in lan.hosts:
            lan.add_interface(host, "docker0", "172.17.0.1/16")
            lan.ip(host, "link set eth0 mtu 1000")
        lan.add_interface(0, "vpn0", "10.8.0.2/24")
        lan.ip(0, "route add default dev vpn0")
        peers = [Remote(lan, host) for host in (0, 0, 1, 2)]
        all_talk(*peers)
        assert peers[0]("interfaces") == ["lo", "docker0", "eth0", "vpn0"]
        assert all(address.startswith("10.77.") for address, _ in peers[2]("links"))


def test_an_interface_that_refuses_multicast_leaves_the_others_working():
    with Lan(2) as lan:
        lan.add_interface(0, "odd0", "10.9.0.2/24")
        lan.run(0, "sysctl", "-qw", "net.ipv4.igmp_max_memberships=1")
        peers = [Remote(lan, 0), Remote(lan, 1), Remote(lan, 1)]
        all_talk(*peers)
        assert peers[0]("refused")["multicast on odd0"]


def test_a_network_that_appears_and_then_changes_address():
    with Lan(2) as lan:
        lan.ip(0, "addr flush dev eth0")
        late, other = Remote(lan, 0), Remote(lan, 1)
        assert late("interfaces") == ["lo"]
        lan.ip(0, "addr add 10.77.0.1/24 dev eth0")
        all_talk(late, other)
        lan.ip(0, "addr flush dev eth0", "addr add 10.77.0.99/24 dev eth0")
        wait_until(lambda: any("10.77.0.99:" in at for at, _ in other("links")), "the new address")
        all_talk(late, other, size=30_000)


@pytest.mark.parametrize("interfaces", [None, ["eth0"]])
def test_a_link_with_ipv6_only(interfaces):
    with Lan(3) as lan:
        for host in lan.hosts:
            lan.use_only_ipv6(host)
        lan.ip(0, "addr add 169.254.7.7/16 dev eth0")  # as Windows and macOS would make up
        peers = [Remote(lan, host, interfaces=interfaces) for host in lan.hosts]
        all_talk(*peers)
        assert all(address.startswith("[fe80:") for address, _ in peers[0]("links"))
        wait_until(lambda: all(multicast for _, multicast in peers[0]("links")), "multicast")


def test_mdns_finds_a_teammate_over_ipv6_where_other_multicast_is_blocked():
    with Lan(2) as lan:
        lan.block("udp dport 47474")
        for host in lan.hosts:
            lan.use_only_ipv6(host)
        # Only the second is advertised to the first, so each way of running mDNS does its half.
        lan.firewall(1, "input", "udp dport 5353 @th,80,1 1")
        all_talk(Remote(lan, 0), Remote(lan, 1, interfaces=["eth0"]))


def test_a_router_with_a_small_mtu_whose_complaints_are_filtered():
    with Lan(3) as lan:
        lan.ip(2, "addr flush dev eth0", "addr add 10.88.0.3/24 dev eth0")
        lan.ip(1, "addr add 10.88.0.2/24 dev eth0")
        for host, subnet in ((0, "10.77.0"), (2, "10.88.0")):
            lan.ip(host, f"route add default via {subnet}.2")
            lan.ip(1, f"route add {subnet}.{host + 1} dev eth0 mtu lock 900")
        lan.run(1, "sysctl", "-qw", "net.ipv4.ip_forward=1")
        lan.block("ip protocol icmp", "ip daddr 224.0.0.0/4")
        peers = Remote(lan, 0, port=7000), Remote(lan, 2, peers=[[lan.address(0), 7000]])
        for size in (10, 1100, 20_000):  # only a lone datagram would be marked as not to be split
            all_talk(*peers, size=size)


def test_a_laptop_that_sleeps_past_every_timeout_and_wakes_at_another_address():
    with Lan(2) as lan:
        sleeper, other = Remote(lan, 0), Remote(lan, 1)
        all_talk(sleeper, other)
        sleeper.process.send_signal(signal.SIGSTOP)
        lan.ip(0, "addr flush dev eth0")
        wait_until(lambda: other("up") == 0, "the sleeper to be given up")
        lan.ip(0, "addr add 10.77.0.50/24 dev eth0")
        sleeper.process.send_signal(signal.SIGCONT)
        wait_until(lambda: other("up") and sleeper("arrivals") == 2, "each to find the other again")
        all_talk(sleeper, other, size=30_000)
        assert [address.partition(":")[0] for address, _ in other("links")] == ["10.77.0.50"]


def test_traffic_leaves_lossy_wifi_multicast_and_returns_with_nothing_lost():
    with Lan(3) as lan:
        sender, wifi, wired = (Remote(lan, host) for host in lan.hosts)
        all_talk(sender, wifi, wired, size=0)
        sent = []

        def streams_until(by_multicast):
            for _ in range(10):
                sent.append(1 + len(sent) % 997)
                assert sender("say", sent[-1])
            paths = {at.partition(":")[0]: multicast for at, multicast in sender("links")}
            return paths == {lan.address(1): by_multicast, lan.address(2): True}

        lan.block('oifname "p1" ip daddr 224.0.0.0/4 numgen inc mod 20 < 6')  # 30%, in bursts
        wait_until(lambda: streams_until(by_multicast=False), "unicast")
        lan.heal()
        wait_until(lambda: streams_until(by_multicast=True), "multicast")
        wait_until(lambda: wifi("heard")[2:] == wired("heard")[2:] == sent, "every message")
        assert wifi("arrivals") == 2


def test_one_typed_address_is_enough_where_multicast_is_blocked():
    with Lan(3) as lan:
        lan.block("ip daddr 224.0.0.0/4")
        typed = [Remote(lan, host, peers=[[lan.address(0), 7000]]) for host in (1, 2)]
        all_talk(Remote(lan, 0, port=7000), *typed)
        assert [multicast for _, multicast in typed[0]("links")] == [False, False]


@pytest.mark.parametrize("chosen", ["lo", "side0"])
def test_nothing_leaves_by_an_interface_that_was_not_chosen(chosen):
    with Lan(2) as lan:
        lan.add_interface(0, "side0", "10.9.0.2/24")
        lan.ip(0, f"route add default via {lan.address(1)}")
        before = lan.sent(0)
        typed = [[lan.address(1), 7000], ["laptop.invalid", 7000]]
        peers = [Remote(lan, 0, interfaces=[chosen], peers=typed) for _ in range(2)]
        all_talk(*peers)
        wait_until(lambda: all(peer("advertised") for peer in peers), "mDNS to ask and answer")
        all_talk(*peers, size=30_000)
        assert len(mdns_sockets(lan)) == 4
        assert lan.sent(0) == before
        assert all(f"%{chosen}:5353" in line for line in mdns_sockets(lan))
