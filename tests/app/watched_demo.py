"""`muster demo`, as a process that prints a line as each thing that it promises reaches the screen.

It then tries the network's control, unless given `--glance`, and closes the window.
"""

import asyncio
import sys
import traceback

import app.demo.window
from app.cli import main

GLANCE = "--glance" in sys.argv


async def until(condition):
    while not (value := condition()):
        await asyncio.sleep(0.05)
    return value


async def changes(measure):
    first = await until(measure)
    await until(lambda: measure() != first)


class WatchedShow(app.demo.window.Show):
    async def run(self):
        watching = asyncio.ensure_future(self.watch())
        try:
            await super().run()
        finally:
            watching.cancel()

    async def watch(self):
        try:
            await until(lambda: self.window and self.window.boards.page)
            print("window", flush=True)
            await asyncio.gather(*map(self.see, ("map", "plot", "video", "typing", "alarm")))
            if not GLANCE:
                await self.see("loss")
                await self.see("cut")
        except Exception:
            traceback.print_exc()
        self.window.close()

    async def see(self, thing):
        await getattr(self, thing)()
        print(thing, flush=True)

    async def part(self, tile_name, kind):
        """A widget, by its class's name, once it is in sight."""
        from PySide6.QtWidgets import QWidget

        page = self.window.boards.page
        [tile] = [tile for tile in page.stage.tiles.values() if tile.look.name == tile_name]
        await until(lambda: tile.body and tile.body.view and page.canvas.sight.contains(tile.frame))

        def found():
            return [w for w in tile.body.findChildren(QWidget) if type(w).__name__ == kind]

        return (await until(found))[0]

    async def map(self):
        scenery = (await self.part("Search area", "MapCanvas")).scenery
        await until(lambda: any(base.ready for base in scenery.bases))
        await changes(lambda: [tracker.position for tracker in scenery.trackers if tracker.live])
        area = await self.window.context.team.get("Search area")
        await changes(lambda: [each for each in area.features.values() if each.name == "Dog team"])

    async def plot(self):
        chart = await self.part("Briefing", "Chart")
        await changes(lambda: chart.scales and chart.end)

    async def video(self):
        painted = []
        (await self.part("Vehicle camera", "Screen")).painted.connect(lambda _: painted.append(1))
        await changes(lambda: len(painted))

    async def typing(self):
        page = await self.part("Briefing", "DocumentEditor")
        await changes(lambda: [(who.name, at.position()) for who, at in page.carets.others])

    async def alarm(self):
        await until(
            lambda: any("wind" in b.words.text() for b in self.window.banners.shown.values())
        )

    async def loss(self):
        strip = self.press("Lose 20% of packets")
        await changes(strip.words.text)
        assert "Sample data" in strip.words.text()

    async def cut(self):
        team = self.window.context.team
        weather = await team.get("Weather")

        async def times():
            return [moment async for series in weather.series() for moment in series.time]

        self.press("Cut off Vehicle")
        await until(lambda: [peer.member.name for peer in team.peers] == ["Planning"])
        last = max(await times())
        self.press("Good")
        while not any(0 < moment - last < 0.15 for moment in await times()):
            await asyncio.sleep(0.2)  # for the very next reading, which was taken out of reach

    def press(self, words):
        from PySide6.QtWidgets import QPushButton

        strip = self.window.findChild(app.demo.window.SampleStrip)
        next(button for button in strip.findChildren(QPushButton) if button.text() == words).click()
        return strip


if __name__ == "__main__":
    app.demo.window.Show = WatchedShow
    sys.argv = ["muster", "demo"]
    main()
