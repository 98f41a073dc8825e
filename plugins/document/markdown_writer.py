"""Lines to Markdown that reads back as the same text and styles."""

import re
from collections.abc import Callable, Sequence
from itertools import groupby
from urllib.parse import quote

from plugins.document.lines import HEADINGS, LISTS, VERBATIM, Embed, Line, LineStyle, Run, numbers
from plugins.document.markdown_reader import TAGS, read_runs

_EMBED = "embed"  # a kind of line that is Markdown already
_DELIMITERS = {"bold": "**", "italic": "*", "strike": "~~"}
_SPECIAL = re.compile(
    r"[\\`*\[\]]|~(?=~|$)|(?<=~)~|<(?![ \d=])|&(?=#?\w*(?:;|$))|(?<![^\W_])_|_(?![^\W_])"
)
_OPENS_BLOCK = re.compile(r"^(?:\d+(?=[.)](?:\s|$))|(?=[>]|#+(?:\s|$)|[-+](?:[-\s]|$)))")
_EDGE_SPACE = re.compile(r"^\s|\s$|\r")


def to_markdown(
    lines: Sequence[Line], rows_of: Callable[[Embed], list[str]] = lambda embed: []
) -> str:
    """`rows_of` gives the Markdown that stands for an embed."""
    lines = [part for line in lines for part in _spelled_out(line, rows_of)]
    out: list[str] = []
    margins: list[int] = []  # where the content of each open list item starts
    previous = ""
    numbered = zip(lines, numbers(line.style for line in lines), strict=True)
    for (kind, indent), group in groupby(numbered, lambda pair: pair[0].style[:2]):
        members = [pair for pair in group if pair[0].runs or kind != "text"]
        if not members:
            continue
        if kind == _EMBED:
            out += [""] * bool(out) + [line.text for line, _ in members][:-1]
            margins, previous = [], kind
            continue
        nests = len(margins) <= indent
        del margins[indent:]
        margin = " " * (margins[-1] if margins else 0)
        if kind in LISTS:
            rows = [_item(line, number) for line, number in members]
            margins.append(len(margin) + len(rows[-1].split(" ", 1)[0]) + 1)
            # Only a list that starts with some text, at 1, may follow its parent directly.
            may_nest = bool(members[0][0].runs) and members[0][1] in (0, 1)
            tight = previous in LISTS and (may_nest or not nests)
        else:
            rows, tight = _block(kind, [line for line, _ in members]), False
        if out and not tight:
            out.append("")
        out.extend(margin + row if row else row for row in rows)
        previous = kind
    return "".join(row + "\n" for row in out)


def linked(run: Run) -> str:
    """A picture, from its words and address."""
    return "!" + _nest([run], ("link",), tags=False)


def table_rows(rows: Sequence[Sequence[str]]) -> list[str]:
    def cell(text: str) -> str:
        return "<br>".join(_leaf(Run(row, {})) for row in text.splitlines()).replace("|", "\\|")

    titles, *others = ([cell(text) for text in row] for row in rows)
    return [f"| {' | '.join(row)} |" for row in (titles, ["---"] * len(titles), *others)]


def _spelled_out(line: Line, rows_of: Callable[[Embed], list[str]]) -> list[Line]:
    lines = []
    for part in line.split():
        if part.embed:
            lines += [Line([Run(row, {})], LineStyle(_EMBED)) for row in (*rows_of(part.embed), "")]
        else:
            lines.append(part)
    return lines


def _item(line: Line, number: int) -> str:
    box = "- [x]" if line.style.tick else "- [ ]"
    marker = {"bullet": "-", "number": f"{number}.", "task": box}[line.style.kind]
    return f"{marker} {_inline(line)}".rstrip(" ")


def _block(kind: str, lines: list[Line]) -> list[str]:
    if kind in VERBATIM:
        rows = [line.text for line in lines]
        fence = _backticks("\n".join(rows), 3)
        return [fence, *rows, fence] if kind == "code" else rows
    rows = []
    for line in lines:
        text = _inline(line)
        if kind in HEADINGS:
            text = "#" * int(kind[-1]) + " " + re.sub(r"#$", r"\\#", text)
        elif kind == "quote":
            text = "> " + text
        elif kind == "rule":
            rows += ["---", ""]
        if text:
            rows += [text, ">" if kind == "quote" else ""]
    return rows[:-1]


def _inline(line: Line) -> str:
    text = _nest(line.runs, ("link", *TAGS), tags=False)
    if any(run.styles for run in line.runs) and _letters(read_runs(text)) != _letters(line.runs):
        # Stars do not count as emphasis everywhere, for one between punctuation and a letter.
        text = _nest(line.runs, ("link", *TAGS), tags=True)
    text = _OPENS_BLOCK.sub(lambda found: found[0] + "\\", text)
    return _EDGE_SPACE.sub(lambda found: f"&#{ord(found[0])};", text)


def _nest(runs: Sequence[Run], names: Sequence[str], tags: bool) -> str:
    if not names:
        return "".join(_leaf(run) for run in runs)
    name, out = names[0], ""
    for value, group in groupby(runs, lambda run: run.styles.get(name)):
        alike = list(group)
        inner = _nest(alike, names[1:], tags)
        core = inner.strip()
        if value and name == "link":
            address = quote(value, safe="%/:?#@!$&'*+,;=")
            if title := alike[0].styles.get("title"):
                address += ' "' + re.sub(r'["&\\\n]', lambda m: f"&#{ord(m[0])};", title) + '"'
            out = re.sub(r"!$", r"\\!", out) + f"[{inner}]({address})"
        elif value and tags:
            out += f"<{TAGS[name]}>{inner}</{TAGS[name]}>"
        elif value and core:
            out += inner.replace(core, _DELIMITERS[name] + core + _DELIMITERS[name], 1)
        else:
            out += inner
    return out


def _leaf(run: Run) -> str:
    if not run.styles.get("code"):
        return _SPECIAL.sub(r"\\\g<0>", run.text)
    fence = _backticks(run.text, 1)
    pad = " " if run.text.strip(" ") and {run.text[0], run.text[-1]} & {"`", " "} else ""
    return fence + pad + run.text + pad + fence


def _backticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(found) + 1 for found in re.findall("`+", text))])


def _letters(runs: Sequence[Run]) -> list[tuple[str, set[str]]]:
    """Each character with its styles, leaving aside those of spaces, which stars cannot hold."""
    return [
        (letter, set() if letter.isspace() else set(run.styles))
        for run in runs
        for letter in run.text
    ]
