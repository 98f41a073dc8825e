"""What Muster's own window and command line need beyond the public API. None of it is promised."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from ._callbacks import Tasks
from ._objects.object import LiveObject
from ._plugin.declarations import Contents, Reader, resolve
from ._plugin.files import fitting_readers, name_for
from ._plugin.paper import print_html
from ._plugin.registry import Plugins, PluginStatus
from ._profile.profile import Profile, open_scratch_team
from ._team.administration import check_lifetime
from ._team.team import Team
from ._team.template_plan import Fate, Planned, plan_template, what_stops

__all__ = [
    "Fate",
    "Planned",
    "PluginStatus",
    "Plugins",
    "Tasks",
    "check_lifetime",
    "impair",
    "left_alone",
    "name_for",
    "open_scratch_team",
    "plan_template",
    "play",
    "plugins_of",
    "print_html",
    "readers_for",
    "resolve",
    "what_stops",
]


def plugins_of(user: Team | Profile) -> Plugins:
    return user._plugins


async def readers_for(team: Team, path: Path) -> list[Reader]:
    """The readers that can take a file, the likeliest first."""
    return await team._peer.host.offload(partial(fitting_readers, team._plugins.readers(), path))


def play(obj: LiveObject, contents: Contents, label: str) -> None:
    """Fill an object from a file in the background, as a source that can be stopped."""
    obj.team._sources.start(obj, label, lambda target, _: contents.fill(target))


def impair(team: Team, loss: float) -> None:
    """Drop a share of arriving packets, to show how the team copes. 1 cuts this peer off."""
    team._peer.network.impair(loss)


def left_alone(team: Team) -> bool:
    """Whether this process changed something, and no teammate has all of this laptop's work."""
    receipts = team._peer.receipts
    return receipts.contributed and receipts.copies == 1 and len(team.members) > 1
