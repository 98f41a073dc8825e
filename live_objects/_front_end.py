"""What Muster's own window and command line need beyond the public API. None of it is promised."""

from __future__ import annotations

from ._callbacks import Tasks
from ._diagnostics.log_rows import LogRows
from ._plugin.declarations import resolve
from ._plugin.files import name_for
from ._plugin.paper import print_html
from ._plugin.registry import Plugins, PluginStatus
from ._profile.profile import open_scratch_team
from ._team.administration import check_lifetime
from ._team.template_plan import Fate, Planned, plan_template, what_stops

__all__ = [
    "Fate",
    "LogRows",
    "Planned",
    "PluginStatus",
    "Plugins",
    "Tasks",
    "check_lifetime",
    "name_for",
    "open_scratch_team",
    "plan_template",
    "print_html",
    "resolve",
    "what_stops",
]
