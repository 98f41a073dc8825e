"""Lab Streaming Layer, from pylsl's own outlet. liblsl is set up once, so only in subprocesses."""

import configparser
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import pytest

from plugins.feed.sources import lsl_config
from tests.plugins.feed.feeding import feeding, numbers
from tests.plugins.feed.test_sources import free_port
from tests.support.processes import wait_until


@pytest.fixture(autouse=True)
def settings(tmp_path, monkeypatch):
    """Keeps LSL on this machine, and on ports of the test's own."""
    shared, first = free_port(socket.SOCK_DGRAM), min(free_port(socket.SOCK_STREAM), 65_000)
    (path := tmp_path / "lsl_api.cfg").write_text(
        "[multicast]\nResolveScope = machine\nInterfaces = {127.0.0.1}\n"
        f"[ports]\nIPv6 = disable\nMulticastPort = {shared}\nBasePort = {first}\nPortRange = 4\n"
        f"[lab]\nSessionID = test{shared}\n"
    )
    monkeypatch.setenv("LSLAPICFG", str(path))
    return path


@contextmanager
def outlet(*words):
    argv = sys.executable, Path(__file__).with_name("lsl_sender.py"), *words
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as sender:
        sender.stdout.readline()
        yield sender.stdin.write


def times(rows):
    return [datetime.fromisoformat(row["time"]).timestamp() for row in rows]


def test_samples_are_on_the_teams_clock_and_outlast_their_sender(laptop):
    with outlet("Cap") as push, feeding(laptop, "EEG", "lsl:Cap") as feed:
        before = time.time()
        push(b"100 1.5\n")
        (at,) = times(wait_until(feed.rows, "a sample"))
        assert before - 100.1 < at < time.time() - 99.9
        push.__self__.close()
        feed.hear("Reconnecting")
        with outlet("Cap") as push:
            push(b"0 2.5\n")
            wait_until(lambda: len(feed.rows()) == 2, "another")
    assert numbers(feed.rows(), "Cz (microvolts)") == [1.5, 2.5]
    assert "sought on this laptop only" in feed.said
    assert "liblsl" not in feed.said


def test_one_of_several_streams_is_chosen_and_may_keep_a_clock_of_its_own(laptop):
    with outlet("Cap"), outlet("Cues", "text") as push:
        said = laptop.attempt("feed", "Cues", "lsl", text=True).stderr
        assert "Several LSL streams fit: “Cap”" in said
        with feeding(laptop, "Cues", "lsl:type=Markers") as feed:
            before = time.time()
            push(b"-1e9 start\n")
            rows = wait_until(feed.rows, "a marker")
    assert rows[0]["channel 1"] == "start"
    assert before - 0.1 < times(rows)[0] < time.time()
    assert "not on LSL's clock" in feed.said


@pytest.mark.parametrize(
    ("allowed", "scope", "targets", "interfaces", "reach"),
    [
        (["127.0.0.1"], "site", 1, "{127.0.0.1}", "on this laptop only"),
        (["192.0.2.7"], "site", 4, "{192.0.2.7}", "on the network of 192.0.2.7"),
        (["192.0.2.7"], "machine", 1, "{127.0.0.1}", "on this laptop and its known peers"),
        ([], "site", 0, None, "on the network"),
    ],
)
def test_the_labs_settings_are_narrowed_and_never_widened(
    settings, monkeypatch, allowed, scope, targets, interfaces, reach
):
    settings.write_text(
        f"[multicast]\n  ResolveScope = {scope}\n[lab]\nSessionID = a\nKnownPeers = {{192.0.2.9}}\n"
    )
    monkeypatch.setattr(lsl_config, "allowed_addresses", lambda: allowed)
    text, said = lsl_config.configuration()
    (given := configparser.ConfigParser()).read_string(text)
    assert (said, given["multicast"].get("Interfaces")) == (reach, interfaces)
    assert len(given["multicast"].get("AddressesOverride", "").split()) == targets
    assert ("192.0.2.9" in text) == (reach != "on this laptop only")
    assert "SessionID = a" in text
