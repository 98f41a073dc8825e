"""Channels with a lifetime, as video uses them."""

import asyncio

import pytest

from tests.transport.crowd import gather, now, simulated
from transport import Gap, PeerDown, Priority
from transport.simulator import SimulatedLan

FRAME_BYTES = 10_000


async def play(source, frames, channel=1, size=FRAME_BYTES):
    sent = {}
    for _ in range(frames):
        frame = b"%*f" % (size, now())
        sent[frame] = now()
        assert source.network.publish(channel, frame, Priority.VIDEO, lifetime_s=0.3)
        await asyncio.sleep(1 / 30)
    return sent


def on_time(viewer, sent, within_s=0.05):
    timely = [m for m, at in viewer.arrivals() if at - sent.get(m.payload, -1e9) < within_s]
    return len(timely) / len(sent)


@pytest.mark.parametrize(("loss", "share"), [(0.05, 0.995), (0.15, 0.99), (0.27, 0.97)])
@simulated
async def test_frames_arrive_on_time_through_loss(loss, share):
    source, *viewers = await gather(SimulatedLan(1, loss, delay_s=0.001), 4)
    sent = await play(source, 200)
    for viewer in viewers:
        assert on_time(viewer, sent) >= share
        assert viewer.payloads() == [frame for frame in sent if frame in set(viewer.payloads())]


@simulated
async def test_parity_comes_with_loss_and_goes_with_it():
    lan = SimulatedLan(1)
    source, viewer = await gather(lan, 2)
    costs, rebuilt = [], []
    for loss in (0, 0.15, 0):
        lan.loss = loss
        await play(source, 240)
        before = lan.host("0").sent_bytes, viewer.link(source).lateral
        await play(source, 60)
        costs.append((lan.host("0").sent_bytes - before[0]) / 60 / FRAME_BYTES)
        rebuilt.append(viewer.link(source).lateral - before[1])
    assert costs[0] < 1.13 < 1.35 < costs[1]
    assert costs[2] < 1.13
    assert rebuilt[0] == rebuilt[2] == 0 < rebuilt[1]


@simulated
async def test_after_a_break_play_resumes_live_with_a_gap():
    lan = SimulatedLan(1)
    source, viewer, _ = await gather(lan, 3)
    await play(source, 10)
    lan.partition(["1"])
    missed = await play(source, 45)
    lan.heal()
    sent = await play(source, 30)
    assert set(viewer.of(Gap)) == {Gap(source.id, 1)}
    assert on_time(viewer, sent) > 0.9
    assert len(set(missed) & set(viewer.payloads())) <= 9


@pytest.mark.parametrize("switch_floods", [False, True])
@simulated
async def test_a_viewer_on_a_slow_link_costs_others_nothing_and_keeps_a_light_layer(switch_floods):
    lan = SimulatedLan(1)
    lan.floods = switch_floods
    source, slow, *quick = await gather(lan, 4, channels=(1, 2))
    lan.host("1").bits_per_s = 0.15 * FRAME_BYTES * 8 * 30
    lan.host("1").queue_s = 0.1
    sent = await play(source, 90)
    assert all(on_time(viewer, sent, 0.005) == 1 for viewer in quick)
    slow.network.unfollow(1)
    _, light = await asyncio.gather(play(source, 150), play(source, 150, channel=2, size=400))
    assert on_time(slow, dict(list(light.items())[60:]), 0.1) == 1
    assert not slow.of(PeerDown)


@simulated
async def test_a_large_frame_is_paced_through_a_shallow_queue():
    lan = SimulatedLan(1)
    source, viewer = await gather(lan, 2)
    lan.host("1").bits_per_s, lan.host("1").queue_s = 100e6, 0.005
    await play(source, 1, size=400_000)
    await asyncio.sleep(0.1)
    assert len(viewer.payloads()) == 1
    assert viewer.link(source).requested == 0
