"""Muster's public API, for scripts and plugins. Whatever is not named here is private."""

from . import wording
from ._address import Address
from ._admission.invites import Invite
from ._blobs.keeper import Blobs
from ._callbacks import Signal, Unsubscribe
from ._crdt.text_edits import TextEdit, edits_between
from ._csv_dialect import (
    SEPARATORS,
    chosen_separator,
    separator_name,
    sniff_separator,
    split_row,
    usual_width,
)
from ._errors import (
    Ambiguous,
    LimitExceeded,
    MusterError,
    NoMajority,
    NotAllowed,
    NotFound,
    Undecided,
)
from ._network.presence import Presence
from ._network.sessions import Peer
from ._notices import Notice, Notices
from ._objects.board import Board, Placement
from ._objects.board_comments import Comment
from ._objects.board_drawing import Shape
from ._objects.bookmarks import Bookmarks
from ._objects.events import Events
from ._objects.examining import describe_into, set_filter
from ._objects.excerpt import Excerpt
from ._objects.figures import Figures, measure, runs_of, shown_name
from ._objects.filters import WireFilter
from ._objects.freshness import Freshness
from ._objects.hooks import Hooks, hook
from ._objects.object import LiveObject
from ._objects.ports import (
    Area,
    Event,
    Frame,
    LimitLine,
    Position,
    Provenance,
    Series,
    Track,
    Wire,
    basis_of,
    offers,
    provenance_of,
)
from ._objects.queries import ChannelInfo, Description, Query
from ._objects.rows import Column, HeldRows, Rows, follow_rows
from ._objects.tally import Run, Stretch, Tally
from ._objects.traits import Traits
from ._objects.wiring import filter_of
from ._parts.agreed import Agreed, Step
from ._parts.attributes import Attributes
from ._parts.binding import Change
from ._parts.blob import Blob
from ._parts.choices import Choice, Collision
from ._parts.collections import Counter, List, Map
from ._parts.gossip import Gossip
from ._parts.history import Version
from ._parts.items import Items
from ._parts.log import Log, Record
from ._parts.log_index import Block, LogIndex
from ._parts.stream import Packet, Stream
from ._parts.text import Span, Text
from ._parts.value import Value
from ._past.attendance import Outage
from ._plugin.archives import open_archive
from ._plugin.declarations import (
    Contents,
    Conversion,
    Option,
    Plugin,
    Reader,
    Source,
    Tile,
    View,
    Writer,
)
from ._plugin.files import ENCODING, picture_kind
from ._plugin.known_formats import name_format
from ._plugin.page import Page
from ._plugin.sharing import Sharing
from ._plugin.sheet_process import cell_text
from ._plugin.sheets import SHEET, SHEET_SUFFIXES, Sheet, open_sheet
from ._plugin.writing import csv_text
from ._profile.profile import Profile, TeamInfo, open_team
from ._progress import report_progress
from ._quantities import is_unit, read_coordinate, read_quantity
from ._roster.membership import Member
from ._roster.records import Role
from ._sync.catalog import ObjectInfo
from ._team.past import Past
from ._team.past_edits import Edit
from ._team.search import Hit
from ._team.status import Finding, Link, Site, SiteLink, TeamStatus
from ._team.team import Team
from ._time.clock import Clock
from ._user_text import (
    decode_text,
    encoding_notes,
    safe_file_name,
    spreadsheet_text,
)

__all__ = [
    "ENCODING",
    "SEPARATORS",
    "SHEET",
    "SHEET_SUFFIXES",
    "Address",
    "Agreed",
    "Ambiguous",
    "Area",
    "Attributes",
    "Blob",
    "Blobs",
    "Block",
    "Board",
    "Bookmarks",
    "Change",
    "ChannelInfo",
    "Choice",
    "Clock",
    "Collision",
    "Column",
    "Comment",
    "Contents",
    "Conversion",
    "Counter",
    "Description",
    "Edit",
    "Event",
    "Events",
    "Excerpt",
    "Figures",
    "Finding",
    "Frame",
    "Freshness",
    "Gossip",
    "HeldRows",
    "Hit",
    "Hooks",
    "Invite",
    "Items",
    "LimitExceeded",
    "LimitLine",
    "Link",
    "List",
    "LiveObject",
    "Log",
    "LogIndex",
    "Map",
    "Member",
    "MusterError",
    "NoMajority",
    "NotAllowed",
    "NotFound",
    "Notice",
    "Notices",
    "ObjectInfo",
    "Option",
    "Outage",
    "Packet",
    "Page",
    "Past",
    "Peer",
    "Placement",
    "Plugin",
    "Position",
    "Presence",
    "Profile",
    "Provenance",
    "Query",
    "Reader",
    "Record",
    "Role",
    "Rows",
    "Run",
    "Series",
    "Shape",
    "Sharing",
    "Sheet",
    "Signal",
    "Site",
    "SiteLink",
    "Source",
    "Span",
    "Step",
    "Stream",
    "Stretch",
    "Tally",
    "Team",
    "TeamInfo",
    "TeamStatus",
    "Text",
    "TextEdit",
    "Tile",
    "Track",
    "Traits",
    "Undecided",
    "Unsubscribe",
    "Value",
    "Version",
    "View",
    "Wire",
    "WireFilter",
    "Writer",
    "basis_of",
    "cell_text",
    "chosen_separator",
    "csv_text",
    "decode_text",
    "describe_into",
    "edits_between",
    "encoding_notes",
    "filter_of",
    "follow_rows",
    "hook",
    "is_unit",
    "measure",
    "name_format",
    "offers",
    "open_archive",
    "open_sheet",
    "open_team",
    "picture_kind",
    "provenance_of",
    "read_coordinate",
    "read_quantity",
    "report_progress",
    "runs_of",
    "safe_file_name",
    "separator_name",
    "set_filter",
    "shown_name",
    "sniff_separator",
    "split_row",
    "spreadsheet_text",
    "usual_width",
    "wording",
]
