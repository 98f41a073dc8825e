"""The PDF: its bytes, unchanged, and its words as the laptop that added it found them."""

from collections.abc import AsyncIterator, Mapping
from contextlib import closing
from pathlib import Path

from live_objects import Contents, MusterError, Value, report_progress, wording
from plugins.file.model import File
from plugins.file.pdf import limits
from plugins.file.pdf.renderer import Renderer, batches


class Pdf(File, type="pdf", label="PDF", icon="ph.file-pdf", size=(480, 600), palette=False):
    """A PDF, to read and search."""

    _words = Value(str, default="", key="words", part="details")

    def search_text(self) -> str:
        return f"{self.file_name}\n{self._words[: limits.MAX_INDEXED_CHARACTERS]}"

    async def load(self, path: str | Path) -> None:
        await (await self.offload(read, Path(path), {})).fill(self)

    async def _keep(self, path: Path, words: str) -> None:
        await super().load(path)
        self._words = words


def fits(name: str, head: bytes) -> float:
    return 0.9 if b"%PDF-" in head[: 1024 if name.lower().endswith(".pdf") else 5] else 0.0


def read(path: Path, options: Mapping[str, str]) -> Contents:
    """One that cannot be shown here is kept all the same, since another program may open it."""
    words, notes = "", []
    try:
        with closing(Renderer(path)) as renderer:
            count = renderer.count()
            notes.append(f"Read as a PDF of {wording.count(count, 'page')}.")
            if count > limits.MAX_PAGES:
                notes.append(f"Its tile shows the first {limits.MAX_PAGES:,}.")
            for pages in batches(count):
                report_progress(pages.start, count)
                words += "\n".join(renderer.text(pages)) + "\n"
                if len(words) > limits.MAX_INDEXED_CHARACTERS:
                    words = words[: limits.MAX_INDEXED_CHARACTERS]
                    notes.append(f"The team's search sees its first {len(words):,} characters.")
                    break
        if not words.strip():
            notes.append("It has no text to search, as with a scan.")
    except MusterError as error:
        notes.append(f"Kept, though not all of this PDF can be shown or searched. {error}")
    return Contents(lambda pdf: pdf._keep(path, words), notes)


async def write_text(pdf: Pdf, follow: bool) -> AsyncIterator[bytes]:
    """A page break follows each page."""
    with closing(Renderer(await pdf.content.path())) as renderer:
        try:
            for pages in batches(await pdf.offload(renderer.count)):
                for text in await pdf.offload(renderer.text, pages):
                    lines = map(wording.one_line, text.split("\n"))
                    yield "\n".join([*lines, "\f"]).encode()
        except MusterError as error:
            raise MusterError(f"The text of “{pdf.name}” cannot be read. {error}") from error
