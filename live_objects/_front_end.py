"""What Muster's own window and command line need beyond the public API. None of it is promised."""

from __future__ import annotations

from ._callbacks import Tasks
from ._diagnostics.log_rows import LogRows
from ._handover.folder import require_empty
from ._handover.making import Made, make_record
from ._handover.seal import check_record
from ._objects.board_comments import MAX_COMMENT_CHARS
from ._objects.board_drawing import MAX_CHARS, MAX_POINTS
from ._objects.examining import channels_of, checked_filter, renew_bookmarks, store_filter
from ._objects.filters import FILTERS
from ._objects.units import other_units
from ._plugin.board_art import INKS, Art, art_of
from ._plugin.board_paper import BoardPicture
from ._plugin.declarations import resolve
from ._plugin.files import name_for, without_companions, write_file
from ._plugin.page import choose_view, why_not_embedded
from ._plugin.picking import Picked, join_names, picks_of
from ._plugin.registry import Plugins, PluginStatus
from ._profile.profile import open_scratch_team
from ._progress import METER, Meter, stage
from ._team.administration import check_lifetime
from ._team.mentions import has_unread_mention
from ._team.shared_plugins import RIGHTS, SharedPlugin
from ._team.template_plan import Fate, Planned, plan_file, plan_template, what_stops

__all__ = [
    "FILTERS",
    "INKS",
    "MAX_CHARS",
    "MAX_COMMENT_CHARS",
    "MAX_POINTS",
    "METER",
    "RIGHTS",
    "Art",
    "BoardPicture",
    "Fate",
    "LogRows",
    "Made",
    "Meter",
    "Picked",
    "Planned",
    "PluginStatus",
    "Plugins",
    "SharedPlugin",
    "Tasks",
    "art_of",
    "channels_of",
    "check_lifetime",
    "check_record",
    "checked_filter",
    "choose_view",
    "has_unread_mention",
    "join_names",
    "make_record",
    "name_for",
    "open_scratch_team",
    "other_units",
    "picks_of",
    "plan_file",
    "plan_template",
    "renew_bookmarks",
    "require_empty",
    "resolve",
    "stage",
    "store_filter",
    "what_stops",
    "why_not_embedded",
    "without_companions",
    "write_file",
]
