"""Polls a Modbus TCP device. It only ever reads."""

import logging
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from live_objects import Address, MusterError, Provenance
from plugins.feed.options import INTERVAL
from plugins.feed.reading.context import ParseContext
from plugins.feed.reading.piece import ParsedPiece
from plugins.feed.rows import Values
from plugins.feed.sources.decoder import Decoded
from plugins.feed.sources.extras import require
from plugins.feed.sources.modbus_registers import Register, blocks, registers, span, word_order
from plugins.feed.sources.relay import POLL_S, Publish, Relay

_FORM = "modbus://HOST[:PORT][/UNIT]"
_ANSWER_S = 3.0
_READS = {
    "coil": "read_coils",
    "discrete": "read_discrete_inputs",
    "input": "read_input_registers",
    "holding": "read_holding_registers",
}
_REFUSALS = {
    1: "it has no such table",
    2: "it has no such address. Addresses count from 0, so a manual's 40001 is holding:0",
    4: "it has failed, or has no such unit",
    6: "it is busy",
    10: "the gateway has no path to that unit",
    11: "that unit does not answer the gateway",
}


@dataclass(frozen=True)
class _Poll:
    address: Address
    unit: int
    wanted: list[Register]
    order: str
    interval_s: float

    @property
    def name(self) -> str:
        return f"unit {self.unit} at {self.address.place}"


class _Refused(MusterError):
    pass


def open_device(spec: str, options: Mapping[str, str]) -> Publish:
    address = Address.parse(spec, _FORM)
    unit = re.fullmatch(r"/?|/([0-9]{1,3})/?", address.path)
    if not unit or address.name or int(unit[1] or 1) > 255:
        raise MusterError(f"Write the address as {_FORM}, with a unit from 0 to 255.")
    poll = _Poll(
        replace(address, port=address.port or 502),
        int(unit[1] or 1),
        registers(options.get("registers", "")),
        word_order(options.get("word-order", "")),
        INTERVAL.number(options, 0.01, 86_400) or 1,
    )
    decoder = Decoded(options)
    label = f"Modbus {poll.name}"
    attempts = count()
    return Relay(
        label, lambda: _Device(poll, decoder.context, not next(attempts)), decoder, label=label
    )


class _Device:
    def __init__(self, poll: _Poll, context: ParseContext, first: bool) -> None:
        self._pymodbus = require("pymodbus", "modbus", "Modbus")
        logging.getLogger("pymodbus").setLevel(logging.CRITICAL)  # it logs what it also raises
        self._poll, self._context, self._blocks = poll, context, list(blocks(poll.wanted))
        self._units = {each.name: each.unit for each in poll.wanted if each.unit}
        self._client = require("pymodbus.client", "modbus", "Modbus").ModbusTcpClient(
            poll.address.host, port=poll.address.port, timeout=_ANSWER_S, retries=0
        )
        try:
            self._try_out()
        except MusterError as error:
            if first or not isinstance(error, _Refused):  # later, the rest are still wanted
                self.close()
                raise
        self._due = time.monotonic()

    def _try_out(self) -> None:
        """So that a mistake shows before any row is published."""
        words: dict[Register, list[int]] = {}
        try:
            for block in self._blocks:
                words |= self._fetch(block)
        except OSError:
            raise MusterError(
                f"No answer from Modbus {self._poll.name}. "
                "Check the address and the unit, and that the device is on."
            ) from None
        wide = [each for each in self._poll.wanted if each.words > 1]
        if wide and not self._poll.order:
            shown = next((each for each in wide if any(words[each])), wide[0])
            high, low = (shown.value(words[shown], order) for order in ("abcd", "cdab"))
            raise MusterError(
                f"Devices differ in which word of a long value comes first. {shown} is now "
                f"{high:.10g} if high-first, and {low:.10g} if low-first. "
                "Choose the one that is right (--word-order)."
            )

    def _fetch(self, block: list[Register]) -> dict[Register, list[int]]:
        first, length = block[0], span(block)
        try:
            read = getattr(self._client, _READS[first.table])
            answer = read(first.address, count=length, device_id=self._poll.unit)
        except self._pymodbus.ModbusException:
            raise OSError("it does not answer") from None
        words = getattr(answer, "bits" if first.type == "bit" else "registers", [])
        if len(words) < length:
            code = answer.exception_code if answer.isError() else 0
            why = _REFUSALS.get(code, f"exception {code}") if code else "its answer is too short"
            what = f"{first} to {block[-1]}" if block[1:] else first
            raise _Refused(f"Modbus {self._poll.name} refused {what}: {why}.")
        return {each: words[each.address - first.address :][: each.words] for each in block}

    def read(self) -> list[ParsedPiece]:
        time.sleep(min(max(0.0, self._due - time.monotonic()), POLL_S))
        if (now := time.monotonic()) < self._due:
            return []
        self._due = max(self._due + self._poll.interval_s, now)
        at = np.array([round(self._context.wall_s(), 6)])
        words: dict[Register, list[int]] = {}
        for block in self._blocks:
            try:
                words |= self._fetch(block)
            except _Refused as refusal:
                self._context.tally("reading{s} refused", len(block), str(refusal))
        columns: dict[str, Values] = {
            each.name: np.array([each.value(words[each], self._poll.order)])
            for each in self._poll.wanted
            if each in words
        }
        source = Provenance(device=self._poll.name)
        row = ParsedPiece(at, columns, self._units, provenance=source, clocked=True)
        return [row] if columns else []

    def close(self) -> None:
        self._client.close()
