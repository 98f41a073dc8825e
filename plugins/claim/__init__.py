"""Tasks, resources and the presenter's role, each of which exactly one member can have."""

from live_objects import Plugin, View, Writer
from plugins.claim.model import Claims

plugin = Plugin(
    types=[Claims],
    views=[
        View("claim", "Claims", "plugins.claim.view:ClaimsView", paper="plugins.claim.paper:draw")
    ],
    writers=[
        Writer.rows("claim", "text", ".txt", "plugins.claim.files:lines"),
        Writer.csv("claim", "plugins.claim.files:rows"),
        Writer.rows("claim", "history", ".txt", "plugins.claim.files:history"),
    ],
)
