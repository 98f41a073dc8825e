"""Finds the limits that rules, or any plugin's objects, set on the sources of a plot."""

from collections.abc import Sequence
from contextlib import suppress

from live_objects import Hooks, LimitLine, MusterError, Team
from plugins.feed.views.curves import Plotted

_MOST = 32  # for one source


class LimitLines:
    def __init__(self, team: Team) -> None:
        self._team = team
        self._lines: dict[str, list[LimitLine]] = {}

    async def find(self, source_ids: Sequence[str]) -> bool:
        """Returns whether any have changed."""
        team, found = self._team, dict[str, list[LimitLine]]()
        for info in team.objects():
            if (kind := team.plugins.type(info.type)) and Hooks.has(kind, "limit_lines"):
                with suppress(MusterError):
                    hooks = Hooks(await team.get(info.id))
                    for source in source_ids:
                        if lines := hooks.limit_lines(source):
                            found[source] = [*found.get(source, ()), *lines][:_MOST]
        changed, self._lines = found != self._lines, found
        return changed

    def put_on(self, plotted: list[Plotted]) -> list[Plotted]:
        return list(map(self._limited, plotted)) if self._lines else plotted

    def _limited(self, each: Plotted) -> Plotted:
        column, unit = each.channel.key[:2]
        lines = self._lines.get(each.cache.source.id, ())
        fitting = [line for line in lines if line.channel == column and line.unit in ("", unit)]
        return each._replace(curve=each.curve._replace(limits=fitting)) if fitting else each
