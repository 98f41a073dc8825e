"""Choosing the plugin that reads a file, or writes an object out."""

from __future__ import annotations

import asyncio
import re
import uuid
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from pathlib import Path

from live_objects._callbacks import log
from live_objects._errors import MusterError, NotFound
from live_objects._limits import NAME_CHARS
from live_objects._objects.fitting import lack_of_plugin
from live_objects._objects.object import LiveObject
from live_objects._user_text import decode_text, one_line

from .declarations import Contents, Option, Options, Reader, resolve
from .known_formats import name_format
from .picking import gathering_picks
from .registry import Plugins

HEAD_BYTES = 64 << 10
_TEXT_SUFFIXES = (".txt", ".log", ".csv", ".tsv")
_LIKELY = 0.5
ENCODING = Option("encoding", "Encoding", help="The text's encoding, such as utf-8 or cp1251")
"""The option of every reader of text. Its value goes to `decode_text`."""

# Pixels only. A drawing format such as SVG can name files on the disk of whoever shows it.
_SIGNATURES = {
    "png": rb"\x89PNG\r\n\x1a\n",
    "jpg": rb"\xff\xd8\xff",
    "gif": rb"GIF8[79]a",
    "webp": rb"RIFF....WEBP",
    "bmp": rb"BM....\0\0\0\0",
    "tiff": rb"II\*\0|MM\0\*",
}


def picture_kind(head: bytes) -> str | None:
    """The usual suffix, such as "jpg", of the picture that starts with these bytes."""
    return next((kind for kind, sign in _SIGNATURES.items() if re.match(sign, head, re.S)), None)


def read_head(path: Path) -> bytes:
    if path.is_dir():
        raise MusterError(f"{path} is a folder. Add the files in it one by one, or zip it first.")
    if not path.exists():
        raise NotFound(f"There is no file {path}. Check its name and folder.")
    if not path.is_file():
        raise MusterError(f"{path} is not an ordinary file. For a live source use `muster feed`.")
    try:
        with path.open("rb") as file:
            return file.read(HEAD_BYTES)
    except OSError as error:
        raise MusterError(f"{path} cannot be read: {error.strerror}.") from error


def fitting_readers(readers: list[Reader], path: Path) -> list[Reader]:
    """The readers that can take a file, the likeliest first."""
    head = read_head(path)

    def score(reader: Reader) -> float:
        suffixed = path.name.lower().endswith(tuple(reader.suffixes))
        try:
            if suffixed and reader.inspect:
                return resolve(reader.inspect)(path)
            if reader.fits is None:
                return _LIKELY * suffixed
            return resolve(reader.fits)(path.name, head)
        except Exception:
            log.exception("The reader of %s could not look at a file", reader.label)
            return 0.0

    scored = [(score(reader), reader) for reader in readers]
    if _may_be_samples(path, head) or name_format(path.name, head):
        scored = [(fit, each) for fit, each in scored if fit >= _LIKELY or not _reads_text(each)]
    return [reader for fit, reader in sorted(scored, key=lambda pair: -pair[0]) if fit > 0]


def _may_be_samples(path: Path, head: bytes) -> bool:
    """Small 16-bit numbers are also sound UTF-16 with no byte order mark."""
    if b"\0" not in head or path.suffix.lower() in _TEXT_SUFFIXES:
        return False
    return decode_text(head)[1] in ("utf-16-le", "utf-16-be")


def _reads_text(reader: Reader) -> bool:
    return any(option.name == ENCODING.name for option in reader.options)


def without_companions(readers: list[Reader], paths: Sequence[Path]) -> Sequence[Path]:
    suffixes = {path.suffix.lower() for path in paths}
    for reader in readers:
        if reader.sift and len(paths) > 1 and suffixes.intersection(reader.suffixes):
            paths = resolve(reader.sift)(paths)
    return paths


def name_for(reader: Reader, path: Path) -> str:
    """The name of an object made from a file: the file's, less a suffix of this format."""
    name = path.stem if path.suffix.lower() in reader.suffixes else path.name
    return one_line(name)[:NAME_CHARS] or "Untitled"


def read_file(
    readers: list[Reader], path: Path, type: str | None, options: Options
) -> tuple[Reader, Contents]:
    """Slow: runs on a worker."""
    readers = [reader for reader in readers if type in (None, reader.type)]
    fitting = fitting_readers(readers, path)
    # Options that only one reader knows say what the user takes the file for.
    knowing = [each for each in readers if {o.name for o in each.options} >= options.keys()]
    choices = [each for each in fitting if each in knowing] or (knowing if type or options else [])
    if not choices:
        if readers and options:
            raise MusterError(f"No reader takes these options together: {', '.join(options)}.")
        raise NotFound(f"No plugin reads {path.name}" + (f" as a {type}." if type else "."))
    try:
        with gathering_picks() as picks:
            contents = resolve(choices[0].read)(path, options)
        return choices[0], replace(contents, picks=picks)
    except OSError as error:
        raise MusterError(f"{path} cannot be read: {error.strerror or error}.") from error
    except MusterError as error:
        claimed = path.suffix.lower() in choices[0].suffixes
        if not claimed and (named := name_format(path.name, read_head(path))):
            error.args = (f"{named}\n{error}",)
        raise


def all_notes(reader: Reader, contents: Contents) -> list[str]:
    """With what the window shows as lists to tick."""
    picks = (
        note
        for each in reader.options
        if each.name in contents.picks
        for note in contents.picks[each.name].notes(each.name, each.label, each.from_file == "many")
    )
    return [*picks, *contents.notes]


async def write_file(chunks: AsyncIterator[bytes], path: Path) -> None:
    """Written beside its place and then renamed, so a failure leaves any older file whole."""
    part = path.parent / f".{uuid.uuid4().hex}.part"
    try:
        with part.open("wb") as file:
            async for chunk in chunks:
                await asyncio.to_thread(file.write, chunk)
        part.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        part.unlink(missing_ok=True)


def write_object(
    plugins: Plugins, obj: LiveObject, format: str | None, follow: bool, options: Options
) -> AsyncIterator[bytes]:
    if obj.missing_plugin:
        raise NotFound(lack_of_plugin(obj))
    writers = plugins.writers(obj.type)
    for writer in writers:
        if format.lower() == writer.format if format else not writer.port:
            if odd := sorted(options.keys() - {each.name for each in writer.options}):
                raise MusterError(f"A {obj.type} as {writer.format} takes no --{odd[0]}.")
            obj.flush()
            write = resolve(writer.write)
            return write(obj, follow, options) if writer.options else write(obj, follow)
    if not writers:
        raise NotFound(f"A {obj.type} cannot be written out.")
    formats = ", ".join(writer.format for writer in writers)
    if not format:
        raise NotFound(f"A {obj.type} needs a format (--format). Choose from: {formats}.")
    raise NotFound(f"A {obj.type} cannot be written as {format}. Choose from: {formats}.")
