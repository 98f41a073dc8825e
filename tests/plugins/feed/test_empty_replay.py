"""In replay nothing can be added, so an empty feed asks for nothing."""

from PySide6.QtWidgets import QLabel

from live_objects.testing import LoneTile, SimulatedTeam, until
from plugins.feed.views.readout import ReadoutView


async def test_an_empty_feed_in_replay_asks_for_no_file(qt_loop, qtbot):
    async with SimulatedTeam(1) as crew:
        feed = crew[0].create("feed", "Thrust")
        await crew.settle()
        past = await crew[0].at(crew[0].clock.now())
        then = await past.get(feed.id)
        with LoneTile(then.team) as tile:
            qtbot.addWidget(view := ReadoutView(then, tile))
            view.show()

            def hints():
                return [e.text() for e in view.findChildren(QLabel) if "No readings" in e.text()]

            await until(hints)
            assert hints() == ["No readings by this moment."]
        await past.close()
