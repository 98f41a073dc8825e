"""What of a logged row may leave the team: bounded numbers, and content only when asked for."""

import hashlib
import json
import math
import re
from collections.abc import Mapping
from typing import Any

from spark_export import limits

Row = Mapping[str, Any]

_BOUNDS: dict[str, tuple[float, float]] = {
    "time": (0, limits.TIME_US),
    "count": (0, limits.ACTION_COUNT),
    "actions": (0, limits.ACTION_COUNT),
    "clock": (0, 2**63 - 1),
    "sequence": (0, 2**63 - 1),
    "amount": (-1e100, 1e100),
    "rtt_s": (0.0, limits.CLOCK_OFFSET_S),
    "loss": (0.0, 1.0),
    "offset_s": (-limits.CLOCK_OFFSET_S, limits.CLOCK_OFFSET_S),
}


_NAMING_DETAILS = {"name", "path", "file", "source", "url", "channel", "member", "by", "to"}
_PATH = re.compile(r"[/~\\]|[A-Za-z]:[/\\]|\w+://")
# A random token or a digest names nobody. Kept, it still matches in an export with real names.
_TOKEN = re.compile(r"(auto)?[0-9a-f]{16,}")
# The tables find positions by these names.
_POSITION = ("lat", "lon")


def exportable(table: str, row: Row, *, content: bool, pseudonyms: bool) -> dict[str, Any]:
    result = dict(row)
    for column in _BOUNDS.keys() & result.keys():
        low, high = _BOUNDS[column]
        if (value := result[column]) is not None and not low <= value <= high:
            result[column] = None if math.isnan(value) else min(max(value, low), high)
    if result.get("amount") is not None:
        result["amount"] = float(result["amount"])
    if table == "actions":
        details = dict(result.pop("details", None) or {})
        result["automatic"] = details.pop("automatic", None) is True
        for link in ("id", "re"):
            value = details.pop(link, None)
            text = None if value in (None, "") else _encodable(str(value))
            # A plugin may make its ids of anything, such as the path of a file.
            if pseudonyms and text and not _TOKEN.fullmatch(text):
                text = _tag(text, 20)
            result[link] = text
        if content and details:
            details = _unnamed(details) if pseudonyms else details
            result["details"] = _encodable(json.dumps(details, ensure_ascii=False, default=str))
    return result


def _encodable(text: str) -> str:
    """JSON can spell half of a surrogate pair, and UTF-8 cannot."""
    return text.encode(errors="replace").decode()


def _unnamed(details: Row) -> dict[str, Any]:
    """The details without names and paths, or anything nested, which could hold either."""
    return {
        key: value
        for key, value in details.items()
        if isinstance(value, int | float)
        or (isinstance(value, str) and key not in _NAMING_DETAILS and not _PATH.match(value))
    }


def pseudonymous(row: Row) -> Row:
    """A name made from the id alone, so that every laptop's export gives the same one."""
    word = row["type"] if row["kind"] == "object" else row["kind"]
    units = row.get("units") and pseudonymous_channels(row["id"], row["units"])
    return {**row, "name": f"{word.capitalize()} {_tag(row['id'])}", "units": units}


def pseudonymous_channels(object: str, channels: Row) -> Row:
    return {
        name if name in _POSITION else f"Channel {_tag(f'{object}/{name}', 8)}": value
        for name, value in channels.items()
    }


def _tag(text: str, length: int = 5) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:length].upper()
