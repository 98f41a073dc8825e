"""An object on paper: simple HTML, with drawings and other objects set into it.

One page serves a printer, a PDF, a picture and a web page. Nothing here needs a window.
"""

from __future__ import annotations

import csv
import inspect
import io
import pkgutil
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from functools import partial
from html import escape
from itertools import islice, zip_longest
from typing import Any, Protocol, TypeVar

from live_objects import _limits as limits
from live_objects import wording
from live_objects._callbacks import log
from live_objects._errors import MusterError
from live_objects._objects.object import LiveObject

from . import paper

_QUIET = "color:#676c7b; font-size:11px"
_CELL = "border:1px solid #ccd0da; white-space:pre-wrap"
_CELLS_AT_ONCE = 1000
_SHORT_CELL, _LONGEST_WORD, _WIDEST_CELL = 10, 16, 50  # characters
_LETTER_WIDTH, _CELL_EDGES = 0.68, 11  # as a share of the font's size; in pixels
_TALLEST = 800  # leaves room on a sheet for a heading and a caption


class _Labelled(Protocol):
    @property
    def label(self) -> str: ...


_View = TypeVar("_View", bound=_Labelled)
T = TypeVar("T")


class Page:
    """What a view's `paper` function is given. Lengths are pixels, at 96 to the inch."""

    def __init__(self, team: Any, *, enclosing: Sequence[str] = ()) -> None:
        self._team, self._enclosing = team, tuple(enclosing)
        self._drawings: list[paper.Drawing] = []
        self._embedded: list[str] = []
        self.time: float = team.clock.now()
        """The moment that the page shows, on the team's clock."""
        self.settings: Mapping[str, Any] = {}
        """Those of the tile or the embed that is printed."""
        self.width, self.height = paper.WIDTH, paper.WIDTH * 3 // 4
        """The room for a drawing. Text and tables take what they need."""

    # Pieces

    def text(self, words: str) -> str:
        return f'<p style="white-space:pre-wrap">{escape(words)}</p>'

    def note(self, words: str) -> str:
        """Small print."""
        return f'<p style="{_QUIET}; margin-top:2px; margin-bottom:8px">{escape(words)}</p>'

    def table(self, rows: Iterable[Sequence[object]]) -> str:
        """The first row has the titles, which are repeated on each sheet."""
        rest = iter(rows)
        if not (titles := [str(each) for each in next(rest, ())]):
            return self.note("It is empty.")
        most = limits.PAPER_CELLS // len(titles)
        shown = [["" if each is None else str(each) for each in row] for row in islice(rest, most)]
        size = 12 if len(titles) <= 8 else 9
        head = "".join(
            f'<th align=left bgcolor=#eee width={share:.2f}% style="{_CELL}">{escape(title)}</th>'
            for title, share in zip(titles, _shares([titles, *shown], size), strict=True)
        )
        step = max(_CELLS_AT_ONCE // len(titles), 1)
        runs = ("".join(map(_row, shown[at : at + step])) for at in range(0, len(shown), step))
        html = (
            f'<table width=100% cellpadding=4 style="border-collapse:collapse; font-size:{size}px">'
            f"<thead><tr>{head}</tr></thead>{paper.ROW_SEAM.join(runs)}</table>"
        )
        if left_out := sum(1 for _ in rest):
            html += self.note(f"{wording.count(left_out, 'more row')} did not fit on paper.")
        return html

    def drawing(
        self, paint: Callable[[Any], object], width: int | None = None, height: int | None = None
    ) -> str:
        """`paint(device)` is called at once, to open a QPainter on it. Lines stay lines."""
        width, height = width or self.width, height or self.height
        self._drawings.append(paper.record(paint, width, height))
        source = f"{paper.SCHEME}{len(self._drawings) - 1}"
        return f'<p style="margin:0"><img src="{source}" width={width} height={height}></p>'

    def picture(self, image: Any) -> str:
        """A QImage, shrunk to the room that there is."""
        scale = min(self.width / image.width(), self.height / image.height(), 1)
        width, height = (max(round(side * scale), 1) for side in (image.width(), image.height()))
        return self.drawing(partial(paper.paint_image, image, width, height), width, height)

    async def embed(
        self,
        object_id: str,
        view: str = "",
        settings: Mapping[str, Any] | None = None,
        size: tuple[int, int] | None = None,
    ) -> str:
        """Another object under its name, or else a line that says why it is not there."""
        name, absence = why_not_embedded(self._team, object_id, self._enclosing)
        self._embedded.append(object_id)
        if len(self._embedded) > limits.PAPER_EMBEDS:
            absence = f"One printout shows at most {limits.PAPER_EMBEDS:,} objects."
        inner = copy(self)
        if size:
            inner.width, inner.height = min(size[0], paper.WIDTH), min(size[1], _TALLEST)
        try:
            obj = None if absence else await self._team.get(object_id)
            html = await inner.draw(obj, view, settings) if obj else self.note(absence)
        except Exception as error:
            if not isinstance(error, MusterError):
                log.exception("An embedded object could not be put on paper")
            html = self.note(f"It could not be printed. {error}")
        caption = (
            f'<p style="{paper.KEEP_WITH_NEXT}; margin-top:10px; margin-bottom:4px">'
            f'<b>{escape(name)}</b> <span style="{_QUIET}">&nbsp;{self._as_of()}</span></p>'
        )
        return f'{caption}{html}<p style="margin:0; font-size:6px">&nbsp;</p>{paper.SEAM}'

    async def draw(
        self, obj: LiveObject, view: str = "", settings: Mapping[str, Any] | None = None
    ) -> str:
        """An object in one of its views: by default, the first."""
        paper.need_qt()
        obj.flush()
        inner = copy(self)
        inner.settings, inner._enclosing = dict(settings or {}), (*self._enclosing, obj.id)
        chosen = choose_view(self._team.plugins.views(obj.type), view)
        if chosen is None or (form := chosen.paper) is None:
            return await inner._plainly(obj)
        html = (pkgutil.resolve_name(form) if isinstance(form, str) else form)(obj, inner)
        return str(await html if inspect.isawaitable(html) else html)

    async def whole(
        self, obj: LiveObject, view: str = "", settings: Mapping[str, Any] | None = None
    ) -> str:
        """As `draw`, under the object's name unless it starts with a heading of its own."""
        html = await self.draw(obj, view, settings)
        return html if re.match(r"<h\d", html) else f"<h2>{escape(obj.name)}</h2>{html}"

    # Files

    def start_qt(self) -> None:
        """For a writer that paints its own sheets. It needs no screen."""
        paper.need_qt()

    async def pdf(self, title: str, html: str) -> bytes:
        return await self._offload(paper.to_pdf, html, self._drawings, title, self.foot(title))

    async def png(self, html: str) -> bytes:
        return await self._offload(paper.to_png, html, self._drawings)

    async def print(self, title: str, html: str, printer: Any) -> None:
        await self._offload(paper.to_sheets, html, self._drawings, self.foot(title), printer)

    def html(self, title: str, html: str) -> str:
        """A web page that needs no other file."""
        return (
            f'<!DOCTYPE html>\n<html><head><meta charset="utf-8"><title>{escape(title)}</title>'
            '<meta name="viewport" content="width=device-width"><style>'
            f"body {{ font: 14px/1.4 sans-serif; max-width: {paper.WIDTH}px; margin: 24px auto }}"
            " img { max-width: 100%; height: auto }</style></head><body>"
            f"{paper.with_svg(html, self._drawings)}{self.note(self.foot(title))}</body></html>\n"
        )

    async def _offload(self, work: Callable[..., T], *arguments: Any) -> T:
        done: T = await self._team._host.offload(partial(work, *arguments))
        return done

    def _as_of(self) -> str:
        when = f"as of {wording.local_time(self.time):%Y-%m-%d %H:%M:%S %Z}"
        if self._team.moment is None:
            return when
        who = self._team.seen_by
        return f"replay, {when}" + (
            f", as seen by {wording.shortened(who.name, 20)}" if who else ""
        )

    def foot(self, title: str) -> str:
        """The line at the foot of each sheet: what it is, whose, and as of when."""
        return f"{wording.shortened(f'{title} · {self._team.name}', 70)} · {self._as_of()}"

    async def _plainly(self, obj: LiveObject) -> str:
        """For a view with no paper form: what the type writes as text or CSV, or else its words."""
        formats = {writer.format for writer in self._team.plugins.writers(obj.type)}
        written_as = next((each for each in ("text", "csv") if each in formats), None)
        if written_as is None:
            words = obj.search_text().strip()
            return self.text(words) if words else self.note("It has nothing to show on paper.")
        written, chunks = bytearray(), self._team.write(obj, written_as)
        async for chunk in chunks:
            written += chunk
            if len(written) > limits.PAPER_TEXT_BYTES:
                break
        text = written[: limits.PAPER_TEXT_BYTES].decode(errors="replace")
        rows = csv.reader(io.StringIO(text, newline=""))
        html = self.table(rows) if written_as == "csv" else self.text(text.rstrip())
        cut = len(written) > limits.PAPER_TEXT_BYTES
        return html + self.note("The rest did not fit on paper.") * cut


def _row(cells: Sequence[str]) -> str:
    return "<tr>" + "".join(f'<td style="{_CELL}">{escape(each)}</td>' for each in cells) + "</tr>"


def _shares(rows: Sequence[Sequence[str]], size: int) -> list[float]:
    """Of a table's width, in percent, so that its columns line up from one part to the next.

    Each gets room for its longest word first. What is left goes to those that would wrap.
    """
    letter, leasts, mosts = size * _LETTER_WIDTH, [], []
    for title, *cells in islice(zip_longest(*rows, fillvalue=""), len(rows[0])):
        longest = max(map(len, cells), default=0)
        bold = (f"{word} " for word in title.split())  # which takes about a letter more
        words = {*" ".join(cells).split(), *bold}
        whole = longest if longest <= _SHORT_CELL else 0
        least = min(max(whole, *map(_letters, words), 1), _LONGEST_WORD)
        leasts.append(least * letter + _CELL_EDGES)
        mosts.append(max(least, min(max(longest, len(title)), _WIDEST_CELL)) * letter + _CELL_EDGES)
    given = min(1, max(0, paper.WIDTH - sum(leasts)) / max(1, sum(mosts) - sum(leasts)))
    widths = [least + (most - least) * given for least, most in zip(leasts, mosts, strict=True)]
    return [100 * width / sum(widths) for width in widths]


def _letters(word: str) -> float:
    """M and W are half as wide again as the rest."""
    return len(word) + (word.lower().count("m") + word.lower().count("w")) / 2


def choose_view(views: Sequence[_View], label: str | None) -> _View | None:
    """The one with a label; or the first, if that one's plugin is not on this laptop."""
    return next((view for view in views if view.label == label), views[0] if views else None)


def why_not_embedded(team: Any, object_id: str, enclosing: Sequence[str]) -> tuple[str, str]:
    """An object's name, and why it cannot be shown inside some others, if it cannot."""
    infos = (info for trashed in (False, True) for info in team.objects(trashed))
    info = next((info for info in infos if info.id == object_id), None)
    if not object_id:
        return "Left out", "It was not copied along with this."
    if info is None:
        return "Not here yet", "It will appear when it reaches this laptop."
    if info.trashed:
        return info.name, "It is in the trash. Restore it to see it here."
    if object_id in enclosing:
        return info.name, "This is already inside it, so it is not shown again."
    if len(enclosing) > limits.EMBED_DEPTH:
        return info.name, "It lies too deep to show here. Put it on a board to see it."
    if team.plugins.type(info.type) is None:
        if offered := team.shared_plugins.offering(info.type):
            return info.name, f"{offered.offer} See Team › Plugins…"
        return info.name, f"This laptop has no plugin for a “{info.type}”. It is kept safe."
    return info.name, ""
