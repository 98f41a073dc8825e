"""Saving an object to a file: through one of its type's writers, or as a `.live` file."""

from pathlib import Path

from live_objects import LiveObject, Writer, safe_file_name
from live_objects._front_end import write_file
from ui import kit
from ui.context import WindowContext


async def export(context: WindowContext, object_id: str, writer: Writer | None) -> None:
    """Ask where, and save there. With no writer, save a `.live` file."""
    obj = await context.team.get(object_id)
    name, suffix = safe_file_name(obj.name), writer.suffix if writer else ".live"
    if not name.lower().endswith(suffix):
        name += suffix
    if path := await kit.ask_save(context.window, f"Export “{obj.name}”", name):
        context.jobs.start(save(context, obj, writer, path), f"Saving {path.name}")


async def save(context: WindowContext, obj: LiveObject, writer: Writer | None, path: Path) -> None:
    if writer is None:
        await context.team.save_live(obj, path)
    else:
        await write_file(context.team.write(obj, writer.format), path)
    context.notify(f"Saved {path}")
