"""Alerts that reach exactly those whom they concern, and escalate until somebody answers."""

from live_objects import Plugin, View, Writer
from plugins.alert.alerting import Alerting
from plugins.alert.ledger import Alert
from plugins.alert.model import Alerts

plugin = Plugin(
    types=[Alerts],
    views=[
        View(
            "alert",
            "Alerts",
            "plugins.alert.view.tile:AlertsView",
            paper="plugins.alert.paper:draw",
        )
    ],
    writers=[
        # Every second, since nothing is written when an alert's time runs out.
        Writer.rows("alert", "text", ".txt", "plugins.alert.files:lines", every_s=1),
        Writer.csv("alert", "plugins.alert.files:rows", every_s=1),
    ],
)

__all__ = ["Alert", "Alerting", "Alerts", "plugin"]
