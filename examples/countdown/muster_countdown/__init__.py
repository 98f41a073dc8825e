from live_objects import Plugin, View, Writer

from .model import Countdown

plugin = Plugin(
    types=[Countdown],
    views=[View("countdown", "Countdown", "muster_countdown.view:CountdownView")],
    writers=[Writer.pdf("countdown", Countdown.page)],
)
