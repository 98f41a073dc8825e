"""A document on paper: as HTML, which Qt lays out on the pages of a PDF or a printer."""

from collections.abc import Callable, Sequence
from html import escape
from itertools import groupby

from live_objects import Page
from plugins.document.files import lines_for_readers
from plugins.document.lines import HEADINGS, LISTS, VERBATIM, Line, Run, Tick, numbers
from plugins.document.model import Document

_TAGS = {"bold": "b", "italic": "i", "strike": "s", "code": "code"}


def to_html(lines: Sequence[Line], describe: Callable[[Tick], str] = lambda tick: "") -> str:
    out = ""
    numbered = zip(lines, numbers(line.style for line in lines), strict=True)
    for (kind, indent), group in groupby(numbered, lambda pair: pair[0].style[:2]):
        members = list(group)
        margin = f"margin-left:{indent * 24 + (24 if kind == 'quote' else 0)}px"
        rows = ["".join(map(_run, line.runs)) for line, _ in members]
        if kind == "task":
            rows = [
                _task(row, line, describe) for row, (line, _) in zip(rows, members, strict=True)
            ]
        if kind in VERBATIM:
            out += f'<pre style="{margin};white-space:pre-wrap">' + "\n".join(rows) + "</pre>"
        elif kind in LISTS and kind != "task":
            tag, items = "ol" if kind == "number" else "ul", "</li><li>".join(rows)
            out += (
                f'<{tag} start="{members[0][1]}" style="{margin};margin-top:0;margin-bottom:4px">'
                f"<li>{items}</li></{tag}>"
            )
        else:
            tag = f"h{kind[-1]}" if kind in HEADINGS else "p"
            top = 14 if kind in HEADINGS else 0
            look = f"{margin};margin-top:{top}px;margin-bottom:5px;white-space:pre-wrap"
            rule = "<hr>" if kind == "rule" else ""
            out += "".join(f'{rule}<{tag} style="{look}">{row or " "}</{tag}>' for row in rows)
    return out


async def draw(document: Document, page: Page) -> str:
    lines = [part for line in await lines_for_readers(document) for part in line.split()]
    html = ""
    for embed, group in groupby(lines, lambda line: line.embed):
        if embed:
            size = embed.width, embed.height
            html += await page.embed(embed.object, embed.view, embed.settings, size)
        else:
            html += to_html(list(group), lambda tick: document.describe_tick(tick, dated=True))
    return html


def _task(row: str, line: Line, describe: Callable[[Tick], str]) -> str:
    if line.style.tick is None:
        return f"☐ {row}"
    return f'☑ {row}  <small style="color:#666">{escape(describe(line.style.tick))}</small>'


def _run(run: Run) -> str:
    html = escape(run.text)
    for name, tag in _TAGS.items():
        if name in run.styles:
            html = f"<{tag}>{html}</{tag}>"
    return f'<a href="{escape(run.styles["link"])}">{html}</a>' if "link" in run.styles else html
