"""`muster doctor` on laptops with real faults, in network namespaces."""

import asyncio
import json
import sys
from pathlib import Path

import pytest

from live_objects import Profile
from tests.support.lan import Lan, can_make_namespaces
from tests.support.processes import Laptop

pytestmark = pytest.mark.skipif(not can_make_namespaces(), reason="needs network namespaces")

LAPTOPS = [
    *("member", "idle", "healthy", "only_mdns", "no_multicast", "no_unicast", "firewall", "lossy"),
    *("small_mtu", "vpn", "other_subnet", "no_address", "isolated", "confined"),
    *("vpn_avoided", "mtu_lowered"),
]
MEMBER = "10.77.0.1:7000"
CHOSEN = {"confined": "lo,side0", "vpn_avoided": "lo,eth0"}
MULTICAST = "ip daddr 224.0.0.0/4"
WRONG_ADDRESSES = {
    "10.77.0.2:7000": "port-closed",
    "10.77.0.2:7001": "silent",
    "10.77.0.200:7000": "no-host",
    "10.99.0.1:7000": "no-route",
    "laptop.invalid:7000": "unknown-name",
}


def lay_faults(lan, at):
    def both_ways(name, match):
        return [f'{way} "p{at[name]}" {match}' for way in ("iifname", "oifname")]

    lan.block(
        *both_ways("only_mdns", "ip daddr 239.0.0.0/8"),
        *both_ways("no_multicast", MULTICAST),
        *both_ways("no_unicast", "ip daddr 10.77.0.0/24"),
        *both_ways("small_mtu", "meta length > 1200"),
        *both_ways("mtu_lowered", "meta length > 1200"),
        *both_ways("isolated", ""),
        f'iifname "p{at["lossy"]}" oifname "p0" udp dport 47474 numgen inc mod 10 < 3',
    )
    lan.firewall(at["idle"], "input", "udp dport 7001")
    lan.firewall(at["firewall"], "input", 'iifname "eth0" ct state != established')
    lan.ip(at["mtu_lowered"], "link set eth0 mtu 1100")  # all that the member sends fits
    for name in ("vpn", "vpn_avoided"):
        lan.add_interface(at[name], "tun0", "10.8.0.2/24")
        lan.ip(at[name], "route add 10.77.0.0/25 dev tun0")
    lan.add_interface(at["confined"], "side0", "10.9.0.2/24")
    lan.ip(at["confined"], "route add default via 10.77.0.2")
    lan.ip(at["no_address"], "addr flush dev eth0")
    for name, address in (("other_subnet", "192.168.5.5/24"), ("isolated", "169.254.3.3/16")):
        lan.ip(at[name], "addr flush dev eth0", f"addr add {address} dev eth0")
    loose = [f"net.ipv4.conf.{each}.rp_filter=0" for each in ("all", "eth0")]
    for name in ("other_subnet", "vpn", "vpn_avoided"):
        lan.run(at[name], "sysctl", "-qw", *loose)


@pytest.fixture(scope="module")
def said(tmp_path_factory):
    """What the doctor says on each laptop. None has a team, and one member is nearby."""
    homes, at = tmp_path_factory.mktemp("homes"), {name: n for n, name in enumerate(LAPTOPS)}
    typed = {
        "healthy": WRONG_ADDRESSES,
        "no_multicast": [MEMBER],
        "confined": [MEMBER, "a.invalid:1"],
    }
    with Lan(len(LAPTOPS)) as lan, Laptop(homes / "member", lan.prefix(0)) as member:
        lay_faults(lan, at)
        asyncio.run(Profile(member.home).create_team("Search"))
        member.serve("--port", 7000)
        sent_before, jobs = lan.sent(at["confined"]), []
        for name in LAPTOPS[2:]:
            confined = {"MUSTER_INTERFACES": CHOSEN.get(name, "")}
            words = ["doctor", "--json", f"--home={homes / name}"]
            words += [f"--peer={address}" for address in typed.get(name, ())]
            jobs.append([lan.namespace(at[name]), confined, words, f"{homes / name}.json"])
        script = Path(__file__).with_name("on_many_hosts.py")
        statuses = json.loads(lan.run(at["idle"], sys.executable, str(script), json.dumps(jobs)))
        said = {name: json.loads((homes / f"{name}.json").read_text()) for name in LAPTOPS[2:]}
        assert statuses == [any(f["verdict"] == "problem" for f in each) for each in said.values()]
        return said | {"leaked": lan.sent(at["confined"]) != sent_before}


@pytest.mark.parametrize(
    ("laptop", "wrong", "good"),
    [
        ("healthy", set(WRONG_ADDRESSES.values()), {"mdns", "multicast", "unicast"}),
        ("only_mdns", {"multicast-blocked"}, {"mdns", "unicast"}),
        ("no_multicast", {"multicast-blocked", "mdns-blocked"}, {"unicast"}),
        ("no_unicast", {"unicast-blocked"}, {"mdns", "multicast"}),
        ("firewall", {"own-firewall", "mdns-firewall", "nobody"}, set()),
        ("lossy", {"multicast-lossy"}, {"mdns", "unicast"}),
        ("small_mtu", {"large-packets-lost"}, {"mdns", "multicast"}),
        ("vpn", {"diverted", "unicast-blocked"}, {"mdns", "multicast"}),
        ("other_subnet", {"other-subnet"}, {"multicast"}),
        ("no_address", {"no-address"}, set()),
        ("isolated", {"self-assigned", "nobody"}, set()),
        ("confined", {"not-chosen"}, set()),
        # Taking the advice cures them.
        ("vpn_avoided", set(), {"mdns", "multicast", "unicast"}),
        ("mtu_lowered", set(), {"mdns", "multicast", "unicast"}),
    ],
)
def test_each_fault_is_named_and_nothing_else_is_blamed(said, laptop, wrong, good):
    faults = [each for each in said[laptop] if each["verdict"] in ("warning", "problem")]
    assert {each["cause"] for each in faults} == wrong, said[laptop]
    assert all(each["advice"] for each in faults)
    passed = {each["check"] for each in said[laptop] if each["verdict"] == "good"}
    assert passed - {"interfaces"} == good, said[laptop]


def test_each_wrong_address_gets_its_own_reason(said):
    reasons = {at: e["cause"] for at in WRONG_ADDRESSES for e in said["healthy"] if at in e["text"]}
    assert reasons == WRONG_ADDRESSES


def test_nothing_leaves_by_an_interface_that_was_not_chosen(said):
    assert not said["leaked"]
