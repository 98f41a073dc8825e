"""Lining things up, and spacing them evenly."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF

from live_objects import MusterError
from ui.board import layout
from ui.board.editing import Editor
from ui.board.scene import BoardScene

# Whether it is level with the x axis, and how far along each box the line is. None spaces them.
WAYS: dict[str, tuple[bool, float | None]] = {
    "align_left": (True, 0),
    "align_centre": (True, 0.5),
    "align_right": (True, 1),
    "align_top": (False, 0),
    "align_middle": (False, 0.5),
    "align_bottom": (False, 1),
    "space_across": (True, None),
    "space_down": (False, None),
}


def align(stage: BoardScene, edit: Editor, way: str) -> None:
    """The selected tiles, headings and frames. What is locked stays, and the rest come to it."""
    drawing = stage.board.drawing
    drawing.require_unlocked()
    shapes = [item for item in stage.shapes.selection if not item.drawn.points]
    loads = {item.id: drawing.carried([item.id], []) for item in shapes}
    taken = {key for own, load in loads.items() for key in load[0] | load[1] if key != own}
    boxes = {tile.id: tile.frame for tile in stage.selection}
    for item in shapes:
        framed = item.drawn.kind == "frame"
        boxes[item.id] = item.path().boundingRect() if framed else item.frame
    boxes = {key: box for key, box in boxes.items() if key not in taken}
    fixed = [tile.frame for tile in stage.selection if stage.held(tile) and tile.id in boxes]
    moves = zip(boxes, shifts(list(boxes.values()), way, fixed), strict=True)
    # What each frame holds is settled first, or one would pick up what another had just put down.
    with edit.rearranging():
        for key, by in moves:
            if not by.isNull():
                load = loads.get(key) or drawing.carried([], [key])
                drawing.shift(*load, by.x(), by.y(), carrying=False)


def shifts(boxes: Sequence[QRectF], way: str, fixed: Sequence[QRectF] = ()) -> list[QPointF]:
    across, share = WAYS[way]
    if len(boxes) < (3 if share is None else 2):
        raise MusterError(f"Select at least {'three' if share is None else 'two'} things first.")

    def span(box: QRectF) -> tuple[float, float]:
        return (box.x(), box.width()) if across else (box.y(), box.height())

    spans = list(map(span, boxes))
    if share is None:
        at, room = span(layout.bounds(boxes))
        gap, starts = (room - sum(size for _, size in spans)) / (len(spans) - 1), {}
        for index in sorted(range(len(spans)), key=spans.__getitem__):
            starts[index], at = at, at + spans[index][1] + gap
    else:
        at, room = span(layout.bounds(fixed or boxes))
        starts = {index: at + (room - size) * share for index, (_, size) in enumerate(spans)}
    moves = (round(starts[index] - start) for index, (start, _) in enumerate(spans))
    return [QPointF(by, 0) if across else QPointF(0, by) for by in moves]
