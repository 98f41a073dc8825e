"""Logs that are text."""

import io
import json

import numpy as np

from benchmarks.formats.case import Case

_ROWS_AT_ONCE = 20_000


def _readings(first, rows, *, iso=False):
    chance, row = np.random.default_rng(first), first + np.arange(rows)
    stamps = (1_700_000_000_000_000 + 100 * row).astype("datetime64[us]")
    columns = {"time": stamps if iso else row / 10_000}
    for channel in range(8):
        values = 100 * np.sin(row / 5000 + channel) + chance.normal(size=rows)
        columns[f"channel {channel}"] = values.round(4)
    return columns


def _write(path, size, block):
    rows = max(10, min(_ROWS_AT_ONCE, size // 2000))
    with path.open("wb") as file:
        for first in range(0, size, rows):
            file.write(block(first, rows))
            if file.tell() >= size:
                return


def _csv(first, rows, *, iso=False):
    import pyarrow as pa
    import pyarrow.csv

    out, options = pa.BufferOutputStream(), pyarrow.csv.WriteOptions(include_header=not first)
    pyarrow.csv.write_csv(pa.table(_readings(first, rows, iso=iso)), out, options)
    return out.getvalue().to_pybytes()


def make_csv(path, size):
    _write(path, size, _csv)


def make_windows_csv(path, size):
    _write(path, size, lambda *rows: _csv(*rows, iso=True).replace(b"\n", b"\r\n"))


def make_time_per_channel(path, size):
    def block(first, rows):
        time, *channels = _readings(first, rows).values()
        pairs = [each for n, held in enumerate(channels) for each in (time + n * 1e-5, held)]
        np.savetxt(out := io.BytesIO(), np.transpose(pairs), "%.5f", ",")
        names = ",".join(f"Time,channel {n}" for n in range(len(channels)))
        return f"{names}\n".encode() * (not first) + out.getvalue()

    _write(path, size, block)


def make_json_lines(path, size):
    def block(first, rows):
        columns = _readings(first, rows)
        values = zip(*(each.tolist() for each in columns.values()), strict=True)
        return "".join(
            f"{json.dumps(dict(zip(columns, v, strict=True)))}\n" for v in values
        ).encode()

    _write(path, size, block)


def read_csv(path):
    import pyarrow.csv

    pyarrow.csv.read_csv(path)


def read_json_lines(path):
    with path.open() as file:
        for line in file:
            json.loads(line)


CASES = [
    Case("CSV", ".csv", make_csv, read_csv),
    Case("CSV, with dates and CRLF", ".csv", make_windows_csv, read_csv),
    Case("CSV, with a time for each channel", ".csv", make_time_per_channel, read_csv),
    Case("JSON lines", ".jsonl", make_json_lines, read_json_lines),
]
