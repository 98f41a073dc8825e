"""The record's web pages. Every template escapes what it is given."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

from live_objects import _limits as limits
from live_objects import wording
from live_objects._plugin.writing import csv_text
from live_objects._progress import report_progress
from live_objects._team.past import Past

from .chapters import Chapter
from .folder import INDEX, Draft
from .seal import dated
from .timeline import Deed

_LATEST = 12  # lines of the timeline on the first page
_EVERYTHING, _TIMELINE_CSV = "print/everything.html", "timeline/timeline.csv"


def _in_order(name: str) -> str:
    """Team 2 comes before Team 10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(12), name.casefold())


class Site:
    def __init__(self, past: Past, chapters: list[Chapter], gaps: list[str], draft: Draft) -> None:
        import jinja2

        self._past, self._chapters, self._draft = past, chapters, draft
        self._names = {each.id: each.name for gone in (False, True) for each in past.objects(gone)}
        self.made = past.present.clock.now()
        self.left_out = [f"{c.info.name}: {gap}" for c in chapters for gap in c.gaps] + gaps
        self._templates = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.filters.update(
            dated=dated, local=wording.local_time, size=wording.file_size, counted=wording.count
        )
        self._templates.globals.update(
            team=past.name,
            moment=past.time,
            made=self.made,
            maker=past.present.me,
            members=past.members,
            boards=[each for each in chapters if each.info.type == "board"],
            objects=sorted(
                (each for each in chapters if each.info.type != "board"),
                key=lambda each: (each.label, _in_order(each.info.name)),
            ),
            paths={each.info.id: each.path for each in chapters},
            names=self._names,
            left_out=self.left_out,
            everything=_EVERYTHING,
            timeline_csv=_TIMELINE_CSV,
        )

    async def write(self, deeds: list[Deed]) -> None:
        step = limits.RECORD_TIMELINE_LINES
        parts = [deeds[at : at + step] for at in range(0, len(deeds), step)] or [[]]
        by_object = defaultdict(list)
        for deed in deeds:
            by_object[deed.object].append(deed)
        pages: list[tuple[str, str, dict[str, Any]]] = [
            (each.path, "chapter", {"chapter": each, "deeds": by_object[each.info.id][-_LATEST:]})
            for each in self._chapters
        ]
        for number in range(1, len(parts) + 1):
            pages.append((f"timeline/{number}.html", "timeline", {"parts": parts, "at": number}))
        summary = {"deeds": deeds[-_LATEST:], "total": len(deeds)}
        pages += [(_EVERYTHING, "everything", summary), (INDEX, "index", summary)]
        offload = self._past._host.offload
        table = await offload(partial(csv_text, self._rows(deeds)))
        await self._draft.put(_TIMELINE_CSV, table.encode(errors="replace"))
        for done, (path, template, values) in enumerate(pages):
            report_progress(done, len(pages))
            await self._draft.put(path, await offload(partial(self._page, path, template, values)))

    def _page(self, path: str, template: str, values: dict[str, Any]) -> bytes:
        root = "../" * path.count("/")
        text = self._templates.get_template(f"{template}.html").render(values, root=root)
        return text.encode(errors="replace")

    def _rows(self, deeds: list[Deed]) -> Iterator[tuple[object, ...]]:
        yield "time", "member", "object", "action", "details", "count"
        for each in deeds:
            when, where = wording.local_time(each.time), self._names[each.object]
            yield when, each.member, where, each.action, each.details, each.count
