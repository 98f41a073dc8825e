"""Saving an object to a file: through one of its type's writers, or as a `.live` file."""

import asyncio
import uuid
from pathlib import Path

from live_objects import LiveObject, Writer, safe_file_name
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
        # Written beside its place and then renamed, so a failure leaves any older file whole.
        partial = path.with_name(f".{uuid.uuid4().hex}.part")
        try:
            with partial.open("wb") as file:
                async for chunk in context.team.write(obj, writer.format):
                    await asyncio.to_thread(file.write, chunk)
            partial.replace(path)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(path)) from error
        finally:
            partial.unlink(missing_ok=True)
    context.notify(f"Saved {path}")
