"""Sites, bridges and radio hops, between real processes. Prints a Markdown table.

Run as root from the top of the checkout: python -m benchmarks.sites.run [--quick] [--only PART]
"""

import argparse
import os
import tempfile
import time
from itertools import pairwise
from statistics import median

from benchmarks.sites.probe import PORT, Remote
from tests.support.lan import Lan
from tests.support.processes import Laptop, wait_until
from tests.support.sites import Chain, TwoSites

ONE_WAY_S = 0.05


def put(measure, result, target="", met=None):
    verdict = "" if met is None else "met" if met else "missed"
    print(f"| {measure} | {result} | {target} | {verdict} |", flush=True)


def start_team(lan, folder, typing=()):
    """Host 0 founds it. Those in `typing` give its address, and the rest join whoever is near."""
    members, invite = [], ""
    for host in lan.hosts:
        laptop = Laptop(f"{folder}/{host}", lan.prefix(host))
        if host:
            typed = ["--peer", f"{lan.address(0)}:{PORT}"] * (host in typing)
            laptop.run("join", invite, "--name", f"Host {host}", *typed)
        else:
            invite = laptop.run("new", "Benchmark", "--name", "Host 0").strip()
        members.append(Remote(lan, host, laptop.home, module="benchmarks.sites.member"))
        members[-1]("open", not host)
    return members


def block_multicast(lan):
    rule = "type filter hook input priority 0; ip daddr 224.0.0.0/4 drop;"
    for host in lan.hosts:
        lan.run(host, "nft", f"table ip block {{ chain in {{ {rule} }}; }}")


def video(quick, folder):
    seconds = 2 if quick else 10
    with TwoSites(2, 3, nat=True, delay_s=0.01) as lan:
        bridge, source, *viewers = start_team(lan, folder, typing=[2])
        if not bridge("is_bridge"):
            raise RuntimeError("the typed host is not the bridge")

        def cost(meter, viewer, idle_per_s=0.0):
            """Bytes on the wire for each byte of video."""
            time.sleep(4)
            began, before = time.monotonic(), meter()
            time.sleep(seconds)
            spent, ended = meter() - before, time.monotonic()
            spent -= idle_per_s * (ended - began)
            return spent / sum(size for at, size in viewer("frames_since", began) if at < ended)

        # What the source sends anyway is no part of a stream. The link gets no such allowance.
        time.sleep(4)
        before = lan.sent(1)[0]
        time.sleep(seconds)
        idle_per_s = (lan.sent(1)[0] - before) / seconds
        source("share")
        bridge("receive")
        one_stream = cost(lambda: lan.sent(1)[0], bridge, idle_per_s)
        for viewer in viewers:
            viewer("receive")
        link = cost(lan.crossed, viewers[-1])
        figure = f"{link / one_stream:.2f}× ({link:.2f}× the encoded video)"
        put("Link bytes, three far viewers", figure, "1.2× one stream", link <= 1.2 * one_stream)

        began = time.monotonic()
        source.tell("write", 120)
        time.sleep(1)
        bridge.process.kill()
        source.answer()
        ended = time.monotonic()
        times = [[began, *(at for at, _ in each("frames_since", began)), ended] for each in viewers]
        gap_s = max(later - earlier for each in times for earlier, later in pairwise(each))
        put("Bridge killed: longest stop in the video", f"{gap_s:.2f} s", "2 s", gap_s <= 2)
        whole = sum(viewer("has_all", 120) for viewer in viewers)
        put("Bridge killed: viewers with every edit and row", f"{whole} of 3", "all", whole == 3)


def delays_ms(sender, receivers, count, per_s):
    sender("send", count, per_s)
    wait_until(lambda: all(each("count") >= count for each in receivers), "the messages")
    return sorted(1000 * delay for each in receivers for _, delay in each("take"))


def start_probes(lan, typing):
    probes = [Remote(lan, host) for host in lan.hosts]
    for host, probe in enumerate(probes):
        probe("open", *[lan.address(0)] * (host in typing))
    wait_until(lambda: all(each("up") == len(probes) - 1 for each in probes), "all to meet")
    return probes


def long_link(quick, _folder):
    per_s, count = 200, 200 if quick else 3000
    with TwoSites(2, 2, delay_s=ONE_WAY_S) as lan:
        _, sender, _, receiver = probes = start_probes(lan, typing=[2])
        receiver("listen")
        tcp = Remote(lan, 1)
        tcp("connect", lan.address(3))
        lan.set_link_loss(0.02)
        for name, each in (("Muster", sender), ("TCP", tcp)):
            delays_ms(each, [receiver], 2 * per_s, per_s)  # until both have met the loss
            delays = delays_ms(each, [receiver], count, per_s)
            p99 = delays[count * 99 // 100]
            figure = f"{median(delays):.1f} / {p99:.1f} ms"
            target = ("p99 65 ms", p99 <= 1000 * ONE_WAY_S + 15) if each in probes else ()
            put(f"100 ms round trip, 2% loss, median / p99: {name}", figure, *target)


def blocked(quick, folder):
    medians = []
    for is_blocked in (False, True):
        with Lan(5) as lan:
            if is_blocked:
                block_multicast(lan)
            sender, *receivers = start_probes(lan, typing=lan.hosts[1:] if is_blocked else ())
            time.sleep(1)
            medians.append(median(delays_ms(sender, receivers, 50 if quick else 600, 100)))
    ratio = medians[1] / medians[0]
    figure = f"{medians[1]:.2f} ms against {medians[0]:.2f} ms, {ratio:.2f}×"
    put("Multicast blocked: median to four receivers", figure, "2×", ratio <= 2)
    with Lan(3) as lan:
        block_multicast(lan)
        end_to_end("Multicast blocked", start_team(lan, folder, typing=[1, 2])[1:])


def chain(_quick, folder):
    with Chain(5) as lan:
        end_to_end("A chain of five hosts", start_team(lan, folder))
    with Chain(5) as lan:
        first, *others = start_probes(lan, typing=())
        figure = f"{median(delays_ms(first, others[-1:], 200, 100)):.2f} ms"
        put("A chain of five hosts: median from end to end", figure)


def end_to_end(case, members):
    members[0]("write", 40)
    whole = members[-1]("has_all", 40)
    put(f"{case}: edits and feed rows", "all" if whole else "not all", "all arrive", whole)


def main():
    parts = {part.__name__: part for part in (video, long_link, blocked, chain)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a smoke run")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    if arguments.quick:
        os.environ["VIDEO_BENCHMARK_QUICK"] = "1"
    print("| Measure | Result | Target | |\n|---|---|---|---|")
    for name in arguments.only:
        with tempfile.TemporaryDirectory(prefix="muster-sites-") as folder:
            parts[name](arguments.quick, folder)


if __name__ == "__main__":
    main()
