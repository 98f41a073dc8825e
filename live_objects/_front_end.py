"""What Muster's own window and command line need beyond the public API. None of it is promised."""

from __future__ import annotations

from ._callbacks import Tasks
from ._diagnostics.log_rows import LogRows
from ._objects.examining import channels_of, checked_filter, store_filter
from ._objects.filters import FILTERS
from ._objects.units import other_units
from ._plugin.declarations import resolve
from ._plugin.files import name_for, without_companions
from ._plugin.page import choose_view, why_not_embedded
from ._plugin.picking import Picked, join_names, picks_of
from ._plugin.registry import Plugins, PluginStatus
from ._profile.profile import open_scratch_team
from ._progress import METER, Meter, stage
from ._team.administration import check_lifetime
from ._team.template_plan import Fate, Planned, plan_template, what_stops

__all__ = [
    "FILTERS",
    "METER",
    "Fate",
    "LogRows",
    "Meter",
    "Picked",
    "Planned",
    "PluginStatus",
    "Plugins",
    "Tasks",
    "channels_of",
    "check_lifetime",
    "checked_filter",
    "choose_view",
    "join_names",
    "name_for",
    "open_scratch_team",
    "other_units",
    "picks_of",
    "plan_template",
    "resolve",
    "stage",
    "store_filter",
    "what_stops",
    "why_not_embedded",
    "without_companions",
]
