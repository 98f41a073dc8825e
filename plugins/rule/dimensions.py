"""Follows units through a formula, converts those that can be, and refuses to mix the rest."""

from collections.abc import Mapping
from typing import NamedTuple

from live_objects import MusterError
from plugins.rule import units
from plugins.rule.formulas import COMPARISONS, ChannelRef, Node, Operation
from plugins.rule.units import Unit

_IN_ONE_UNIT = ("add", "subtract", "mean", "min", "max", "negative", "abs", "floor", "round")
# To add a number to one of these may well be to convert it.
_OFFSET = {"°C", "°F", "K", "°K", "C", "F", "℃", "℉", "degC", "degF", "psig", "psia", "dB", "dBm"}
_Term = tuple[Node, Unit | None]
"""None for a unit that is unknown, as it is once a bare number has scaled the value."""


class Resolved(NamedTuple):
    node: Node
    """With its conversions written out."""
    unit: str


def resolve(node: Node, given: Mapping[ChannelRef, str], carry: bool = True) -> Resolved:
    """Unless it is to `carry` them, it knows only the units of channels as they come."""

    def follow(node: Node) -> _Term:
        if isinstance(node, ChannelRef):
            return node, units.read(given[node]) if given.get(node) else None
        if not isinstance(node, Operation):
            return node, None
        terms = [follow(operand) for operand in node.operands]
        if carry or (node.name in _IN_ONE_UNIT and all(unit for _, unit in terms)):
            return _apply(node, terms)
        return node._replace(operands=tuple(each for each, _ in terms)), None

    node, unit = follow(node)
    if not (carry and unit):
        return Resolved(node, "")
    as_sent = (text for text in given.values() if text and units.read(text) == unit)
    return Resolved(node, next(as_sent, units.spell(unit)))


def _apply(node: Operation, terms: list[_Term]) -> _Term:
    name, operands = node.name, [each for each, _ in terms]
    first, last = (terms[0][1], terms[-1][1]) if terms else (None, None)
    unit: Unit | None = None
    if name == "quantity":
        return operands[0], units.read(node.unit)
    if name == "convert":
        if first is None:
            raise MusterError(f"The unit is not known of what is to be converted to {node.unit}.")
        return _converted(operands[0], first, wanted := units.read(node.unit)), wanted
    if name in (*_IN_ONE_UNIT, "lowpass"):
        operands, unit = _alike(terms)
        shifted = name in ("add", "subtract") and None in (first, last)
        unit = None if shifted and unit and units.spell(unit) in _OFFSET else unit
    elif name == "if":
        operands[1:], unit = _alike(terms[1:])
    elif name in COMPARISONS.values():
        operands, unit = _alike(terms)[0], ()
    elif name in ("logical_and", "logical_or", "time"):
        unit = units.read("s") if name == "time" else ()
    elif first is not None and name in ("integral", "rate"):
        unit = units.product((*first, ("s", 1 if name == "integral" else -1)))
    elif first is not None and last is not None and name in ("multiply", "divide"):
        sign = 1 if name == "multiply" else -1
        unit = units.product(first + tuple((symbol, sign * power) for symbol, power in last))
    elif first is not None and name in ("sqrt", "power"):
        exponent = 0.5 if name == "sqrt" else operands[1]
        unit = units.raised(first, exponent) if isinstance(exponent, float) else None
    return node._replace(operands=tuple(operands)), unit


def _alike(terms: list[_Term]) -> tuple[list[Node], Unit | None]:
    """In the unit of the first that has one. A bare number is taken to be in that."""
    wanted = next((unit for _, unit in terms if unit), None)
    nodes = [_converted(node, unit, wanted) if unit and wanted else node for node, unit in terms]
    sure = all(unit is not None or _is_number(node) for node, unit in terms)
    return nodes, wanted if sure else None


def _is_number(node: Node) -> bool:
    if isinstance(node, Operation):
        return node.name != "time" and all(map(_is_number, node.operands))
    return not isinstance(node, ChannelRef)


def _converted(node: Node, unit: Unit, wanted: Unit) -> Node:
    if (factor := units.factor(unit, wanted)) is None:
        ours, theirs = (units.spell(each) or "a pure number" for each in (wanted, unit))
        raise MusterError(f"The formula mixes {ours} with {theirs}. Convert one of them in it.")
    return node if factor == 1 else Operation("multiply", (node, factor))
