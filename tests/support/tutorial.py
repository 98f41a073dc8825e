"""The code in a manual: today's, or that of the first release, which is never changed."""

import re
from pathlib import Path

TODAY = Path(__file__).parents[2]
FIRST = TODAY / "tests/api/first_manual"


def read(manual):
    """The files that docs/plugins.md replaces, by path, and then its other blocks."""
    page = (manual / "docs/plugins.md").read_text("utf-8")
    blocks = re.findall(r"(?:Replace `(\S+)`:\n\n)?```python\n(.*?)```", page, re.S)
    files = {path: code for path, code in blocks if path}
    return files, [code for path, code in blocks if not path]


def block(manual, containing):
    return next(code for code in read(manual)[1] if containing in code)


FILES = read(TODAY)[0]
