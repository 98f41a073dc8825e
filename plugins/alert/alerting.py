"""For other plugins: the wires from an object that gives events to the team's Alerts."""

from typing import Any

from msgspec.structs import asdict

from live_objects import LiveObject, Wire
from plugins.alert.model import Alerts


class Alerting:
    """Has an object's events raise alerts. An Alerts in the trash listens all the same."""

    def __init__(self, source: LiveObject) -> None:
        self._source, self._team, self._wire = source, source.team, Wire(source.id, "events")

    async def candidates(self) -> list[Alerts]:
        """Every Alerts that this laptop has the plugin for, those in the trash last."""
        infos = self._team.objects() + self._team.objects(trashed=True)
        found = [await self._team.get(info.id) for info in infos if info.type == Alerts.type]
        return [each for each in found if isinstance(each, Alerts)]

    async def listeners(self) -> list[Alerts]:
        return [each for each in await self.candidates() if self._wire in each.wires]

    async def terms(self) -> list[dict[str, Any]]:
        """Those of each listener, as `start` takes them."""
        return [asdict(each.terms_for(self._source.id)) for each in await self.listeners()]

    async def start(self, **terms: Any) -> Alerts:
        """Returns the Alerts that listens, which is made if the team has none."""
        known = await self.listeners() or await self.candidates()
        alerts: Alerts = known[0] if known else self._team.create(Alerts.type, "Alerts")
        await alerts.listen(self._source, **terms)
        return alerts

    async def stop(self) -> None:
        for each in await self.listeners():
            each.unwire(self._wire)

    async def copy_to(self, other: LiveObject) -> None:
        """Have the same listeners hear another object, on the same terms."""
        for each in await self.listeners():
            await each.listen(other, **asdict(each.terms_for(self._source.id)))
