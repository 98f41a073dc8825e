"""Muster's public API, for scripts and plugins. Whatever is not named here is private."""

from ._agreed import Agreed, Step
from ._attributes import Attributes
from ._binding import Change
from ._blob import Blob
from ._blobs import Blobs
from ._board import Board, Placement
from ._bookmarks import Bookmarks
from ._catalog import ObjectInfo
from ._choices import Choice, Collision, Contested
from ._clock import Clock
from ._collections import Counter, List, Map
from ._errors import (
    Ambiguous,
    LimitExceeded,
    MusterError,
    NoMajority,
    NotAllowed,
    NotFound,
    Undecided,
)
from ._files import ENCODING
from ._freshness import Freshness
from ._gossiped import Gossip
from ._history import Version
from ._invites import Invite
from ._items import Items
from ._links import Peer
from ._log import Log, Record
from ._membership import Member
from ._notices import Notice, Notices, Noticing
from ._object import LiveObject
from ._plugin import Contents, Conversion, Option, Plugin, Reader, Source, Tile, View, Writer
from ._ports import Area, Event, Frame, Position, Provenance, Series, Track, Wire, offers
from ._presence import Presence
from ._profile import Profile, TeamInfo, open_team
from ._roster_records import Role
from ._search import Hit, search_caveat
from ._sharing import Sharing
from ._status import Finding, Link, Site, SiteLink, TeamStatus
from ._stream import Packet, Stream
from ._team import Team
from ._text import Span, Text
from ._text_edits import TextEdit, edits_between
from ._user_text import (
    decode_text,
    encoding_notes,
    safe_file_name,
    sniff_encoding,
    spreadsheet_text,
)

__all__ = [
    "ENCODING",
    "Agreed",
    "Ambiguous",
    "Area",
    "Attributes",
    "Blob",
    "Blobs",
    "Board",
    "Bookmarks",
    "Change",
    "Choice",
    "Clock",
    "Collision",
    "Contents",
    "Contested",
    "Conversion",
    "Counter",
    "Event",
    "Finding",
    "Frame",
    "Freshness",
    "Gossip",
    "Hit",
    "Invite",
    "Items",
    "LimitExceeded",
    "Link",
    "List",
    "LiveObject",
    "Log",
    "Map",
    "Member",
    "MusterError",
    "NoMajority",
    "NotAllowed",
    "NotFound",
    "Notice",
    "Notices",
    "Noticing",
    "ObjectInfo",
    "Option",
    "Packet",
    "Peer",
    "Placement",
    "Plugin",
    "Position",
    "Presence",
    "Profile",
    "Provenance",
    "Reader",
    "Record",
    "Role",
    "Series",
    "Sharing",
    "Site",
    "SiteLink",
    "Source",
    "Span",
    "Step",
    "Stream",
    "Team",
    "TeamInfo",
    "TeamStatus",
    "Text",
    "TextEdit",
    "Tile",
    "Track",
    "Undecided",
    "Version",
    "View",
    "Wire",
    "Writer",
    "decode_text",
    "edits_between",
    "encoding_notes",
    "offers",
    "open_team",
    "safe_file_name",
    "search_caveat",
    "sniff_encoding",
    "spreadsheet_text",
]
