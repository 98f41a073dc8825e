import ast
import re
from pathlib import Path

from live_objects import Plugin
from live_objects.testing import SimulatedTeam, until
from tests.support.virtual import on_virtual_time

MANUAL = Path(__file__).parents[3] / "docs" / "claims.md"


@on_virtual_time
async def test_the_examples_in_the_manual_run(capsys):
    *scripts, types = re.findall(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.S)
    exec(types, made := {})
    async with SimulatedTeam(2, plugins=[Plugin(types=[made["Bus"], made["Record"]])]) as crew:
        code = compile("".join(scripts), MANUAL, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        await eval(code, {"team": crew[0]})
        assert capsys.readouterr().out.split("\n") == ["Member 0", "1 80.0", "true", ""]

        bus, record = crew[0].create("bus", "Bus"), crew[0].create("record", "Record")
        await crew.settle()
        assert await (await crew[1].get("Bus")).book("4A")
        assert not await bus.book("4A")
        (await crew[1].get("Record")).hear(7.5)
        await until(lambda: record.highest == 7.5)
