"""Fixtures for testing an object on two laptops, in real widgets."""

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QInputMethodEvent, QKeyEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QPushButton, QWidget

from live_objects._front_end import resolve
from live_objects.testing import LoneTile, SimulatedTeam, until


@pytest.fixture
async def crew():
    async with SimulatedTeam(size=2) as crew:
        yield crew


@pytest.fixture
async def show(crew, qt_loop):
    """Shows an object's default view, as a tile would. The view's tile is `view.lone_tile`."""
    views = []

    def show(obj, width=480, height=360, tile=None):
        tile = tile or LoneTile(obj.team)
        view = resolve(obj.team.plugins.views(obj.type)[0].factory)(obj, tile)
        view.lone_tile = tile
        view.frame = QWidget()
        view.frame.resize(width, height)
        view.setParent(view.frame)
        view.resize(width, height)
        view.frame.show()
        views.append(view)
        return view

    yield show
    for view in views:
        view.frame.close()
        view.lone_tile.close()
        view.frame.deleteLater()


def reopened(show, obj, view):
    """The view that a change of board and back gives."""
    view.lone_tile.close()
    return show(obj, tile=LoneTile(obj.team, view.lone_tile.private))


async def go_apart(crew):
    crew.partition([0], [1])
    await until(lambda: not crew[0].peers and not crew[1].peers)


async def meet(crew):
    crew.heal()
    await crew.settle()


async def said(bar):
    """The rows of a collision bar, once it is shown."""
    await until(bar.isVisible)
    return [label.text() for label in bar.widget().findChildren(QLabel)]


def choose(bar, name):
    buttons = bar.widget().findChildren(QPushButton)
    next(each for each in buttons if name in (each.text(), each.accessibleName())).click()


async def shared(crew, type):
    """A new object, as the first two laptops hold it."""
    mine = crew[0].create(type, type.capitalize())
    await crew.settle()
    return mine, await crew[1].get(mine.id, timeout=30)


async def added(crew, path, content, **how):
    """The object that a file makes, as the second laptop holds it."""
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    mine = await crew[0].add(path, **how)
    await crew.settle()
    return await crew[1].get(mine.id, timeout=30)


async def written(obj, format=None):
    return b"".join([chunk async for chunk in obj.team.write(obj, format)])


def focus(widget):
    widget.window().activateWindow()
    assert QTest.qWaitForWindowActive(widget.window(), 30_000)
    widget.setFocus()


def press(widget, keys):
    """Presses one combination, such as "Ctrl+Z"."""
    combination = QKeySequence(keys)[0]
    QTest.keyClick(widget, combination.key(), combination.keyboardModifiers())


def type_text(widget, text):
    for character in text:
        if character == "\n":
            press(widget, "Return")
        elif character.isascii():
            QTest.keyClicks(widget, character)
        else:
            event = QKeyEvent(QEvent.Type.KeyPress, 0, Qt.KeyboardModifier.NoModifier, character)
            QApplication.sendEvent(widget, event)


def compose(widget, preedit="", commit=""):
    """One step of an input method."""
    event = QInputMethodEvent(preedit, [])
    event.setCommitString(commit)
    QApplication.sendEvent(widget, event)
