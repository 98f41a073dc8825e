"""Selectors: conditions on named values, such as `unit = "north" and battery < 20`.

A comparison with a value that is missing, or of another kind, is false. Case never matters.
Of several values, such as the areas that overlap at a spot, one is enough, and `!=` needs all.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from live_objects import LimitExceeded, MusterError
from plugins.alert import limits

if TYPE_CHECKING:
    from lark import Lark

Values = Mapping[str, str | float | bool | tuple[str, ...]]
Test = Callable[[Values], bool]

_GRAMMAR = r"""
?any: all ("or"i all)*
?all: term ("and"i term)*
?term: "not"i term -> negation
     | "(" any ")"
     | NAME -> truth
     | NAME SIGN value -> comparison
     | NAME "contains"i value -> containing
     | NAME "in"i "(" value ("," value)* ")" -> among
?value: NUMBER | TEXT | NAME
SIGN: "==" | "=" | "!=" | "<=" | ">=" | "<" | ">"
NAME: /[^\W\d]\w*(\.\w+)?/
NUMBER: /-?[0-9]+(\.[0-9]+)?/
TEXT: /"[^"]*"|'[^']*'|“[^”]*”/
%ignore /\s+/
"""
_SIGNS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_TRUTHS = {"true": True, "false": False}


@cache
def parser() -> Lark:
    from lark import Lark

    # The basic lexer keeps "orange" whole where the contextual one would see "or", then "ange".
    return Lark(_GRAMMAR, start="any", parser="lalr", lexer="basic")


@lru_cache(1024)
def parse(selector: str, unknown: str = "") -> Test:
    """An empty selector fits everything. A condition on `unknown` is taken to go its way."""
    if len(selector) > limits.SELECTOR_CHARS:
        raise LimitExceeded(f"A selector holds at most {limits.SELECTOR_CHARS} characters.")
    if not selector.strip():
        return lambda values: True
    from lark import UnexpectedInput

    try:
        return _compile(parser().parse(selector), 0, unknown, True)
    except UnexpectedInput as error:
        ended = getattr(getattr(error, "token", None), "type", "") == "$END"
        rest = selector[error.pos_in_stream or 0 :][:20]
        fault = "ends too soon" if ended else f"makes no sense from “{rest}”"
        example = 'unit = "north" and battery < 20'
        raise MusterError(f"The selector {fault}. Write one like: {example}") from None


def fits(selector: str, values: Values, *, if_unreadable: bool = False, unknown: str = "") -> bool:
    """For a selector that a teammate wrote. With `unknown`, whether it could, were that known."""
    try:
        test = parse(selector, unknown)
    except MusterError:
        return if_unreadable
    return test({name.casefold(): value for name, value in values.items()})


def literal(text: str) -> str | float | bool:
    """What a user means by a value typed on its own."""
    text = text.strip()
    if text.removeprefix("-").replace(".", "", 1).isdecimal():
        return float(text)
    return _TRUTHS.get(text.casefold(), text)


def _compile(tree: Any, depth: int, unknown: str, hoped: bool) -> Test:
    if depth > limits.SELECTOR_DEPTH:
        raise LimitExceeded(f"A selector nests at most {limits.SELECTOR_DEPTH} deep.")
    if tree.data in ("any", "all", "negation"):
        hoped ^= tree.data == "negation"
        parts = [_compile(child, depth + 1, unknown, hoped) for child in tree.children]
        if tree.data == "negation":
            return lambda values: not parts[0](values)
        join = any if tree.data == "any" else all
        return lambda values: join(part(values) for part in parts)
    name, *rest = tree.children
    name = name.casefold()
    if name == unknown:
        return lambda values: hoped
    if tree.data == "truth":
        return lambda values: bool(values.get(name))
    if tree.data == "containing":
        part = _text(rest[0]).casefold()
        return lambda values: _compare(operator.contains, values.get(name), part)
    sign = _SIGNS[rest.pop(0)] if tree.data == "comparison" else operator.eq
    wanted = [_text(each) if each.type == "TEXT" else literal(each) for each in rest]
    return lambda values: any(_compare(sign, values.get(name), each) for each in wanted)


def _text(token: Any) -> str:
    return str(token[1:-1] if token.type == "TEXT" else token)


def _compare(sign: Callable[[Any, Any], bool], held: object, wanted: str | float | bool) -> bool:
    if isinstance(held, tuple):
        names = held if isinstance(wanted, str) else map(literal, held)  # a segment called 3
        if sign is operator.ne:
            return not any(_compare(operator.eq, each, wanted) for each in names)
        return any(_compare(sign, each, wanted) for each in names)
    if isinstance(wanted, str):
        return isinstance(held, str) and sign(held.casefold(), wanted.casefold())
    alike = isinstance(held, bool) == isinstance(wanted, bool)
    return alike and isinstance(held, int | float) and sign(held, wanted)
