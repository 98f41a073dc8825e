"""Sensor feeds."""

from benchmarks.limits.trial import CUT, MB, Trial, add, file, sets, wide

LAST_DAY_S = 253_402_214_400


def measured(measure):
    async def size(feed):
        return max([measure(series) async for series in feed.series()], default=0)

    return size


async def rows(feed):
    return sum([len(series.time) async for series in feed.series()])


def bytes_at(each_row, less=0):
    async def size(feed):
        return each_row * (await rows(feed) - less)

    return size


def texts(series):
    held = [column for column in series.columns.values() if isinstance(column, list)]
    return sum(len(column[0] or "") for column in held)


def append(feed, values):
    feed.append(values)


def widest_row(n):
    """n characters in its names and as many in its texts, with the longest units."""
    return {f"{at:04}{wide(169)} ({wide(24)})": wide(200) for at in range(n // 200)}


def log(n, line="1.5,20.25\n", head="a,b\n", name="a.csv"):
    return file(name, head, line * n)


def sized_log(n):
    return file("a.csv", "a,b\n", "1.5,20.25\n" * (min(n, 64 * MB) // 10), size=n * (n > 1 << 30))


def json_array(n):
    item = '{"a": 1.5, "note": "' + "x" * 477 + '"},'
    return file("a.json", "[", *[item * 100] * (n // 50_000), '{"a": 1}]')


COLUMNS = measured(lambda series: len(series.columns))
NAME = measured(lambda series: max(map(len, series.columns)))
# fmt: off
TRIALS = [
    Trial("feed.file", "feed", 1 << 30, "1 GB", sized_log, add, bytes_at(10),
          under=20_000_000, few=30),
    Trial("feed.json-array", "feed", 67_100_000, "64 MB", json_array, add,
          bytes_at(500, less=1), far=500_000_000),
    Trial("feed.first-line", "feed", 65_536, "65,536",
          lambda n: file("a.csv", "1,", " " * (n - 3), "2\n3,4\n"), add,
          bytes_at(65_536, less=1), far=100_000_000),
    Trial("feed.preamble", "feed", 500, "500 lines",
          lambda n: log(n, head="# about\n" * (n - 1) + "a,b\n"), add, rows),
    Trial("feed.json-depth", "feed", 8, "8 deep",
          lambda n: file("a.jsonl", '{"a":' * n, "1", "}" * n, "\n"), add,
          measured(lambda series: max(name.count("a") for name in series.columns))),
    Trial("feed.columns", "feed", 1024, "1,024", lambda n: {f"c{at}": 1 for at in range(n)}, append,
          COLUMNS),
    Trial("feed.columns-in-file", "feed", 1024, "1,024",
          lambda n: log(3, ",".join(["7"] * n) + "\n", ""), add, COLUMNS, far=30_000),
    Trial("feed.name", "feed", 200, "200", lambda n: {wide(n): 1}, append, NAME),
    Trial("feed.name-in-file", "feed", 200, CUT, lambda n: log(3, head=f"{'n' * n},b\n"),
          add, NAME),
    Trial("feed.unit", "feed", 24, CUT, wide,
          lambda o, unit: (o.append({"a": 1}), o.set_channel("a", unit=unit)),
          measured(lambda series: len(series.units["a"]))),
    Trial("feed.text", "feed", 500, "500", lambda n: {"a": wide(n)}, append, measured(texts)),
    Trial("feed.text-in-file", "feed", 500, CUT, lambda n: log(3, f"1.5,{'x' * n}\n"), add,
          measured(texts)),
    Trial("feed.row", "feed", 100_000, "100,000", widest_row, append, measured(texts), far=200_000,
          few=200),
    Trial("feed.time", "feed", LAST_DAY_S, "9999", int, lambda o, n: o.append({"a": 1}, n),
          measured(lambda series: int(series.time.max()))),
    Trial("feed.retention", "feed", 10, "10 s", int, sets("retention_s"),
          lambda o: o.retention_s, far=1, few=60),
    Trial("feed.note", "feed", 500, "500", wide, lambda o, text: o.pin(0, text),
          lambda o: len(o.notes[0].text)),
]
