import re
import subprocess
import sys
from pathlib import Path

from live_objects import Profile

ROOT = Path(__file__).parents[2]


async def test_the_examples_for_scripts_run(tmp_path):
    await Profile(tmp_path / "profile").create_team("Crew")
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/scripts.md").read_text(), re.S)
    printed = [
        subprocess.run([sys.executable, "-c", code], cwd=tmp_path, stdout=subprocess.PIPE).stdout
        for code in examples
    ]
    assert printed == [b"Search the north ridge\n", b"['east', 'north']\n"]


def test_every_link_between_pages_leads_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    prose = {page: re.sub(r"(?s)```.*?```|`.*?`", "", page.read_text()) for page in pages}
    links = [(page, to) for page in pages for to in re.findall(r"\]\(([^)#:]+)[)#]", prose[page])]
    assert len(links) > 10
    assert [(page.name, to) for page, to in links if not (page.parent / to).exists()] == []
