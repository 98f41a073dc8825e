from live_objects import Plugin, View, Writer

from .model import Poll

plugin = Plugin(
    types=[Poll],
    views=[View("poll", "Poll", "muster_poll.view:PollView")],
    writers=[Writer.csv("poll", Poll.rows)],
)
