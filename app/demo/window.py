"""The demo's window: the usual one, with a strip that marks the sample and spoils its network."""

import asyncio
from typing import NamedTuple

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QButtonGroup, QPushButton, QVBoxLayout

from app.demo.cast import Cast
from live_objects import Profile, Team, open_team
from ui import kit
from ui.launch import contain, run
from ui.strips import Strip
from ui.window import TeamWindow


class Fault(NamedTuple):
    label: str
    story: str
    loss: float = 0
    cut_off: str | None = None


FAULTS = (
    Fault("Good", "Planning and Vehicle are real peers, running on this laptop."),
    Fault("Lose 20% of packets", "Lost packets repaired so far: {repaired:,}", 0.2),
    Fault(
        "Cut off Vehicle",
        "Vehicle goes on alone. Press Good to get what you missed.",
        0,
        "Vehicle",
    ),
)


class SampleStrip(Strip):
    def __init__(self, team: Team, cast: Cast) -> None:
        buttons = [QPushButton(fault.label) for fault in FAULTS]
        prompt = kit.label("Try the network:")
        prompt.setFont(kit.font(bold=True))
        super().__init__("ph.flask", prompt, *buttons)
        self._team, self._cast, self._repaired_before = team, cast, 0
        self._choice = QButtonGroup(self)
        for number, button in enumerate(buttons):
            button.setCheckable(True)
            self._choice.addButton(button, number)
        buttons[0].setChecked(True)
        self._choice.idClicked.connect(self._choose)
        self._counting = QTimer(self, interval=500)
        self._counting.timeout.connect(self.tell)

    def tell(self) -> None:
        repaired = max(0, self._repaired() - self._repaired_before)
        self.say("Sample data. " + FAULTS[self._choice.checkedId()].story.format(repaired=repaired))

    def _choose(self, number: int) -> None:
        fault = FAULTS[number]
        self._team.impair(fault.loss)
        self._cast.impair(fault.loss, fault.cut_off)
        self._repaired_before = self._repaired()
        if fault.loss:
            self._counting.start()
        else:
            self._counting.stop()
        self.tell()

    def _repaired(self) -> int:
        return sum(link.lateral + link.requested for link in self._team.status().links)


class Show:
    def __init__(self, profile: Profile, cast: Cast) -> None:
        self._profile, self._cast = profile, cast
        self._ending = asyncio.Event()
        self.window: TeamWindow | None = None

    async def run(self) -> None:
        async with open_team(self._profile.home) as team:
            self.window = window = TeamWindow(team, self._profile)
            window.closed.connect(self.quit)
            # A team made here would be confined to loopback, and deleted with the demo.
            window.welcome_wanted.connect(
                lambda: window.context.notify("For a team of your own, run muster without “demo”.")
            )
            column, strip = window.strips.layout(), SampleStrip(team, self._cast)
            assert isinstance(column, QVBoxLayout)
            column.insertWidget(0, strip)
            strip.tell()
            window.show()
            try:
                await self._ending.wait()
            finally:
                self.window = None
                await window.shut()
                self._cast.dismiss(0)

    def quit(self) -> None:
        self._ending.set()

    def report(self, error: BaseException) -> None:
        contain(error, self.window)


def show(profile: Profile, cast: Cast) -> None:
    life = Show(profile, cast)
    run(life, life.run, profile)
