"""Whether what a table takes in comes from itself. Two members may each have made half the loop."""

from collections.abc import Iterable
from contextlib import suppress

from live_objects import Hooks, LiveObject, MusterError


async def rows_go_round(table: LiveObject, source: str) -> bool:
    return await _reaches(table, [source], links=False)


async def link_goes_round(table: LiveObject, source: LiveObject) -> bool:
    """A linked value travels on in rows, but not in a series, so a loop has a wire after each."""
    return await _reaches(table, _row_sources(source), links=True)


async def _reaches(table: LiveObject, start: Iterable[str], *, links: bool) -> bool:
    seen, ahead = set(), [(key, False) for key in start]
    while ahead:
        key, linked = step = ahead.pop()
        if key == table.id and not linked:
            return True
        if step not in seen:
            seen.add(step)
            with suppress(MusterError):
                obj = await table.team.get(key)
                ahead += [(each, False) for each in _row_sources(obj)]
                if links and not linked:
                    ahead += [(each, True) for each in Hooks(obj).embedded()]
    return False


def _row_sources(obj: LiveObject) -> list[str]:
    return [each.source for each in obj.wires if each.port == "rows"]
