"""Any file, copied to every laptop."""

from live_objects import Plugin, Reader, View, Writer
from plugins.file.model import File
from plugins.file.pdf.model import Pdf, fits

plugin = Plugin(
    types=[File, Pdf],
    views=[
        View("file", "File", "plugins.file.view:FileView", paper="plugins.file.paper:draw"),
        View("pdf", "Pages", "plugins.file.pdf.view:PdfView", paper="plugins.file.pdf.paper:draw"),
    ],
    readers=[
        Reader("file", "File", "plugins.file.model:read", fits=lambda name, head: 0.01),
        Reader("pdf", "PDF", "plugins.file.pdf.model:read", fits=fits),
    ],
    writers=[
        Writer("file", "bytes", "", "plugins.file.model:write"),
        Writer("pdf", "bytes", "", "plugins.file.model:write"),
        Writer("pdf", "pdf", ".pdf", "plugins.file.model:write"),
        Writer("pdf", "text", ".txt", "plugins.file.pdf.model:write_text"),
    ],
)
