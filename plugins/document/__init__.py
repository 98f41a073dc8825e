"""A document that everyone types in at once, with headings, lists, links and checklists."""

from live_objects import ENCODING, Plugin, Reader, View, Writer
from plugins.document.files import fits_markdown, fits_text, markdown_for_readers, text_for_readers
from plugins.document.model import Document

plugin = Plugin(
    types=[Document],
    views=[
        View(
            "document",
            "Document",
            "plugins.document.view:DocumentView",
            changes="plugins.document.changes:draw_version",
            paper="plugins.document.printing:draw",
        )
    ],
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
        Reader("document", "Word", "plugins.document.word.reader:read", suffixes=(".docx",)),
    ],
    writers=[
        Writer.whole("document", "text", ".txt", text_for_readers),
        Writer.whole("document", "markdown", ".md", markdown_for_readers),
        Writer.paper("document", "html"),
        Writer("document", "docx", ".docx", "plugins.document.word.writer:write"),
    ],
)
