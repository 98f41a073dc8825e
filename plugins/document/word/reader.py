"""A docx file to lines. Whatever has no place in a document is moved, or else named in a note."""

from collections.abc import Mapping
from pathlib import Path

from docx.package import Package

from live_objects import Contents, LimitExceeded, MusterError, open_archive, wording
from plugins.document.figures import embed_figures
from plugins.document.lines import Line
from plugins.document.model import Document, check_styles
from plugins.document.word.walk import Walk

MAX_UNZIPPED_BYTES = 300_000_000
MAX_XML_BYTES = 24_000_000  # which takes some twenty times as much memory


def read(path: Path, options: Mapping[str, str]) -> Contents:
    _check_size(path)
    try:
        with path.open("rb") as file:
            walk = Walk(Package.open(file).main_document_part, path.stem)
        lines = walk.lines() or [Line()]
    except MusterError:
        raise
    except Exception as error:  # python-docx's and lxml's errors have no common base
        cause = wording.shortened(wording.one_line(str(error)), 100)
        raise MusterError(f"{path.name} is damaged, or is no Word document ({cause}).") from error
    check_styles(lines)

    async def fill(document: Document) -> None:
        document.add_lines(await embed_figures(document, lines))

    first = "Read as a Word document, without its fonts, colours, underlining and page layout."
    return Contents(fill, [first, *walk.notes()])


def _check_size(path: Path) -> None:
    size = 0
    with open_archive(path, MAX_UNZIPPED_BYTES) as archive:
        for member in archive.infolist():
            with archive.open(member) as file:
                start = file.read(64).lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")
            size += member.file_size * (start[:1] in (b"<", b""))
    if size > MAX_XML_BYTES:
        raise LimitExceeded(
            f"The text of {path.name} unzips to over {MAX_XML_BYTES // 10**6} MB. "
            "Split it, or add it as a file (--type file)."
        )
