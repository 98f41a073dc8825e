"""The menus from which a choice, a member or a time is picked."""

from collections.abc import Callable
from datetime import datetime, tzinfo
from functools import partial

from PySide6.QtCore import QDate, Qt, QTime
from PySide6.QtGui import QTextCharFormat
from PySide6.QtWidgets import QCalendarWidget, QMenu, QTimeEdit

from live_objects import Column, Team, Tile, wording
from plugins.table.times import zone_named
from ui import kit

PICKED = ("choice", "member", "time")


def options_of(team: Team, form: Column) -> list[str]:
    if form.kind == "member":
        return sorted({each.name for each in team.members if not each.removed}, key=str.casefold)
    return list(form.choices)


def fill_picker(
    menu: QMenu, team: Team, tile: Tile, form: Column, held: str, put: Callable[[str], object]
) -> None:
    for each in options_of(team, form):
        item = menu.addAction(kit.caption(each, 60), partial(put, each))
        item.setCheckable(True)
        item.setChecked(each == held)
        if each == held:
            menu.setActiveAction(item)
    if form.kind == "time":
        zone, time = zone_named(form.zone), form.value(held)
        start = wording.local_time(time if isinstance(time, float) else team.clock.now())
        menu.addAction(
            "Now", lambda: put(_text(wording.local_time(team.clock.now()).astimezone(zone), zone))
        )
        menu.addAction(
            "Date and time…", lambda: TimeSheet(tile, start.astimezone(zone), zone, put).open()
        )


class TimeSheet(kit.Sheet):
    def __init__(
        self, tile: Tile, start: datetime, zone: tzinfo | None, put: Callable[[str], object]
    ) -> None:
        super().__init__(tile.window(), "Date and time", f"In {zone}." if zone else "", width=360)
        self.day = QCalendarWidget(selectedDate=QDate(start.year, start.month, start.day))
        self.day.setVerticalHeaderFormat(QCalendarWidget.VerticalHeaderFormat.NoVerticalHeader)
        for day in (Qt.DayOfWeek.Saturday, Qt.DayOfWeek.Sunday):
            self.day.setWeekdayTextFormat(day, QTextCharFormat())  # or they are red
        self.day.setAccessibleName("Date")
        self.time = QTimeEdit(QTime(start.hour, start.minute, start.second))
        self.time.setDisplayFormat("HH:mm:ss")
        self.time.setAccessibleName("Time")
        self.add(self.day, kit.form(self.time))

        def save() -> None:
            text = f"{self.day.selectedDate().toString('yyyy-MM-dd')} {self.time.time().toString()}"
            moment = datetime.fromisoformat(text)
            put(_text(moment if zone else moment.astimezone(), zone))

        self.submit("Set", save)


def _text(moment: datetime, zone: tzinfo | None) -> str:
    """Under a column with no zone, it has its offset, so that every laptop reads it alike."""
    return (moment.replace(tzinfo=None) if zone else moment).isoformat(" ", "seconds")
