"""A version of a document in its history, with what it added marked in its author's colour."""

from live_objects import Version, edits_between
from plugins.document.model import Document
from plugins.document.page import DocumentPage


def draw_version(then: Document, before: Document | None, version: Version) -> DocumentPage:
    page = DocumentPage(then)
    page.setReadOnly(True)
    page.setAccessibleName("This version")
    edits = edits_between(before.text if before else "", then.text)
    added = [(each.position, each.position + len(each.inserted)) for each in edits if each.inserted]
    page.tint("added", [(*place, version.member.colour) for place in added])
    if added:
        page.select(added[0][0])
    return page
