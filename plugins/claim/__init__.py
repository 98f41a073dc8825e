"""Tasks, resources and the presenter's role, each of which exactly one member can have."""

from live_objects import Plugin, View, Writer
from plugins.claim.model import Claims

plugin = Plugin(
    types=[Claims],
    views=[View("claim", "Claims", "plugins.claim.view:ClaimsView")],
    writers=[
        Writer("claim", "text", ".txt", "plugins.claim.files:write_text"),
        Writer("claim", "csv", ".csv", "plugins.claim.files:write_csv"),
        Writer("claim", "history", ".txt", "plugins.claim.files:write_history"),
    ],
)
