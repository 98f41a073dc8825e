"""Muster in a Linux desktop's menu of applications, and as what opens its `.live` files."""

import os
import re
import shutil
import subprocess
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
Exec={command} open %f
Icon=muster
Terminal=false
Categories=Network;
Keywords=team;board;map;sensor;offline;
StartupWMClass=muster
MimeType=application/x-muster-live;
"""
_TYPE = """\
<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-muster-live">
    <comment>Muster board or live object</comment>
    <icon name="muster"/>
    <glob pattern="*.live"/>
    <magic><match type="string" offset="0" value="Muster live object, version "/></magic>
  </mime-type>
</mime-info>
"""


def install() -> Path:
    entry, icon, kind = _paths()
    command = f"{_quoted(sys.executable)} -P -m app"
    picture = resources.files("ui").joinpath("art", "muster.svg").read_bytes()
    files = {icon: picture, kind: _TYPE.encode(), entry: _ENTRY.format(command=command).encode()}
    try:
        for path, data in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
    except OSError as error:
        raise MusterError(f"Cannot write {error.filename}: {error.strerror}.") from None
    _tell_desktop()
    return entry


def remove() -> None:
    for path in _paths():
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            raise MusterError(f"Cannot remove {path}: {error.strerror}.") from None
    _tell_desktop()


def _tell_desktop() -> None:
    """It reads only the indexes that these tools write."""
    entry, _, kind = _paths()
    indexes = {"update-mime-database": kind.parent.parent, "update-desktop-database": entry.parent}
    for name, folder in indexes.items():
        if (tool := shutil.which(name)) and folder.is_dir():
            subprocess.run([tool, folder], capture_output=True)


def _paths() -> tuple[Path, Path, Path]:
    if os.name == "nt" or sys.platform == "darwin":
        raise MusterError("This adds Muster to the menu of a Linux desktop only.")
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    icon = data / "icons/hicolor/scalable/apps/muster.svg"
    return data / "applications/muster.desktop", icon, data / "mime/packages/muster.xml"


def _quoted(word: str) -> str:
    """The format escapes twice: once as a shell would, and once for its own strings."""
    escaped = re.sub(r'(["`$\\])', r"\\\1", word)
    return '"' + escaped.replace("\\", "\\\\").replace("%", "%%") + '"'
