"""A file on paper, where it can only be named."""

from live_objects import Page, wording
from plugins.file.model import File


def draw(file: File, page: Page) -> str:
    return page.text(f"A file of {wording.file_size(file.content.size or 0)}.")
