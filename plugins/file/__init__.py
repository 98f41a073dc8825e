"""Any file, copied to every laptop."""

from live_objects import Plugin, Reader, View, Writer
from plugins.file.model import File

plugin = Plugin(
    types=[File],
    views=[View("file", "File", "plugins.file.view:FileView")],
    readers=[Reader("file", "File", "plugins.file.model:read", fits=lambda name, head: 0.01)],
    writers=[Writer("file", "bytes", "", "plugins.file.model:write")],
)
