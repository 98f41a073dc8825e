"""A photo, a scan or a screenshot."""

from live_objects import Plugin, Reader, View, Writer
from plugins.image.model import SUFFIXES, Image, fits

plugin = Plugin(
    types=[Image],
    views=[
        View("image", "Image", "plugins.image.view:ImageView", paper="plugins.image.paper:draw")
    ],
    readers=[Reader("image", "Image", "plugins.image.model:read", suffixes=SUFFIXES, fits=fits)],
    writers=[Writer("image", "bytes", "", "plugins.image.model:write")],
)
