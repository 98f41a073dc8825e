"""Writing a new plugin project from the files in `template`."""

import keyword
import re
from collections.abc import Collection
from pathlib import Path
from string import Template

from live_objects import MusterError

NAME_CHARS = 60
_TEMPLATE = Path(__file__).with_name("template")
_FILES = {
    "pyproject.toml.in": "pyproject.toml",
    "README.md.in": "README.md",
    "gitignore.in": ".gitignore",
    "init.py.in": "$package/__init__.py",
    "model.py.in": "$package/model.py",
    "view.py.in": "$package/view.py",
    "test.py.in": "tests/test_$type.py",
}
# What the template's files import or define, and so cannot be the name of its class.
_IN_USE = {"Items", "LiveObject", "Plugin", "Task", "Tile", "View", "Writer", "Qt"}


def write_project(folder: Path, taken_types: Collection[str]) -> list[Path]:
    """Name the plugin after its folder, and return the files written."""
    names = _names(folder.resolve().name, taken_types)
    written = []
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise MusterError(f"{folder} already exists. Choose another name.")
        for source, target in _FILES.items():
            written.append(path := folder / Template(target).substitute(names))
            path.parent.mkdir(parents=True, exist_ok=True)
            text = Template((_TEMPLATE / source).read_text(encoding="utf-8")).substitute(names)
            path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise MusterError(f"{folder} cannot be written: {error.strerror}.") from error
    return written


def _names(name: str, taken_types: Collection[str]) -> dict[str, str]:
    if len(name) > NAME_CHARS or not re.fullmatch(
        r"[A-Za-z][A-Za-z0-9]*([-_. ][A-Za-z0-9]+)*", name
    ):
        raise MusterError(
            f"{name!r} cannot name a plugin. Use at most {NAME_CHARS} letters a to z, digits and "
            "hyphens, starting with a letter, such as kit-list."
        )
    words = re.split(r"[-_. ]", re.sub(r"(?<=[a-z])(?=[A-Z])", "-", name).lower())
    if words[0] == "muster" and words[1:] and words[1][0].isalpha():
        del words[0]
    kind, title = "_".join(words), "".join(map(str.capitalize, words))
    if kind in taken_types:
        raise MusterError(f"There is already a plugin or type called {kind}. Choose another name.")
    return {
        "type": kind,
        "package": f"muster_{kind}",
        "distribution": "-".join(["muster", *words]),
        "Class": f"{title}Object" if title in _IN_USE or keyword.iskeyword(title) else title,
        "label": " ".join(words).capitalize(),
    }
