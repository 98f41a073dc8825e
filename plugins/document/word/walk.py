"""A walk through a Word file's XML. An element that is not known is walked into, for its words."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from live_objects import LimitExceeded, picture_kind, report_progress, wording
from plugins.document import limits
from plugins.document.figures import Grid, Picture, figure_line
from plugins.document.lines import HEADINGS, OBJECT, Line, LineStyle, Run, Tick, run_styles
from plugins.document.word.elements import (
    Element,
    W,
    children,
    outermost,
    root_of,
    setting,
    tag_of,
    whole,
    words_in,
)
from plugins.document.word.styles import INDENT_TWIPS, Item, Styles

_R = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
_CHARACTERS = {"tab": "\t", "ptab": "\t", "noBreakHyphen": "\u2011"}
_BOXES = {"☐": None, "☒": Tick(), "☑": Tick()}
# So that ten to the third does not become 103.
_SHIFTED = {
    "superscript": ("^", str.maketrans("0123456789+-−()", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁽⁾")),
    "subscript": ("_", str.maketrans("0123456789+-−()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₍₎")),
}
_MOST_COLUMNS = 64  # Word allows 63
_MOST_CELLS = 100_000

_DELETED = "Tracked deletions are left out"
_INSERTED = "Tracked insertions are taken as accepted"
_HIDDEN = "Hidden text is left out"
_BOXED = "Text boxes follow the paragraph that held them"
_FOOTNOTES = "Footnotes and endnotes are at the end"
_EQUATIONS = "Equations are left as their bare symbols"
_SYMBOLS = "Characters of a symbol font are shown as \ufffd"
_DRAWINGS = "Charts, diagrams, shapes and attached files are left out"
_PICTURES = "Pictures that are linked, or not PNG, JPEG, GIF, WebP, BMP or TIFF, are left out"
_FIGURES = f"After {limits.MAX_FIGURES} tables and pictures, tables are text and pictures left out"
_MERGED = "Merged cells are split, with their text in the first"
_NESTED = "Tables inside tables are text in their cell"
_LABELS = "Lists are numbered 1, 2, 3 in place of other labels"
_APART = {"comments": "Comments are left out", "header": "Page headers are left out"}
_APART["footer"] = "Page footers are left out"


@dataclass
class _Paragraph:
    lines: list[Line] = field(default_factory=lambda: [Line()])
    after: list[Line] = field(default_factory=list)


class Walk:
    def __init__(self, part: Any, name: str) -> None:
        self._main = self._part = part
        self._name = name
        sheets = (next(self._related(kind), None) for kind in ("styles", "numbering"))
        self._styles = Styles(*(each and root_of(each) for each in sheets))
        self._said: defaultdict[str, list[str]] = defaultdict(list)
        self._cited: dict[tuple[str, str], int] = {}
        self._fields: list[str] = []  # the instructions of those that are open
        self._characters = self._figures = self._tables = self._cells = self._depth = 0

    def lines(self) -> list[Line]:
        lines = self._blocks(root_of(self._main)) + self._footnotes()
        for kind, note in _APART.items():
            for part in self._related(kind):
                for each in root_of(part) if kind == "comments" else [root_of(part)]:
                    if words := words_in(each):
                        self._say(note, words)
        return _with_fewest_starts(lines)

    def notes(self) -> list[str]:
        notes = []
        for note, cases in self._said.items():
            quoted = [f"“{wording.shortened(each, 60)}”" for each in dict.fromkeys(cases) if each]
            examples = f": {wording.listing(quoted, 3)}" if quoted else ""
            notes.append(f"{note} ({len(cases):,}){examples}.")
        return notes

    def _say(self, note: str, words: str = "") -> None:
        self._said[note].append(wording.one_line(words[:200]))

    def _related(self, kind: str) -> Iterator[Any]:
        for link in self._main.rels.values():
            if link.reltype.endswith(f"/{kind}") and not link.is_external:
                yield link.target_part

    def _footnotes(self) -> list[Line]:
        held: dict[tuple[str, str], tuple[Any, Element]] = {}
        lines: list[Line] = []
        for kind in ("footnote", "endnote"):
            for part in self._related(f"{kind}s"):
                held |= {(kind, each.get(W + "id")): (part, each) for each in root_of(part)}
        for key, number in list(self._cited.items()):
            if key in held:
                self._part, element = held[key]
                said = self._blocks(element) or [Line()]
                if _is_figure(said[0]):
                    said.insert(0, Line())
                said[0].runs.insert(0, Run(f"[{number}]" + " " * (said[0].text[:1] != " "), {}))
                lines += said
                self._say(_FOOTNOTES)
        return [Line([], LineStyle("rule")), *lines] if lines else []

    def _blocks(self, parent: Element) -> list[Line]:
        lines: list[Line] = []
        for element in children(parent):
            match tag_of(element):
                case "p":
                    lines += self._paragraph(element)
                case "tbl":
                    lines += self._table(element)
                case "altChunk":
                    self._say(_DRAWINGS, "text in another format")
                case _:
                    lines += self._blocks(element)
        return lines

    def _paragraph(self, element: Element) -> list[Line]:
        report_progress(0, 0)
        properties, made = element.find(W + "pPr"), _Paragraph()
        self._inline(element, made, {})
        self._spend(1)
        lines = [line for line in made.lines if line.runs]
        if properties is not None and not lines and properties.find(f"{W}rPr/{W}del") is not None:
            return made.after
        kind, item = self._styles.kind(properties), self._styles.next_item(properties)
        if not lines and len(made.lines) == 1 and not made.after:
            ruled = properties is not None and properties.find(f"{W}pBdr/{W}bottom") is not None
            return [Line([], LineStyle("rule" if ruled else "code" if kind == "code" else "text"))]
        indent = min(whole(setting(properties, "ind", "left")) // INDENT_TWIPS, limits.MAX_INDENT)
        indent = 0 if kind in HEADINGS else item.level + 1 if item else indent
        texts = [line for line in lines if not _is_figure(line)]
        for line in texts:
            line.style = LineStyle(kind, min(indent, limits.MAX_INDENT))
        if texts:
            self._mark(texts[0], item)
        return lines + made.after

    def _mark(self, line: Line, item: Item | None) -> None:
        """Make a paragraph's first line an item of a list, if it is one."""
        first = line.runs[0]
        if item and item.label and (line.style.kind in HEADINGS or self._depth):
            line.runs.insert(0, Run(f"{item.label} ", {}))
        elif first.text[0] in _BOXES and line.style.kind == "text" and not self._depth:
            indent = item.level if item else line.style.indent
            line.style = LineStyle("task", indent, tick=_BOXES[first.text[0]])
            line.runs[0] = first._replace(text=first.text[1:])
            while line.runs and not line.runs[0].text.strip():
                del line.runs[0]
            line.runs[:1] = [run._replace(text=run.text.lstrip()) for run in line.runs[:1]]
        elif item and line.style.kind not in HEADINGS:
            kind = "bullet" if item.number is None else "number"
            line.style = LineStyle(kind, item.level, item.number)
            if kind == "number" and item.label.strip("(). ") != str(item.number):
                self._say(_LABELS, item.label)

    def _inline(self, parent: Element, made: _Paragraph, marks: dict[str, Any]) -> None:
        for element in children(parent):
            match name := tag_of(element):
                case "t":
                    self._add(made, element.text or "", marks)
                case "r":
                    own = self._styles.marks(element.find(W + "rPr"))
                    if "hidden" not in own:
                        self._inline(element, made, marks | own)
                    elif words := words_in(element):
                        self._say(_HIDDEN, words)
                case "tab" | "ptab" | "noBreakHyphen":
                    self._add(made, _CHARACTERS[name], marks)
                case "br" | "cr":
                    made.lines.append(Line())
                case "sym":
                    self._add(made, "\uf000", marks)
                case "del" | "moveFrom":
                    self._say(_DELETED, words_in(element))
                case "ins" | "moveTo" | "oMath":
                    self._say(_EQUATIONS if name == "oMath" else _INSERTED, words_in(element))
                    self._inline(element, made, marks)
                case "hyperlink" | "fldSimple":
                    self._inline(element, made, marks | {"link": self._address(element)})
                case "fldChar" if element.get(W + "fldCharType") == "begin":
                    self._fields.append("")
                    if (box := element.find(f".//{W}checkBox")) is not None:
                        states = (setting(box, "checked"), setting(box, "default"), "0")
                        state = next(each for each in states if each is not None)
                        self._add(made, "☐" if state in ("0", "false") else "☒", {})
                case "fldChar" if element.get(W + "fldCharType") == "end":
                    del self._fields[-1:]
                case "instrText" if self._fields:
                    self._fields[-1] = (self._fields[-1] + (element.text or ""))[:4000]
                case "footnoteReference" | "endnoteReference":
                    key = name.removesuffix("Reference"), element.get(W + "id")
                    self._add(made, f"[{self._cited.setdefault(key, len(self._cited) + 1)}]", {})
                case "drawing" | "pict" | "object":
                    self._drawing(element, made)
                case _:
                    self._inline(element, made, marks)

    def _address(self, element: Element) -> str | None:
        link = self._part.rels.get(element.get(_R + "id"))
        if link is None or not link.is_external:
            return _field_link(element.get(W + "instr", ""))
        anchor = element.get(W + "anchor")
        return str(link.target_ref) + (f"#{anchor}" if anchor else "")

    def _add(self, made: _Paragraph, text: str, marks: dict[str, Any]) -> None:
        self._spend(len(text))
        text, symbols = re.subn("[\uf000-\uf0ff]", "\ufffd", text)
        if symbols:
            self._say(_SYMBOLS)
        if marks.get("shifted") in _SHIFTED and text.strip() not in ("", "st", "nd", "rd", "th"):
            sign, table = _SHIFTED[marks["shifted"]]
            fits = all(ord(each) in table or not each.isalnum() for each in text)
            text = text.translate(table) if fits else sign + text
        if self._fields and (link := _field_link(self._fields[-1])):
            marks = marks | {"link": link}
        made.lines[-1].add(re.sub(f"[\r\n{OBJECT}]", " ", text), run_styles(marks))

    def _drawing(self, element: Element, made: _Paragraph) -> None:
        about = element.find(".//{*}docPr")
        caption = "" if about is None else about.get("descr") or about.get("title") or ""
        parts = list(outermost(element, ("txbxContent", "blip", "imagedata")))
        if not parts or tag_of(element) == "object":
            self._say(_DRAWINGS, caption or ("" if about is None else about.get("name", "")))
        for part in parts:
            if tag_of(part) == "txbxContent":
                self._say(_BOXED, words_in(part))
                made.after += self._blocks(part)
                continue
            link = self._part.rels.get(part.get(_R + "embed") or part.get(_R + "id"))
            data = b"" if link is None or link.is_external else link.target_part.blob
            if not picture_kind(data[:16]):
                self._say(_PICTURES, caption)
            elif self._has_room():
                name = f"{self._name[:60]}, picture {self._figures - self._tables}"
                picture = Picture(data, name, wording.one_line(caption))
                made.lines += [figure_line(picture), Line()]

    def _table(self, element: Element) -> list[Line]:
        found = [list(outermost(row, ("tc",))) for row in outermost(element, ("tr",))]
        if sum(map(len, found)) < 2 and not self._depth:  # a mere frame around paragraphs
            return [line for row in found for cell in row for line in self._blocks(cell)]
        self._depth += 1
        pictures: list[Line] = []
        rows = [self._row(row, pictures) for row in outermost(element, ("tr",))]
        rows = [row for row in rows if row]
        self._depth -= 1
        width = max(map(len, rows), default=0)
        self._cells += width * len(rows)
        if self._cells > _MOST_CELLS:
            raise LimitExceeded(f"Its tables have over {_MOST_CELLS:,} cells. Split it.")
        if self._depth:
            self._say(_NESTED)
        elif rows and self._has_room():
            self._tables += 1
            rows = [row + [""] * (width - len(row)) for row in rows]
            return [figure_line(Grid(rows, f"{self._name[:60]}, table {self._tables}")), *pictures]
        return [Line([Run(" | ".join(row).replace("\n", " "), {})]) for row in rows] + pictures

    def _row(self, row: Element, pictures: list[Line]) -> list[str]:
        properties = row.find(W + "trPr")
        if setting(properties, "del") is not None:
            self._say(_DELETED, words_in(row))
            return []
        texts = [""] * min(whole(setting(properties, "gridBefore")), _MOST_COLUMNS)
        for cell in outermost(row, ("tc",)):
            lines, shape = self._blocks(cell), cell.find(W + "tcPr")
            pictures += [line for line in lines if _is_figure(line)]
            text = "\n".join(_plain(line) for line in lines if not _is_figure(line)).strip("\n")
            span = min(whole(setting(shape, "gridSpan"), 1), _MOST_COLUMNS - len(texts))
            if span > 1 or setting(shape, "vMerge") == "restart":
                self._say(_MERGED, text)
            texts += [text, *[""] * (span - 1)]
        return texts

    def _has_room(self) -> bool:
        if self._figures >= limits.MAX_FIGURES:
            self._say(_FIGURES)
            return False
        self._figures += 1
        return True

    def _spend(self, characters: int) -> None:
        self._characters += characters
        if self._characters > limits.MAX_CHARACTERS:
            raise LimitExceeded(
                f"It is longer than a document's {limits.MAX_CHARACTERS:,} characters. "
                "Add it as a file instead (--type file)."
            )


def _is_figure(line: Line) -> bool:
    return any("figure" in run.styles for run in line.runs)


def _field_link(instruction: str) -> str | None:
    found = re.match(r'\s*HYPERLINK\s+"([^"]+)"(?:\s+\\l\s+"([^"]+)")?', instruction)
    return "#".join(filter(None, found.groups())) if found else None


def _plain(line: Line) -> str:
    """A cell is plain text, so the addresses of its links are written out."""
    links = dict.fromkeys(run.styles["link"] for run in line.runs if "link" in run.styles)
    unseen = [each for each in links if each.removeprefix("mailto:").rstrip("/") not in line.text]
    return line.text + "".join(f" ({each})" for each in unseen)


def _with_fewest_starts(lines: list[Line]) -> list[Line]:
    """Keep a line's number only where it does not follow on, so that the rest can renumber."""
    last: dict[int, int] = {}
    for line in lines:
        kind, indent, start, _ = line.style
        if start == last.get(indent, 0) + 1:
            line.style = line.style._replace(start=None)
        last = {level: number for level, number in last.items() if level < indent}
        if kind == "number" and start is not None:
            last[indent] = start
    return lines
