"""Installations that cannot see the checkout, made in a second or so."""

import site
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).parents[2]


def uv(*words):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *map(str, words)], check=True)


def build_wheel(folder, project=ROOT):
    options = "--wheel", "--no-build-isolation", "--python", sys.executable
    uv("build", *options, "-o", folder, project)
    return next(folder.glob("*.whl"))


def new_environment(folder, *sources):
    """A virtual environment with these installed. Returns the folder of its programs."""
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/*/site-packages")
    # The dependencies, a gigabyte, are borrowed. The .pth file that points into the checkout is
    # not: Python reads such files only in real site folders.
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    install(folder / "bin", *sources)
    return folder / "bin"


def install(programs, *sources):
    options = "--no-deps", "--no-build-isolation", "--no-cache", "--python", programs / "python"
    uv("pip", "install", *options, *sources)
