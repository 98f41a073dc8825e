"""`muster.log` in the profile: what went wrong and where in the code, for a bug report.

It is safe to attach, because it holds only text that is in some program's source. A message is
written without its arguments, and an exception without its message.
"""

import logging
import platform
import re
import time
import traceback
from contextlib import suppress
from pathlib import Path, PurePath

from live_objects import Profile

MOST_BYTES = 1 << 20
"""Then the file becomes `muster.log.1`, in place of the one before."""
_MOST_FRAMES = 40
_MOST_CAUSES = 5
_OURS = ("app", "live_objects", "plugins", "spark_export", "transport", "ui", "muster")


class LogFile(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        self.write(f"{record.levelname} {_origin(record)}", error)

    def write(self, heading: str, error: BaseException | None = None) -> None:
        from importlib import metadata

        moment = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        versions = f"Muster {metadata.version('muster')}, Python {platform.python_version()}"
        lines = [f"{moment} {heading} ({versions}, {platform.system()})"]
        for _ in range(_MOST_CAUSES):
            if error is not None:
                lines += _trace(error)
                error = error.__cause__ or error.__context__
        with suppress(OSError):  # there is no profile yet, or no room
            _append(Profile().home / "muster.log", "\n".join(lines) + "\n")


def _origin(record: logging.LogRecord) -> str:
    """Libraries and plugins may have put anything into a message, so only its place is kept."""
    place = f"{_short(record.pathname)}:{record.lineno}"
    if record.name.partition(".")[0] not in _OURS:
        return place
    return f"{place} {re.sub('%[a-z]', '…', str(record.msg))}"


def _trace(error: BaseException) -> list[str]:
    frames = traceback.extract_tb(error.__traceback__, -_MOST_FRAMES)
    places = [f"    {_short(frame.filename)}:{frame.lineno} {frame.name}" for frame in frames]
    return [f"  {type(error).__qualname__}", *places]


def _short(path: str) -> str:
    """Without the folders above the package, which may hold the user's name."""
    return "/".join(PurePath(path).parts[-2:])


def _append(path: Path, text: str) -> None:
    if path.exists() and path.stat().st_size > MOST_BYTES:
        path.replace(path.with_suffix(".log.1"))
    with path.open("a", encoding="utf-8", errors="replace") as file:
        file.write(text)
