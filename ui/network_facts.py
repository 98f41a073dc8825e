"""What the window and the command line both say of the network. It needs no Qt."""

from collections import deque
from collections.abc import Sequence
from math import floor, log10

from live_objects import Finding, Link, Peer, Site, SiteLink, TeamStatus, wording

POLL_S = 0.5
POINTS = 120
REPAIRS = {
    "Lateral": "#1c9e77",
    "Requested": "#d98a00",
    "Caught up": "#7a7fe8",
    "Given up": "#e0485a",
}
CHECKS = {
    "interfaces": "Interfaces",
    "mdns": "mDNS",
    "multicast": "Multicast",
    "unicast": "Unicast",
    "team": "Team",
    "clocks": "Clocks",
}


class History:
    """The last minute of one link."""

    def __init__(self, link: Link) -> None:
        self.link = link
        self.rtt_ms: deque[float | None] = deque(maxlen=POINTS)
        self.loss_percent: deque[float] = deque(maxlen=POINTS)
        self.repairs_per_s: deque[list[float]] = deque(maxlen=POINTS)

    def add(self, link: Link, elapsed_s: float) -> None:
        counts = zip(repairs(self.link), repairs(link), strict=True)
        self.repairs_per_s.append([max(0, after - before) / elapsed_s for before, after in counts])
        self.rtt_ms.append(None if link.rtt_s is None else link.rtt_s * 1000)
        self.loss_percent.append(link.loss * 100)
        self.link = link


class StatusTracker:
    """Turns successive statuses into rates and histories."""

    def __init__(self) -> None:
        self.histories: dict[str, History] = {}
        self.traffic = ""
        self.status: TeamStatus | None = None
        self._then = 0.0

    def add(self, status: TeamStatus, now: float) -> None:
        before, elapsed_s = self.status or status, max(now - self._then, POLL_S / 2)
        self.status, self._then = status, now
        self.histories = {
            link.peer.id: self.histories.get(link.peer.id) or History(link) for link in status.links
        }
        for link in status.links:
            self.histories[link.peer.id].add(link, elapsed_s)
        sent = _bit_rate((status.sent_bytes - before.sent_bytes) / elapsed_s)
        received = _bit_rate((status.received_bytes - before.received_bytes) / elapsed_s)
        where = f"Port {status.port} on {', '.join(status.interfaces) or 'no interface'}"
        parts = [where, f"Sending {sent}", f"Receiving {received}"]
        parts += [f"{status.relayed:,} passed on"] * bool(status.relayed)
        parts += [f"{status.mended:,} mended"] * bool(status.mended)
        self.traffic = "  ·  ".join(parts)


def repairs(link: Link) -> tuple[int, ...]:
    return link.lateral, link.requested, link.caught_up, link.given_up


def round_up(value: float) -> float:
    unit = 10.0 ** floor(log10(value))
    return next(unit * step for step in (1, 2, 4, 6, 8, 10, 20) if unit * step >= value)


def path(link: Link) -> str:
    if link.suspect:
        return "Not answering"
    if link.via:
        return "Via " + ", ".join(peer.member.name for peer in link.via)
    return "Multicast" if link.multicast else "Unicast"


def dropped(status: TeamStatus) -> str:
    reasons = sorted(status.refused.items(), key=lambda pair: -pair[1])[:6]
    return "Dropped: " + "  ·  ".join(f"{why} ({n:,})" for why, n in reasons) if reasons else ""


def site_title(sites: Sequence[Site], number: int) -> str:
    if len(sites) == 1:
        return "This site, over several hops"
    return f"Site {number + 1}" if number else "This site"


def duty(site: Site, peer: Peer) -> str:
    return "bridge" if peer == site.bridge else "standby" if peer == site.standby else ""


def measures(link: SiteLink) -> str:
    if link.state == "silent":
        return "silent"
    parts = [] if link.rtt_s is None else [f"{link.rtt_s * 1000:,.0f} ms"]
    parts += [f"{link.loss:.1%} loss"] * (link.loss >= 0.0005)
    return ", ".join(parts + ["correcting"] * link.correcting)


def site_lines(status: TeamStatus) -> list[str]:
    """The sites and their links, in words."""
    lines = []
    for number, site in enumerate(status.sites):
        names = (
            f"{peer.member.name} ({duty(site, peer)})" if duty(site, peer) else peer.member.name
            for peer in site.peers
        )
        lines.append(f"{site_title(status.sites, number)}: {wording.listing(names, 12)}")
    for link in status.site_links:
        ends = " and ".join(end.member.name for end in link.ends)
        state = dict.fromkeys(filter(None, [link.state, measures(link)]))
        lines.append(f"Link between {ends}: {', '.join(state)}")
    return lines


def conclusion(findings: Sequence[Finding]) -> str:
    verdicts = [finding.verdict for finding in findings]
    counts = [wording.count(verdicts.count(v), v) for v in ("problem", "warning") if v in verdicts]
    return f"Found {' and '.join(counts)}." if counts else "Found nothing wrong."


def _bit_rate(bytes_per_s: float) -> str:
    kbits = bytes_per_s * 8 / 1000
    return f"{kbits / 1000:,.1f} Mbit/s" if kbits >= 1000 else f"{kbits:.0f} kbit/s"
