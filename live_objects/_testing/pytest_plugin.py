"""The fixtures `crew` and `show`, which pytest finds through an entry point.

A test that takes `crew` is run here, on a clock that jumps, so it needs no other plugin.
"""

from __future__ import annotations

import asyncio
import inspect
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from typing import TYPE_CHECKING, Any
from unittest.mock import patch

import pytest

from live_objects._callbacks import log
from live_objects._errors import NotFound
from live_objects._objects.object import LiveObject
from live_objects._plugin.declarations import resolve

if TYPE_CHECKING:
    from .simulated_team import SimulatedTeam

_CREW = pytest.StashKey["SimulatedTeam"]()
_VIEWS = pytest.StashKey[ExitStack]()


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "crew(size=2, loss=0, plugins=(), seed=0, clock_offsets=None): sets up `crew`"
    )


@pytest.fixture
def crew(request: pytest.FixtureRequest) -> SimulatedTeam:
    """A running `SimulatedTeam`, for an async test. `pytest.mark.crew` gives its arguments."""
    from .simulated_team import SimulatedTeam

    options: dict[str, Any] = {}
    for mark in reversed(list(request.node.iter_markers("crew"))):
        options.update(zip(["size"], mark.args, strict=False), **mark.kwargs)
    team = request.node.stash[_CREW] = SimulatedTeam(**options)
    request.node.stash[_VIEWS] = ExitStack()
    return team


@pytest.fixture
def show(
    crew: SimulatedTeam, request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch
) -> Callable[..., Any]:
    """`show(obj, label=None, tile=None)` gives an object's view, off screen, in a `LoneTile`."""
    from .lone_tile import LoneTile

    _application()
    monkeypatch.setattr(sys, "excepthook", lambda *error: log.error("In Qt", exc_info=error))
    views: ExitStack = request.node.stash[_VIEWS]

    def show(obj: LiveObject, label: str | None = None, tile: LoneTile | None = None) -> Any:
        found = [view for view in obj.team.plugins.views(obj.type) if label in (None, view.label)]
        if not found:
            raise NotFound(f"A {obj.type} has no view" + (f" called {label!r}." if label else "."))
        tile = views.enter_context(tile or LoneTile(obj.team))
        widget = resolve(found[0].factory)(obj, tile)
        tile.hold(widget.close)
        widget.resize(*obj.size)
        widget.show()
        return widget

    return show


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> bool | None:
    if _CREW not in pyfuncitem.stash:
        return None
    from transport.simulator import VirtualLoop

    from .convergence import raising_logged_errors

    # pytest-asyncio, where it is installed, has wrapped the test to run it on a loop of its own.
    test = inspect.unwrap(pyfuncitem.obj, stop=inspect.iscoroutinefunction)
    if not inspect.iscoroutinefunction(test):
        pytest.fail("A test that uses `crew` or `show` must be `async def`.", pytrace=False)
    wanted = inspect.signature(test).parameters
    arguments = {name: value for name, value in pyfuncitem.funcargs.items() if name in wanted}

    async def run() -> None:
        async with pyfuncitem.stash[_CREW] as crew:
            with patch("time.time", crew.wall_s), pyfuncitem.stash[_VIEWS]:
                await test(**arguments)

    with asyncio.Runner(loop_factory=VirtualLoop) as runner, raising_logged_errors():
        runner.run(run())
    return True


@cache
def _application() -> object:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from PySide6.QtWidgets import QApplication

    return QApplication.instance() or QApplication([])
