"""A peer in another process, which answers one question for each line that it is sent."""

import asyncio
import json
import sys

from tests.transport.crowd import Peer
from transport import PeerUp, Priority, open_network


async def main(settings):
    settings["peers"] = [tuple(address) for address in settings.get("peers", [])]
    peer = await Peer.open(open_network, **settings)
    network = peer.network
    questions = {
        "up": lambda: len(peer.up),
        "arrivals": lambda: len(peer.of(PeerUp)),
        "advertised": lambda: len(network._mdns._found),
        "say": lambda size: network.publish(1, bytes(size), Priority.EDIT),
        "heard": lambda: [len(payload) for payload in peer.payloads()],
        "interfaces": lambda: network.status().interfaces,
        "refused": lambda: network.status().refused,
        "links": lambda: [
            [each.address, each.multicast] for each in network.status().links.values()
        ],
    }
    while line := await asyncio.to_thread(sys.stdin.readline):
        name, *arguments = json.loads(line)
        print(json.dumps(questions[name](*arguments)), flush=True)


if __name__ == "__main__":
    asyncio.run(main(json.loads(sys.argv[1])))
