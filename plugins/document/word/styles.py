"""What a Word file's styles and numbering make of a paragraph or a run."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from plugins.document.limits import MAX_INDENT, MAX_LIST_START
from plugins.document.word.elements import Element, W, setting, whole

INDENT_TWIPS = 360

_SWITCHES = {
    "b": "bold",
    "i": "italic",
    "strike": "strike",
    "dstrike": "strike",
    "vanish": "hidden",
}
_KINDS = {"title": "heading1", "subtitle": "heading2"}
_CODE = re.compile(r"\bcode\b|preformatted|verbatim|source text")
_MONOSPACED = re.compile(r"Courier|Consolas|Menlo|\bMono\b")
_ROMAN = [(100, "c"), (90, "xc"), (50, "l"), (40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv")]
_DEEPEST = 20  # styles may be based on each other in a ring


def _by(root: Element, tag: str, key: str) -> dict[str | None, Element]:
    return {} if root is None else {each.get(W + key): each for each in root.iterfind(W + tag)}


class Item(NamedTuple):
    level: int
    number: int | None
    """None for a bullet."""
    label: str
    """As Word shows it, such as "2.1" or "(b)"."""


class Styles:
    def __init__(self, styles: Element, numbering: Element) -> None:
        self._styles = _by(styles, "style", "styleId")
        self._lists = _by(numbering, "num", "numId")
        self._schemes = _by(numbering, "abstractNum", "abstractNumId")
        self._counts: dict[str | None, dict[int, int]] = {}
        self._begun: set[tuple[str | None, int]] = set()

    def kind(self, properties: Element) -> str:
        for style in self._chain(setting(properties, "pStyle")):
            name = (setting(style, "name") or "").lower()
            level = whole(setting(style.find(W + "pPr"), "outlineLvl"), 9) + 1
            if heading := re.fullmatch(r"heading ([1-9])", name):
                level = int(heading[1])
            if level < 10 or name in _KINDS:
                return _KINDS.get(name, f"heading{min(level, 6)}")
            if "quot" in name or _CODE.search(name):
                return "quote" if "quot" in name else "code"
        return "text"

    def marks(self, properties: Element) -> dict[str, Any]:
        """A run's emphases, and whether it is "hidden" or "shifted" up or down."""
        marks: dict[str, Any] = {}
        if properties is None:
            return marks
        styles = list(self._chain(setting(properties, "rStyle")))
        marks["code"] = any(_CODE.search((setting(each, "name") or "").lower()) for each in styles)
        for each in (*(style.find(W + "rPr") for style in reversed(styles)), properties):
            for child in () if each is None else each.iterchildren(W + "*"):
                tag, value = child.tag.removeprefix(W), child.get(W + "val")
                on = value not in ("0", "false", "off")
                if tag in _SWITCHES and (on or tag != "dstrike"):
                    marks[_SWITCHES[tag]] = on
                elif tag == "vertAlign":
                    marks["shifted"] = value != "baseline" and value
                elif tag == "rFonts" and _MONOSPACED.search(child.get(W + "ascii", "")):
                    marks["code"] = True
        return {name: value for name, value in marks.items() if value}

    def next_item(self, properties: Element) -> Item | None:
        """Count a paragraph in its list, if it is in one."""
        styles = self._chain(setting(properties, "pStyle"))
        holders = [properties, *(style.find(W + "pPr") for style in styles)]
        found = [each.find(W + "numPr") for each in holders if each is not None]
        list_id = next(filter(None, (setting(each, "numId") for each in found)), None)
        if list_id not in self._lists:
            return None
        level = whole(next(filter(None, (setting(each, "ilvl") for each in found)), None))
        level = min(level, MAX_INDENT)
        scheme = setting(self._lists[list_id], "abstractNumId")
        look, restart = self._level(list_id, level)
        counts = self._counts.setdefault(scheme, {})
        for deeper in [each for each in counts if each > level]:
            del counts[deeper]
        form = setting(look, "numFmt") or "decimal"
        if form in ("bullet", "none") or look is None:
            return None if form == "none" else Item(level, None, "•")
        if level in counts and (restart is None or (list_id, level) in self._begun):
            counts[level] = min(counts[level] + 1, MAX_LIST_START)
        else:
            counts[level] = whole(restart or setting(look, "start"), 1)
        self._begun.add((list_id, level))

        def spell(place: re.Match[str]) -> str:
            at = int(place[1]) - 1
            return _spelled(counts.get(at, 1), setting(self._level(list_id, at)[0], "numFmt") or "")

        label = re.sub(r"%([1-9])", spell, (setting(look, "lvlText") or "")[:100])
        return Item(level, counts[level], label)

    def _level(self, list_id: str | None, level: int) -> tuple[Element, str | None]:
        """How a level of a list looks, and the number at which this list starts it again."""
        scheme = self._schemes.get(setting(self._lists[list_id], "abstractNumId"))
        if name := setting(scheme, "numStyleLink"):
            linked = (each for each in self._schemes.values() if setting(each, "styleLink") == name)
            scheme = next(linked, None)
        override = _by(self._lists[list_id], "lvlOverride", "ilvl").get(str(level))
        looks = _by(scheme, "lvl", "ilvl") | _by(override, "lvl", "ilvl")
        return looks.get(str(level)), setting(override, "startOverride")

    def _chain(self, style_id: str | None) -> Iterator[Element]:
        for _ in range(_DEEPEST):
            if style_id is None or (style := self._styles.get(style_id)) is None:
                return
            yield style
            style_id = setting(style, "basedOn")


def _spelled(number: int, form: str) -> str:
    text = str(number)
    if 0 < number < 400 and form.endswith("Letter"):
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif 0 < number < 400 and form.endswith("Roman"):
        text = ""
        for value, letters in (*_ROMAN, (1, "i")):
            text, number = text + letters * (number // value), number % value
    return text.upper() if form.startswith("upper") else text
