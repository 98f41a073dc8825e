"""Real sockets, on loopback only."""

import asyncio
import os
import socket
import threading

import pytest

from tests.support.processes import wait_until
from tests.transport.crowd import Peer, acquainted, until
from transport import (
    NetworkError,
    PeerDown,
    PreAuthReply,
    PreAuthRequest,
    Priority,
    limits,
    open_network,
)
from transport.protocol import wire
from transport.sockets import driver, shortcut, udp
from transport.sockets.event_queue import EventQueue


@pytest.fixture
async def peer():
    opened, ours = [], os.urandom(8)

    async def open_peer(team=ours, **settings):
        opened.append(await Peer.open(open_network, team=team, interfaces=["lo"], **settings))
        return opened[-1]

    yield open_peer
    for each in opened:
        await each.network.close()
    await until(lambda: not any(t.name.startswith("muster-") for t in threading.enumerate()))


@pytest.mark.parametrize("linux", [True, False], ids=["with offloads", "portable"])
async def test_peers_on_one_host_exchange_everything_through_loss(peer, linux, monkeypatch):
    monkeypatch.setattr(udp, "LINUX", linux and udp.LINUX)
    sender, clean, lossy = peers = [await peer() for _ in range(3)]
    await acquainted(peers)
    lossy.network.impair(0.1)
    sent = [os.urandom(size) for size in [0, 1 << 19, *[1000] * 200, *[30] * 2000]]
    for payload in sent:
        assert sender.network.publish(1, payload, Priority.FEED)
        assert sender.network.send(clean.id, payload, Priority.BULK)
    await until(lambda: len(clean.payloads()) + len(lossy.payloads()) == 3 * len(sent), 60, 0.05)
    assert clean.payloads(channel=1) == clean.payloads(channel=None) == lossy.payloads() == sent
    assert lossy.link(sender).lateral + lossy.link(sender).requested > 0
    assert sender.network.status().interfaces == ["lo"]
    await sender.network.close()
    await until(lambda: PeerDown(sender.id, left=True) in clean.events)


async def test_closing_does_not_wait_for_the_next_look_at_the_interfaces(peer, monkeypatch):
    monkeypatch.setattr(driver, "_SCAN_S", 3600)
    network = (await peer()).network
    await until(lambda: network._asleep_until and not network._commands)
    monkeypatch.setattr(network._core, "deadline", lambda: float("inf"))
    network._commands.append((None, lambda: None, ()))  # one wake-up brings this and the stop
    network._stop.set()
    network._wake_thread()
    network._thread.join(10)
    stuck = network._thread.is_alive()
    network._wake_thread()
    assert not stuck


async def test_a_stalled_application_makes_the_sender_wait_and_loses_nothing(peer, monkeypatch):
    monkeypatch.setattr(limits, "UNREAD_BYTES", 100_000)
    sender, receiver = peers = [await peer(), await peer()]
    await acquainted(peers)
    for _ in range(60):
        sender.network.send(receiver.id, bytes(100_000), Priority.BULK)

    def polls_in_vain():
        with sender.network._lock:
            return any(flow._retries > 4 for flow in sender.network._core.sending.owing())

    # These waits block the event loop, which is the stall.
    context = receiver.network._core.context
    wait_until(lambda: context.unread_bytes > 100_000 and polls_in_vain(), "the sender to wait")
    assert context.unread_bytes < 3_000_000
    await until(lambda: len(receiver.payloads()) == 60)


async def test_an_idle_loop_reads_for_itself_and_a_blocked_one_is_relieved(peer, monkeypatch):
    for name, value in (("_STREAK", 0), ("_LATE_S", 60), ("_LEASE_S", 60)):  # on a busy machine too
        monkeypatch.setattr(shortcut, name, value)
    sender, receiver = peers = [await peer(), await peer()]
    await acquainted(peers)
    network, readers, sent = receiver.network, set(), []
    receive = network._core.receive

    def note_reader(*arrival):
        readers.add(threading.current_thread())
        receive(*arrival)

    def publish():
        sent.append(b"%d" % len(sent))
        sender.network.publish(1, sent[-1], Priority.EDIT)

    network._core.receive = note_reader
    await until(lambda: publish() or threading.main_thread() in readers)
    readers.clear()
    wait_until(lambda: publish() or readers, "relief")
    assert readers == {network._thread}
    await until(lambda: receiver.payloads() == sent)


async def test_an_application_that_cannot_keep_up_still_runs_its_other_work(peer):
    sender, receiver = peers = [await peer(), await peer()]
    await acquainted(peers)
    network, turns = receiver.network, []

    def never_finished(events):
        if not turns:
            sender.network.publish(1, b"more", Priority.EDIT)
            wait_until(lambda: network._event_queue.waiting, "the next message")

    network._on_events = lambda events: (loop.call_soon(turns.append, 1), never_finished(events))
    loop = asyncio.get_running_loop()
    sender.network.publish(1, b"first", Priority.EDIT)
    await until(lambda: turns)


async def test_a_joiner_with_no_key_is_answered(peer):
    member, joiner, key = await peer(), await peer(key=None, team=b""), os.urandom(32)
    member.network.set_pre_auth_keys([key])
    await until(
        lambda: joiner.network.pre_auth_request(key, b"let me in") or member.of(PreAuthRequest),
        step=0.05,
    )
    member.network.pre_auth_reply(member.of(PreAuthRequest)[0], b"welcome")
    await until(lambda: joiner.of(PreAuthReply))
    address = ("127.0.0.1", member.network.status().port)
    assert joiner.of(PreAuthReply) == [PreAuthReply(key, address, b"welcome")]


async def test_mdns_finds_a_teammate_whose_multicast_is_not_heard(peer):
    key = os.urandom(32)
    await acquainted([await peer(team=os.urandom(8), key=key) for _ in range(2)], timeout=60)


async def test_a_typed_address_works_and_one_outside_the_interfaces_is_refused(peer):
    first = await peer()
    typed = [("localhost", first.network.status().port), ("laptop.invalid", 7000)]
    second = await peer(team=b"another group", peers=typed)
    await acquainted([first, second])
    assert second.network.status().refused["host name, while interfaces are confined"] == 1


async def test_stray_datagrams_are_counted_and_harmless(peer):
    only = await peer()
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as stray:
        stray.bind(("127.0.0.1", 0))
        for junk in (b"", b"Mu", wire.PREFIX + b"\1", bytes(60_000)):
            stray.sendto(junk, ("127.0.0.1", only.network.status().port))
    await until(lambda: only.network.status().refused.get("malformed") == 4)
    await acquainted([only, await peer()])


async def test_what_cannot_be_opened_says_why(peer):
    with pytest.raises(NetworkError, match=r"no network interface named 'eht0'.*lo"):
        await Peer.open(open_network, interfaces=["eht0"])
    port = (await peer()).network.status().port
    with pytest.raises(NetworkError, match=f"Port {port} is in use"):
        await peer(port=port)
    with pytest.raises(NetworkError, match="70000 is not a port"):
        await peer(port=70_000)


async def test_closing_at_once_and_twice_is_harmless(peer):
    network = (await peer()).network
    await network.close()
    await network.close()
    assert not network.send(bytes(8), b"", Priority.EDIT)


def test_a_loop_with_slow_work_of_its_own_still_gives_a_backlog_half_its_time():
    clock, posted = [0.0], []

    def deliver(*_):
        clock[0] += 1 / 1024

    queue = EventQueue(deliver, posted.append, lambda _: None, lambda: clock[0])
    queue.waiting += [([], 0)] * 200
    queue.run_soon()

    def delivered_after(other_work_s):
        clock[0] += other_work_s
        before = len(queue.waiting)
        posted.pop()()
        return before - len(queue.waiting)

    assert [delivered_after(s) for s in (1, 0, 20 / 1024, 1, 0)] == [6, 6, 20, 52, 6]
