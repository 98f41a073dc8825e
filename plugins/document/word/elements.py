"""Looking at the XML of a Word file."""

import re
from collections.abc import Iterator
from typing import Any

from docx.oxml.parser import parse_xml

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
Element = Any


def setting(element: Element, name: str, attribute: str = "val") -> str | None:
    """A child's value: None if there is no such child, and "" if it has no value."""
    child = None if element is None else element.find(W + name)
    return None if child is None else str(child.get(W + attribute, ""))


def whole(text: str | None, default: int = 0) -> int:
    return int(text) if text and re.fullmatch(r"[0-9]{1,9}", text) else default


def root_of(part: Any) -> Element:
    return part.element if hasattr(part, "element") else parse_xml(part.blob)


def tag_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def children(parent: Element) -> Iterator[Element]:
    """Without their properties, and with only one of the forms in which a drawing is repeated."""
    found = [each for each in parent.iterchildren("{*}*") if not tag_of(each).endswith("Pr")]
    return iter(found[:1] if tag_of(parent) == "AlternateContent" else found)


def outermost(parent: Element, names: tuple[str, ...]) -> Iterator[Element]:
    for child in children(parent):
        if tag_of(child) in names:
            yield child
        else:
            yield from outermost(child, names)


def words_in(element: Element) -> str:
    parts = element.iter("{*}t", "{*}delText", W + "p", W + "tab")
    return "".join(e.text or "" if tag_of(e) in ("t", "delText") else " " for e in parts).strip()
