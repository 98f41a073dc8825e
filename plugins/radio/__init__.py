"""A radio log, and check-ins that raise an alarm when a unit has not been heard from."""

from live_objects import Plugin, View, Writer
from plugins.radio.calls import Call
from plugins.radio.checkins import CheckIns
from plugins.radio.log import RadioLog
from plugins.radio.units import Unit

plugin = Plugin(
    types=[RadioLog, CheckIns],
    views=[
        View(
            "radio",
            "Radio log",
            "plugins.radio.view.log_tile:RadioLogView",
            paper="plugins.radio.files:draw_log",
        ),
        View(
            "checkins",
            "Check-ins",
            "plugins.radio.view.checkins_tile:CheckInsView",
            paper="plugins.radio.files:draw_checkins",
        ),
    ],
    writers=[
        Writer.rows("radio", "text", ".txt", "plugins.radio.files:log_lines"),
        Writer.csv("radio", "plugins.radio.files:log_rows"),
        Writer("checkins", "text", ".txt", "plugins.radio.files:write_checkins_text"),
        Writer("checkins", "csv", ".csv", "plugins.radio.files:write_checkins_csv"),
    ],
)

__all__ = ["Call", "CheckIns", "RadioLog", "Unit", "plugin"]
