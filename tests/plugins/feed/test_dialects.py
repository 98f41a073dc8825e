"""Random tables in random dialects read back as the same values, or else the reader says so."""

import csv
import io
import json
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from unittest.mock import patch

from hypothesis import event, given, settings
from hypothesis import strategies as st

from live_objects import MusterError
from plugins.feed.reading import logfile
from tests.plugins.feed.logs import read, stream
from tests.plugins.feed.test_values import trickled

START = 1_710_504_000
TIMES = {
    "elapsed": lambda s: (str(s), s),
    "epoch": lambda s: (str(START + s), START + s),
    "iso": lambda s: (f"{datetime.fromtimestamp(START + s, UTC):%Y-%m-%dT%H:%M:%SZ}", START + s),
    "dotted": lambda s: (f"{datetime.fromtimestamp(START + s, UTC):%d.%m.%Y %H:%M:%S}", START + s),
}
STYLES = {  # each spells a value with a decimal point, given its row
    "plain": lambda v, row: f"{v:f}",
    "exponent": lambda v, row: f"{v:e}",
    "grouped": lambda v, row: f"{v:,.4f}",  # "1.000" alone would simply be one
    "typeset": lambda v, row: f"{v:,f}".replace(",", "\u202f").replace("-", "−"),
    "spaced sign": lambda v, row: f"{'-' if v < 0 else '+'} {abs(v):f}",
    "unit": lambda v, row: f"{v:f} °C",
    "prefixed": lambda v, row: f"{v.scaleb(-3):f} kW" if row % 2 else f"{v:f} W",
    "hex": lambda v, row: f"{int(v):#x}" if v == int(v) else f"{v:f}",
}
NAMES = ("load", "Débit", "Air flow", "ch1", "depth_2")
WORDS = ("idle", "burn", "café", "north ridge")
NUMBERS = st.builds(
    lambda n, places: Decimal(n).scaleb(-places), st.integers(-(10**7), 10**7), st.integers(0, 4)
)
DOUBTS = ("ambiguous", "mark for a missing value", "read as missing")


@dataclass
class Table:
    data: bytes
    time: list
    columns: dict


@st.composite
def tables(draw):
    def pick(*choices):
        return draw(st.sampled_from(choices))

    form = pick(",", ";", "\t", "|", "json", "pairs")
    marks = str.maketrans(".,", ",.") if len(form) == 1 and draw(st.booleans()) else {}
    times = list(map(TIMES[pick(*TIMES)], range(draw(st.integers(2, 8)))))
    cells, columns = {"time": [text for text, _ in times]}, {}
    for name in NAMES[: draw(st.integers(1, len(NAMES)))]:
        if columns and draw(st.booleans()):
            cells[name] = columns[name] = [pick(*WORDS) for _ in times]
            continue
        spell, missing = STYLES[pick(*STYLES)], pick("", "NaN", "n/a")
        values = [draw(NUMBERS), *(draw(NUMBERS | st.none()) for _ in times[1:])]
        columns[name] = [None if v is None else float(v) for v in values]
        cells[name] = [
            missing if v is None else spell(v, row).translate(marks) for row, v in enumerate(values)
        ]
    records = [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]
    if form == "json":
        lines = [json.dumps(record, ensure_ascii=False) for record in records]
    elif form == "pairs":
        mark, between = pick(":", "=", ": "), pick(", ", "\t", ";")
        lines = [between.join(k + mark + v for k, v in r.items() if v) for r in records]
    else:
        text = io.StringIO()
        writer = csv.writer(text, delimiter=form, quoting=pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL))
        writer.writerows([cells, *(record.values() for record in records)])
        lines = [*pick((), ("Bench run", ""), ("# a logger",)), *text.getvalue().splitlines()]
    dress, end = pick("{}", "{}", "\x1b[32m{}\x1b[0m"), pick("\n", "\r\n", "\r")
    text = "".join(dress.format(line) + end for line in lines)
    data = text.encode(pick("utf-8", "utf-8-sig", "utf-16"))
    return Table(data, [seconds for _, seconds in times], columns)


def quickly(data):
    with patch.object(logfile, "_SMALL_BLOCK_BYTES", 40):
        return read(data)


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(tables(), st.sampled_from([read, quickly, stream, trickled]))
def test_a_table_reads_back_the_same_or_with_a_message(table, how):
    try:
        result = how(table.data)
    except MusterError:
        event("refused")
        return
    if (result.time, result.columns) != (table.time, table.columns):
        event("differs, with a message")
        troubled = any("short line" not in total for total in result.report.totals())
        assert troubled or any(doubt in result.said for doubt in DOUBTS), result
