"""The example plugins as real wheels, and wheels that differ from them in one way."""

import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

EXAMPLES = Path(__file__).parents[2] / "examples"


def build_example(name, folder):
    [path] = WheelBuilder(str(EXAMPLES / name)).build(directory=str(folder), versions=["standard"])
    return Path(path)


def altered(wheel, replace=(), add=()):
    """A copy with some words replaced, in its paths too, and with text added to some files."""
    with zipfile.ZipFile(wheel) as archive:
        files = {name: archive.read(name).decode() for name in archive.namelist()}
    for old, new in dict(replace).items():
        files = {name.replace(old, new): text.replace(old, new) for name, text in files.items()}
    for name, text in dict(add).items():
        files[name] = files.get(name, "") + text
    path = wheel.with_name(f"altered{len(list(wheel.parent.glob('*.whl')))}.whl")
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


def apart(name, folder):
    """Under a module name that the examples' own tests have not imported into this process."""
    module = name.replace("-", "_")
    return altered(build_example(name, folder), {f"muster_{module}": f"shared_{module}"})
