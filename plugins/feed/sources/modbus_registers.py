"""Which registers of a Modbus device to read, and what their words mean.

The protocol carries bare 16-bit words. Type, scale and word order are only in the device's manual.
"""

import re
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from live_objects import MusterError
from plugins.feed import limits
from plugins.feed.names import distinct, split_heading
from plugins.feed.reading.context import excerpt

_TABLES = {"0": "coil", "1": "discrete", "3": "input", "4": "holding"}  # by a manual's first digit
_TYPES = {
    "int16": "h",
    "uint16": "H",
    "int32": "i",
    "uint32": "I",
    "int64": "q",
    "uint64": "Q",
    "float32": "f",
    "float64": "d",
}
_ORDERS = {"high-first": "abcd", "low-first": "cdab"}
_WORDS_AT_ONCE = 125  # the protocol's limit
_NUMBER = r"[0-9]{1,12}(?:\.[0-9]{1,12})?"
_ENTRY = re.compile(
    rf"(?:(?P<heading>[^=]+)=)?\s*(?:(?P<table>{'|'.join(_TABLES.values())}):"
    r"(?P<address>[0-9]{1,5}|0x[0-9a-f]{1,4})|(?P<number>[0134][0-9]{4,5}))"
    rf"(?::(?P<type>\w+))?(?:\s*\*\s*(?P<scale>-?{_NUMBER}))?(?:\s*(?P<offset>[+-]{_NUMBER}))?",
    re.I,
)
_FORM = (
    "Write each as NAME=TABLE:ADDRESS:TYPE, such as "
    '--registers "temp (°C)=holding:0:int16*0.1, flow=input:10:float32, pump=coil:3".'
)


@dataclass(frozen=True)
class Register:
    name: str
    unit: str
    table: str
    address: int
    type: str
    scale: Decimal
    offset: Decimal

    @property
    def words(self) -> int:
        return 1 if self.type == "bit" else struct.calcsize(f">{_TYPES[self.type]}") // 2

    def value(self, words: Sequence[int], order: str) -> float:
        if self.type == "bit":
            return float(words[0])
        ordered = words[::-1] if order in ("cdab", "dcba") else words
        data = struct.pack(f"{'<' if order in ('badc', 'dcba') else '>'}{len(words)}H", *ordered)
        (raw,) = struct.unpack(f">{_TYPES[self.type]}", data)
        if not np.isfinite(float(raw)):
            return np.nan
        # In decimal, so that 215 tenths are 21.5 and no hair more.
        exact = Decimal(str(np.float32(raw) if self.type == "float32" else raw))
        return float(exact * self.scale + self.offset)

    def __str__(self) -> str:
        return f"{excerpt(self.name)} ({self.table}:{self.address}:{self.type})"


def registers(text: str) -> list[Register]:
    entries = [entry.strip() for entry in text.split(",") if entry.strip()]
    if not entries:
        raise MusterError(f"Say which registers to read. {_FORM}")
    if len(entries) > limits.COLUMNS:
        raise MusterError(f"A feed takes at most {limits.COLUMNS:,} registers.")
    found = list(map(_register, entries))
    if [each.name for each in found] != distinct(each.name for each in found):
        raise MusterError("Give each register a name of its own, other than “time”.")
    return found


def _register(entry: str) -> Register:
    if not (parts := _ENTRY.fullmatch(entry)):
        raise MusterError(f"{excerpt(entry)} is not a register. {_FORM}")
    if number := parts["number"]:
        table, address = _TABLES[number[0]], int(number[1:]) - 1
    else:
        table, digits = parts["table"].lower(), parts["address"].lower()
        address = int(digits, 16 if "x" in digits else 10)
    types = ["bit"] if table in ("coil", "discrete") else list(_TYPES)
    kind = (parts["type"] or "bit").lower()
    if kind not in types:  # even one word reads two ways: -5 is also 65531
        raise MusterError(f"End {excerpt(entry)} with its type: :{', :'.join(types)}.")
    if kind == "bit" and (parts["scale"] or parts["offset"]):
        raise MusterError(f"{excerpt(entry)} is on or off, and cannot be scaled.")
    name, unit = split_heading((parts["heading"] or "").strip()[: limits.NAME_CHARS])
    scale, offset = Decimal(parts["scale"] or 1), Decimal(parts["offset"] or 0)
    found = Register(name or f"{table} {address}", unit, table, address, kind, scale, offset)
    if not 0 <= address <= 65_536 - found.words:
        raise MusterError(f"{excerpt(entry)} is outside the addresses 0 to 65535.")
    return found


def word_order(text: str) -> str:
    """As manuals write it: where the bytes of a 32-bit value come. Empty if none was given."""
    order = _ORDERS.get(text := text.strip().lower(), text)
    if order not in ("", "abcd", "cdab", "badc", "dcba"):
        raise MusterError("--word-order is high-first (ABCD), low-first (CDAB), BADC or DCBA.")
    return order


def blocks(wanted: Sequence[Register]) -> Iterator[list[Register]]:
    """Neighbours, to be read in one request. A device may refuse an address between others."""
    block: list[Register] = []
    for each in sorted(wanted, key=lambda each: (each.table, each.address)):
        if block and not (
            each.table == block[0].table
            and each.address <= block[0].address + span(block)
            and span([*block, each]) <= _WORDS_AT_ONCE
        ):
            yield block
            block = []
        block.append(each)
    yield block


def span(block: Sequence[Register]) -> int:
    return max(each.address + each.words for each in block) - block[0].address
