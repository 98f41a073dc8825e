"""What Muster leaves on a laptop besides its teams: a log file, a desktop entry, completion."""

import configparser
import logging
import os
import subprocess
import sys

import pytest

from app import desktop_entry, log_file
from tests.support.processes import MUSTER, Laptop


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.setenv("MUSTER_HOME", str(tmp_path))

    def write(name, message, *arguments, error=None):
        trace = error and (type(error), error, error.__traceback__)
        record = logging.LogRecord(name, logging.ERROR, __file__, 7, message, arguments, trace)
        log_file.LogFile().emit(record)
        return (tmp_path / "muster.log").read_text()

    return write


def test_the_log_says_where_a_fault_was_and_holds_nothing_of_the_teams(log):
    secret = "the north " + "ridge"
    try:
        raise KeyError(secret) from ValueError(secret)
    except KeyError as error:
        log("muster", "The rule %s stopped", secret, error=error)
    text = log("asyncio", f"Exception in callback show({secret})")
    assert all(part in text for part in ("The rule … stopped", "KeyError", "ValueError"))
    assert "app/test_laptop.py:7" in text
    assert "ridge" not in text
    assert os.getcwd() not in text


def test_the_log_is_bounded(log, tmp_path, monkeypatch):
    monkeypatch.setattr(log_file, "MOST_BYTES", 500)
    assert max(len(log("muster", "Again")) for _ in range(40)) < 700
    assert {path.name for path in tmp_path.iterdir()} == {"muster.log", "muster.log.1"}


def test_a_command_logs_into_the_profile_that_it_was_given(tmp_path):
    (tmp_path / "settings.json").write_text("[")
    done = Laptop(tmp_path / "other").attempt("new", "Crew", "--home", tmp_path)
    assert done.returncode == 0, done.stderr
    assert "is not a JSON object" in (tmp_path / "muster.log").read_text()


def test_the_desktop_entry_starts_this_python_wherever_it_is(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setattr(sys, "executable", "/opt/100% $pure/python")
    entry = configparser.ConfigParser(interpolation=None)
    entry.read(desktop_entry.install())
    assert entry["Desktop Entry"]["Exec"] == r'"/opt/100%% \\$pure/python" -P -m app open %f'
    assert entry["Desktop Entry"]["MimeType"] == "application/x-muster-live;"
    assert '<glob pattern="*.live"/>' in (tmp_path / "mime/packages/muster.xml").read_text()
    assert len(list(tmp_path.rglob("muster.*"))) == 3
    Laptop(tmp_path / "profile").run("desktop", "--remove")
    assert not list(tmp_path.rglob("muster.*"))


def test_a_shell_can_complete_a_plugins_flag():
    line = {"COMP_WORDS": "muster feed Rig - --del", "COMP_CWORD": "4"}
    environment = dict(os.environ, _MUSTER_COMPLETE="complete_bash", **line)
    assert subprocess.check_output([MUSTER], env=environment).split() == [b"--delimiter"]
