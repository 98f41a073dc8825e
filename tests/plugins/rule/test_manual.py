import ast
import re
from pathlib import Path

import pytest

from live_objects.testing import SimulatedTeam, until
from tests.support.virtual import on_virtual_time

DOCS = Path(__file__).parents[3] / "docs"


@on_virtual_time
@pytest.mark.parametrize(("page", "banner"), [("rules", "Open the vent"), ("alerts", "All clear")])
async def test_the_examples_in_the_manual_put_a_banner_before_a_teammate(page, banner):
    examples = re.findall(r"```python\n(.*?)```", (DOCS / f"{page}.md").read_text("utf-8"), re.S)
    async with SimulatedTeam(2) as crew:
        code = compile("".join(examples), page, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        await eval(code, {"team": crew[0]})
        await until(lambda: any(notice.text.startswith(banner) for notice in crew[1].notices))
