"""Parts of a file on a web server, at an address that this laptop's user typed."""

import re
from http.client import HTTPException
from urllib import request
from urllib.error import HTTPError
from urllib.parse import urlsplit

from live_objects import MusterError
from plugins.map.ground import limits

_RANGE = re.compile(r"bytes (\d{1,18})-(\d{1,18})/(\d{1,18})")
_HANDLERS = (  # with no others, a redirect cannot lead to a file or to FTP
    *(request.ProxyHandler, request.UnknownHandler, request.HTTPHandler, request.HTTPSHandler),
    *(request.HTTPDefaultErrorHandler, request.HTTPRedirectHandler, request.HTTPErrorProcessor),
)


class RemoteFile:
    """Messages name only the host, since an address may hold a key."""

    def __init__(self, address: str) -> None:
        try:
            parts = urlsplit(address := address.strip())
        except ValueError:
            parts = urlsplit("")
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise MusterError("Give the web address of a .pmtiles file, starting with https://.")
        self.address, self.host = address, parts.hostname
        self.name = parts.path.rpartition("/")[2].removesuffix(".pmtiles") or self.host
        self.size, self.etag = 0, ""
        self._opener = request.OpenerDirector()
        for handler in _HANDLERS:
            self._opener.add_handler(handler())

    def read(self, offset: int, length: int) -> bytes:
        headers = {"Range": f"bytes={offset}-{offset + length - 1}", "User-Agent": "Muster"}
        try:
            asked = request.Request(self.address, headers=headers)
            with self._opener.open(asked, timeout=limits.REQUEST_S) as reply:
                given = _RANGE.fullmatch(reply.headers.get("Content-Range", ""))
                if reply.status != 206 or not given or int(given[1]) != offset:
                    raise MusterError(
                        f"{self.host} does not send parts of this file (range requests). "
                        "Check that the address is that of a .pmtiles file."
                    )
                edition = int(given[3]), reply.headers.get("ETag", "")
                if self.size and edition != (self.size, self.etag):
                    raise MusterError(f"The map on {self.host} has just changed. Start again.")
                self.size, self.etag = edition
                data: bytes = reply.read(length)
        except HTTPError as error:
            error.close()
            raise MusterError(f"{self.host} answered {error.code} {error.reason:.60}.") from None
        except (ValueError, HTTPException) as error:
            raise MusterError(f"Cannot talk to {self.host}: {type(error).__name__}.") from None
        except OSError as error:
            cause = getattr(error, "reason", error)
            cause = getattr(cause, "strerror", None) or cause
            raise MusterError(f"Cannot reach {self.host}: {cause}.") from None
        if len(data) < min(length, self.size - offset):
            raise MusterError(f"The connection to {self.host} broke.")
        return data
