"""Formulas, such as `mean(Probe.temperature, 10s) * 1.8 + 32`, parsed into checked trees."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from live_objects import LimitExceeded, MusterError, is_unit, read_quantity
from plugins.rule import limits

if TYPE_CHECKING:
    from lark import Lark

_GRAMMAR = r"""
?any: all | any "or" all -> logical_or
?all: test | all "and" test -> logical_and
?test: sum | sum COMPARISON sum -> compare
?sum: product | sum "+" product -> add | sum "-" product -> subtract
?product: signed | product "*" signed -> multiply | product "/" signed -> divide
?signed: raised | "-" signed -> negative
?raised: atom | atom "^" signed -> power
?atom: NUMBER -> number
     | NUMBER name -> quantity
     | DURATION -> duration
     | (name ".")? name -> channel
     | WORD "(" (any ("," any)*)? ")" -> call
     | "(" any ")"
?name: WORD | QUOTED
COMPARISON: /[<>=!]=|[<>=]/
DURATION.2: /[0-9]+(\.[0-9]+)? ?(ms|s|min|h)\b/
NUMBER: /([0-9]+(\.[0-9]+)?|\.[0-9]+)([eE][-+]?[0-9]+)?/
WORD: /[^\W\d]\w*/
QUOTED: /"[^"]+"|“[^”]+”/
%ignore /\s+/
"""
UNITS_S = {"ms": 0.001, "s": 1, "min": 60, "h": 3600}
_PLAIN = ("abs", "sqrt", "exp", "log", "log10", "sin", "cos", "tan", "floor", "round")
_OVER_TIME = ("mean", "min", "max", "rate")
_EXAMPLES = {
    "integral": (1, "one value, as in integral(thrust)"),
    "lowpass": (2, "a value and a frequency, as in lowpass(thrust, 20Hz)"),
    "if": (3, "a test and two values, as in if(thrust > 50, thrust, 0)"),
    "convert": (2, 'a value and a unit, as in convert(speed, "km/h")'),
    "time": (0, "nothing"),
}
COMPARISONS = {
    "<": "less",
    "<=": "less_equal",
    ">": "greater",
    ">=": "greater_equal",
    "=": "equal",
    "==": "equal",
    "!=": "not_equal",
}


class ChannelRef(NamedTuple):
    feed: str
    """Empty if the formula names no feed."""
    name: str


class Operation(NamedTuple):
    name: str
    operands: tuple[Node, ...]
    window_s: float | None = None
    """How far back it looks. A filter's is the period of its cutoff."""
    unit: str = ""
    """Of a quantity, or to convert to."""


Node = float | ChannelRef | Operation


@cache
def _parser() -> Lark:
    from lark import Lark

    return Lark(_GRAMMAR, start="any", parser="lalr")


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


def name_for(formula: str) -> str:
    """What to call its result, such as "max thrust", until somebody names it."""
    try:
        node = parse(formula)
    except MusterError:
        return "value"
    if len(named := set(channels(node))) != 1 or not isinstance(node, Operation):
        return "value"
    match node:
        case Operation("add", (Operation("multiply", (ChannelRef(), _)), _)):
            return f"scaled {named.pop().name}"[: limits.TEXT_CHARS]
        case Operation(name, _, float()):
            return f"{name} {named.pop().name}"[: limits.TEXT_CHARS]
    return "value"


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
        number = children[0].rstrip("minsh")
        return Operation("quantity", (float(number),), unit=children[0][len(number) :])
    if kind == "quantity":
        if children[1].type == "WORD" and not is_unit(children[1]):
            raise MusterError(f"“{children[1]}” is no unit. To multiply by it, write * before it.")
        return Operation(kind, (float(children[0]),), unit=_name(children[1]))
    if kind == "channel":
        *feed, name = map(_name, children)
        return ChannelRef("".join(feed), name)
    window_s, unit = None, ""
    if kind == "compare":
        kind, children = COMPARISONS[children[1]], children[::2]
    elif kind == "call":
        kind, children = children[0].lower(), children[1:]
        if kind in _OVER_TIME and len(children) == 2 and children[1].data == "duration":
            children, window_s = children[:1], _seconds(children[1].children[0])
        elif kind == "rate" and len(children) == 1:
            window_s = 0.0
        else:
            _check_call(kind, children)
        if kind == "integral":
            window_s = math.inf
        elif kind == "lowpass":
            children, window_s = children[:1], 1 / _hertz(children[1])
        elif kind == "convert":
            children, unit = children[:1], _unit(children[1])
    return Operation(kind, tuple(_node(child, depth + 1) for child in children), window_s, unit)


def _name(token: Any) -> str:
    return str(token[1:-1] if token.type == "QUOTED" else token)


def _misuse(name: str) -> MusterError:
    return MusterError(f"{name} takes {_EXAMPLES[name][1]}.")


def _unit(tree: Any) -> str:
    if tree.data != "channel" or len(tree.children) > 1:
        raise _misuse("convert")
    return _name(tree.children[0])


def _hertz(tree: Any) -> float:
    found = tree.data == "quantity" and read_quantity(" ".join(tree.children), unit="Hz")
    if not found or found[1] != "Hz":
        raise _misuse("lowpass")
    if not limits.CUTOFFS_HZ[0] <= found[0] <= limits.CUTOFFS_HZ[1]:
        raise LimitExceeded("A filter's frequency is from 0.000001 Hz to 1000 GHz.")
    return found[0]


def _seconds(text: str) -> float:
    number = text.rstrip("minsh")
    seconds = float(number) * UNITS_S[text[len(number) :]]
    if not 0 < seconds <= limits.DURATION_S:
        raise LimitExceeded("A window of time is more than nothing, and at most a week.")
    return seconds


def _check_call(name: str, values: list[Any]) -> None:
    count, known = len(values), (*_OVER_TIME, *_EXAMPLES, *_PLAIN)
    if name not in known:
        raise MusterError(f"There is no function “{name}”. Choose from: {', '.join(known)}.")
    if name in _EXAMPLES and count != _EXAMPLES[name][0]:
        raise _misuse(name)
    if name in _PLAIN and count != 1:
        raise MusterError(f"{name} takes one value.")
    mistimed = any(each.data in ("quantity", "duration") for each in values)  # such as "10m"
    if name == "rate" or (name in _OVER_TIME and (count < 2 or mistimed)):
        raise MusterError(f"{name} takes a value and a time, as in {name}(speed, 10s).")
