"""Putting one object inside another: `embed`."""

import re
from typing import Annotated, Any

import typer

from app.options import team_command
from live_objects import LiveObject, MusterError, NotFound, Team


@team_command
async def embed(
    team: Team,
    holder: Annotated[str, typer.Argument(metavar="HOLDER", help="A document or a chat.")],
    name: Annotated[str, typer.Argument(metavar="NAME", help="The object to show in it.")],
    view: Annotated[str, typer.Option(metavar="LABEL", help="Such as Plot or Gauge.")] = "",
    size: Annotated[str, typer.Option(metavar="WxH", help="In pixels, such as 600x300.")] = "",
    after: Annotated[
        str, typer.Option(metavar="TEXT", help="Below the first line with this, not at the end.")
    ] = "",
    remove: Annotated[bool, typer.Option("--remove", help="Take it out of a document.")] = False,
) -> None:
    """Show a live object inside a document, or send its card to a chat.

    Example: muster embed Briefing Pressure --view Gauge
    """
    await team.synced()
    outer, obj = await team.get(holder), await team.get(name)
    if outer.type == "chat" and not (size or after or remove):
        outer.show(obj, view=view)
    elif outer.type == "chat":
        raise MusterError("A card in a chat takes only --view, and cannot be taken back.")
    elif outer.type != "document" or outer.missing_plugin:
        raise MusterError(f"{outer.name} is a {outer.type}. Give a document or a chat first.")
    elif remove:
        _take_out(outer, obj)
    else:
        outer.embed(_position(outer, after), obj, view, _size(size))


def _take_out(document: Any, obj: LiveObject) -> None:
    if not (found := [each for each in document.embeds if each.object == obj.id]):
        raise NotFound(f"{obj.name} is not in {document.name}.")
    for each in found:
        document.remove_embed(each)


def _position(document: Any, after: str) -> int:
    if not after:
        return len(document.text)
    if (found := document.text.find(after)) < 0:
        raise NotFound(f"No line of {document.name} has “{after}”.")
    return int(document.line_at(found).end)


def _size(text: str) -> tuple[int, int] | None:
    if given := re.fullmatch(r"(\d{1,6})[x×](\d{1,6})", text):
        return int(given[1]), int(given[2])
    if text:
        raise MusterError(f"--size is a width and a height, such as 600x300, not {text}.")
    return None
