"""Saves what a plot shows: its rows as a file of data, or its picture."""

from collections.abc import Sequence
from contextlib import aclosing
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from live_objects import Excerpt, LiveObject, MusterError, Tile, safe_file_name
from plugins.feed.views.curves import Plotted
from plugins.feed.views.differences import Differences
from plugins.feed.views.zoom import Ends
from ui import kit

FORMATS = {"csv": "CSV", "parquet": "Parquet", "mcap": "MCAP"}


async def export_shown(
    source: LiveObject,
    plotted: Sequence[Plotted],
    differences: Differences,
    span: Ends,
    format: str,
    tile: Tile,
    parent: QWidget,
) -> None:
    if any(each.curve.shift for each in plotted):
        raise MusterError(
            "Some of these channels have dates, and others elapsed time. "
            "Set time zero first, so that they share one scale."
        )
    chosen: dict[LiveObject, list[str]] = {}
    for cache, column in dict.fromkeys((each.cache, each.channel.key.column) for each in plotted):
        chosen.setdefault(cache.source, []).append(cache.name(column))
    runs = {each.channel.key.run for each in plotted}
    name, kinds = safe_file_name(f"{source.name}.{format}"), f"{FORMATS[format]} (*.{format})"
    if path := await kit.ask_save(parent, "Export what is shown", name, kinds):
        excerpt = Excerpt(chosen, *span, into=source, runs=runs, extra=await differences.rows(span))
        try:
            await _write(source, excerpt, format, path)
        except OSError as error:
            raise MusterError(f"Could not write {path}: {error.strerror}.") from None
        tile.notify(f"Saved {path}")


async def _write(source: LiveObject, excerpt: Excerpt, format: str, path: Path) -> None:
    """A file that was there stays until the new one is whole."""
    with TemporaryDirectory(dir=path.parent, prefix=".muster-") as folder:
        with (part := Path(folder) / path.name).open("wb") as file:
            async with aclosing(excerpt.write(format)) as pieces:  # type: ignore[type-var]
                async for piece in pieces:
                    await source.offload(file.write, piece)
        part.replace(path)


def picture_of(view: QWidget, parts: Sequence[QWidget]) -> QImage:
    """Some of its widgets as they are now, at twice the size."""
    boxes = {
        part: part.rect().translated(part.mapTo(view, part.rect().topLeft()))
        for part in parts
        if not part.isHidden()
    }
    area = next(iter(boxes.values()))
    for box in boxes.values():
        area |= box
    picture = QImage(area.size() * 2, QImage.Format.Format_RGB32)
    picture.setDevicePixelRatio(2)
    picture.fill(view.palette().base().color())
    for part, box in boxes.items():
        offset = box.topLeft() - area.topLeft()
        QWidget.render(part, picture, offset, renderFlags=QWidget.RenderFlag.DrawChildren)
    return picture
