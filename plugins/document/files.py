"""Text and Markdown files, in and out."""

import re
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from live_objects import Contents, LimitExceeded, MusterError, decode_text, encoding_notes
from plugins.document import limits
from plugins.document.figures import Grid, Picture, embed_figures, figure_of
from plugins.document.lines import OBJECT, Line, Run
from plugins.document.markdown_pictures import Pictures, data_address
from plugins.document.model import Document, check_styles

# Control characters other than tabs, line ends, page breaks, escapes and the DOS end of file.
_BINARY = re.compile("[\x00-\x06\x0e-\x19\x1c-\x1f]")


def fits_text(name: str, head: bytes) -> float:
    text = decode_text(head)[0]
    # A PDF may be all printable, but nobody means to edit its source.
    return 0.0 if _is_binary(text) or text.startswith("%PDF-") else 0.2


def fits_markdown(name: str, head: bytes) -> float:
    return 0.6 if name.lower().endswith((".md", ".markdown")) and fits_text(name, head) else 0.0


def read_text(path: Path, options: Mapping[str, str]) -> Contents:
    text, encoding = _decode(path, options)

    async def fill(document: Document) -> None:
        held = document.text
        document.insert(len(held), text if not held or held.endswith("\n") else "\n" + text)

    return Contents(
        fill, ["Read as plain text.", *encoding_notes(text, encoding)], {"encoding": encoding}
    )


def read_markdown(path: Path, options: Mapping[str, str]) -> Contents:
    from plugins.document.markdown_reader import from_markdown

    text, encoding = _decode(path, options)
    pictures = Pictures(path.parent)
    lines = from_markdown(text, pictures.find)
    check_styles(lines)

    async def fill(document: Document) -> None:
        document.add_lines(await embed_figures(document, lines))

    notes = ["Read as Markdown.", *pictures.notes(), *encoding_notes(text, encoding)]
    return Contents(fill, notes, {"encoding": encoding})


async def text_for_readers(document: Document) -> str:
    if not document.embeds:
        return await document.body.for_readers()
    return "\n".join(document.in_words(line) for line in await lines_for_readers(document))


async def markdown_for_readers(document: Document) -> str:
    """A table is written out, a picture is written in, and anything else is named."""
    from plugins.document.markdown_writer import linked, table_rows, to_markdown

    lines, rows, room = await lines_for_readers(document), {}, limits.MAX_INLINED_BYTES
    for embed in [run.embed for line in lines for run in line.runs if run.embed]:
        match await figure_of(document, embed):
            case Grid(cells):
                rows[embed.key] = table_rows(cells)
            case Picture(data, name, caption) if len(data) <= room:
                room -= len(data)
                rows[embed.key] = [linked(Run(caption or name, {"link": data_address(data)}))]
            case _:
                rows[embed.key] = [linked(document.embed_link(embed))]
    return to_markdown(lines, lambda embed: rows[embed.key])


async def lines_for_readers(document: Document) -> list[Line]:
    """With the versions of each collision in place of their blend, as a file has no amber bar."""
    collisions = await document.collisions()
    lines = document.lines()
    starts = [line.position for line in lines]
    for collision in reversed(collisions):
        start, end = collision.place
        first, last = (bisect_right(starts, at) - 1 for at in (start, end))
        before = lines[first].text[: start - lines[first].position]
        after = lines[last].text[end - lines[last].position :]
        words = Run((before + collision.in_words + after).replace(OBJECT, ""), {})
        embeds = (run for line in lines[first : last + 1] for run in line.runs if run.embed)
        lines[first : last + 1] = [replace(lines[first], runs=[words, *embeds])]
    return lines


def _is_binary(text: str) -> bool:
    """A stray control character, such as a power cut leaves, does not make text binary."""
    return len(_BINARY.findall(text)) > len(text) // 100 + 1


def _decode(path: Path, options: Mapping[str, str]) -> tuple[str, str]:
    too_long = LimitExceeded(
        f"{path.name} is longer than a document's {limits.MAX_CHARACTERS:,} characters. "
        "Add it as a file instead (--type file)."
    )
    if path.stat().st_size > limits.MAX_FILE_BYTES:
        raise too_long
    text, encoding = decode_text(path.read_bytes(), options.get("encoding", ""))
    if len(text) > limits.MAX_CHARACTERS:
        raise too_long
    if _is_binary(text[:65536]):
        raise MusterError(f"{path.name} is not text. Add it as a file instead (--type file).")
    return text, encoding
