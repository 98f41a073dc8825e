"""liblsl's settings: the lab's own, narrowed to MUSTER_INTERFACES. It multicasts unless told."""

import configparser
import io
import os
from pathlib import Path

from live_objects import MusterError
from plugins.feed.sources.interfaces import HERE, allowed_addresses, outward

_FILES = ("lsl_api.cfg", "~/lsl_api/lsl_api.cfg", "/etc/lsl_api/lsl_api.cfg")  # in liblsl's order
# Its usual ones, less the broadcast address, which need not leave by the chosen interface.
_GROUPS = ("224.0.0.1", "224.0.0.183", "239.255.172.215")


class _Settings(configparser.ConfigParser):
    def optionxform(self, optionstr: str) -> str:
        return optionstr  # liblsl minds the case


def configuration() -> tuple[str, str]:
    """The text to give liblsl, and where it will then look for streams."""
    settings = _labs_own()
    scope = settings["multicast"].get("ResolveScope", "site")
    peers = settings["lab"].get("KnownPeers", "").strip("{} ").replace(",", " ").split()
    reach = "on the network"
    if allowed := allowed_addresses():
        away = outward(allowed)
        peers = peers if away else []
        away = [] if scope == "machine" else away
        # Written afresh: at any value that it dislikes, liblsl goes back to its defaults.
        settings["multicast"] = {
            "ResolveScope": (scope := "site" if away else "machine"),
            "Interfaces": _set(away or [HERE]),
            "AddressesOverride": _set([HERE, *(_GROUPS if away else ())]),
        }
        settings["ports"]["IPv6"] = "disable"
        reach = f"on the network of {', '.join(away)}" if away else reach
    if scope == "machine":
        # A query to the shared port reaches only one of this laptop's senders.
        settings["lab"]["KnownPeers"] = _set(list(dict.fromkeys([*peers, HERE])))
        reach = "on this laptop " + ("and its known peers" if outward(peers) else "only")
    settings["log"] = {"level": "-3"}  # or it writes to stderr
    settings.write(text := io.StringIO())
    return text.getvalue(), reach


def _labs_own() -> _Settings:
    settings = _Settings(interpolation=None, strict=False, inline_comment_prefixes=";")
    settings.read_dict({"multicast": {}, "lab": {}, "ports": {}})
    paths = (Path(os.path.expanduser(name)) for name in (os.environ.get("LSLAPICFG", ""), *_FILES))
    if path := next(filter(os.path.isfile, paths), None):
        try:
            lines = path.read_text("utf-8-sig", "replace").splitlines()
            settings.read_file(map(str.strip, lines), path.name)
        except (OSError, configparser.Error) as error:
            raise MusterError(f"Cannot read LSL's settings in {path}: {error}") from None
    return settings


def _set(addresses: list[str]) -> str:
    return "{" + ", ".join(addresses) + "}"
