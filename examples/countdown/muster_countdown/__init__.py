from live_objects import Plugin, View

from .model import Countdown

plugin = Plugin(
    types=[Countdown],
    views=[
        View("countdown", "Countdown", "muster_countdown.view:CountdownView", paper=Countdown.page)
    ],
)
