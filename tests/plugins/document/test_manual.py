import ast
import re
from pathlib import Path

MANUAL = Path(__file__).parents[3] / "docs" / "objects.md"


async def test_the_examples_in_the_manual_run(crew, tmp_path):
    photo = tmp_path / "clue.png"
    photo.write_bytes(b"\x89PNG\r\n\x1a\n")
    (folder := tmp_path / "saved").mkdir()
    examples = re.findall(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.S)
    code = compile("".join(examples), MANUAL, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    await eval(code, {"team": crew[0], "photo": photo, "folder": folder})
    made = {info.type for info in crew[0].objects()}
    assert made >= {"document", "table", "chat", "note", "image", "file"}
