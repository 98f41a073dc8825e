"""Fuzzes the live sources: `python tests/fuzz/fuzz_live.py TARGET [CORPUS] -max_total_time=60`.

Targets: mavlink, tlog, registers, address. Anything but a MusterError is a failure.
"""

import io
import sys
import warnings
from contextlib import suppress

import atheris

with atheris.instrument_imports(include=["plugins.feed.sources", "live_objects._address"]):
    from live_objects import Address, MusterError
    from plugins.feed.checking import checked
    from plugins.feed.packing import pack
    from plugins.feed.reading.context import ParseContext
    from plugins.feed.sources import modbus_registers
    from plugins.feed.sources.mavlink import _Frames
    from plugins.feed.sources.mavlink_fields import dialect
    from plugins.feed.sources.mavlink_log import timed_messages
    from plugins.feed.sources.mavlink_rows import MavlinkRows

dialect().MAVLINK_IGNORE_CRC = True  # a fuzzer would rarely find a right checksum


def store(pieces):
    for piece in pieces:
        assert sum(batch.rows for batch in pack(checked(piece), live=False)) == len(piece.time)


def mavlink(data):
    frames = _Frames({}, shared=True)
    for part in (data[:7], data[7:]):
        store(frames.read({"sender": [part]}))


def tlog(data):
    rows = MavlinkRows(context := ParseContext({}))
    for messages in timed_messages(io.BytesIO(b"\0\6\0\0\0\0\0\0\xfd" + data), context):
        store(rows.read(messages))


def registers(data):
    with suppress(MusterError):
        wanted = modbus_registers.registers("a=holding:" + data.decode(errors="replace"))
        for block in modbus_registers.blocks(wanted):
            for each in block:
                each.value([byte * 257 for byte in (data * 4)[: each.words]], "abcd")


def address(data):
    with suppress(MusterError):
        assert "@" not in Address.parse("rtsp://" + data.decode(errors="replace"), "").place


if __name__ == "__main__":
    warnings.simplefilter("error")
    targets = {target.__name__: target for target in (mavlink, tlog, registers, address)}
    atheris.Setup([sys.argv[0], *sys.argv[2:]], targets[sys.argv[1]])
    atheris.Fuzz()
