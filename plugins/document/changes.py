"""A version of a document in its history, with what it added marked in its author's colour."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent

from live_objects import Version, edits_between
from plugins.document.model import Document
from plugins.document.page import DocumentPage
from ui import kit


class _PastPage(DocumentPage):
    """An embed is only named, since its object has a history of its own."""

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        document = self.mirror.document
        with QPainter(self.viewport()) as painter:
            for key, box in kit.embeds_in_sight(self):
                if embed := document.read_embed(key):
                    painter.fillRect(box, kit.colours["fill"])
                    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, document.embed_name(embed))


def draw_version(then: Document, before: Document | None, version: Version) -> DocumentPage:
    page = _PastPage(then)
    page.setReadOnly(True)
    page.setAccessibleName("This version")
    edits = edits_between(before.text if before else "", then.text)
    added = [(each.position, each.position + len(each.inserted)) for each in edits if each.inserted]
    page.tint("added", [(*place, version.member.colour) for place in added])
    if added:
        page.select(added[0][0])
    return page
