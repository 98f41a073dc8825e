"""Muster in a Linux desktop's menu of applications."""

import os
import re
import sys
from importlib import resources
from pathlib import Path

from live_objects import MusterError

_ENTRY = """\
[Desktop Entry]
Type=Application
Name=Muster
GenericName=Shared boards
Comment=Live documents, maps, sensors and video for a team on one network
Exec={command}
Icon=muster
Terminal=false
Categories=Network;
Keywords=team;board;map;sensor;offline;
StartupWMClass=muster
"""


def install() -> Path:
    entry, icon = _paths()
    command = f"{_quoted(sys.executable)} -P -m app"
    picture = resources.files("ui").joinpath("art", "muster.svg").read_bytes()
    try:
        for path, data in ((icon, picture), (entry, _ENTRY.format(command=command).encode())):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
    except OSError as error:
        raise MusterError(f"Cannot write {error.filename}: {error.strerror}.") from None
    return entry


def remove() -> None:
    for path in _paths():
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            raise MusterError(f"Cannot remove {path}: {error.strerror}.") from None


def _paths() -> tuple[Path, Path]:
    if os.name == "nt" or sys.platform == "darwin":
        raise MusterError("This adds Muster to the menu of a Linux desktop only.")
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    return data / "applications/muster.desktop", data / "icons/hicolor/scalable/apps/muster.svg"


def _quoted(word: str) -> str:
    """The format escapes twice: once as a shell would, and once for its own strings."""
    escaped = re.sub(r'(["`$\\])', r"\\\1", word)
    return '"' + escaped.replace("\\", "\\\\").replace("%", "%%") + '"'
