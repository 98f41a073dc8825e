"""Saving an object to a file: through one of its type's writers, or as a `.live` file."""

from pathlib import Path

from live_objects import LiveObject, Past, Team, Writer, safe_file_name, wording
from live_objects._front_end import write_file
from ui import kit
from ui.context import WindowContext


async def export(context: WindowContext, object_id: str, writer: Writer | None) -> None:
    """Ask where, and save there. With no writer, save a `.live` file."""
    context = context if writer else context.live
    obj = await context.team.get(object_id)
    name, suffix = safe_file_name(obj.name), writer.suffix if writer else ".live"
    if not name.lower().endswith(suffix):
        name += suffix
    if when := _as_of(context.team):
        name = safe_file_name(f"{Path(name).stem}{when.replace(':', '.')}{Path(name).suffix}")
    if path := await kit.ask_save(context.window, f"Export “{obj.name}”{when}", name):
        context.jobs.start(save(context, obj, writer, path), f"Saving {path.name}")


async def save(context: WindowContext, obj: LiveObject, writer: Writer | None, path: Path) -> None:
    async with context.held_still() as team:
        if writer is None:
            await team.save_live(obj, path)
        else:
            await write_file(team.write(await team.get(obj.id), writer.format), path)
        context.live.notify(f"Saved {path}{_as_of(team)}")


def _as_of(team: Team) -> str:
    if not isinstance(team, Past):
        return ""
    how = f"as {team.seen_by.name} saw it" if team.seen_by else "as it was"
    return f" {how} at {wording.moment(team.time)}"
