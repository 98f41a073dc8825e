"""Alerts that reach exactly those whom they concern, and escalate until somebody answers."""

from live_objects import Plugin, View, Writer
from plugins.alert.alerting import Alerting
from plugins.alert.ledger import Alert
from plugins.alert.model import Alerts

plugin = Plugin(
    types=[Alerts],
    views=[View("alert", "Alerts", "plugins.alert.view.tile:AlertsView")],
    writers=[
        Writer("alert", "text", ".txt", "plugins.alert.files:write_text"),
        Writer("alert", "csv", ".csv", "plugins.alert.files:write_csv"),
    ],
)

__all__ = ["Alert", "Alerting", "Alerts", "plugin"]
