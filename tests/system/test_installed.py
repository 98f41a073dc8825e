"""The demo, run from an installation that cannot see the checkout."""

import os
import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def uv(*words):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *map(str, words)], check=True)


def from_a_wheel(folder):
    uv("build", "--wheel", "--no-build-isolation", "--python", sys.executable, "-o", folder, ROOT)
    return next(folder.glob("*.whl"))


def from_git(_folder):
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [from_a_wheel, from_git])
def test_the_headless_demo_writes_its_report(source, tmp_path):
    environment = tmp_path / "venv"
    venv.create(environment, symlinks=True)
    (packages,) = environment.glob("lib/*/site-packages")
    # The dependencies, a gigabyte, are borrowed. The .pth file that points into the checkout is
    # not: Python reads such files only in real site folders.
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    python = environment / "bin/python"
    options = "--no-deps", "--no-build-isolation", "--no-cache", "--python", python
    uv("pip", "install", *options, source(tmp_path))

    (elsewhere := tmp_path / "elsewhere/app").mkdir(parents=True)
    (elsewhere / "__init__.py").write_text("raise SystemExit('the user has an app of their own')")
    clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def run(*argv):
        done = subprocess.run(argv, cwd=elsewhere.parent, env=clean, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert "Traceback" not in done.stderr
        return done.stdout

    assert run(python, "-c", "import plugins; print(plugins.__file__)").startswith(str(packages))
    run(environment / "bin/muster", "demo", "--headless", "--out", "out")
    report = (elsewhere.parent / "out/report.html").read_text()
    assert all(word in report for word in ("Planning", "Vehicle", "Briefing", "Weather"))
