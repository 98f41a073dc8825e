"""Markdown with its pictures and tables.

python tests/fuzz/fuzz_markdown.py -max_total_time=20
"""

import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["plugins.document", "markdown_it"]):
    from live_objects import MusterError
    from plugins.document.markdown_pictures import Pictures
    from plugins.document.markdown_reader import from_markdown

PIECES = ["![", "](", ")", "a.png", "../", "data:image/png;base64,iVBORw0KGgoA", "|", "-", "\n"]
PIECES += [
    "- ",
    "[ ] ",
    "> ",
    "# ",
    "<br>",
    "muster:" + "0" * 24,
    "%00",
    "|a|\n|-|\n",
    "![](a.png)",
]


def read(data):
    source = "".join(PIECES[byte % len(PIECES)] if byte > 127 else chr(byte) for byte in data)
    with suppress(MusterError):
        for line in from_markdown(source, Pictures(FOLDER).find):
            figures = [run for run in line.runs if "figure" in run.styles]
            assert not figures or figures == line.runs[:1] == line.runs


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        FOLDER = Path(folder)
        (FOLDER / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n")
        atheris.Setup(sys.argv, read)
        atheris.Fuzz()
