"""Hosts in network namespaces that cannot all reach each other: two sites, or a chain of radios.

As with `Lan`, nothing is joined to the machine's own network.
"""

import json
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

from tests.support.lan import Lan

ROOT = Path(__file__).parents[2]
_NAT_ADDRESS = "198.51.100.1"


class Chain(Lan):
    """One subnet, on which each host hears only the one before and the one after."""

    def __enter__(self):
        super().__enter__()
        pairs = [pair for a, b in pairwise(self.hosts) for pair in ((a, b), (b, a))]
        rules = [f'iifname "p{a}" oifname "p{b}" accept' for a, b in pairs]
        self._filter(self.switch, "bridge", "forward", [*rules, "drop"])
        return self


class TwoSites(Lan):
    """The first `near` hosts are on 10.77.0.0/24 and the rest on 10.78.0.0/24, with a router.

    With `nat`, the far site's router admits only replies. `delay_s` is one way.
    """

    def __init__(self, near, far, *, nat=False, delay_s=0.0):
        super().__init__(near + far)
        self.near, self.far = self.hosts[:near], self.hosts[near:]
        self._nat, self._delay_s = nat, delay_s

    def address(self, host):
        return f"10.{77 + (host in self.far)}.0.{host + 1}"

    def __enter__(self):
        super().__enter__()
        try:
            self._join_sites()
        except BaseException:
            self.__exit__()
            raise
        return self

    def set_link_loss(self, rate):
        """In each direction. This also restarts the count of `crossed`."""
        loss = [f"numgen random mod 1000 < {round(rate * 1000)} drop"] * bool(rate)
        firewall = ['iifname "br0" ct state new drop'] * self._nat
        self._filter(self.switch, "ip", "forward", ['iifname "br0" counter', *loss, *firewall])

    def crossed(self):
        """Bytes that have left the near site, counted as Ethernet frames."""
        listing = json.loads(self._at_router("nft", "-j", "list", "table", "ip", "faults"))
        rules = [item["rule"]["expr"] for item in listing["nftables"] if "rule" in item]
        (counter,) = [step["counter"] for rule in rules for step in rule if "counter" in step]
        return counter["bytes"] + 14 * counter["packets"]

    def _join_sites(self):
        commands = ["link add br1 type bridge mcast_snooping 0", "link set br1 up"]
        commands += [f"link set p{host} master br1" for host in self.far]
        if self._delay_s:
            commands += [f"tuntap add tap{side} mode tap" for side in "01"]
            commands += ["link set tap0 up", "link set tap1 master br1 up"]
        far_port = "tap0" if self._delay_s else "br1"
        commands += ["addr add 10.77.0.254/24 dev br0", f"addr add 10.78.0.254/24 dev {far_port}"]
        self._ip(self.switch, *commands)
        self._at_router("sysctl", "-qw", "net.ipv4.ip_forward=1")
        for host in self.hosts:
            router = self.address(host).rpartition(".")[0] + ".254"
            self._ip(self.namespace(host), f"route add default via {router}")
        self.set_link_loss(0)
        if self._nat:
            rule = f'type nat hook postrouting priority 100; oifname "br0" snat to {_NAT_ADDRESS};'
            self._at_router("nft", f"table ip nat {{ chain out {{ {rule} }}; }}")
        if self._delay_s:
            self._start_delay_line()

    def _start_delay_line(self):
        self._filter(self.switch, "bridge", "forward", ['oifname "tap1" ip daddr 224.0.0.0/4 drop'])
        module = ["-m", "benchmarks.transport.delay_line", "tap0", "tap1", str(self._delay_s)]
        argv = ["ip", "netns", "exec", self.switch, sys.executable, *module]
        self._processes.append(subprocess.Popen(argv, stdout=subprocess.PIPE, cwd=ROOT))
        self._processes[-1].stdout.readline()

    def _at_router(self, *argv):
        argv = ["ip", "netns", "exec", self.switch, *argv]
        return subprocess.run(argv, capture_output=True, text=True, check=True, timeout=60).stdout
