"""A document that everyone types in at once, with headings, lists, links and checklists."""

from live_objects import ENCODING, Plugin, Reader, View, Writer
from plugins.document.files import fits_markdown, fits_text
from plugins.document.model import Document

plugin = Plugin(
    types=[Document],
    views=[View("document", "Document", "plugins.document.view:DocumentView")],
    readers=[
        Reader(
            "document",
            "Text",
            "plugins.document.files:read_text",
            suffixes=(".txt",),
            fits=fits_text,
            options=[ENCODING],
        ),
        Reader(
            "document",
            "Markdown",
            "plugins.document.files:read_markdown",
            suffixes=(".md", ".markdown"),
            fits=fits_markdown,
            options=[ENCODING],
        ),
    ],
    writers=[
        Writer("document", "text", ".txt", "plugins.document.files:write_text"),
        Writer("document", "markdown", ".md", "plugins.document.files:write_markdown"),
        Writer("document", "pdf", ".pdf", "plugins.document.printing:write_pdf"),
    ],
)
