"""A video on paper: the first picture of its recording, or in replay that moment's."""

from PySide6.QtGui import QImage

from live_objects import Page, wording

from .frames import recorded_frames
from .model import Video


async def draw(video: Video, page: Page) -> str:
    at_s = 0.0
    if video.team.moment is not None:  # a moment's pictures were saved only after it
        whole: Video = await video.team.present.get(video.id)
        if whole.recording and (began := whole.began) is not None and page.time >= began:
            video, at_s = whole, min(page.time - began, whole.recording.duration_s)
    if video.recording:
        frames = recorded_frames(await video.open_recording(), at_s)
        if frame := await video.offload(next, frames, None):
            picture = QImage(frame.rgb32, frame.width, frame.height, QImage.Format.Format_RGB32)
            where = f"{wording.stopwatch(at_s)} into" if at_s else "The start of"
            return page.picture(picture.copy()) + page.note(f"{where} its recording.")
    return page.note("It has no recording to print.")
