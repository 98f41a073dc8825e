"""Text that several people edit at once, with styles."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from typing import Any, Literal, NamedTuple

from loro import Cursor, Diff, ExpandType, PositionType, Side, StyleConfigMap, TextDelta

from live_objects import _limits as limits
from live_objects._callbacks import Signal, Unsubscribe
from live_objects._crdt.documents import guarded, plain
from live_objects._crdt.text_edits import TextEdit, edits_between
from live_objects._errors import LimitExceeded, Malformed

from .choices import Collision
from .part import MergedPart
from .text_collisions import TextCollisions

Growth = Literal["after", "before", "both", "none"]
_GROWTH = {
    "after": ExpandType.After,
    "before": ExpandType.Before,
    "both": ExpandType.Both,
    "none": ExpandType.Null,
}


class Span(NamedTuple):
    text: str
    styles: Mapping[str, Any]


class Text(MergedPart):
    """Positions count code points, as Python's do.

    `styles` says whether each style spreads to what is typed at its edges. Others spread "after".
    `keep_rivals` notes who was in reach of each edit, for `collisions`.
    """

    _collisions: TextCollisions | None
    _subscribers: Signal[[list[TextEdit], bool]]
    _told_length = 0

    def __init__(
        self, *, styles: Mapping[str, Growth] | None = None, keep_rivals: bool = False
    ) -> None:
        self._keep_rivals = keep_rivals
        self._styles = dict(styles or {})
        for style, growth in self._styles.items():
            if ":" in style:  # loro would panic
                raise ValueError(f"The style {style!r} has a colon: name what comes before it.")
            if growth not in _GROWTH:
                raise ValueError(f"The style {style!r} must spread one of: {', '.join(_GROWTH)}.")

    def __str__(self) -> str:
        return self._text.to_string()

    def __repr__(self) -> str:
        return f"Text({str(self)!r})" if hasattr(self, "_merged") else super().__repr__()

    def __len__(self) -> int:
        return self._text.len_unicode

    def insert(self, position: int, text: str) -> None:
        length = self._text.len_unicode
        if not 0 <= position <= length:
            raise IndexError(f"position {position} is outside a text of {length} characters")
        if length + len(text) > limits.TEXT_CHARS:
            raise LimitExceeded(f"A text can have at most {limits.TEXT_CHARS:,} characters.")
        if text:
            self._merged.begin_edit()
            self._text.insert(position, text)
            self._finish("insert", len(text))

    def delete(self, position: int, count: int) -> None:
        self._check(position, position + count)
        if count:
            self._merged.begin_edit()
            self._text.delete(position, count)
            self._finish("delete", count)

    def rewrite(self, text: str, caret: int = 0) -> None:
        """Make it `text` by changing only what differs, so a teammate's typing elsewhere survives.

        `caret`, where the change ends in the new text, tells which of two like letters is new.
        """
        if len(text) > limits.TEXT_CHARS:
            raise LimitExceeded(f"A text can have at most {limits.TEXT_CHARS:,} characters.")
        edits = edits_between(str(self), text, caret)
        several = sum(bool(edit.deleted) + bool(edit.inserted) for edit in edits) > 1
        with self._merged.step() if several else nullcontext():
            for edit in edits:
                self.delete(edit.position, edit.deleted)
                self.insert(edit.position, edit.inserted)

    async def collisions(self) -> list[Collision]:
        """The lines that merged into what nobody wrote, and still read so.

        Two changed one line while out of each other's reach, or corrected one word at once.
        """
        if self._collisions is None:
            self._collisions = TextCollisions(self, self._name, self._merged, self._binding.author)
        return await self._collisions.find()

    async def for_readers(self) -> str:
        """The text, with the versions of each collision in place of their blend."""
        collisions = await self.collisions()
        text, pieces, end = str(self), [], 0
        for collision in collisions:
            pieces += [text[end : collision.place[0]], collision.in_words]
            end = max(end, collision.place[1])
        return "".join(pieces) + text[end:]

    def mark(self, start: int, end: int, style: str, value: object = True) -> None:
        self._check(start, end)
        if start < end:
            self._edit(guarded, self._text.mark, start, end, style, plain(value))

    def unmark(self, start: int, end: int, style: str) -> None:
        self._check(start, end)
        if start < end:
            self._edit(guarded, self._text.unmark, start, end, style)

    def spans(self, start: int = 0, end: int | None = None) -> list[Span]:
        """The text as runs of like styles."""
        end = len(self) if end is None else end
        self._check(start, end)
        runs = self._text.slice_delta(start, end, PositionType.Unicode) if start < end else []
        return [
            Span(run.insert, _set_styles(run.attributes))
            for run in runs
            if isinstance(run, TextDelta.Insert)
        ]

    def anchor(self, position: int) -> bytes:
        """A position that stays with its character through anybody's edits."""
        self._check(position, position)
        cursor = self._text.get_cursor(position, Side.Middle)
        return cursor.encode() if cursor else b""

    def locate(self, anchor: bytes) -> int | None:
        """Where an anchor is now, or None if its character has not arrived."""
        with suppress(Malformed):
            cursor = guarded(Cursor.decode, anchor)
            if getattr(cursor.container, "name", None) == self._name:
                found = guarded(self._merged.document.get_cursor_pos, cursor)
                return min(found.current.pos, len(self))
        return None

    def subscribe(self, callback: Callable[[list[TextEdit], bool], object]) -> Unsubscribe:
        """Get each change as edits to apply in order, and whether a call made here caused it."""
        self._merged.listen()
        self._told_length = len(self)
        return self._subscribers.add(callback)

    def _attach(self) -> None:
        self._text = self._merged.document.get_text(self._name)
        self._collisions = None
        self._merged.notes_company |= self._keep_rivals
        self._merged.styles.update(self._styles)
        config = StyleConfigMap()  # type: ignore[no-untyped-call]
        for style, growth in self._merged.styles.items():
            config.insert(style, _GROWTH[growth])
        self._merged.document.config_text_style(config)
        self._merged.document.config_default_text_style(ExpandType.After)

    def _replace(self) -> None:
        self._attach()
        edits, at = [TextEdit(0, deleted=self._told_length)], 0
        for text, styles in self.spans():
            edits.append(TextEdit(at, inserted=text, styles=styles))
            at += len(text)
        self._told_length = at
        self._subscribers.notify(edits, False)

    def _changed(self, diff: Any, own: bool) -> None:
        # Another version of the plugin may have a part of another kind under this name.
        if not self._subscribers or not isinstance(diff, Diff.Text):
            return
        edits, at = [], 0
        for run in diff.diff:
            if isinstance(run, TextDelta.Insert):
                edits.append(TextEdit(at, 0, text := run.insert, _set_styles(run.attributes)))
                at += len(text)
            elif isinstance(run, TextDelta.Delete):
                edits.append(TextEdit(at, deleted=run.delete))
            elif isinstance(run, TextDelta.Retain):
                if run.attributes:
                    edits.append(TextEdit(at, styles=run.attributes, restyled=run.retain))
                at += run.retain
        self._told_length = len(self)
        if edits:
            self._subscribers.notify(edits, own)

    def _search_text(self) -> str:
        return str(self)

    def _finish(self, action: str, characters: int) -> None:
        tally = self._binding.tallies.setdefault(action, [0, 0])
        tally[0] += 1
        tally[1] += characters
        self._merged.end_edit()

    def _check(self, start: int, end: int) -> None:
        if not 0 <= start <= end <= self._text.len_unicode:
            raise IndexError(f"{start} to {end} is outside a text of {len(self)} characters")


def _set_styles(attributes: Mapping[str, Any] | None) -> dict[str, Any]:
    return {style: value for style, value in (attributes or {}).items() if value is not None}
