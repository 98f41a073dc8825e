"""The document: one merged text, whose characters are exactly what was typed.

A line's style (heading, list, tick) is a mark on the line break that opens the line, so it merges
and is undone like the text around it. The first line has no such break; its marks are in a map.
"""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import nullcontext
from functools import cached_property
from typing import Any, Self

from live_objects import (
    Collision,
    Event,
    LimitExceeded,
    LiveObject,
    Log,
    Map,
    MusterError,
    NotFound,
    hook,
    offers,
)
from plugins.document import limits
from plugins.document.embeds import TextWithEmbeds
from plugins.document.lines import (
    EMPHASES,
    HEADINGS,
    KINDS,
    OBJECT,
    PLAIN,
    Embed,
    Line,
    LineStyle,
    Tick,
    embed_line,
    plain_lines,
    run_styles,
)
from plugins.document.ticks import Ticked, TickTimes, describe_tick


class Document(
    TextWithEmbeds,
    type="document",
    label="Document",
    icon="ph.file-text",
    size=(480, 420),
    template_keeps="Headings, objects inside it, and checklist items, unticked",
    logs_are_content=False,
):
    """Write together, with headings, lists and checklists."""

    first_line = Map()
    ticks = Log(Ticked)

    @property
    def text(self) -> str:
        return str(self.body)

    @property
    def markdown(self) -> str:
        from plugins.document.markdown_writer import linked, to_markdown

        return to_markdown(self.lines(), lambda embed: [linked(self.embed_link(embed))])

    @property
    def first_style(self) -> LineStyle:
        return self._style(0)

    def search_text(self) -> str:
        return "\n".join(map(self.in_words, self.lines())) if OBJECT in self.text else self.text

    @hook
    async def collisions(self) -> list[Collision]:
        return await self.body.collisions()

    async def start_afresh(self, original: Self) -> None:
        kept = [
            part
            for line in self.lines()
            for part in line.split()
            if part.style.kind in (*HEADINGS, "task") or (part.embed and part.embed.object)
        ]
        self.cut(0, len(self.body))
        self.first_line.clear()
        self.embed_fields.clear()
        self.embed_choices.clear()
        if kept:
            self.add_lines([Line(line.runs, line.style._replace(tick=None)) for line in kept])

    def replace(self, start: int, end: int, text: str) -> None:
        with self.step() if text and start < end else nullcontext():
            if start < end:
                self.cut(start, end)
            self.insert(start, text)

    def insert(self, position: int, text: str) -> None:
        """Insert text. Positions count code points."""
        if len(text) > 1:
            self._check_room(len(text))
            if text[-1] == "\n" and self._starts_line(position):
                self._insert_above(position, text)
                return
        self.body.insert(position, text)

    def delete(self, position: int, count: int) -> None:
        if count > 1:
            self.cut(position, position + count)
        else:
            self.body.delete(position, count)

    def cut(self, start: int, end: int) -> None:
        """Delete a range. The line after it does not inherit a deleted line's style or tick."""
        size = len(self.body)
        if not (start < end <= size and self._starts_line(start)):
            self.body.delete(start, end - start)
            return
        last = self._line_start(end)
        if last <= start or (end == start + 1 and self._line_end(end) == end):
            self.body.delete(start, end - start)
        elif start:
            with self.step():
                if end > last:
                    self.body.delete(last, end - last)
                self.body.delete(start - 1, last - start)
        else:
            style = PLAIN if end == size else self._style(last)
            with self.step():
                self.body.delete(0, end)
                self._set_style(0, style)

    def lines(self, start: int = 0, end: int | None = None) -> list[Line]:
        """The whole lines that a range touches; by default, all."""
        position = self._line_start(start)
        end = len(self.body) if end is None else self._line_end(end)
        lines = [Line([], self._style(position), position)]
        for span in self.body.spans(position, end):
            style = LineStyle.from_marks(span.styles)
            first, *others = span.text.split("\n")
            for run in self._runs(first, span):
                lines[-1].add(*run)
            position += len(first)
            for row in others:
                lines.append(Line(list(self._runs(row, span)), style, position + 1))
                position += len(row) + 1
        return lines

    def line_at(self, position: int) -> Line:
        return self.lines(position, position)[0]

    def add_line(self, text: str, kind: str = "text", indent: int = 0) -> None:
        """Add a line at the end, such as `add_line("Fuel", "task")`."""
        style = _checked(LineStyle(kind, indent))
        self.add_lines([Line(line.runs, style) for line in plain_lines(text)])

    def add_markdown(self, source: str) -> None:
        from plugins.document.markdown_reader import from_markdown

        self._check_room(len(source))
        self.add_lines(from_markdown(source))

    def add_lines(self, lines: Sequence[Line]) -> None:
        size = len(self.body)
        self.insert_lines(size, lines if self._starts_line(size) else [Line(), *lines])

    def insert_lines(self, position: int, lines: Sequence[Line], replacing: int = 0) -> int:
        """Insert styled lines, the first joining the line at `position`. Returns where they end."""
        text = "\n".join(line.text for line in lines)
        self._check_room(len(text) - replacing)
        check_styles(lines)
        self._check_embeds(sum(bool(run.embed) for line in lines for run in line.runs))
        with self.step():
            self.cut(position, position + replacing)
            was_empty = self._line_start(position) == self._line_end(position)
            self.insert(position, text)
            for index, line in enumerate(lines):
                if line.style != PLAIN and (index or was_empty):
                    self._set_style(position, line.style)
                for run in line.runs:
                    for name, value in run.styles.items():
                        mark = self._keep_embed(value) if name == "embed" else value
                        self.body.mark(position, position + len(run.text), name, mark)
                    position += len(run.text)
                position += 1
        return position - 1

    def embed(
        self,
        position: int,
        obj: LiveObject,
        view: str = "",
        size: tuple[float, float] | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> Embed:
        """Show a live object at a position, on a line of its own."""
        return self.insert_embed(position, self.new_embed(obj, view, size, settings))

    def insert_embed(self, position: int, embed: Embed) -> Embed:
        before = [] if self._line_start(position) == position else [Line()]
        after = [] if self._line_end(position) == position else [Line()]
        self.insert_lines(position, [*before, embed_line(embed), *after])
        self.record("embed", object=embed.object)
        return next(each for at, each in self._placed() if at >= position)

    def remove_embed(self, embed: Embed) -> None:
        """Take it out, with its line if it is alone there. Its object stays in the team."""
        position = self.position_of(embed)
        alone = self.line_at(position).embed is not None
        if alone and position + 1 < len(self.body):
            self.cut(position, position + 2)
        else:
            self.cut(position - (alone and position > 0), position + 1)

    def split_line(self, position: int, style: LineStyle = PLAIN) -> None:
        """Break a line, as Enter does. `style` is for the new line."""
        with self.step():
            if self._starts_line(position) and self._line_end(position) > position:
                self._insert_above(position, "\n")
                self._set_style(position, style)
            else:
                self.body.insert(position, "\n")
                # Or else the emphasis that ended this line would run on into the next.
                for name in run_styles(self._marks(position + 1)):
                    self.body.unmark(position, position + 1, name)
                self._set_style(position + 1, style)

    def set_style(self, start: int, end: int, name: str, value: bool | str | None = True) -> None:
        """Make a range "bold", "italic", "strike", "code" or a "link" to `value`; None removes."""
        if name not in (*EMPHASES, "link"):
            raise MusterError(f"There is no style {name!r}. Use {', '.join(EMPHASES)} or link.")
        if name == "link" and value and not run_styles({name: value}):
            raise LimitExceeded(
                f"A link is an address of at most {limits.MAX_LINK_CHARACTERS:,} characters."
            )
        if start == end:
            return
        if value:
            self.body.mark(start, end, name, value)
        else:
            self.body.unmark(start, end, name)
        self.record("format", style=name)

    def set_kind(self, start: int, end: int, kind: str) -> None:
        """Make the lines in a range "text", "heading1", "bullet", "number", "task" and so on."""
        _checked(LineStyle(kind))
        with self.step():
            for line in self._lines_to_style(start, end):
                if line.style.kind != kind:
                    indent = 0 if kind == "text" else line.style.indent
                    self._set_style(line.position, LineStyle(kind, indent))
        self.record("format", style=kind)

    def indent(self, start: int, end: int, by: int = 1) -> None:
        with self.step():
            for line in self._lines_to_style(start, end):
                indent = min(max(line.style.indent + by, 0), limits.MAX_INDENT)
                self._set_style(line.position, line.style._replace(indent=indent))

    def checklist(self) -> list[Line]:
        lines = [line for line in self.lines() if line.style.kind == "task"]
        for line in lines:
            line.style = line.style._replace(tick=self._tick_times.corrected(line.style.tick))
        return lines

    def tick(self, item: str | int, done: bool = True) -> None:
        """Tick or untick a checklist item, given by its text or by a position in it."""
        found = self.checklist() if isinstance(item, str) else [self.line_at(item)]
        found = [
            line
            for line in found
            if line.style.kind == "task" and (isinstance(item, int) or line.text == item)
        ]
        if not found:
            raise NotFound(f"“{self.name}” has no checklist item {item!r}.")
        line = next((line for line in found if (line.style.tick is not None) != done), None)
        if line is None:
            return
        tick = Tick(self.team.me.id, self.team.clock.now(), self.team.me.name) if done else None
        with self.step():
            self._set_style(line.position, line.style._replace(tick=tick))
        label = line.text[:200]
        self.ticks.append(Ticked(label, done, tick.time if tick else None))
        self.ticks.commit()  # so that the record is stamped now
        self.record("tick" if done else "untick", item=label)

    def describe_tick(self, tick: Tick | None, dated: bool = False) -> str:
        return describe_tick(self.team, self._tick_times.corrected(tick), dated)

    @cached_property
    def _tick_times(self) -> TickTimes:
        return TickTimes(self.ticks)

    @offers("events")
    async def events(self, follow: bool) -> AsyncIterator[list[Event]]:
        async for records in self.ticks.read(follow=follow):
            yield [
                Event(each.id, each.time, kind, each.value.item, seen_s=each.seen_s)
                for each in records
                for kind in ["tick" if each.value.done else "untick"]
            ]

    def _check_room(self, characters: int) -> None:
        if len(self.body) + characters > limits.MAX_CHARACTERS:
            raise LimitExceeded(
                f"A document holds at most {limits.MAX_CHARACTERS:,} characters. "
                "Put the rest in another one."
            )

    def _lines_to_style(self, start: int, end: int) -> list[Line]:
        text = self._slice(self._line_start(start), self._line_end(end))
        if text.count("\n") >= limits.MAX_STYLES_AT_ONCE:
            raise LimitExceeded(f"Format at most {limits.MAX_STYLES_AT_ONCE:,} lines at once.")
        return self.lines(start, end)

    def _insert_above(self, position: int, text: str) -> None:
        """Insert whole lines above a line, which keeps its own opening break and so its style."""
        if position:
            self.body.insert(position - 1, "\n" + text[:-1])
            return
        style = self._style(0)
        with self.step():
            self.body.insert(0, text)
            self._set_style(len(text), style)
            self._set_style(0, PLAIN)

    def _marks(self, line_start: int) -> dict[str, Any]:
        if line_start:
            return dict(self.body.spans(line_start - 1, line_start)[0].styles)
        return dict(self.first_line)

    def _style(self, line_start: int) -> LineStyle:
        return LineStyle.from_marks(self._marks(line_start))

    def _set_style(self, line_start: int, style: LineStyle) -> None:
        held = self._marks(line_start)
        for name, value in style.marks().items():
            if value == held.get(name):
                continue
            if not line_start:
                self.first_line[name] = value
            elif value is None:
                self.body.unmark(line_start - 1, line_start, name)
            else:
                self.body.mark(line_start - 1, line_start, name, value)


def check_styles(lines: Sequence[Line]) -> None:
    count = sum((line.style != PLAIN) + sum(len(run.styles) for run in line.runs) for line in lines)
    if count > limits.MAX_STYLES_AT_ONCE:
        raise LimitExceeded(
            f"That has {count:,} pieces of formatting, and a document takes at most "
            f"{limits.MAX_STYLES_AT_ONCE:,} at once. Split it, or add it as plain text."
        )


def _checked(style: LineStyle) -> LineStyle:
    if style.kind not in KINDS:
        raise MusterError(f"There is no kind of line {style.kind!r}. Use {', '.join(KINDS)}.")
    if not 0 <= style.indent <= limits.MAX_INDENT:
        raise LimitExceeded(f"A line is indented by 0 to {limits.MAX_INDENT} levels.")
    return style
