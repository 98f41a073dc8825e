"""The boards that are offered to a new team. `scripts/starters.py` makes their files."""

from pathlib import Path
from typing import NamedTuple

from live_objects import NotFound


class Starter(NamedTuple):
    name: str
    title: str
    icon: str
    about: str

    @property
    def path(self) -> Path:
        return Path(__file__).with_name(f"{self.name}.live")


STARTERS = (
    Starter("search", "Search", "ph.map-trifold", "A map, assignments, check-ins and a radio log"),
    Starter("engine-test", "Engine test", "ph.gauge", "A procedure, live plots and redlines"),
    Starter(
        "incident-room", "Incident room", "ph.megaphone", "A situation report, actions and roles"
    ),
)


def find_starter(name: str) -> Starter:
    for starter in STARTERS:
        if name.casefold() in (starter.name, starter.title.casefold()):
            return starter
    known = ", ".join(each.name for each in STARTERS)
    raise NotFound(f"There is no starter board called {name}. Choose from: {known}.")
