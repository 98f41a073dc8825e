from xml.etree import ElementTree

import pytest
from muster_sketch import Sketch, plugin
from muster_sketch.model import Stroke
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from live_objects.testing import check_convergence, until

pytestmark = pytest.mark.crew(plugins=[plugin], loss=0.1)


async def test_a_stroke_shows_while_it_is_drawn_and_is_kept_once_it_ends(crew, show):
    ours, theirs = await crew.create(Sketch)
    pen, paper = show(ours).paper, show(theirs).paper
    QTest.mousePress(pen, Qt.MouseButton.LeftButton, pos=QPoint(100, 100))
    QTest.mouseMove(pen, QPoint(200, 150))
    [live] = await until(lambda: list(paper.pens.values()))
    assert len(live.points) == 2
    assert not theirs.strokes
    assert paper.grab().toImage().pixelColor(150, 125).lightness() < 128

    QTest.mouseRelease(pen, Qt.MouseButton.LeftButton)
    await until(lambda: theirs.strokes and not paper.pens)
    assert list(theirs.strokes.values()) == [live]


async def test_the_eraser_takes_the_stroke_that_it_crosses(crew):
    ours, _ = await crew.create(Sketch)
    ours.draw(Stroke(((0, 0), (400, 0))))
    ours.draw(Stroke(((0, 100), (400, 100)), "Red"))
    ours.erase((200, 10))
    assert [line.get("stroke") for line in ElementTree.fromstring(ours.as_svg())] == ["#e03131"]


def test_it_converges():
    def point(random):
        return random.randrange(200), random.randrange(200)

    def draw(sketch, random):
        sketch.draw(Stroke((point(random), point(random))))

    def erase(sketch, random):
        sketch.erase(point(random))

    check_convergence(Sketch, [draw, draw, erase], read=Sketch.as_svg, seeds=[0])
