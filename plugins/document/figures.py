"""The pictures and tables of a file, which become objects inside the document, and back again.

They are made through the public ways in, so a laptop without those plugins keeps them as text.
"""

import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any

from live_objects import MusterError, Page, wording
from plugins.document import limits
from plugins.document.embeds import TextWithEmbeds
from plugins.document.lines import HEADINGS, Embed, Line, Run, embed_line, plain_lines

_NAME_CHARACTERS = 80
_ROW_PX, _TABLE_TRIM_PX, _TALLEST_TABLE_PX = 28, 130, 460


@dataclass(frozen=True)
class Picture:
    data: bytes = field(repr=False)
    name: str = ""
    caption: str = ""


@dataclass(frozen=True)
class Grid:
    rows: Sequence[Sequence[str]]
    """The titles first."""
    name: str = ""


@dataclass(frozen=True)
class Known:
    """An object that the team may have, as a document written out from here names it."""

    id: str
    name: str = ""


Figure = Picture | Grid | Known


def figure_line(figure: Figure, fallback: Sequence[Line] = ()) -> Line:
    """A line for `embed_figures`. `fallback` is the text for it if it cannot become an object."""
    if isinstance(figure, Grid):
        words = "\n".join("\t".join(row) for row in figure.rows)
    else:
        words = f"[{figure.name or 'Picture'}]"
    return Line([Run("", {"figure": (figure, fallback or plain_lines(words))})])


async def embed_figures(document: TextWithEmbeds, lines: Sequence[Line]) -> list[Line]:
    """Make each figure an object, and give the lines with an embed in its place."""
    made, heading = list[Line](), ""
    room = min(limits.MAX_FIGURES, limits.MAX_EMBEDS - len(document.embeds))
    for line in lines:
        if not (line.runs and "figure" in line.runs[0].styles):
            heading = line.text if line.style.kind in HEADINGS else heading
            made.append(line)
            continue
        figure, standing = line.runs[0].styles["figure"]
        if room > 0:
            with suppress(MusterError):
                standing, room = [embed_line(await _make(document, figure, heading))], room - 1
        made += standing
    return made


async def figure_of(document: TextWithEmbeds, embed: Embed) -> Picture | Grid | None:
    """A table's cells, or an image's file if it has arrived."""
    team = document.team
    kind = team.type_of(embed.object)
    if not kind or all(info.id != embed.object for info in team.objects()):
        return None
    obj = await team.get(embed.object)
    if kind.type == "table":
        await obj.ready()
        return Grid([obj.titles, *obj.exported_rows], obj.name) if obj.titles else None
    if kind.type == "image" and obj.content.size and obj.content.progress >= 1:
        return Picture(await obj.content.read(), obj.name, obj.caption)
    return None


async def snapshot(document: TextWithEmbeds, embed: Embed) -> Picture:
    """Any embed as it is on paper, for a format that takes only pictures."""
    page = Page(document.team, enclosing=[document.id])
    html = await page.embed(embed.object, embed.view, embed.settings, (embed.width, embed.height))
    return Picture(await page.png(html), document.embed_name(embed))


async def _make(document: TextWithEmbeds, figure: Figure, heading: str) -> Embed:
    embed = document.new_embed(await make_object(document, figure, heading))
    if isinstance(figure, Grid):
        height = min(_TABLE_TRIM_PX + _ROW_PX * len(figure.rows), _TALLEST_TABLE_PX)
        return replace(embed, height=height)
    return embed


async def make_object(document: TextWithEmbeds, figure: Figure, heading: str = "") -> Any:
    team = document.team
    if isinstance(figure, Known):
        return await team.get(figure.id)
    kind = "table" if isinstance(figure, Grid) else "image"
    name = _unused(document, figure.name or f"{heading or document.name} {kind}")
    if isinstance(figure, Picture):
        with tempfile.TemporaryDirectory() as folder:
            await document.offload((path := Path(folder, "picture")).write_bytes, figure.data)
            image = await team.add(path, name, kind)
        if figure.caption:
            image.caption = wording.shortened(figure.caption, 200)
        return image
    if not figure.rows or team.plugins.type(kind) is None:
        raise MusterError("There is no table to make.")
    table = team.create(kind, name)
    try:
        for column, title in enumerate(figure.rows[0]):
            table.set_title(column, title)
        table.paste(0, 0, figure.rows[1:])
    except MusterError:
        team.trash(table)
        raise
    return table


def _unused(document: TextWithEmbeds, name: str) -> str:
    """Commands find objects by name, so none of these may take another's."""
    name = wording.shortened(wording.printable(name), _NAME_CHARACTERS) or "Untitled"
    taken = {info.name for info in document.team.objects()}
    numbered = (f"{name} {number}" for number in count(2))
    return next(each for each in numbered if each not in taken) if name in taken else name
