"""Objects that live by gossip: a summary of the team, and a watch on something that must hold."""

from live_objects import Plugin, View, Writer
from plugins.summary.model import Summary
from plugins.summary.watch import Watch

plugin = Plugin(
    types=[Summary, Watch],
    views=[
        View("summary", "Summary", "plugins.summary.view:SummaryView"),
        View("watch", "Watch", "plugins.summary.watch_view:WatchView"),
    ],
    writers=[
        Writer("summary", "text", ".txt", "plugins.summary.files:write_summary"),
        Writer("summary", "csv", ".csv", "plugins.summary.files:write_summary_csv"),
        Writer("watch", "text", ".txt", "plugins.summary.files:write_watch"),
    ],
)
