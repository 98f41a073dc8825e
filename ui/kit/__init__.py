"""The Qt pieces that views and the window share: all that a plugin imports of `ui`."""

from ui.kit.choices import DropDown, drop_down
from ui.kit.collisions import AMBER, CollisionBar
from ui.kit.controls import (
    action,
    button,
    field,
    keep_draft,
    pop_menu,
    relabel,
    tool,
    tool_for,
    toolbar,
)
from ui.kit.dialogs import RowList, Sheet, accepted, ask_name, confirm, entry, inform
from ui.kit.embedded import EmbeddedView, Holder, Receiver, offer_objects
from ui.kit.files import ask_file, ask_files, ask_save, downloads
from ui.kit.glyphs import has_icon
from ui.kit.history import HistoryDialog
from ui.kit.images import MAX_PIXELS, count_pages, decode_image
from ui.kit.labels import EmptyState, Glyph, Label, OneLine, heading, label, paint_name
from ui.kit.layouts import STRETCH, clear, column, form, row, scrolled
from ui.kit.linked import Instant, Playhead, SharedTime, Span, shared_time, shared_time_of
from ui.kit.looks import LOOK_LINK, Look, copy_look, open_look
from ui.kit.mirror import FEW_EDITS, Mirror, moved
from ui.kit.plain import caption, tooltip
from ui.kit.printer import ask_printer
from ui.kit.readout import Readout, paint_value
from ui.kit.scrolling import HeldPlace, remember_scrolling
from ui.kit.text import TextEditor
from ui.kit.text_embeds import TextEmbeds, embed_format, embeds_in_sight, key_of
from ui.kit.theme import XL, XS, L, M, S, apply_theme, colours, font, icon, is_dark
from ui.kit.timers import Debounce, Throttle

__all__ = [
    "AMBER",
    "FEW_EDITS",
    "LOOK_LINK",
    "MAX_PIXELS",
    "STRETCH",
    "XL",
    "XS",
    "CollisionBar",
    "Debounce",
    "DropDown",
    "EmbeddedView",
    "EmptyState",
    "Glyph",
    "HeldPlace",
    "HistoryDialog",
    "Holder",
    "Instant",
    "L",
    "Label",
    "Look",
    "M",
    "Mirror",
    "OneLine",
    "Playhead",
    "Readout",
    "Receiver",
    "RowList",
    "S",
    "SharedTime",
    "Sheet",
    "Span",
    "TextEditor",
    "TextEmbeds",
    "Throttle",
    "accepted",
    "action",
    "apply_theme",
    "ask_file",
    "ask_files",
    "ask_name",
    "ask_printer",
    "ask_save",
    "button",
    "caption",
    "clear",
    "colours",
    "column",
    "confirm",
    "copy_look",
    "count_pages",
    "decode_image",
    "downloads",
    "drop_down",
    "embed_format",
    "embeds_in_sight",
    "entry",
    "field",
    "font",
    "form",
    "has_icon",
    "heading",
    "icon",
    "inform",
    "is_dark",
    "keep_draft",
    "key_of",
    "label",
    "moved",
    "offer_objects",
    "open_look",
    "paint_name",
    "paint_value",
    "pop_menu",
    "relabel",
    "remember_scrolling",
    "row",
    "scrolled",
    "shared_time",
    "shared_time_of",
    "tool",
    "tool_for",
    "toolbar",
    "tooltip",
]
