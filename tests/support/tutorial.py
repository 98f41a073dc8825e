"""The code in docs/plugins.md."""

import re
from pathlib import Path

_PAGE = Path(__file__).parents[2] / "docs/plugins.md"
_BLOCKS = re.findall(
    r"(?:Replace `(\S+)`:\n\n)?```python\n(.*?)```", _PAGE.read_text("utf-8"), re.S
)

FILES = {path: code for path, code in _BLOCKS if path}
UPGRADE, ADDITIONS = (code for path, code in _BLOCKS if not path)
