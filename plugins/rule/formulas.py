"""Formulas, such as `mean(Probe.temperature, 10s) * 1.8 + 32`, parsed into checked trees."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from live_objects import LimitExceeded, MusterError
from plugins.rule import limits

if TYPE_CHECKING:
    from lark import Lark

_GRAMMAR = r"""
?sum: product | sum "+" product -> add | sum "-" product -> subtract
?product: signed | product "*" signed -> multiply | product "/" signed -> divide
?signed: raised | "-" signed -> negative
?raised: atom | atom "^" signed -> power
?atom: NUMBER -> number
     | DURATION -> duration
     | (name ".")? name -> channel
     | WORD "(" sum ("," sum)* ")" -> call
     | "(" sum ")"
?name: WORD | QUOTED
DURATION.2: /[0-9]+(\.[0-9]+)? ?(ms|s|min|h)\b/
NUMBER: /([0-9]+(\.[0-9]+)?|\.[0-9]+)([eE][-+]?[0-9]+)?/
WORD: /[^\W\d]\w*/
QUOTED: /"[^"]+"|“[^”]+”/
%ignore /\s+/
"""
UNITS_S = {"ms": 0.001, "s": 1, "min": 60, "h": 3600}
_PLAIN = ("abs", "sqrt", "exp", "log", "log10", "sin", "cos", "tan", "floor", "round")
_OVER_TIME = ("mean", "min", "max", "rate")
_IN_ONE_UNIT = ("add", "subtract", "mean", "min", "max", "negative", "abs", "floor", "round")


class ChannelRef(NamedTuple):
    feed: str
    """Empty if the formula names no feed."""
    name: str


class Operation(NamedTuple):
    name: str
    operands: tuple[Node, ...]
    window_s: float | None = None


Node = float | ChannelRef | Operation


@cache
def _parser() -> Lark:
    from lark import Lark

    return Lark(_GRAMMAR, start="sum", parser="lalr")


@lru_cache(256)
def parse(formula: str) -> Node:
    if len(formula) > limits.FORMULA_CHARS:
        raise LimitExceeded(f"A formula holds at most {limits.FORMULA_CHARS} characters.")
    from lark import UnexpectedInput

    try:
        return _node(_parser().parse(formula), 0)
    except UnexpectedInput as error:
        ended = getattr(getattr(error, "token", None), "type", "") == "$END"
        rest = formula[error.pos_in_stream or 0 :][:20]
        fault = "ends too soon" if ended else f"makes no sense from “{rest}”"
        raise MusterError(f"The formula {fault}. Write one like: mean(speed, 10s) * 3.6") from None


def channels(node: Node) -> Iterator[ChannelRef]:
    """From left to right."""
    if isinstance(node, ChannelRef):
        yield node
    elif isinstance(node, Operation):
        for operand in node.operands:
            yield from channels(operand)


def has_window(node: Node) -> bool:
    if not isinstance(node, Operation):
        return False
    return node.window_s is not None or any(map(has_window, node.operands))


def clash(node: Node, units: Mapping[ChannelRef, str]) -> str:
    """Why it makes no sense, if it adds or compares values in different units."""
    mixed: list[str] = []

    def unit_of(node: Node) -> str:
        """Empty if it is unknown, as it is once a number has scaled or shifted it."""
        if not isinstance(node, Operation):
            return units.get(node, "") if isinstance(node, ChannelRef) else ""
        given = [unit_of(operand) for operand in node.operands]
        if node.name not in _IN_ONE_UNIT:
            return ""
        if len(known := list(dict.fromkeys(filter(None, given)))) > 1:
            mixed.append(
                f"The formula mixes {known[0]} with {known[1]}. Convert one of them in it."
            )
        return given[0] if all(given) else ""

    unit_of(node)
    return next(iter(mixed), "")


def quote(name: str) -> str:
    """A feed's or a channel's name, as a formula must spell it."""
    if re.fullmatch(r"[^\W\d]\w*", name):
        return name
    return f"“{name}”" if '"' in name else f'"{name}"'


def _node(tree: Any, depth: int) -> Node:
    if depth > limits.FORMULA_DEPTH:
        raise LimitExceeded(f"A formula nests at most {limits.FORMULA_DEPTH} operations deep.")
    kind, children = str(tree.data), tree.children
    if kind == "number":
        return float(children[0])
    if kind == "duration":
        raise MusterError(f"A time such as {children[0]} can only end mean, min, max or rate.")
    if kind == "channel":
        *feed, name = (str(each[1:-1] if each.type == "QUOTED" else each) for each in children)
        return ChannelRef("".join(feed), name)
    window_s = None
    if kind == "call":
        kind, children = children[0].lower(), children[1:]
        if kind in _OVER_TIME and len(children) == 2 and children[1].data == "duration":
            children, window_s = children[:1], _seconds(children[1].children[0])
        elif kind == "rate" and len(children) == 1:
            window_s = 0.0
        else:
            _check_call(kind, len(children))
    return Operation(kind, tuple(_node(child, depth + 1) for child in children), window_s)


def _seconds(text: str) -> float:
    number = text.rstrip("minsh")
    seconds = float(number) * UNITS_S[text[len(number) :]]
    if not 0 < seconds <= limits.DURATION_S:
        raise LimitExceeded("A window of time is more than nothing, and at most a week.")
    return seconds


def _check_call(name: str, count: int) -> None:
    if name not in _PLAIN + _OVER_TIME:
        known = ", ".join(_OVER_TIME + _PLAIN)
        raise MusterError(f"There is no function “{name}”. Choose from: {known}.")
    if name in _PLAIN and count != 1:
        raise MusterError(f"{name} takes one value.")
    if name == "rate" or (name in _OVER_TIME and count < 2):
        raise MusterError(f"{name} takes a value and a time, as in {name}(speed, 10s).")
