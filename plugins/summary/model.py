"""The team summary: one attribute's count, minimum, mean and maximum over the members in reach."""

import re

from live_objects import Gossip, LiveObject, Map, MusterError, Signal
from plugins.summary.averaging import Averaging, Contribution, Figures, Share

_ATTRIBUTE = re.compile(r"[^\W\d]\w{0,39}")


def is_attribute(name: object) -> bool:
    return isinstance(name, str) and bool(_ATTRIBUTE.fullmatch(name))


def checked_attribute(name: str) -> str:
    if not is_attribute(name):
        raise MusterError(
            f"“{name[:50]}” cannot name an attribute. Use up to 40 letters, digits and "
            "underscores, starting with a letter."
        )
    return name


class Summary(
    LiveObject,
    type="summary",
    label="Summary",
    icon="ph.users-three",
    size=(340, 220),
    always_open=True,
    template_keeps="The attribute",
):
    """The lowest, mean and highest of anything about the team, such as its batteries."""

    settings = Map()
    shares = Gossip(Share)

    def opened(self) -> None:
        self.figures: Figures | None = None
        """The latest, a few seconds old. None until the first are ready."""
        self.news = Signal[[]]()
        """Tells of new figures, which are no change to the object itself."""
        self._counted_in, self._since = 0, self.team.clock.wall_s()
        self._averaging = self._start_averaging()
        self.settings.subscribe(lambda _: self._follow_settings())
        self.shares.join(
            pick=lambda: None if self.trashed else self._averaging.pick(),
            merge=lambda share: self._averaging.merge(share),
            tick=lambda: self._averaging.tick(),
        )

    async def run(self) -> None:
        self.presence.set("since", self._since)

    @property
    def attribute(self) -> str:
        name = self.settings.get("attribute")
        return str(name) if is_attribute(name) else "battery"

    @attribute.setter
    def attribute(self, name: str) -> None:
        if checked_attribute(name) != self.attribute:
            with self.step():
                self.settings["attribute"] = name
            self.record("summarise")
            self._follow_settings()

    async def fresh(self) -> Figures:
        """Figures that were gathered wholly after this call. It takes a few seconds."""
        await self.team.caught_up(self)
        averaging, begun = self._averaging, self._averaging.epochs
        while self.figures is None or (self._averaging is averaging and self._counted_in <= begun):
            await self.news.next()
        return self.figures

    def _follow_settings(self) -> None:
        if self.attribute != self._averaging.attribute:
            self.figures, self._averaging, self._counted_in = None, self._start_averaging(), 0
            self.news.notify()

    def _start_averaging(self) -> Averaging:
        return Averaging(
            self.attribute, self._contribute, lambda: len(self.team.peers) + 1, self._publish
        )

    def _contribute(self) -> Contribution | None:
        """Of a member's peers, the one that has run longest speaks for it."""
        me = self.team.me
        for peer, since in self.presence.others("since").items():
            if peer.member == me and isinstance(since, float) and since < self._since:
                return None
        return Contribution(me.id, self.team.attributes.of(me).get(self.attribute))

    def _publish(self, figures: Figures, in_time: bool) -> None:
        self.figures = figures
        if in_time:
            self._counted_in = self._averaging.epochs
        self.news.notify()
