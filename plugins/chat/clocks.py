"""A line above the messages that says whose times cannot be taken at their word."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QLabel

from live_objects import Team, Tile

_AGREE_S = 60
_RECHECK_MS = 2000  # an offset is first measured a while after its peer arrives
_NAMED = 3


class ClockNotice(QLabel):
    def __init__(self, team: Team, tile: Tile) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.hide()
        self._team = team
        self.setForegroundRole(QPalette.ColorRole.PlaceholderText)
        self.setContentsMargins(12, 6, 12, 4)
        self.setMinimumWidth(1)
        timer = QTimer(self, interval=_RECHECK_MS)
        timer.timeout.connect(lambda: self._refresh() if tile.visible else None)
        timer.start()
        tile.hold(timer.stop)

    def _refresh(self) -> None:
        offsets = {
            link.peer.member.name: offset_s
            for link in self._team.status().links
            if abs(offset_s := link.clock_offset_s or 0) >= _AGREE_S
        }
        if len(offsets) > _NAMED:
            lines = [f"{len(offsets)} teammates’ clocks differ from yours."]
        else:
            lines = [f"{name}’s clock is {_difference(s)} yours." for name, s in offsets.items()]
        self.setText(" ".join(sorted(lines)))
        self.setHidden(not lines)


def _difference(offset_s: float) -> str:
    units = (("days", 86_400), ("h", 3600))
    unit, size_s = next((each for each in units if abs(offset_s) >= 2 * each[1]), ("min", 60))
    return f"{abs(offset_s) / size_s:,.0f} {unit} {'ahead of' if offset_s > 0 else 'behind'}"
