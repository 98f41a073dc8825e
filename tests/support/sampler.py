"""An object type with one of each part, for testing the core without any plugin."""

from live_objects import Blob, Counter, List, LiveObject, Log, Map, Plugin, Stream, Text, offers
from live_objects.testing import SimulatedTeam


class Sampler(LiveObject, type="sampler"):
    text = Text(styles={"link": "none"})
    cells = Map(keep_rivals=True)
    items = List()
    total = Counter()
    lines = Log(str)
    votes = Log(int, role="viewer")
    readings = Log(bytes, bulky=True)
    file = Blob()
    live = Stream()
    accepts = ("lines",)

    @offers("lines")
    async def all_lines(self, follow):
        async for records in self.lines.read(follow=follow):
            yield [record.value for record in records]


PLUGIN = Plugin(types=[Sampler])


def crew_of(size, **options):
    return SimulatedTeam(size, plugins=[PLUGIN], **options)


async def shared(crew, name="Sample"):
    """A new sampler, as each running member sees it."""
    made = next(iter(crew)).create(Sampler, name)
    await crew.settle()
    return [await team.get(made.id) for team in crew]


def values(log):
    return [record.value for record in log]
