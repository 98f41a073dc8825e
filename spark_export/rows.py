"""What of a logged row may leave the team: bounded numbers, and content only when asked for."""

import hashlib
import json
import math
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


def exportable(table: str, row: Row, content: bool) -> dict[str, Any]:
    result = dict(row)
    for column in _BOUNDS.keys() & result.keys():
        low, high = _BOUNDS[column]
        if (value := result[column]) is not None and not low <= value <= high:
            result[column] = None if math.isnan(value) else min(max(value, low), high)
    if result.get("amount") is not None:
        result["amount"] = float(result["amount"])
    if table == "actions":
        details = dict(result.pop("details", None) or {})
        for link in ("id", "re"):
            value = details.pop(link, None)
            result[link] = None if value is None else _encodable(str(value))
        if content and details:
            result["details"] = _encodable(json.dumps(details, ensure_ascii=False, default=str))
    return result


def _encodable(text: str) -> str:
    """JSON can spell half of a surrogate pair, and UTF-8 cannot."""
    return text.encode(errors="replace").decode()


def pseudonymous(row: Row) -> Row:
    """A name made from the id alone, so that every laptop's export gives the same one."""
    word = row["type"] if row["kind"] == "object" else row["kind"]
    tag = hashlib.sha256(row["id"].encode()).hexdigest()[:5].upper()
    return {**row, "name": f"{word.capitalize()} {tag}"}
