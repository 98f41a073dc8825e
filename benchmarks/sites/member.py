"""A member with a real profile, who shares or watches video, and writes or reads entries."""

import asyncio
import sys
import time

from benchmarks.sites.probe import obey
from benchmarks.video.node import Node
from live_objects import open_team
from live_objects.testing import until
from plugins.video.reception import Reception


class Member(Node):
    async def open(self, create=False):
        if create:
            self.team.create("feed", "feed")
        await super().open(create)
        self.feed, self.seen = await self.team.get("feed", timeout=60), []

    async def receive(self):
        """Note each frame that would decode."""
        self.reception = Reception(
            self.video.session, lambda chunk: self.seen.append((time.monotonic(), len(chunk.data)))
        )

    async def frames_since(self, begin):
        return [frame for frame in self.seen if frame[0] >= begin]

    async def write(self, count):
        """Twenty keystrokes and twenty rows a second."""
        for number in range(count):
            self.document.insert(number, str(number % 10))
            self.feed.append({"n": number})
            await asyncio.sleep(0.05)

    async def has_all(self, count):
        async def read_rows():
            rows = []
            async for series in self.feed.series(follow=True):
                rows += list(series.columns["n"])
                if len(rows) >= count:
                    break
            return rows

        try:
            await until(lambda: self.document.text == ("0123456789" * count)[:count], timeout=15)
            return await asyncio.wait_for(read_rows(), 15) == list(range(count))
        except TimeoutError:
            return False

    async def is_bridge(self):
        network = self.team._peer.network
        await until(lambda: len([site for site in network.status().sites if site.standby]) == 2)
        return network.status().sites[0].bridge == network.peer


async def main(home):
    async with open_team(home=home, port=7000) as team:
        await obey(Member(team))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
