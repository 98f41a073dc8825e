"""The objects inside a document.

Each is one character of the text, marked with a key, so it is moved, deleted and undone as text is.
What it shows is in a map, a field to an entry, so that one member's resize merges with another's
choice of view. Entries outlast their character, since undo may bring that back.
"""

from collections.abc import Iterator, Mapping, MutableMapping
from contextlib import suppress
from typing import Any

from live_objects import (
    Board,
    LimitExceeded,
    LiveObject,
    Map,
    MusterError,
    NotFound,
    Span,
    hook,
)
from plugins.document import limits
from plugins.document.lines import OBJECT, Embed, Line, Run, run_styles
from plugins.document.text import LinedText

SCHEME = "muster:"
_USUAL_MOST = 640, 340  # a map's own size would fill the page


class TextWithEmbeds(LinedText):
    embed_fields = Map()
    embed_choices = Map()  # their views' settings

    @property
    def embeds(self) -> list[Embed]:
        """In the order of the text."""
        return [embed for _, embed in self._placed()]

    @hook
    def embedded(self) -> list[str]:
        return list(dict.fromkeys(embed.object for embed in self.embeds))

    @hook
    def leave_team(self) -> None:
        """Forget the embeds that are kept only for undo."""
        kept = {embed.key for embed in self.embeds}
        for part in (self.embed_fields, self.embed_choices):
            for name in [name for name in part if name.partition("/")[0] not in kept]:
                del part[name]

    def embed_name(self, embed: Embed) -> str:
        infos = (info for trashed in (False, True) for info in self.team.objects(trashed))
        return next((info.name for info in infos if info.id == embed.object), "A missing object")

    def in_words(self, line: Line) -> str:
        """A line's text, with a name for each embed."""
        return "".join(
            f"[{self.embed_name(run.embed)}]" if run.embed else run.text for run in line.runs
        )

    def embed_link(self, embed: Embed) -> Run:
        """What stands for it in Markdown."""
        return Run(self.embed_name(embed), {"link": f"{SCHEME}{embed.object}"})

    def position_of(self, embed: Embed) -> int:
        for position, each in self._placed():
            if each.key == embed.key:
                return position
        raise NotFound(f"That is no longer in “{self.name}”.")

    def resize_embed(self, embed: Embed, width: float, height: float) -> None:
        with self.step():
            self.embed_fields[f"{embed.key}/size"] = [_side(width), _side(height)]

    def set_embed_view(self, embed: Embed, label: str) -> None:
        with self.step():
            self.embed_fields[f"{embed.key}/view"] = label

    def embed_settings(self, embed: Embed) -> MutableMapping[str, Any]:
        """What its view has chosen to share with the team."""
        return self.embed_choices.within(f"{embed.key}/")

    def read_embed(self, key: object) -> Embed | None:
        fields = self.embed_fields
        if not isinstance(key, str) or not isinstance(shown := fields.get(f"{key}/object"), str):
            return None
        view, size = fields.get(f"{key}/view"), fields.get(f"{key}/size")
        width, height = map(_side, size if isinstance(size, list) and len(size) == 2 else (0, 0))
        settings = dict(self.embed_choices.within(f"{key}/"))
        return Embed(shown, view if isinstance(view, str) else "", width, height, settings, key)

    def _runs(self, text: str, span: Span) -> Iterator[Run]:
        """Of a part of a span. Text that was typed where an embed stood may have kept its mark."""
        styles = run_styles(span.styles)
        if OBJECT in text and (embed := self.read_embed(span.styles.get("embed"))):
            before, _, after = text.partition(OBJECT)
            runs = Run(before, styles), Run(OBJECT, {"embed": embed}), Run(after, styles)
            yield from (run for run in runs if run.text)
        elif text:
            yield Run(text, styles)

    def _placed(self) -> Iterator[tuple[int, Embed]]:
        position = 0
        for span in self.body.spans() if self.embed_fields else ():
            with suppress(ValueError):
                at = position + span.text.index(OBJECT)
                if embed := self.read_embed(span.styles.get("embed")):
                    yield at, embed
            position += len(span.text)

    def new_embed(
        self,
        obj: LiveObject,
        view: str = "",
        size: tuple[float, float] | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> Embed:
        """One that is not in the text yet."""
        if obj.id == self.id:
            raise MusterError("A document cannot be put inside itself.")
        if isinstance(obj, Board):
            raise MusterError("A board cannot be put inside a document. Its objects can.")
        view = self.team.plugins.view_label(obj, view)
        width, height = map(_side, size or map(min, type(obj).size, _USUAL_MOST))
        return Embed(obj.id, view, width, height, dict(settings or {}))

    def _check_embeds(self, more: int) -> None:
        if more and len(self.embeds) + more > limits.MAX_EMBEDS:
            raise LimitExceeded(f"A document holds at most {limits.MAX_EMBEDS} objects.")

    def _keep_embed(self, embed: Embed) -> str:
        """Under a new key, so that a pasted copy has a size and a view of its own."""
        fields = {
            "object": embed.object,
            "view": embed.view,
            "size": [_side(embed.width), _side(embed.height)],
        }
        key = self.new_id()
        self.embed_fields.update({f"{key}/{name}": value for name, value in fields.items()})
        self.embed_choices.within(f"{key}/").update(embed.settings)
        return key


def _side(value: object) -> int:
    least, most = limits.EMBED_SIDES
    return round(min(value, most)) if isinstance(value, int | float) and value > least else least
