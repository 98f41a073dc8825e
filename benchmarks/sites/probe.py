"""A bare peer, or one end of a TCP connection, that sends and times numbered messages.

It takes JSON commands on stdin and answers each on stdout. All hosts share one monotonic clock.
"""

import asyncio
import json
import struct
import subprocess
import sys
import time

from tests.support.sites import ROOT
from transport import MessageReceived, NetworkSettings, Priority, open_network

PORT = 7000
_HEAD = struct.Struct("!Id")
_SIZE = 1000


class Remote:
    """Starts a module on a host, and is then called with commands for it."""

    def __init__(self, lan, host, *arguments, module="benchmarks.sites.probe"):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.process = lan.popen(
            host, [sys.executable, "-m", module, *arguments], cwd=ROOT, **pipes
        )

    def __call__(self, *command):
        self.tell(*command)
        return self.answer()

    def tell(self, *command):
        print(json.dumps(command), file=self.process.stdin, flush=True)

    def answer(self):
        if not (line := self.process.stdout.readline()):
            raise RuntimeError("a host ended early")
        return json.loads(line)


class Probe:
    def __init__(self):
        self._heard = []

    async def open(self, *typed):
        settings = NetworkSettings(bytes(32), b"sites", PORT, [(host, PORT) for host in typed])
        self._network = await open_network(settings, self._on_events)
        self._network.follow(1)
        self._write = lambda payload: self._network.publish(1, payload, Priority.FEED)
        return self._network.peer.hex()

    async def listen(self):
        async def read(reader, _writer):
            while True:
                self._note(await reader.readexactly(_SIZE))

        self._server = await asyncio.start_server(read, port=PORT)

    async def connect(self, host):
        _, self._writer = await asyncio.open_connection(host, PORT)  # asyncio sets TCP_NODELAY
        self._write = self._writer.write

    async def up(self):
        return len(self._network.status().links)

    async def posts(self):
        """Each site's bridge and standby."""
        sites = self._network.status().sites
        return [[each and each.hex() for each in (site.bridge, site.standby)] for site in sites]

    async def send(self, count, per_s):
        start = time.monotonic()
        for number in range(count):
            await asyncio.sleep(start + number / per_s - time.monotonic())
            self._write(_HEAD.pack(number, time.monotonic()).ljust(_SIZE))

    async def count(self):
        return len(self._heard)

    async def take(self):
        """Each message's number and delay, since the last call."""
        heard, self._heard = self._heard, []
        return heard

    def _on_events(self, events):
        for event in events:
            if isinstance(event, MessageReceived):
                self._note(event.payload)

    def _note(self, payload):
        number, sent = _HEAD.unpack_from(payload)
        self._heard.append((number, time.monotonic() - sent))


async def obey(node):
    while line := await asyncio.to_thread(sys.stdin.readline):
        command, *arguments = json.loads(line)
        print(json.dumps(await getattr(node, command)(*arguments)), flush=True)


if __name__ == "__main__":
    asyncio.run(obey(Probe()))
