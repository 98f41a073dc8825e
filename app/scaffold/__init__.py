"""Writing a new plugin project from the files in `template`."""

import os
import re
from collections.abc import Collection
from keyword import iskeyword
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
_IN_USE = re.compile(r"Items|LiveObject|Plugin|Task|Tile|View|Writer|KEY|Qt|Q[A-Z]\w+")


def write_project(folder: Path, taken_types: Collection[str]) -> list[Path]:
    """Name the plugin after its folder, and return the files written."""
    names = _names(os.path.basename(os.path.abspath(folder)), taken_types)
    written = []
    try:
        if folder.exists() and not _is_vacant(folder):
            raise MusterError(f"{folder} already exists, and is not empty. Choose another name.")
        for source, target in _FILES.items():
            written.append(path := folder / Template(target).substitute(names))
            path.parent.mkdir(parents=True, exist_ok=True)
            text = Template((_TEMPLATE / source).read_text(encoding="utf-8")).substitute(names)
            path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise MusterError(f"{folder} cannot be written: {error.strerror}.") from error
    return written


def _is_vacant(folder: Path) -> bool:
    """Hidden things such as .git and .venv may be there, unless they would be replaced."""
    return folder.is_dir() and all(
        each.name.startswith(".") and each.name not in _FILES.values() for each in folder.iterdir()
    )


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
        "Class": f"{title}Object" if _IN_USE.fullmatch(title) or iskeyword(title) else title,
        "label": " ".join(words).capitalize(),
    }
