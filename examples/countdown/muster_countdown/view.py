from PySide6.QtCore import QTime
from PySide6.QtWidgets import QTimeEdit, QWidget

from live_objects import Tile
from ui import kit

from .model import Countdown


class CountdownView(QWidget):
    def __init__(self, countdown: Countdown, tile: Tile) -> None:
        super().__init__()
        self.countdown, self.tile = countdown, tile
        self.go = kit.action(self, "Start", self.toggle, "ph.play")
        self.reset = kit.action(self, "Set the count…", self.ask_length, "ph.timer")
        self.readout, self.status = kit.Readout(centred=True), kit.OneLine("", tone="quiet")
        bar = kit.toolbar(self.go, self.reset)
        self.setLayout(layout := kit.column(bar, self.readout, self.status, margin=kit.S))
        layout.setStretchFactor(self.readout, 1)
        tile.watch(countdown, self.refresh, every_s=0.1)

    def refresh(self) -> None:
        countdown, count = self.countdown, self.countdown.count
        held = not count.running and count.left_s < count.length_s
        self.readout.say(countdown.reading(), "", "warning" if held else "text")
        if count.running:
            kit.relabel(self.go, "Hold", "ph.pause")
        else:
            kit.relabel(self.go, "Resume" if held else "Start", "ph.play")
        for action in (self.go, self.reset):
            action.setEnabled(countdown.writable)
        state = "Counting" if count.running else "Held" if held else "Ready"
        checked = countdown.team.clock.error_s is not None
        self.status.setText(f"{state} · on {'the team' if checked else 'this laptop'}'s clock")

    def toggle(self) -> None:
        self.countdown.set_running(not self.countdown.count.running)

    def ask_length(self) -> None:
        length = QTimeEdit(QTime(0, 10))
        length.setDisplayFormat("H:mm:ss")
        length.setAccessibleName("Length")
        sheet = kit.Sheet(self.tile.window(), "Set the count", "In hours, minutes and seconds.")
        sheet.add(kit.form(length))
        sheet.submit("Set", lambda: self.countdown.set(QTime(0, 0).secsTo(length.time())))
        sheet.open()
