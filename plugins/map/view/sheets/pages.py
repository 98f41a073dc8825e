"""The pages of a printout: what is on each, and where."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QPageSize, QTextDocument

from live_objects import MusterError, Option, wording
from plugins.map.options import ORIENTATION, PAPER
from plugins.map.view.camera import Floats
from plugins.map.view.sheets import limits
from plugins.map.view.sheets.brief_text import set_above, set_in_full
from plugins.map.view.sheets.briefs import Brief
from plugins.map.view.sheets.frame import MM, Frame
from plugins.map.view.sheets.tiling import Extent, overview

_SIZES = {"a4": QPageSize.PageSizeId.A4, "letter": QPageSize.PageSizeId.Letter}
_MARGIN, HEAD, GUTTER, COLLAR, FOOT = 34, 46, 18, 134, 28
_AROUND_SEGMENT = 12 * MM  # a searcher needs what lies beyond the edge too
_SIDES = {"North": (-1, 0), "East": (0, 1), "South": (1, 0), "West": (0, -1)}


class Paper(NamedTuple):
    size: QPageSize
    landscape: bool

    @property
    def points(self) -> QSize:
        size = self.size.sizePoints()
        return size.transposed() if self.landscape else size

    @property
    def whole(self) -> QRectF:
        return QRectF(0, 0, self.points.width() * 96 / 72, self.points.height() * 96 / 72)

    @property
    def inner(self) -> QRectF:
        return self.whole.adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN)

    @property
    def body(self) -> QRectF:
        return self.inner.adjusted(0, HEAD, 0, -FOOT)

    def room(self, taken: float = 0) -> tuple[int, int]:
        """For a frame."""
        width, height = self.body.size().toTuple()
        return int(width - 2 * GUTTER), int(height - 2 * GUTTER - COLLAR - taken)


@dataclass(frozen=True)
class Sheet:
    title: str
    remark: str = ""
    frame: Frame | None = None
    text: QTextDocument | None = None
    """Above the frame. With no frame, this is one page of it."""
    text_page: int = 0
    brief: Brief | None = None
    index: Sequence[Frame] = ()


class Choices(NamedTuple):
    scale: int | None
    papers: list[Paper]
    """Either of which will do."""

    @classmethod
    def read(cls, options: Mapping[str, str]) -> "Choices":
        size = QPageSize(_SIZES[_chosen(PAPER, options) or "a4"])
        way = _chosen(ORIENTATION, options)
        ways = [way == "landscape"] if way else [False, True]
        return cls(_scale(options.get("scale", "").strip()), [Paper(size, each) for each in ways])


def of_map(name: str, places: Floats, choices: Choices) -> tuple[Paper, list[Sheet]]:
    extent = Extent.of(places)

    def cost(paper: Paper) -> tuple[int, int]:
        scale = choices.scale or extent.best_scale(*paper.room())
        return int(np.prod(extent.counts(scale, *paper.room()))), scale

    paper = min(choices.papers, key=cost)
    sheets = _tiled(Sheet(name), extent.tiles(cost(paper)[1], *paper.room()))
    if len(frames := [each.frame for each in sheets if each.frame]) > 1:
        remark = f"Index of {len(frames)} pages at 1:{frames[0].scale:,}, which overlap by 1 cm"
        sheets.append(Sheet(name, remark, overview(frames, *paper.room()), index=frames))
    return paper, sheets


def of_brief(
    brief: Brief, remark: str, places: Floats, paper: Paper, scale: int | None
) -> list[Sheet]:
    width, height = paper.body.size().toTuple()
    text, cut = set_above(brief, width, height / 3)
    extent, room = Extent.of(places), paper.room(text.size().height())
    frames = extent.tiles(scale or extent.best_scale(*room, _AROUND_SEGMENT), *room)
    sheets = _tiled(Sheet(brief.title, remark, text=text, brief=brief), frames)
    if cut:
        count = (text := set_in_full(brief, width, height)).pageCount()
        sheets += [Sheet(brief.title, "In full", text=text, text_page=n) for n in range(count)]
    return sheets


def _tiled(sheet: Sheet, rows: list[list[Frame]]) -> list[Sheet]:
    cells = [(down, across) for down, row in enumerate(rows) for across in range(len(row))]
    if len(cells) == 1:
        return [replace(sheet, frame=rows[0][0])]
    numbers, sheets = {cell: number for number, cell in enumerate(cells, 1)}, []
    for (down, across), number in numbers.items():
        words = [f"Part {number} of {len(cells)}"]
        for side, (south, east) in _SIDES.items():
            if beside := numbers.get((down + south, across + east)):
                words.append(f"{side}: part {beside}")
        remark = " · ".join(filter(None, [*words, sheet.remark]))
        sheets.append(replace(sheet, remark=remark, frame=rows[down][across]))
    return sheets


def _chosen(option: Option, options: Mapping[str, str]) -> str:
    if (given := options.get(option.name, "").strip().lower()) not in ("", *option.choices):
        raise MusterError(f"--{option.name} is {' or '.join(option.choices)}, not “{given}”.")
    return given


def _scale(text: str) -> int | None:
    if not text:
        return None
    low, high = limits.SCALES
    found = re.fullmatch(r"(?:1 ?[:/] ?)?(\d{1,3}(?:[,. ]\d{3}){1,3}|\d{1,9})(k?)", text.lower())
    scale = int(re.sub(r"\D", "", found[1])) * (1000 if found[2] else 1) if found else 0
    if not low <= scale <= high:
        raise MusterError(
            f"A scale is from 1:{low} to 1:{high:,}, such as 25000, and not "
            f"“{wording.shortened(text, 30)}”."
        )
    return scale
