"""How far Muster looks for an LSL stream, on a LAN of namespaces that no packet can leave."""

import os
import sys
from pathlib import Path
from subprocess import PIPE

from tests.plugins.feed.feeding import feeding, numbers
from tests.support.processes import wait_until

SENDER = Path(__file__).parents[1] / "plugins/feed/lsl_sender.py"


def test_a_stream_is_sought_only_on_the_chosen_interfaces(hosts, tmp_path, monkeypatch):
    lan, (laptop, _) = hosts(2)
    (settings := tmp_path / "lsl_api.cfg").write_text("[multicast]\nResolveScope = link\n")
    monkeypatch.setenv("LSLAPICFG", os.fspath(settings))
    sender = lan.popen(1, [sys.executable, SENDER, "Cap"], stdin=PIPE, stdout=PIPE, bufsize=0)
    sender.stdout.readline()

    laptop.prefix.append("MUSTER_INTERFACES=lo")
    laptop.run("new", "Crew")
    before = lan.sent(0)
    said = laptop.attempt("feed", "EEG", "lsl:Cap", text=True).stderr
    assert "no such LSL stream on this laptop only" in said
    assert lan.sent(0) == before

    laptop.prefix[-1] = "MUSTER_INTERFACES=eth0"
    with feeding(laptop, "EEG", "lsl:Cap") as feed:
        sender.stdin.write(b"0 1.5\n")
        assert numbers(wait_until(feed.rows, "a sample"), "Fz (microvolts)") == [1.5]
        lan.partition([1])
        feed.hear("Reconnecting")
    assert f"sought on the network of {lan.address(0)}" in feed.said
