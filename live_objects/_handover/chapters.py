"""What the record holds of one board or object, and what it had to leave out."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from live_objects import _limits as limits
from live_objects import wording
from live_objects._callbacks import log
from live_objects._errors import MusterError
from live_objects._objects.board import Board
from live_objects._objects.board_comments import Comment
from live_objects._objects.object import LiveObject
from live_objects._objects.rows import HeldRows
from live_objects._plugin import paper
from live_objects._plugin.board_paper import BoardPicture
from live_objects._plugin.declarations import Writer
from live_objects._storage.entries import BULKY, flags_of
from live_objects._sync.catalog import ObjectInfo
from live_objects._team.past import Past

from .attached import SHOWN, files_of, harmless
from .folder import NO_ROOM, Draft
from .web_page import StillPage, WebPage, encoded

_DATA = {"csv": "CSV", "gpx": "GPX", "geojson": "GeoJSON", "markdown": "Markdown"}
_HEAD_BYTES = 4096

Views = dict[str, dict[str, Any]]
"""A tile's settings, by the label of its view."""


class File(NamedTuple):
    name: str
    path: str
    size: int
    shown: bool = False


@dataclass
class Chapter:
    info: ObjectInfo
    label: str
    path: str
    html: str = ""
    data: list[File] = field(default_factory=list)
    files: list[File] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    comments: list[Comment] = field(default_factory=list)
    views: Views = field(default_factory=dict)
    boards: list[Chapter] = field(default_factory=list)
    # Of a board:
    picture: str = ""
    tiles: list[tuple[Chapter, list[float]]] = field(default_factory=list)
    """With each one's left, top, width and height, in percent of the picture."""
    words: list[str] = field(default_factory=list)


@contextmanager
def noting(chapter: Chapter, what: str) -> Iterator[None]:
    """One part that fails costs the record only that part. A full disk ends it."""
    try:
        yield
    except Exception as error:
        if isinstance(error, OSError) and error.errno in NO_ROOM:
            raise
        if not isinstance(error, MusterError):
            log.exception("A part of an object could not be put in the record")
        chapter.gaps.append(f"{what} is left out. {error}")


async def fill_board(chapter: Chapter, past: Past, draft: Draft, every: dict[str, Chapter]) -> None:
    _note_missing_edits(chapter, past)
    with noting(chapter, "Its picture"):
        board: Board = await past.get(chapter.info.id)
        tiles = sorted(board.tiles.values(), key=lambda tile: (tile.y, tile.x))
        tiles = [tile for tile in tiles if tile.object in every]
        for tile in tiles:
            shown = every[tile.object]
            shown.views.setdefault(tile.view or "", dict(board.settings(tile.id)))
            if all(each is not chapter for each in shown.boards):
                shown.boards.append(chapter)
                shown.comments += board.comments.thread(tile.id)
        shapes = sorted(board.drawing.shapes.values(), key=lambda shape: (shape.y, shape.x))
        chapter.words = [shape.text for shape in shapes if shape.text]
        if not tiles and not shapes:
            return
        picture = await BoardPicture.take(board, StillPage(past, enclosing=[board.id]))
        left, top, width, height = picture.sheet
        for tile in tiles:
            box = tile.x - left, tile.y - top, tile.width, tile.height
            shares = [100 * a / b for a, b in zip(box, (width, height) * 2, strict=True)]
            chapter.tiles.append((every[tile.object], shares))
        path = draft.name("pictures", board.name, ".png")
        await draft.put(path, await past._host.offload(picture.png))
        chapter.picture = path


async def fill_object(chapter: Chapter, past: Past, draft: Draft) -> None:
    _note_missing_edits(chapter, past)
    with noting(chapter, "Its content"):
        obj: LiveObject = await past.get(chapter.info.id)
        if obj.missing_plugin:
            raise MusterError(f"This laptop has no plugin for a “{obj.type}”.")
        with noting(chapter, "Its page"):
            chapter.html = await _drawn(obj, chapter.views, past, draft)
        writers = past.plugins.writers(obj.type)
        for writer in _chosen(writers):
            label = _DATA.get(writer.format, writer.format)
            with noting(chapter, f"Its {label} file"):
                suffix = ".gpx" if writer.format == "gpx" else harmless(f"a{writer.suffix}", b"")[1]
                stem = obj.name + writer.suffix * (suffix != writer.suffix)
                path = draft.name("data", stem, suffix)
                await draft.pour(path, past.write(obj, writer.format))
                chapter.data.append(File(label, path, draft.sizes[path]))
        files = await files_of(obj)
        if len(files) > 1 and any(each.format == "webm" for each in writers):  # pieces of one film
            with noting(chapter, "Its recording"):
                path = draft.name("files", obj.name, ".webm")
                await draft.pour(path, past.write(obj, "webm"))
                chapter.files.append(File(f"{obj.name}.webm", path, draft.sizes[path]))
            return
        for ref, name in files.items():
            with noting(chapter, f"The file “{wording.shortened(wording.one_line(name), 80)}”"):
                file = await _copied(ref, name, past, draft)
                on_page = len(files) == 1 and 'class="photo"' in chapter.html
                chapter.files.append(file._replace(shown=file.shown and not on_page))


async def _drawn(obj: LiveObject, used: Views, past: Past, draft: Draft) -> str:
    """Its first view with no tile's filter, and then each other view that a tile shows."""
    page = WebPage(past)
    html = await page.draw(obj)
    if paper.SCHEME in html and "<table" not in html and "rows" in obj._offers:
        html += await _listed(obj, page)
    for view in past.plugins.views(obj.type)[1:]:
        if view.label in used and view.paper:
            html += "<hr>" + page.note(view.label)
            html += await page.draw(obj, view.label, used[view.label])
    paths = []
    for image in page.pictures:
        data, suffix = await past._host.offload(partial(encoded, image))
        paths.append(draft.name("pictures", obj.name, suffix))
        await draft.put(paths[-1], data)
    return await past._host.offload(partial(page.finish, html, paths))


async def _listed(obj: LiveObject, page: WebPage) -> str:
    """What a drawing cannot say, such as the notes and positions of a map's markers."""
    held = HeldRows()
    async for batch in obj.read("rows", False):
        held.apply(batch)
    rows = held.rows.values()
    filled = [each for each in held.columns if any(row.get(each.name) for row in rows)]
    titles = [each.name + f" ({each.unit})" * bool(each.unit) for each in filled]
    cells = ([row.get(each.name) for each in filled] for row in rows)
    return page.table([titles, *cells]) if filled else ""


def _chosen(writers: list[Writer]) -> list[Writer]:
    """The open formats that it has, or else its own first."""
    first = {each.format: each for each in reversed(writers)}
    own = [w for w in writers if w.suffix and not w.port and w.format not in ("pdf", "webm")]
    return [first[each] for each in _DATA if each in first] or own[:1]


async def _copied(ref: str, name: str, past: Past, draft: Draft) -> File:
    if past.blobs.size(ref) > limits.RECORD_FILE_BYTES:
        raise MusterError(f"It is over {wording.file_size(limits.RECORD_FILE_BYTES)}.")
    source = await past.blobs.path(ref)
    with source.open("rb") as file:
        stem, suffix = harmless(name, file.read(_HEAD_BYTES))
    await draft.copy(path := draft.name("files", stem, suffix), source)
    return File(wording.one_line(name), path, draft.sizes[path], suffix in SHOWN)


def _note_missing_edits(chapter: Chapter, past: Past) -> None:
    held = past.present._peer.replica.holdings.log_ids
    logs = past._objects.log_ids([bytes.fromhex(chapter.info.id)])
    every = (runs for each in logs if not flags_of(each) & BULKY for runs in held[each].values())
    if any(runs.unbroken < runs.last for runs in every):
        chapter.gaps.append("Some changes to it have not reached this laptop.")
