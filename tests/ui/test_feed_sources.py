"""A sensor's readings get in through the window."""

import socket

from PySide6.QtCore import QPointF

from live_objects.testing import until
from tests.plugins.feed.logs import columns
from tests.plugins.feed.test_mavlink import fix
from tests.plugins.feed.test_modbus import meter
from tests.plugins.feed.test_sources import free_port, send
from tests.ui.kit import files, pick, press
from ui.dialogs.preview import PreviewDialog
from ui.dialogs.source import SourceDialog


async def test_the_preview_shows_its_guesses_and_takes_an_encoding(user, tmp_path):
    rows = "".join(f"{t},{probe},21.5,café,007\n" for t in range(3) for probe in "AB")
    log = tmp_path / "barn.csv"
    log.write_bytes(f"time,id,temp (°C),place,tag\n{rows}".encode() + b"3,A,22,\xff,008\n")
    user.drop(files(log), QPointF(500, 300))
    dialog = await user.dialog(PreviewDialog)
    fields = dialog.form.fields
    assert fields["encoding"].placeholderText() == "cp1252  (guessed)"
    assert fields["device"].placeholderText() == "id  (guessed)"

    fields["encoding"].setText("utf-8")
    fields["numbers"].setText("tag")
    await until(dialog.go.isEnabled)
    assert dialog.sample.horizontalHeaderItem(2).text() == "temp (°C)"
    assert "1 bad character, shown as \ufffd, on line 8." in dialog.notes.toPlainText()
    press(dialog, "Add to the board")
    feed = (await user.tile("barn")).body.object
    await until(lambda: len(columns(feed).get("tag", ())) == 7)
    assert (columns(feed)["place"][0], columns(feed)["tag"][0]) == ("café", 7)


async def test_an_open_port_says_who_can_reach_it_for_as_long_as_it_is_open(user):
    tile = await user.put("feed", "Barn", 0, 0)
    pick(user.menu(tile), "Share from this laptop…")
    dialog = await user.dialog(SourceDialog)
    dialog.kinds.setCurrentText("This laptop")
    interval = dialog.form.fields["interval"]
    await until(lambda: interval.visibleRegion().boundingRect() == interval.rect())
    dialog.kinds.setCurrentText("UDP, from anybody on the network")
    assert dialog.spec.text() == "udp:0.0.0.0:9870"
    dialog.kinds.setCurrentText("UDP, from this laptop")
    dialog.spec.setText(f"udp:{(port := free_port(socket.SOCK_DGRAM))}")
    press(dialog, "Start sharing")
    (strip,) = (await until(lambda: user.window.strips.sharing)).values()
    send(port, "temp:20", "{")
    await until(lambda: "1 bad line skipped" in strip.words.text())
    assert f"UDP port {port} (open to this laptop only)" in strip.words.text()
    assert columns(tile.body.object) == {"temp": [20]}


async def choose(user, kind):
    tile = await user.put("feed", "Rig", 0, 0)
    pick(user.menu(tile), "Share from this laptop…")
    dialog = await user.dialog(SourceDialog)
    dialog.kinds.setCurrentText(kind)
    assert dialog.kinds.currentText() == kind
    return tile.body.object, dialog


async def test_a_vehicle_is_connected_from_the_window(user):
    feed, dialog = await choose(user, "MAVLink, by UDP from this laptop")
    offered = {dialog.kinds.itemText(n) for n in range(dialog.kinds.count())}
    assert offered >= {"TCP", "Lab Streaming Layer", "MAVLink, by TCP", "MAVLink, by serial port"}
    dialog.spec.setText(f"mavlink:udp:{(port := free_port(socket.SOCK_DGRAM))}")
    press(dialog, "Start sharing")
    (strip,) = (await until(lambda: user.window.strips.sharing)).values()
    send(port, fix())
    await until(lambda: "positions" in feed.offered())
    assert "open to this laptop only" in strip.words.text()


async def test_the_window_shows_both_word_orders_before_it_takes_one(user, monkeypatch):
    feed, dialog = await choose(user, "Modbus TCP")
    dialog.spec.setText(f"modbus://127.0.0.1:{(port := free_port(socket.SOCK_STREAM))}/7")
    dialog.form.fields["registers"].setText("flow=input:10:float32")
    said = []
    monkeypatch.setattr(dialog, "complain", said.append)

    with meter(port):
        press(dialog, "Start sharing")
        await until(lambda: said)
        assert "12.1 if high-first" in said[0]
        assert "--" not in said[0]
        dialog.form.fields["word-order"].setCurrentText("high-first")
        press(dialog, "Start sharing")
        await until(lambda: columns(feed).get("flow", [])[:1] == [12.1])
        (sharing,) = feed.team.sharing
        sharing.stop()
        await sharing.wait()
