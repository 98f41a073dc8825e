"""Throw-away hosts in network namespaces, on a switch that can lose packets and split.

The switch has a namespace of its own and no link to the machine's, so no packet can leave.
Needs root, iproute2, nftables and ethtool.
"""

import itertools
import json
import os
import shutil
import subprocess

_numbers = itertools.count()


def can_make_namespaces():
    tools = all(shutil.which(tool) for tool in ("ip", "nft", "ethtool"))
    return tools and os.geteuid() == 0


def _call(*argv, script=None):
    done = subprocess.run(argv, input=script, capture_output=True, text=True, timeout=60)
    if done.returncode:
        raise RuntimeError(f"{' '.join(argv)}: {done.stderr.strip()}")
    return done.stdout


class Lan:
    """Hosts 0..size-1 at 10.77.0.1.., each with `eth0` and no default route.

    Offloads are off unless asked for, or one drop would take a whole train of datagrams.
    """

    def __init__(self, size, *, offloads=False):
        self.hosts = range(size)
        self._offloads = offloads
        self._stem = f"muster{os.getpid()}-{next(_numbers)}"
        self.switch = f"{self._stem}-switch"
        self._namespaces = []
        self._processes = []

    def __enter__(self):
        try:
            self._add_namespace(self.switch)
            self._ip(self.switch, "link add br0 type bridge mcast_snooping 0", "link set br0 up")
            for host in self.hosts:
                self._plug_in(host)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for process in self._processes:
            process.kill()
            process.wait()
            for pipe in (process.stdin, process.stdout, process.stderr):
                if pipe:
                    pipe.close()
        for name in self._namespaces:
            _call("ip", "netns", "del", name)

    def namespace(self, host):
        return f"{self._stem}-{host}"

    @staticmethod
    def address(host):
        return f"10.77.0.{host + 1}"

    def prefix(self, host):
        """Words that make a command run on `host`, on whatever interfaces it has."""
        return ["ip", "netns", "exec", self.namespace(host), "env", "-u", "MUSTER_INTERFACES"]

    def popen(self, host, argv, **options):
        """Start a process that is killed, if need be, when the LAN goes."""
        process = subprocess.Popen([*self.prefix(host), *map(str, argv)], **options)
        self._processes.append(process)
        return process

    def run(self, host, *argv, script=None):
        return _call(*self.prefix(host), *argv, script=script)

    def ip(self, host, *commands):
        self._ip(self.namespace(host), *commands)

    def add_interface(self, host, name, address):
        """One that leads nowhere."""
        pair = f"link add {name} type veth peer name {name}-end"
        ups = f"link set {name} up", f"link set {name}-end up"
        self.ip(host, pair, f"addr add {address} dev {name}", *ups)

    def use_only_ipv6(self, host):
        self.ip(host, "addr flush dev eth0")
        self.run(host, "sysctl", "-qw", "net.ipv6.conf.eth0.disable_ipv6=0")

    def firewall(self, host, hook, *matches):
        """Drop what matches at a host's "input" or "output", in place of any loss or firewall."""
        self._filter(self.namespace(host), "inet", hook, [f"{match} drop" for match in matches])

    def block(self, *matches):
        """Drop what matches on the switch, whose port to host 2 is "p2". `heal` ends it."""
        self._filter(self.switch, "bridge", "forward", [f"{match} drop" for match in matches])

    def set_loss(self, rate, hosts=None, burst=1):
        """Drop a share of what each host receives: independently, or in regular bursts."""
        for host in self.hosts if hosts is None else hosts:
            draw = f"random mod 1000 <= {round(rate * 1000) - 1}"
            if burst > 1 and rate:
                draw = f"inc mod {round(burst / rate) + host} < {burst}"
            rule = f'iifname "eth0" numgen {draw} counter drop'
            self._filter(self.namespace(host), "inet", "input", [rule] if rate else [])

    def dropped(self, host):
        """Packets dropped at `host` since `set_loss`."""
        listing = json.loads(self.run(host, "nft", "-j", "list", "ruleset"))["nftables"]
        steps = [step for item in listing for step in item.get("rule", {}).get("expr", [])]
        return sum(step["counter"]["packets"] for step in steps if "counter" in step)

    def partition(self, *groups):
        """Silently cut each group off from all other hosts."""
        rules = []
        for group in groups:
            ports = "{ " + ", ".join(f'"p{host}"' for host in group) + " }"
            rules.append(f"iifname {ports} oifname != {ports} drop")
            rules.append(f"iifname != {ports} oifname {ports} drop")
        self._filter(self.switch, "bridge", "forward", rules)

    def heal(self):
        self.partition()

    def shape(self, host, bits_per_s, *, inbound=False):
        """Cap what a host sends, or what it receives."""
        where, device = (self.switch, f"p{host}") if inbound else (self.namespace(host), "eth0")
        burst = max(3000, int(bits_per_s / 8 / 500))
        queue = f"root tbf rate {int(bits_per_s)}bit burst {burst} latency 20ms"
        _call("tc", "-n", where, "qdisc", "replace", "dev", device, *queue.split())

    def sent(self, host):
        """Bytes and packets that the host has put on the wire."""
        link = _call("ip", "-n", self.namespace(host), "-s", "-j", "link", "show", "eth0")
        counters = json.loads(link)[0]["stats64"]["tx"]
        return counters["bytes"], counters["packets"]

    def _plug_in(self, host):
        name = self.namespace(host)
        self._add_namespace(name)
        cable = f"link add p{host} type veth peer name eth0 netns {name}"
        self._ip(self.switch, cable, f"link set p{host} master br0 up")
        address = f"addr add {self.address(host)}/24 brd + dev eth0"
        self._ip(name, "link set lo up", address, "link set eth0 up")
        if not self._offloads:
            off = "tso off gso off gro off tx-udp-segmentation off"
            self.run(host, "ethtool", "-K", "eth0", *off.split())

    def _add_namespace(self, name):
        _call("ip", "netns", "add", name)
        self._namespaces.append(name)
        settings = ["net.ipv6.conf.default.disable_ipv6=1", "net.bridge.bridge-nf-call-iptables=0"]
        _call("ip", "netns", "exec", name, "sysctl", "-qew", *settings)

    @staticmethod
    def _ip(namespace, *commands):
        _call("ip", "-n", namespace, "-batch", "-", script="\n".join(commands) + "\n")

    @staticmethod
    def _filter(namespace, family, hook, rules):
        table = f"table {family} faults"
        chain = "\n".join([f"type filter hook {hook} priority 0;", *rules])
        script = f"{table}\ndelete {table}\n{table} {{\nchain faults {{\n{chain}\n}}\n}}\n"
        _call("ip", "netns", "exec", namespace, "nft", "-f", "-", script=script)
