"""What of a logged row may leave the team: bounded numbers, and content only when asked for."""

import json
import math
from typing import Any

from spark_export import limits
from spark_export.pseudonyms import Pseudonyms, Row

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
    "step_s": (-limits.CLOCK_OFFSET_S, limits.CLOCK_OFFSET_S),
}


def exportable(
    table: str, row: Row, *, content: bool, pseudonyms: Pseudonyms | None
) -> dict[str, Any]:
    result = dict(pseudonyms.name(row) if pseudonyms and table == "names" else row)
    if pseudonyms:
        result.pop("member_name", None)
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
            result[link] = pseudonyms.link(text) if pseudonyms and text else text
        if content and details:
            details = pseudonyms.details(details) if pseudonyms else details
            result["details"] = _encodable(json.dumps(details, ensure_ascii=False, default=str))
    return result


def _encodable(text: str) -> str:
    """JSON can spell half of a surrogate pair, and UTF-8 cannot."""
    return text.encode(errors="replace").decode()
