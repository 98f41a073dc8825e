"""An image on paper, with its caption."""

from live_objects import Page
from plugins.image.model import Image
from ui import kit

_FINEST_PX = 2000  # about 280 to the inch across a sheet


async def draw(image: Image, page: Page) -> str:
    if not image.content.size or image.content.progress < 1:
        return page.note("Its picture has not reached this laptop.")
    picture = await image.offload(kit.decode_image, await image.content.read(), _FINEST_PX)
    return page.picture(picture) + (page.note(image.caption) if image.caption else "")
