"""ULog, MCAP, TDMS, Parquet and xlsx, each of a few noisy channels."""

import json
import struct

import numpy as np

from benchmarks.formats.case import Case

CHANNELS = 8
NAMES = [f"c{number}" for number in range(CHANNELS)]
TOPICS = 20


def noise(rows):
    return np.random.default_rng(1).normal(size=(rows, CHANNELS))


def make_ulog(path, size):
    def message(kind, body):
        return struct.pack("<HB", len(body), ord(kind)) + body

    form = [("size", "<u2"), ("kind", "u1"), ("id", "<u2"), ("time", "<u8"), ("x", "<f4", CHANNELS)]
    rows = np.zeros(size // np.dtype(form).itemsize, form)
    rows["size"], rows["kind"], rows["x"] = rows.itemsize - 3, ord("D"), noise(len(rows))
    rows["id"], rows["time"] = np.arange(len(rows)) % TOPICS, np.arange(len(rows)) * 200
    with path.open("wb") as file:
        file.write(b"ULog\x01\x125\x01" + bytes(8))
        for n in range(TOPICS):
            file.write(message("F", f"t{n}:uint64_t timestamp;float[{CHANNELS}] x;".encode()))
        for n in range(TOPICS):
            file.write(message("A", struct.pack("<BH", 0, n) + f"t{n}".encode()))
        rows.tofile(file)


def bare_ulog(path):
    from pyulog import ULog

    ULog(str(path))


def make_mcap(path, size):
    from mcap.writer import Writer

    with path.open("wb") as file:
        writer = Writer(file)
        writer.start()
        channels = [writer.register_channel(f"/t{n}", "json", 0) for n in range(TOPICS)]
        for number, row in enumerate(noise(size // 105)):
            data = json.dumps(dict(zip(NAMES, row.tolist(), strict=True))).encode()
            stamp = 1_700_000_000 * 10**9 + number * 200_000
            writer.add_message(channels[number % TOPICS], stamp, data, stamp)
        writer.finish()


def bare_mcap(path):
    from mcap.reader import make_reader

    with path.open("rb") as file:
        for _, _, message in make_reader(file).iter_messages(log_time_order=False):
            json.loads(message.data)


def make_tdms(path, size):
    from nptdms import ChannelObject, TdmsWriter

    values = noise(size // (8 * CHANNELS))
    with TdmsWriter(path) as writer:
        for start in range(0, len(values), 10_000):
            columns = zip(NAMES, values[start : start + 10_000].T.copy(), strict=True)
            said = {"wf_increment": 1e-4}
            writer.write_segment([ChannelObject("Stand", *each, said) for each in columns])


def bare_tdms(path):
    from nptdms import TdmsFile

    TdmsFile.read(path)


def make_parquet(path, size):
    import pyarrow as pa
    import pyarrow.parquet as pq

    values = noise(size // (8 * CHANNELS + 8))
    columns = {"time": np.arange(len(values)) / 1e4} | dict(zip(NAMES, values.T, strict=True))
    pq.write_table(pa.table(columns), path)


def bare_parquet(path):
    import pyarrow.parquet as pq

    pq.read_table(path)


def make_xlsx(path, size):
    import xlsxwriter

    with xlsxwriter.Workbook(path, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["time", *NAMES])
        for number, row in enumerate(noise(size // 115), 1):
            sheet.write_row(number, 0, [number / 100, *row.tolist()])


def bare_xlsx(path):
    from python_calamine import CalamineWorkbook

    CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()


CASES = [
    Case("ULog", ".ulg", make_ulog, bare_ulog),
    Case("MCAP", ".mcap", make_mcap, bare_mcap),
    Case("TDMS", ".tdms", make_tdms, bare_tdms),
    Case("Parquet feed", ".parquet", make_parquet, bare_parquet),
    Case("xlsx feed", ".xlsx", make_xlsx, bare_xlsx, most_mb=100),  # a sheet has a million rows
]
