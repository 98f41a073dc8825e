"""A document as plain values: lines, each with a style and runs of styled text.

Marks come from teammates, so this is also where anything malformed in them is dropped.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from plugins.document.limits import MAX_INDENT, MAX_LINK_CHARACTERS, MAX_LIST_START

HEADINGS = tuple(f"heading{level}" for level in range(1, 7))
LISTS = ("bullet", "number", "task")
VERBATIM = ("code", "table")
KINDS = ("text", *HEADINGS, *LISTS, *VERBATIM, "quote", "rule")
EMPHASES = ("bold", "italic", "strike", "code")
OBJECT = "\ufffc"
"""The character that stands in the text for an embedded object."""

# Up to the year 3000, which every platform can turn into a date.
LAST_TIME = 32_503_680_000
_NAME_CHARACTERS = 250


class Tick(NamedTuple):
    """Who ticked an item, by member id, and when. All are None if it came ticked in a file."""

    by: str | None = None
    time: float | None = None
    name: str | None = None
    """What that member was called then."""


class LineStyle(NamedTuple):
    kind: str = "text"
    indent: int = 0
    start: int | None = None
    """The number of a numbered line that does not follow on from the one above."""
    tick: Tick | None = None

    @classmethod
    def from_marks(cls, marks: Mapping[str, Any]) -> "LineStyle":
        line = marks.get("line")
        if not isinstance(line, dict):
            return PLAIN
        kind, indent, start = line.get("kind"), line.get("indent"), line.get("start")
        return cls(
            kind if kind in KINDS else "text",
            min(max(indent, 0), MAX_INDENT) if isinstance(indent, int) else 0,
            start if isinstance(start, int) and 0 <= start <= MAX_LIST_START else None,
            _tick(marks.get("tick")) if kind == "task" else None,
        )

    def marks(self) -> dict[str, Any]:
        """Two marks, so that one member's tick merges with another's indent."""
        line = {"kind": self.kind, "indent": self.indent, "start": self.start}
        return {
            "line": None if self[:3] == PLAIN[:3] else line,
            "tick": None if self.tick is None else self.tick._asdict(),
        }


PLAIN = LineStyle()


@dataclass(frozen=True)
class Embed:
    """Another object, shown in the text."""

    object: str
    view: str = ""
    """A view's label. Without one, the type's first."""
    width: int = 480
    height: int = 320
    settings: dict[str, Any] = field(default_factory=dict)
    key: str = ""
    """What tells it from the document's other embeds."""


class Run(NamedTuple):
    text: str
    styles: dict[str, Any]
    """Any of EMPHASES, as True, and "link", as an address, perhaps with its "title".

    An OBJECT has only "embed".
    """

    @property
    def embed(self) -> Embed | None:
        return self.styles.get("embed")


@dataclass(slots=True)
class Line:
    runs: list[Run] = field(default_factory=list)
    style: LineStyle = PLAIN
    position: int = 0

    @property
    def text(self) -> str:
        return "".join(run.text for run in self.runs)

    @property
    def end(self) -> int:
        return self.position + sum(len(run.text) for run in self.runs)

    @property
    def embed(self) -> Embed | None:
        """The embed that is all of this line, if one is."""
        return self.runs[0].embed if len(self.runs) == 1 else None

    def split(self) -> list["Line"]:
        """As lines that are each either text or one embed."""
        if not any(run.embed for run in self.runs):
            return [self]
        lines, style = list[Line](), self.style
        for run in self.runs:
            if run.embed:
                lines.append(Line([run], PLAIN, self.position))
            elif lines and not lines[-1].embed:
                lines[-1].runs.append(run)
            elif run.text.strip():
                lines.append(Line([run], style, self.position))
                style = PLAIN
        return lines

    def add(self, text: str, styles: dict[str, Any]) -> None:
        if self.runs and self.runs[-1].styles == styles and "embed" not in styles:
            self.runs[-1] = Run(self.runs[-1].text + text, styles)
        elif text:
            self.runs.append(Run(text, styles))


def embed_line(embed: Embed) -> Line:
    return Line([Run(OBJECT, {"embed": embed})])


def plain_lines(text: str) -> list[Line]:
    return [Line([Run(row, {})] if row else []) for row in text.split("\n")]


def run_styles(marks: Mapping[str, Any] | None) -> dict[str, Any]:
    if not marks:
        return {}
    styles: dict[str, Any] = {name: True for name in EMPHASES if marks.get(name)}
    link = marks.get("link")
    if isinstance(link, str) and 0 < len(link) <= MAX_LINK_CHARACTERS:
        styles["link"] = link
        if (title := marks.get("title")) and isinstance(title, str):
            styles["title"] = title[:MAX_LINK_CHARACTERS]
    return styles


def numbers(styles: Iterable[LineStyle]) -> list[int]:
    """The number of each line, or 0. A count carries on past lines that are indented deeper."""
    counts: dict[int, int] = {}
    found = []
    for style in styles:
        number = counts.get(style.indent, 0) + 1 if style.start is None else style.start
        counts = {indent: count for indent, count in counts.items() if indent < style.indent}
        if style.kind == "number":
            counts[style.indent] = number
        found.append(counts.get(style.indent, 0))
    return found


def _tick(mark: object) -> Tick | None:
    if not isinstance(mark, dict):
        return None
    by, time, name = mark.get("by"), mark.get("time"), mark.get("name")
    if isinstance(by, str) and isinstance(time, int | float) and 0 <= time < LAST_TIME:
        return Tick(by, time, name[:_NAME_CHARACTERS] if isinstance(name, str) else None)
    return Tick()
