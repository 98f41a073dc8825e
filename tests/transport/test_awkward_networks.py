"""Real processes in network namespaces, none of which has a default route or DNS unless said."""

import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support.lan import Lan, can_make_namespaces

pytestmark = pytest.mark.skipif(not can_make_namespaces(), reason="needs network namespaces")


class Remote:
    def __init__(self, lan, host, **settings):
        argv = [sys.executable, "-m", "tests.transport.remote_peer", json.dumps(settings)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.process = lan.popen(host, argv, cwd=Path(__file__).parents[2], **pipes)

    def __call__(self, *question):
        print(json.dumps(question), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())


def wait(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def all_talk(*peers, size=20_000):
    wait(lambda: all(peer("up") == len(peers) - 1 for peer in peers))
    for peer in peers:
        assert peer("say", size)
    wait(lambda: all(peer("heard").count(size) == len(peers) - 1 for peer in peers))


def ip(lan, host, *commands):
    lan.run(host, "ip", "-batch", "-", script="\n".join(commands) + "\n")


def mdns_sockets(lan):
    return lan.run(0, "ss", "-Huna", "sport", "5353").splitlines()


def add_interface(lan, host, name, address):
    """One that leads nowhere."""
    pair = f"link add {name} type veth peer name {name}-end"
    ip(
        lan,
        host,
        pair,
        f"addr add {address} dev {name}",
        f"link set {name} up",
        f"link set {name}-end up",
    )


def test_a_vpn_twin_container_bridges_a_small_mtu_and_two_peers_on_one_host():
    with Lan(3) as lan:
        for host in lan.hosts:
            add_interface(lan, host, "docker0", "172.17.0.1/16")
            ip(lan, host, "link set eth0 mtu 1000")
        add_interface(lan, 0, "vpn0", "10.8.0.2/24")
        ip(lan, 0, "route add default dev vpn0")
        peers = [Remote(lan, host) for host in (0, 0, 1, 2)]
        all_talk(*peers)
        assert peers[0]("interfaces") == ["lo", "docker0", "eth0", "vpn0"]
        assert all(address.startswith("10.77.") for address, _ in peers[2]("links"))


def test_an_interface_that_refuses_multicast_leaves_the_others_working():
    with Lan(2) as lan:
        add_interface(lan, 0, "odd0", "10.9.0.2/24")
        lan.run(0, "sysctl", "-qw", "net.ipv4.igmp_max_memberships=1")
        peers = [Remote(lan, 0), Remote(lan, 1), Remote(lan, 1)]
        all_talk(*peers)
        assert peers[0]("refused")["multicast on odd0"]


def test_a_network_that_appears_and_then_changes_address():
    with Lan(2) as lan:
        ip(lan, 0, "addr flush dev eth0")
        late, other = Remote(lan, 0), Remote(lan, 1)
        assert late("interfaces") == ["lo"]
        ip(lan, 0, "addr add 10.77.0.1/24 dev eth0")
        all_talk(late, other)
        ip(lan, 0, "addr flush dev eth0", "addr add 10.77.0.99/24 dev eth0")
        wait(lambda: any(address.startswith("10.77.0.99:") for address, _ in other("links")))
        all_talk(late, other, size=30_000)


@pytest.mark.parametrize("interfaces", [None, ["eth0"]])
def test_a_link_with_ipv6_only(interfaces):
    with Lan(3) as lan:
        for host in lan.hosts:
            ip(lan, host, "addr flush dev eth0")
            lan.run(host, "sysctl", "-qw", "net.ipv6.conf.eth0.disable_ipv6=0")
        peers = [Remote(lan, host, interfaces=interfaces) for host in lan.hosts]
        all_talk(*peers)
        assert all(address.startswith("[fe80:") for address, _ in peers[0]("links"))
        wait(lambda: all(multicast for _, multicast in peers[0]("links")))


def test_one_typed_address_is_enough_where_multicast_is_blocked():
    with Lan(3) as lan:
        rule = "type filter hook input priority 0; ip daddr 224.0.0.0/4 drop;"
        for host in lan.hosts:
            lan.run(host, "nft", "-f", "-", script=f"table ip block {{ chain in {{ {rule} }}; }}\n")
        typed = [Remote(lan, host, peers=[[lan.address(0), 7000]]) for host in (1, 2)]
        all_talk(Remote(lan, 0, port=7000), *typed)
        assert [multicast for _, multicast in typed[0]("links")] == [False, False]


@pytest.mark.parametrize("chosen", ["lo", "side0"])
def test_nothing_leaves_by_an_interface_that_was_not_chosen(chosen):
    with Lan(2) as lan:
        add_interface(lan, 0, "side0", "10.9.0.2/24")
        ip(lan, 0, f"route add default via {lan.address(1)}")
        before = lan.sent(0)
        typed = [[lan.address(1), 7000], ["laptop.invalid", 7000]]
        peers = [Remote(lan, 0, interfaces=[chosen], peers=typed) for _ in range(2)]
        all_talk(*peers)
        wait(lambda: sum(f"%{chosen}:5353" in line for line in mdns_sockets(lan)) == 4)
        all_talk(*peers, size=30_000)
        time.sleep(0.5)  # mDNS speaks as soon as it has its sockets
        assert lan.sent(0) == before
        assert all(f"%{chosen}:5353" in line for line in mdns_sockets(lan))
