"""Hides who, which and where from an export, alike on every laptop of a team."""

import hashlib
import hmac
import re
from collections.abc import Mapping
from typing import Any

Row = Mapping[str, Any]

_NAMING_DETAILS = {
    *("name", "path", "file", "source", "url", "channel", "member", "by", "to"),
    *("device", "sender", "address", "host", "topic", "subject"),
}
_PATH = re.compile(r"[/~\\]|[A-Za-z]:[/\\]|\w+://")
# A random token or a digest names nobody. Kept, it still matches in an export with real names.
_TOKEN = re.compile(r"(auto)?[0-9a-f]{16,}")
# Heights and headings too, since a route can be found again from either.
_PLACE = re.compile(
    r"latitude|longitude|easting|northing|altitude|elevation|heading|bearing|course|"
    r"(?<![a-z])(gps)?(lat|lon|lng|long|alt|ele|utm|mgrs|ecef)(deg|e7)?(?![a-z])",
    re.IGNORECASE,
)
# The tables find positions by these names.
_POSITION = ("lat", "lon")


def tells_place(name: str) -> bool:
    return bool(_PLACE.search(name))


def left_in(*, content: bool, positions: bool) -> str:
    """What an export with pseudonyms still tells, for whoever is about to pass it on."""
    hidden = "Names and devices are replaced" + ("" if positions else ", and positions left out")
    kept = [
        *(["exact positions"] if positions else []),
        *(["what people wrote, which may name anyone or anywhere"] if content else []),
        "times, roles and kinds of action",
        "sensors’ other numbers and units",
        "ids, by which a teammate can tell who is who",
    ]
    return f"{hidden}. Left in: {'; '.join(kept)}."


class Pseudonyms:
    """`secret` is the team's own, so that an outsider cannot confirm a guess at an address."""

    def __init__(self, secret: bytes, *, positions: bool) -> None:
        self._secret, self._positions = secret, positions

    def name(self, row: Row) -> Row:
        word = row["type"] if row["kind"] == "object" else row["kind"]
        tag = hashlib.sha256(row["id"].encode()).hexdigest()[:5].upper()
        units = row.get("units") and self.channels(row["id"], row["units"])
        return {**row, "name": f"{word.capitalize()} {tag}", "former": None, "units": units}

    def channels(self, object: str, channels: Row) -> Row:
        return {
            name if name in _POSITION else f"Channel {self._tag(f'{object}/{name}', 8)}": value
            for name, value in channels.items()
            if self._positions or not tells_place(name)
        }

    def device(self, device: str) -> str:
        return device and f"Device {self._tag(device, 8)}"

    def link(self, id: str) -> str:
        """A plugin may make its ids of anything, such as the path of a file."""
        return id if _TOKEN.fullmatch(id) else self._tag(id, 20)

    def details(self, details: Row) -> dict[str, Any]:
        """Without names, paths and places, or anything nested, which could hold them."""
        return {
            key: value
            for key, value in details.items()
            if isinstance(value, int | float)
            or (isinstance(value, str) and key not in _NAMING_DETAILS and not _PATH.match(value))
            if self._positions or not tells_place(key)
        }

    def _tag(self, text: str, length: int) -> str:
        digest = hmac.digest(self._secret, text.encode(errors="replace"), "sha256")
        return digest.hex()[:length].upper()
