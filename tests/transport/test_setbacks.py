"""What a sender does when a command, a path or a follower fails, or a backlog builds."""

import asyncio
from math import inf

import pytest

from tests.transport.crowd import gather, simulated, until
from transport import Priority
from transport.simulator import SimulatedLan


@pytest.mark.logs_errors
@simulated
async def test_a_command_that_fails_takes_no_other_with_it():
    sender, receiver = await gather(SimulatedLan(1), 2)
    network = sender.network
    network.publish(1, [object()], Priority.FEED)
    network.publish(1, b"after", Priority.EDIT)
    await until(lambda: receiver.payloads() == [b"after"], 2)
    assert network.status().refused == {"internal error": 1}
    assert network._offered == network._gone
    with pytest.raises(ValueError, match="lifetime"):
        network.publish(1, b"x", Priority.VIDEO, inf)


@pytest.mark.parametrize("size", [3, 8])
@simulated
async def test_a_lane_whose_multicast_address_goes_dead_still_delivers(size):
    lan = SimulatedLan(1)
    sender, *rest = await gather(lan, size)
    await asyncio.sleep(2)
    dead = sender.network.core.regions.group(1)
    lan.tap = lambda _, destination, __: destination != dead
    sent = [b"%1000d" % number for number in range(300)]
    for payload in sent:
        sender.network.publish(1, payload, Priority.EDIT)
    await until(lambda: all(peer.payloads() == sent for peer in rest), 5)
