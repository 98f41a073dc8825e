"""A device's address, `SCHEME://[NAME:PASSWORD@]HOST[:PORT]/PATH`, as people type it.

A password is typed as it is, so it may hold `/ ? # @`, at which a URL parser would cut it.
"""

import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from live_objects._errors import MusterError

_PLACE = re.compile(
    r"(?P<host>\[[0-9a-fA-F]*:[0-9a-fA-F]*:[\w:.%]+\]|[\w.-]+)(?::(?P<port>[0-9]{1,5}))?(?=[/?]|\Z)"
)
_SURELY_A_HOST = re.compile(r"\[.*|[0-9]+(?:\.[0-9]+){3}|localhost|.+\.local")


@dataclass(frozen=True)
class Address:
    scheme: str
    host: str
    port: int | None
    path: str = field(repr=False)
    """All that follows the port, as typed."""
    name: str = ""
    password: str = field(default="", repr=False)

    @classmethod
    def parse(cls, text: str, form: str) -> "Address":
        """A refusal shows the right `form`, and never repeats the text."""
        scheme, _, rest = text.partition(":")
        rest = rest.removeprefix("//")
        starts = [0, *(at.end() for at in re.finditer("@", rest))]
        places = [place for start in starts if (place := _PLACE.match(rest, start))]
        if places and places[0].start() == 0 and not places[0]["port"]:
            sure = places[:1]  # with no colon there is no password, so any @ is in the path
        else:
            sure = [each for each in places if _SURELY_A_HOST.fullmatch(each["host"])]
        if not sure and places and places[0].start() != starts[-1]:
            # A wrong guess would show the password, or send it to some other host.
            raise MusterError(
                "The address can be read in two ways. Write a / in the password as %2F, "
                "and an @ after the host as %40."
            )
        places = sure or places
        if not places or not 0 < int(places[0]["port"] or 1) < 65_536:
            raise MusterError(f"Write the address as {form}.")
        place = places[0]
        name, _, password = rest[: place.start()].removesuffix("@").partition(":")
        port = int(place["port"]) if place["port"] else None
        host, path = place["host"].strip("[]"), rest[place.end() :]
        return cls(scheme.lower(), host, port, path, unquote(name), unquote(password))

    @property
    def place(self) -> str:
        """The host and port, which are safe to show."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{host}:{self.port}" if self.port else host
