"""Teams, boards, files, and the parts that a plugin is made of."""

from dataclasses import dataclass
from functools import reduce

from benchmarks.limits.trial import CUT, MB, WIDE, Trial, add, each, file, sets, wide
from live_objects import Agreed, Counter, Items, List, LiveObject, Log, Map, Plugin, Stream, Text

VALUE = MB - 8  # a value counts 8 bytes for itself


@dataclass(frozen=True)
class Card:
    text: str = ""


class Probe(LiveObject, type="probe"):
    text = Text()
    values = Map(keep_rivals=True)
    row = List()
    cards = Items(Card)
    count = Counter()
    log = Log(bytes)
    stream = Stream(lifetime_s=30)
    order = Agreed(bytes, start=(), apply=lambda state, command, _: (*state, len(command)))

    def opened(self):
        self.heard = {}
        self.stream.listen(lambda p: self.heard.update({p.layer: len(p.payload)}), range(8))


def wide_bytes(n):
    return wide(n // 4)


def size_of(texts):
    return max((len(text.encode()) for text in texts), default=0)


def place(board, number):
    """The last few have to find a free spot."""
    board.place(board.id, *((number % 3 * 450, number // 3 * 350) if number < 1980 else ()))


def nested(n):
    return reduce(lambda inner, _: [inner], range(n), 0)


def depth(value):
    return 1 + depth(value[0]) if isinstance(value, list) else 0


def put(probe, value):
    probe.values["key"] = value


def got(measure):
    return lambda probe: measure(probe.values["key"])


def act(probe, n):
    """Many actions with details of n bytes, which ride with a large change."""
    details = {f"k{at:04}": wide(61) + "x" for at in range(n // 258)}
    for _ in range(250):
        probe.record(wide(200), **details)
    probe.values.update({"key": n, wide_bytes(VALUE): wide_bytes(VALUE)})


def undo_all(probe, n):
    for number in range(n):
        with probe.step():
            probe.values["key"] = number
    probe.values["key"] = sum(iter(probe.undo, False))


async def found(probe):
    return len(await probe.team.search("needle"))


async def searched_depth(note):
    hits = await note.team.search("last")
    return len(note.text) if note.id in [hit.object.id for hit in hits] else 0


async def blob_size(obj):
    return (await obj.content.path()).stat().st_size


def own_attributes(obj):
    return obj.team.attributes.of(obj.team.members[0])


def granted(obj):
    return obj.team.attributes.granted(obj.team.members[1])


def numbered(n):
    return (f"a{n}_{number}" for number in range(n))


PLUGIN = Plugin(types=[Probe])
# fmt: off
TRIALS = [
    Trial("name.object", "note", 200, "200 characters", wide, sets("name"), lambda o: len(o.name)),
    Trial("name.member", "note", 200, "200 characters", wide, lambda o, s: o.team.rename_me(s),
          lambda o: len(o.team.members[0].name), few=0),
    Trial("team.invites", "note", 64, "64 invites", lambda n: range(1, n),
          each(lambda o, _: o.team.invite()), lambda o: len(o.team.invites), few=0),
    Trial("attribute.claimed", "note", 64, "64 attributes", numbered,
          each(lambda o, name: o.team.attributes.set(name, wide(200))),
          lambda o: len(own_attributes(o)) - 2, few=0),
    Trial("attribute.granted", "note", 64, "64 attributes", numbered,
          each(lambda o, name: o.team.attributes.grant(o.team.members[1], name)),
          lambda o: len(granted(o)), few=0),
    Trial("attribute.name", "note", 40, "40 letters", lambda n: "é" * n,
          lambda o, name: o.team.attributes.set(name, 1),
          lambda o: max(map(len, own_attributes(o))), few=0),
    Trial("attribute.text", "note", 200, "200 characters", wide,
          lambda o, text: o.team.attributes.set("unit", text),
          lambda o: len(own_attributes(o)["unit"]), few=0),
    Trial("board.tiles", "board", 2000, "2,000 tiles", range,
          each(place), lambda o: len(o.tiles), few=0),
    Trial("part.text", "probe", 16 * MB, "16,777,216", lambda n: "x" * n,
          lambda o, text: o.text.insert(0, text), lambda o: len(o.text), far=64 * MB),
    Trial("part.counter", "probe", 10**15, "1,000,000,000,000,000", int,
          lambda o, n: o.count.add(n), lambda o: o.count.value),
    Trial("part.map-value", "probe", VALUE, "1 MB", wide_bytes, put,
          got(lambda v: size_of([v])), far=4 * VALUE),
    Trial("part.map-key", "probe", VALUE, "1 MB", wide_bytes,
          lambda o, key: o.values.update({key: key}), lambda o: size_of(o.values)),
    Trial("part.map-depth", "probe", 32, "32 deep", nested, put, got(depth), far=2000),
    Trial("part.map-number", "probe", 63, "64 bits", lambda n: 2**n - 1, put, got(int.bit_length)),
    Trial("part.list-value", "probe", MB // 8 - 1, "1 MB", lambda n: [0.1] * n,
          lambda o, value: o.row.append(value), lambda o: len(o.row[-1])),
    Trial("part.item-field", "probe", VALUE, "1 MB", wide_bytes,
          lambda o, text: o.cards.add(Card(text)),
          lambda o: size_of(card.text for card in o.cards.values())),
    Trial("part.log-value", "probe", MB - 5, "1 MB", bytes, lambda o, value: o.log.append(value),
          lambda o: sum(len(record.value) for record in o.log)),
    Trial("part.actions", "probe", 4096, "4 KB", int, act, got(int), far=16_000),
    Trial("part.undo", "probe", 200, CUT, int, undo_all, got(int), far=2000),
    Trial("part.presence", "probe", 16_384 - 8, "16 KB", bytes,
          lambda o, value: o.presence.set("key", value),
          lambda o: sum(map(len, o.presence.others("key").values())), stored=False),
    Trial("part.packet", "probe", 2 * MB, "2 MB", bytes, lambda o, data: o.stream.send(data),
          lambda o: o.heard.get(0, 0), stored=False),
    Trial("part.layers", "probe", 7, "0 to 7", int, lambda o, layer: o.stream.send(b"x", layer),
          lambda o: max(o.heard, default=0), stored=False),
    Trial("part.command", "probe", 4096 - 3, "4 KB", bytes, lambda o, body: o.order.propose(body),
          lambda o: sum(o.order.state)),
    Trial("file.size", "file", 16 << 30, "16 GB", lambda n: file("a.bin", b"\1", size=n), add,
          blob_size, under=8 * MB),
    Trial("file.live", "file", 64 * MB, "64 MB",
          lambda n: file("a.live", b"Muster live object, version 1\n" * (n > MB), size=n), add,
          blob_size, under=MB),
    Trial("search.text", "document", 2_000_000, "4,000,000",
          lambda n: "word " * (n // 5 - 1) + "last" + WIDE, lambda o, text: o.insert(0, text),
          searched_depth, far=5_000_000, few=5),
    Trial("search.results", "note", 50, CUT, range,
          each(lambda o, n: o.team.create("note", f"Needle {n}")), found, far=200),
]
