"""Markdown to lines: CommonMark, with GitHub's task lists, strikethrough and tables."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from itertools import groupby
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from live_objects import LimitExceeded
from plugins.document import limits
from plugins.document.figures import Figure, Grid, figure_line
from plugins.document.lines import OBJECT, Line, LineStyle, Run, Tick, plain_lines, run_styles

FindPicture = Callable[[str, str], Figure | None]
"""From a picture's address and words."""

TAGS = {"bold": "strong", "italic": "em", "strike": "s"}
_STYLES = {tag: name for name, tag in TAGS.items()} | {"b": "bold", "i": "italic", "del": "strike"}
_BOX = re.compile(r"\[([ xX])\](?:[ \t]+|$)")
_TAG = re.compile(r"<(/?)(\w+) ?/?>")
_MORE_PICTURES = re.compile(r"data:image/(bmp|tiff);")
_FRONT_MATTER = re.compile(r"---[ \t]*\n([\w-]+:.*\n(?:(?!---).+\n)*)---[ \t]*(?:\n|\Z)")
_MAX_NESTING = limits.MAX_MARKDOWN_DEPTH + 3  # with a paragraph, its text, and one to notice by


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": _MAX_NESTING})
    parser.options["inline_definitions"] = parser.options["store_labels"] = True
    known = parser.validateLink  # it lets only some kinds of picture through
    parser.validateLink = lambda url: known(url) or bool(_MORE_PICTURES.match(url))  # type: ignore[method-assign]
    # As the first rules, and as one that could end a table, they are asked at every step.
    parser.block.ruler.before("table", "count", _count_blocks, {"alt": ["blockquote"]})
    parser.inline.ruler.before("text", "count", _count_inline)
    return parser.enable(["strikethrough", "table"]).disable("html_block")


def _count_blocks(state: StateBlock, _start: int, _end: int, _silent: bool) -> bool:
    return _count(state, len(state.tokens))


def _count_inline(state: StateInline, _silent: bool) -> bool:
    return _count(state, state.env.get("pieces", 0) + 1)


def _count(state: StateBlock | StateInline, pieces: int) -> bool:
    """A rule that never matches, and stops the parser before it has used much time or memory."""
    state.env["pieces"] = pieces
    if pieces > limits.MAX_MARKDOWN_PIECES:
        raise LimitExceeded(
            f"This Markdown has over {limits.MAX_MARKDOWN_PIECES:,} pieces of syntax, and a "
            f"document takes {limits.MAX_STYLES_AT_ONCE:,} pieces of formatting at once. "
            "Split it, or add it as plain text."
        )
    return False


def from_markdown(source: str, find: FindPicture | None = None) -> list[Line]:
    """With `find`, pictures and tables come as lines for `embed_figures`."""
    source = source.replace("\r\n", "\n").replace("\r", "\n")
    if source.count("\n") > limits.MAX_MARKDOWN_LINES:
        raise LimitExceeded(
            f"This Markdown has over {limits.MAX_MARKDOWN_LINES:,} lines. "
            "Split it, or add it as plain text."
        )
    lines: list[Line] = []
    lists: list[str] = []
    item: LineStyle | None = None  # of a list item that has no line yet
    start: int | None = None
    heading, quotes = "", 0
    cells: list[list[str]] | None = None  # of the table that is open
    table_start = 0

    def add(new: list[Line], kind: str) -> None:
        for line in new:
            line.style = LineStyle(kind, min(len(lists), limits.MAX_INDENT))
        lines.extend(new)

    # Notebooks and site generators open a file with settings, which CommonMark takes for a heading.
    if front := _FRONT_MATTER.match(source):
        add(plain_lines(front[1].removesuffix("\n")), "code")
        source = source[front.end() :]
    source_rows = source.split("\n")
    tokens = _parser().parse(source)
    cited = {each.meta.get("label") for token in tokens for each in token.children or ()}
    for token in tokens:
        if token.level >= _MAX_NESTING - 1:  # the parser drops whatever lies deeper
            raise LimitExceeded(
                f"This Markdown is nested over {limits.MAX_MARKDOWN_DEPTH} levels deep. "
                "Add it as plain text."
            )
        if item and token.type not in ("paragraph_open", "heading_open", "inline"):
            lines.append(Line([], item))
            item = None
        match token.type:
            case "bullet_list_open" | "ordered_list_open":
                lists.append("bullet" if token.tag == "ul" else "number")
                start = int(token.attrs["start"]) if "start" in token.attrs else None
            case "bullet_list_close" | "ordered_list_close":
                lists.pop()
            case "list_item_open":
                indent = min(len(lists) - 1, limits.MAX_INDENT)
                item, start = LineStyle(lists[-1], indent, start), None
            case "blockquote_open" | "blockquote_close":
                quotes += token.nesting
            case "heading_open" | "heading_close":
                heading = f"heading{token.tag[1]}" if token.nesting > 0 else ""
            case "fence" | "code_block":
                add(plain_lines(token.content.removesuffix("\n")), "code")
            case "definition" if token.map and token.meta["id"] not in cited:
                # Such as "[Radio]: broken". No link shows it, so it would vanish.
                add(plain_lines("\n".join(source_rows[slice(*token.map)])), "text")
            case "hr":
                add([Line()], "rule")
            case "table_open" if token.map:
                rows = (row.lstrip("> \t") for row in source_rows[slice(*token.map)])
                cells, table_start = [], len(lines)
                add(plain_lines("\n".join(rows)), "table")
            case "tr_open" if cells is not None:
                cells.append([])
            case "table_close":
                if find and cells:
                    lines[table_start:] = [figure_line(Grid(cells), lines[table_start:])]
                cells = None
            case "inline" if cells is not None:
                cells[-1].append(_cell(token.children or []) if find else "")
            case "inline":
                new = _inline_lines(token.children or [], find)
                add(new, heading or ("quote" if quotes else "text"))
                if item:
                    _make_item(new[0], item, token.content)
                    item = None
                if find:
                    lines[-len(new) :] = [part for line in new for part in _set_apart(line)]
    return lines or [Line()]


def read_runs(source: str) -> list[Run]:
    """The runs of one line of Markdown."""
    return _inline_lines(_parser().parseInline(source)[0].children or [])[0].runs


def _cell(tokens: Sequence[Token]) -> str:
    """A cell is plain text, so a link's address is spelled out."""

    def spelled(run: Run) -> str:
        link = run.styles.get("link", run.text)
        return run.text if link == run.text else f"{run.text} ({link})"

    return "\n".join("".join(map(spelled, line.runs)) for line in _inline_lines(tokens))


def _set_apart(line: Line) -> list[Line]:
    """Each of a line's figures on a line of its own."""
    if not any("figure" in run.styles for run in line.runs):
        return [line]
    lines, style = list[Line](), line.style
    for is_figure, group in groupby(line.runs, lambda run: "figure" in run.styles):
        runs = list(group)
        if is_figure:
            lines += (run.styles["figure"] for run in runs)
        elif any(run.text.strip() for run in runs):
            lines.append(Line(runs, style))
            style = LineStyle(indent=style.indent)
    return lines


def _make_item(line: Line, style: LineStyle, source: str) -> None:
    line.style = style
    if (box := _BOX.match(source)) and line.runs and line.runs[0].text.startswith(box[0][:3]):
        line.style = LineStyle("task", style.indent, tick=None if box[1] == " " else Tick())
        rest = line.runs[0].text[box.end() :]
        line.runs[:1] = [Run(rest, line.runs[0].styles)] if rest else []


def _inline_lines(tokens: Sequence[Token], find: FindPicture | None = None) -> list[Line]:
    lines: list[list[Run]] = [[]]
    marks: dict[str, Any] = {}

    def add(text: str, **extra: Any) -> None:
        if text:
            lines[-1].append(Run(text.replace("\n", " "), run_styles(extra | marks)))

    def nest(tag: str, by: int) -> None:
        marks[_STYLES[tag]] = max(marks.get(_STYLES[tag], 0) + by, 0)

    for token in tokens:
        tag = _TAG.fullmatch(token.content.lower()) if token.type == "html_inline" else None
        if token.type == "hardbreak" or (tag and tag[2] == "br"):
            lines.append([])
        elif token.type == "softbreak":
            add(" ")
        elif token.type == "code_inline":
            add(token.content, code=True)
        elif token.type == "link_open":
            marks["link"], marks["title"] = token.attrs["href"], token.attrs.get("title")
        elif token.type == "link_close":
            marks.pop("link", None)
            marks.pop("title", None)
        elif token.type == "image":
            address = str(token.attrs["src"])
            words = "".join(each.content for each in token.children or ())
            shown = address[: limits.MAX_LINK_CHARACTERS]
            add(token.content or shown, link=address, title=token.attrs.get("title"))
            if find and address and (figure := find(address, words)):
                line = figure_line(figure, [Line([lines[-1].pop()])])
                lines[-1].append(Run(OBJECT, {"figure": line}))
        elif token.tag in _STYLES:
            nest(token.tag, token.nesting)
        elif tag and tag[2] in _STYLES:
            nest(tag[2], -1 if tag[1] else 1)
        else:
            add(token.content)
    return [Line(_joined(runs)) for runs in lines]


def _joined(runs: list[Run]) -> list[Run]:
    alike = groupby(runs, lambda run: (run.styles, id(run.styles.get("figure"))))
    return [Run("".join(run.text for run in group), styles) for (styles, _), group in alike]
