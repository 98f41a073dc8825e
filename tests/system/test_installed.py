"""The demo, run from an installation that cannot see the checkout."""

import os
import subprocess

import pytest

from tests.support.installing import ROOT, build_wheel, new_environment


def test_git_installs_the_same_files_as_the_wheel(tmp_path):
    """So the demo below speaks for both. A new file fails this until it is committed."""
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")

    def installed(name, source):
        programs = new_environment(tmp_path / name, source)
        (record,) = programs.parent.glob("lib/*/site-packages/muster-*/RECORD")
        paths = {line.partition(",")[0] for line in record.read_text().splitlines()}
        return {path for path in paths if ".dist-info" not in path}

    from_git = installed("git", f"git+{ROOT.as_uri()}")
    assert from_git == installed("wheel", build_wheel(tmp_path))
    assert {"../../../bin/muster", "ui/art/muster.svg", "live_objects/py.typed"} < from_git


def test_the_headless_demo_writes_its_report(tmp_path):
    programs = new_environment(tmp_path / "venv", build_wheel(tmp_path))

    (elsewhere := tmp_path / "elsewhere/app").mkdir(parents=True)
    (elsewhere / "__init__.py").write_text("raise SystemExit('the user has an app of their own')")
    clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def run(*argv):
        done = subprocess.run(argv, cwd=elsewhere.parent, env=clean, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert "Traceback" not in done.stderr
        return done.stdout

    found = run(programs / "python", "-c", "import plugins; print(plugins.__file__)")
    assert found.startswith(str(programs.parent))
    run(programs / "muster", "demo", "--headless", "--out", "out")
    report = (elsewhere.parent / "out/report.html").read_text()
    assert all(word in report for word in ("Planning", "Vehicle", "Briefing", "Weather"))
