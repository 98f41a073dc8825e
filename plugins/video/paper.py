"""A video on paper: the first picture of its recording."""

from contextlib import aclosing

from PySide6.QtGui import QImage

from live_objects import LiveObject, Page


async def draw(video: LiveObject, page: Page) -> str:
    async with aclosing(video.read("frames", follow=False)) as frames:
        async for frame in frames:
            picture = QImage(frame.rgb32, frame.width, frame.height, QImage.Format.Format_RGB32)
            return page.picture(picture.copy()) + page.note("The start of its recording.")
    return page.note("It has no recording to print.")
