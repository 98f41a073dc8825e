"""Plugins that travel with a team. Nothing is imported until this user agrees to that very wheel.

Agreement is a copy of the wheel in the team's folder, named after the offer. Nothing that comes
over the network can make one, and its hash is checked against the offer whenever it is loaded.
"""

from __future__ import annotations

import asyncio
import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from live_objects import _limits as limits
from live_objects._blobs.keeper import Blobs
from live_objects._callbacks import Signal
from live_objects._encoding import decode, encode
from live_objects._errors import Ambiguous, LimitExceeded, Malformed, MusterError, NotFound
from live_objects._peer import LocalPeer
from live_objects._plugin.offers import Answer, Offer, OfferLog, Share, Withdraw
from live_objects._plugin.registry import Plugins
from live_objects._roster.membership import Member
from live_objects._storage.atomic import write_whole

if TYPE_CHECKING:
    from live_objects._plugin.wheel_import import WheelFinder
    from live_objects._plugin.wheels import Wheel

State = Literal["offered", "declined", "on", "update", "installed", "failed"]


@dataclass(frozen=True)
class SharedPlugin:
    """The latest version that an owner offers, and how it stands on this laptop."""

    name: str
    package: str
    version: str
    types: tuple[str, ...]
    sha256: str
    owner: Member
    state: State
    """With "update", an earlier version runs. With "installed", this laptop's own copy does."""
    running: str
    """The version that runs here, if any."""
    error: str | None
    accepted: tuple[Member, ...]
    """Those who agreed to this version, by their own word."""
    id: str

    @property
    def offer(self) -> str:
        return f"{self.owner.name} offers the {self.name} plugin, version {self.version}."


RIGHTS = (
    "It will run with your rights: it can read and change your files, use the network, and act as "
    "you in any of your teams. Agree only if you trust whoever offers it."
)


class SharedPlugins:
    def __init__(self, peer: LocalPeer, plugins: Plugins) -> None:
        self._membership, self._host, self._keeper = peer.membership, peer.host, peer.blobs
        self._plugins, self._folder = plugins, peer.blobs.files.folder.with_name("plugins")
        self._log = OfferLog(peer.replica, peer.plugin_entries)
        self._loaded: dict[str, tuple[bytes, WheelFinder]] = {}
        self._errors: dict[bytes, str] = {}
        self._swapped: set[str] = set()
        self.changed: Signal[[]] = Signal()
        self.swapped: Signal[[set[str]]] = Signal()
        """Told which types have come, gone or been replaced."""
        self._stops = [each.changed.add(self._review) for each in (self._log, self._membership)]
        self._review()

    def offers(self) -> list[SharedPlugin]:
        return [self._status(offers) for _, offers in sorted(self._log.standing().items())]

    def find(self, name: str) -> SharedPlugin:
        """By its package, its name or one of its types."""
        offers, package = self.offers(), name.lower().replace("_", "-")
        found = [each for each in offers if each.package == package]
        found = found or [each for each in offers if name in (each.name, *each.types)]
        if len(found) > 1:
            packages = ", ".join(each.package for each in found)
            raise Ambiguous(f"Several plugins are called {name!r}. Choose from: {packages}.")
        if not found:
            names = ", ".join(each.name for each in offers) or "none"
            raise NotFound(f"No owner offers a plugin called {name!r}. On offer: {names}.")
        return found[0]

    def offering(self, type: str) -> SharedPlugin | None:
        return next((each for each in self.offers() if type in each.types), None)

    async def share(self, path: str | os.PathLike[str]) -> SharedPlugin:
        """Offer a wheel to the team. To share it is to agree to it, so it runs here at once."""
        from live_objects._plugin.wheels import read_wheel, wheel_bytes

        self._membership.require("owner", "share plugins")
        with self._trying(f"{Path(path).name} cannot be shared."):
            data = await self._host.offload(partial(wheel_bytes, Path(path)))
            wheel = await self._host.offload(partial(read_wheel, data))
            blob = await Blobs(self._keeper).store(data)
            package, standing = wheel.package, self._log.standing()
            if package not in standing and len(standing) >= limits.SHARED_PLUGINS:
                raise LimitExceeded(f"A team can share at most {limits.SHARED_PLUGINS} plugins.")
            own = self._plugins.types_from(package)
            types = self._load(wheel, b"") if own is None else own
            share = Share(min(wheel.points), package, wheel.version, types, wheel.sha256, blob)
            try:
                decode(encode(share), Share)
            except Malformed as error:
                raise MusterError(f"Its names are too long or unusual: {error}.") from None
            with self._log.changed.held():
                if [offer.share for offer in standing.get(package, [])[-1:]] != [share]:
                    self._log.write(share)
                offer = [e for e in self._log.standing()[package] if e.share == share][-1]
                if own is None:
                    self._agree(offer, data)
        return self.find(package)

    async def accept(self, shown: SharedPlugin) -> None:
        """Agree to the very version that the user was shown, and start to use it."""
        with self._trying(f"The {shown.name} plugin was not started."):
            offer = self._still_offered(shown)
            if self.find(shown.package).state in ("on", "installed"):
                return
            data = await self._fetch(offer.share)
            wheel = await self._host.offload(partial(_verified, data, offer.share))
            self._load(wheel, self._still_offered(shown).id)
            self._agree(offer, data)

    def decline(self, name: str) -> None:
        """Stop running any version of it. Its objects are still kept and passed on."""
        package = self.find(name).package
        for offer in self._log.standing()[package]:
            self._copy(offer.id).unlink(missing_ok=True)
        self._log.write(Answer(package, None))

    def withdraw(self, name: str) -> None:
        """End every version of it, on each laptop that hears of this."""
        self._membership.require("owner", "withdraw plugins")
        offers = self._log.standing()[self.find(name).package]
        self._log.write(Withdraw([offer.id for offer in offers]))

    def close(self) -> None:
        for stop in self._stops:
            stop()
        for package in list(self._loaded):
            self._unload(package)

    @contextmanager
    def _trying(self, failure: str) -> Iterator[None]:
        """Whatever fails, what runs afterwards is what was agreed to."""
        try:
            yield
        except MusterError as error:
            error.args = (f"{failure} {error}",)
            raise
        finally:
            self._review()

    def _still_offered(self, shown: SharedPlugin) -> Offer:
        offers = self._log.standing().get(shown.package)
        if not offers or offers[-1].id.hex() != shown.id:
            raise MusterError("It has just been replaced or withdrawn. Look at it again.")
        return offers[-1]

    async def _fetch(self, share: Share) -> bytes:
        blobs = Blobs(self._keeper)
        try:
            async with asyncio.timeout(limits.WHEEL_WAIT_S):
                if _sha256(data := await blobs.read(share.blob)) != share.sha256:
                    self._keeper.doubt(share.blob)
                    data = await blobs.read(share.blob)
        except TimeoutError:
            raise MusterError(
                "No sound copy has reached this laptop yet. Try again when a teammate is in reach."
            ) from None
        return data

    def _agree(self, offer: Offer, data: bytes) -> None:
        package = offer.share.package
        try:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            write_whole(self._copy(offer.id), data, durable=not self._host.simulated)
            for other in self._log.standing()[package]:
                if other.id != offer.id:
                    self._copy(other.id).unlink(missing_ok=True)
        except OSError as error:
            raise MusterError(f"{self._folder} cannot be written: {error.strerror}.") from error
        self._loaded[package] = offer.id, self._loaded[package][1]
        self._errors.pop(offer.id, None)
        self._log.write(Answer(package, offer.id))

    def _copy(self, offer_id: bytes) -> Path:
        return self._folder / f"{offer_id.hex()}.whl"

    def _agreed(self, offers: list[Offer]) -> Offer | None:
        return next((each for each in reversed(offers) if self._copy(each.id).exists()), None)

    def _review(self) -> None:
        """Run what is both offered and agreed to, and nothing else."""
        if not (self._log.ids() or self._loaded or self._swapped):
            return
        standing, me = self._log.standing(), self._membership.me.id
        latest = [offers[-1] for offers in standing.values()]
        self._keeper.pin({o.share.blob: (o.share.name, o.owner == me) for o in latest})
        for ended in self._log.ids() - {o.id for offers in standing.values() for o in offers}:
            with suppress(OSError):
                self._copy(ended).unlink()
        wanted = {name: o for name, offers in standing.items() if (o := self._agreed(offers))}
        for package, (offer_id, _) in list(self._loaded.items()):
            if package not in wanted or wanted[package].id != offer_id:
                self._unload(package)
        for package, offer in sorted(wanted.items()):
            if package not in self._loaded and offer.id not in self._errors:
                self._resume(offer)
        swapped, self._swapped = self._swapped, set()
        if swapped:
            self.swapped.notify(swapped)
        self.changed.notify()

    def _resume(self, offer: Offer) -> None:
        from live_objects._plugin.wheels import wheel_bytes

        try:
            if self._plugins.types_from(offer.share.package) is None:
                self._load(_verified(wheel_bytes(self._copy(offer.id)), offer.share), offer.id)
        except MusterError as error:
            self._errors[offer.id] = str(error)

    def _load(self, wheel: Wheel, offer_id: bytes) -> list[str]:
        from live_objects._plugin.wheel_import import WheelFinder

        wheel.check_needs()
        self._unload(wheel.package)
        self._loaded[wheel.package] = offer_id, WheelFinder.acquire(wheel)
        try:
            types = self._plugins.adopt(wheel.package, wheel.points.values())
        except MusterError:
            self._unload(wheel.package)
            raise
        self._swapped.update(types or [""])  # one with no type may bring views and formats
        return types

    def _unload(self, package: str) -> None:
        if loaded := self._loaded.pop(package, None):
            self._swapped.update(self._plugins.disown(package))
            loaded[1].release()

    def _status(self, offers: list[Offer]) -> SharedPlugin:
        offer, membership = offers[-1], self._membership
        share, agreed = offer.share, self._agreed(offers)
        loaded = self._loaded.get(share.package)
        error = self._errors.get(agreed.id) if agreed else None
        state: State = "offered"
        if loaded:
            state = "on" if loaded[0] == offer.id else "update"
        elif self._plugins.types_from(share.package) is not None:
            state = "installed"
        elif error:
            state = "failed"
        elif self._log.answer(share.package, membership.me.id) == b"":
            state = "declined"
        accepted = [
            member
            for key, member in membership.members.items()
            if not member.removed and self._log.answer(share.package, key) == offer.id
        ]
        return SharedPlugin(
            share.name,
            share.package,
            share.version,
            tuple(share.types),
            share.sha256,
            membership.member(offer.owner),
            state,
            loaded[1].wheel.version if loaded else "",
            error,
            tuple(accepted),
            offer.id.hex(),
        )


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _verified(data: bytes, share: Share) -> Wheel:
    from live_objects._plugin.wheels import read_wheel

    if _sha256(data) != share.sha256:
        raise MusterError("Its file is not the one that the owner signed. Accept it again.")
    wheel = read_wheel(data)
    if (wheel.package, wheel.version) != (share.package, share.version):
        raise MusterError("Its file is of another plugin or version than the offer says.")
    return wheel
