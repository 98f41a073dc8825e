"""What a test of the network means: its interfaces, mDNS, multicast and unicast. Does no I/O."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from ipaddress import ip_address, ip_interface

from live_objects._network.addresses import show_address
from live_objects._team.status import Finding
from live_objects.wording import listing
from transport.interface import Address
from transport.survey import Adapter, Survey, Target

_BAD_LOSS = 0.15
_CHOOSE = "under Interfaces in the window's network check, or with MUSTER_INTERFACES"
_TYPE = "type a member's address, once (--peer HOST:PORT, or in the window's network check)"
_FIREWALLS = {
    "win32": "In Windows Security, allow Muster (or Python) through the firewall, and mark this "
    "network as private.",
    "darwin": "In System Settings, allow Muster (or the terminal) under Privacy & Security, "
    "Local Network, and under Network, Firewall.",
    "linux": "Let UDP through the firewall from this network: for example, "
    "`sudo ufw allow proto udp from {subnet}`.",
}
_OBSTACLES = {
    "not-chosen": (
        "{who} cannot be tried on the chosen interfaces.",
        f"Choose the interface that leads there, {_CHOOSE}. Give an IP address: names are not "
        "looked up while interfaces are chosen.",
    ),
    "unknown-name": ("The name in {who} is not known here.", "Give the IP address instead."),
    "no-route": (
        "This laptop has no route to {who}.",
        "Check the address, and that both laptops are on the same network or VPN.",
    ),
    "forbidden": ("This laptop's firewall or VPN forbids sending to {who}.", "{firewall}"),
    "no-host": (
        "No machine responds at {who}.",
        "See that it is awake and still has that address. If so, the access point keeps its "
        "clients apart, as guest networks do: turn off client isolation, or use a phone's hotspot.",
    ),
    "port-closed": (
        "There is a machine at {who}, but nothing listens on that port.",
        "Open Muster there, and check the port: this check shows it on that laptop.",
    ),
    "silent": (
        "Nothing comes back from {who}.",
        "Check the address. If it is right, a firewall on that laptop or on the way drops UDP: "
        "run this check there too.",
    ),
}


listed = partial(listing, most=6)


class Diagnosis:
    def __init__(
        self,
        survey: Survey,
        typed: Sequence[Address] = (),
        names: Mapping[Address, str] | None = None,
        missing: Sequence[Address] = (),
        in_company: bool = False,
    ) -> None:
        """`missing` are where absent teammates last were, and `in_company` says some are here."""
        self._survey, self._typed, self._names, self._missing = survey, typed, names or {}, missing
        self._used = [each for each in survey.adapters if each.chosen and each.address]
        self._likely = [each for each in self._used if not each.virtual] or self._used
        # A peer on several networks needs to answer on only one.
        best_first = sorted(survey.found.values(), key=lambda each: -len(each.by_unicast))
        self._others = list({t.peer or t.address: t for t in reversed(best_first)}.values())
        self._near = [each for each in self._others if each.near and each.by_unicast]
        self._alone = not in_company and not any(each.answers for each in self._others)

    def findings(self) -> list[Finding]:
        if self._survey.error:
            advice = f"Choose others {_CHOOSE}."
            return [Finding("interfaces", "problem", "unusable", self._survey.error, advice)]
        if not self._used:
            return [self._no_interface(), *self._given()]
        return [*self._interfaces(), *self._mdns(), *self._multicast(), *self._unicast()]

    def _who(self, targets: Iterable[Target]) -> str:
        shown = {each.address: show_address(each.address) for each in targets}
        return listed(
            f"{self._names[address]} ({text})" if address in self._names else text
            for address, text in shown.items()
        )

    def _firewall(self) -> str:
        subnet = ip_interface(self._likely[0].address).network if self._likely else "SUBNET"
        return _FIREWALLS.get(sys.platform, _FIREWALLS["linux"]).format(subnet=subnet)

    def _no_interface(self) -> Finding:
        adapters = self._survey.adapters
        if left_out := [each.name for each in adapters if each.address]:
            text = "Muster is kept to interfaces that lead to no other laptop."
            advice = f"Let it use {listed(left_out)}, {_CHOOSE}."
            return Finding("interfaces", "problem", "not-chosen", text, advice)
        real = [each for each in adapters if not each.virtual]
        if waiting := [each.name for each in real if each.up]:
            text = f"The network has given no address to {listed(waiting)}."
            advice = "Reconnect, or restart the router. With no router, set an address by hand."
            return Finding("interfaces", "problem", "no-address", text, advice)
        advice = "Join the team's Wi-Fi, or plug in a cable. No internet is needed."
        return Finding("interfaces", "problem", "no-network", "No network is connected.", advice)

    def _interfaces(self) -> Iterator[Finding]:
        yield Finding("interfaces", "good", "in-use", f"Using {listed(map(_about, self._used))}.")
        for each in self._likely:
            if each.diverted_to:
                text = f"What is sent to {each.name}'s own network leaves by {each.diverted_to}."
                advice = (
                    "Allow local network access in the VPN's settings, or disconnect it. On Linux "
                    f"it is enough to choose only {each.name}, {_CHOOSE}."
                )
                yield Finding("interfaces", "problem", "diverted", text, advice)
        if not self._alone:
            return
        real = [each for each in self._survey.adapters if each.address and not each.virtual]
        if left_out := [each.name for each in real if not each.chosen]:
            text = f"Muster is kept off {listed(left_out)}."
            advice = f"If the team is there, add it {_CHOOSE}."
            yield Finding("interfaces", "warning", "not-chosen", text, advice)
        elif not real:
            text = "Only interfaces of a VPN, container or virtual machine are connected."
            advice = "Join the team's Wi-Fi, or plug in a cable."
            yield Finding("interfaces", "warning", "only-virtual", text, advice)
        elif all(each.address.startswith(("169.254.", "fe80:")) for each in real):
            text = "This laptop made up its own address, because no router gave it one."
            advice = "That suits a cable between two laptops. Otherwise reconnect to the network."
            yield Finding("interfaces", "warning", "self-assigned", text, advice)

    def _mdns(self) -> Iterator[Finding]:
        survey, spare = self._survey, "Muster needs it only where its own multicast is blocked."
        if advertised := [each for each in survey.found.values() if each.advertised]:
            yield Finding("mdns", "good", "mdns-works", f"It finds {self._who(advertised)}.")
        elif survey.mdns_error and not survey.mdns_echoes:
            text = f"It cannot start: {survey.mdns_error}."
            yield Finding("mdns", "warning", "mdns-failed", text, spare)
        elif not survey.mdns_echoes:
            text = "This laptop does not hear its own announcement, on UDP port 5353."
            yield Finding("mdns", "warning", "mdns-firewall", text, f"{spare} {self._firewall()}")
        elif self._near:
            text = f"It does not find {self._who(self._near)}."
            yield Finding("mdns", "warning", "mdns-blocked", text, spare)
        else:
            yield Finding("mdns", "unknown", "nobody", "It works on this laptop, but finds nobody.")

    def _multicast(self) -> Iterator[Finding]:
        if deaf := [each for each in self._likely if not each.echoes]:
            yield self._deafness(deaf)
            if len(deaf) == len(self._likely):
                return
        elif partly := [each.name for each in self._likely if not each.joins]:
            text = f"The system limits the multicast groups that can be joined on {listed(partly)}."
            advice = "On Linux: `sudo sysctl net.ipv4.igmp_max_memberships=20`."
            yield Finding("multicast", "warning", "join-refused", text, advice)
        copies = "Muster sends unicast copies instead, and loses nothing."
        blocked = [each for each in self._near if not (each.by_multicast and each.heard)]
        if blocked:
            way = (
                "in one direction" if any(e.by_multicast or e.heard for e in blocked) else "at all"
            )
            text = f"It does not pass {way} between this laptop and {self._who(blocked)}."
            advice = (
                f"{copies} Those who are not found must {_TYPE}. Or allow multicast on the access "
                "point: look for IGMP snooping or multicast filtering."
            )
            yield Finding("multicast", "warning", "multicast-blocked", text, advice)
        good = [each for each in self._near if each not in blocked]
        for each in list(good):
            one, many = each.losses() or (0, 0)
            if many > _BAD_LOSS and one < many / 4:
                good.remove(each)
                text = (
                    f"{many:.0%} is lost on the way to {self._who([each])}; by unicast {one:.0%}."
                )
                advice = f"That is usual on Wi-Fi. {copies}"
                yield Finding("multicast", "warning", "multicast-lossy", text, advice)
        if good:
            text = f"It passes both ways with {self._who(good)}."
            yield Finding("multicast", "good", "multicast-works", text)
        elif heard := [each for each in self._others if each.heard and not each.by_unicast]:
            yield Finding("multicast", "good", "heard", f"It arrives from {self._who(heard)}.")
        elif not self._near:
            text = "It works on this laptop, but nobody answers it."
            yield Finding("multicast", "unknown", "nobody", text)

    def _deafness(self, deaf: list[Adapter]) -> Finding:
        names, first = listed(each.name for each in deaf), deaf[0]
        if first.send_error:
            cause = "multicast-unsendable"
            text = f"It cannot be sent on {names}: {first.send_error}."
        elif not first.joins:
            cause, text = "join-refused", f"The system refuses to receive it on {names}."
        else:
            cause = "own-firewall"
            text = f"This laptop's firewall drops it on {names}: not even its own comes back."
        advice = f"{self._firewall()} Or {_TYPE}."
        return Finding("multicast", "problem" if self._alone else "warning", cause, text, advice)

    def _unicast(self) -> Iterator[Finding]:
        yield from self._given()
        good = []
        for each in self._others:
            if finding := self._fault(each):
                yield finding
            else:
                good.append(each)
        if good:
            text = f"Packets of full size pass both ways with {self._who(good)}."
            yield Finding("unicast", "good", "unicast-works", text)
        elif not self._others and self._alone and not self._typed:
            advice = (
                "See that Muster is open on the other laptop, and that both are on the same "
                f"network. If so, the network blocks discovery: {_TYPE}. If that fails too, the "
                "access point keeps its clients apart: use a phone's hotspot, or a cable."
            )
            yield Finding("unicast", "warning", "nobody", "No other laptop answers.", advice)

    def _given(self) -> Iterator[Finding]:
        for address, target in self._survey.given.items():
            typed = address in self._typed
            if target.address in self._survey.found or not (typed or address in self._missing):
                continue
            who = self._who([Target(address)])
            if target.answers:
                text = f"Muster answers at {who}, which is this laptop."
                yield Finding("unicast", "unknown", "own-address", text)
                continue
            cause = "not-chosen" if self._is_left_out(target) else target.obstacle or "silent"
            text, advice = (t.format(who=who, firewall=self._firewall()) for t in _OBSTACLES[cause])
            yield Finding("unicast", "problem" if typed else "warning", cause, text, advice)

    def _is_left_out(self, target: Target) -> bool:
        subnets = [a.address for a in self._survey.adapters if a.address and not a.chosen]
        with suppress(ValueError):
            ip = ip_address(target.address[0])
            return not target.near and any(ip in ip_interface(each).network for each in subnets)
        return False

    def _fault(self, target: Target) -> Finding | None:
        who, loss = self._who([target]), (target.losses() or (0, 0))[0]
        if target.version is not None:
            cause, text = "other-version", f"{who} runs another version of Muster."
            advice = "Install the same version on both."
        elif not target.answers and not target.near:
            cause, text = "other-subnet", f"{who} is heard, but is on another subnet."
            advice = (
                f"This laptop has {listed(each.address for each in self._likely)}. One of the two "
                "has an address that was set by hand, or made up: have both get one automatically."
            )
        elif not target.answers and target.obstacle == "port-closed":
            return Finding("unicast", "unknown", "left", f"{who} was there, and has closed.")
        elif not target.answers:
            cause, text = "unicast-blocked", f"{who} is heard, but cannot be reached."
            advice = (
                "A firewall or VPN on either laptop, or client isolation on the access point, "
                "stops packets between the two. Run this check there too, or try a phone's "
                f"hotspot. On this laptop: {self._firewall()}"
            )
        elif not target.answers_largest and (target.asked > 12 and loss < 0.5):
            cause, text = "large-packets-lost", f"Small packets reach {who}, but large ones do not."
            advice = (
                "Something on the way, such as a tunnel, carries smaller packets than the laptops "
                "expect. Lower the MTU of the interface on both, to 1280 or if need be to 1000."
            )
        elif loss > _BAD_LOSS:
            text = f"{loss:.0%} of round trips to {who} are lost."
            advice = "Muster repairs that, at some cost in speed. Move nearer to the access point."
            return Finding("unicast", "warning", "lossy", text, advice)
        else:
            return None
        return Finding("unicast", "problem", cause, text, advice)


def _about(adapter: Adapter) -> str:
    small = f", MTU {adapter.mtu}" if 0 < adapter.mtu < 1500 else ""
    return f"{adapter.name} ({adapter.address}{small})"
