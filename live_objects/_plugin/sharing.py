"""What this laptop is publishing: a camera, a port, a file being played."""

from __future__ import annotations

import asyncio
import builtins
import re
from collections.abc import Callable, Mapping

from live_objects._callbacks import Tasks, log
from live_objects._errors import MusterError, NotFound
from live_objects._host import Host
from live_objects._objects.object import LiveObject

from .declarations import Publisher, Source, resolve
from .registry import Plugins

# An address is shown on screen, and its password must not be. A mistyped one may lack a slash.
_CREDENTIALS = re.compile(r"(\w\w:/+).*@")


def _shown(spec: str) -> str:
    return _CREDENTIALS.sub(r"\1", spec)


class Sharing:
    def __init__(
        self,
        obj: LiveObject,
        label: str,
        publish: Publisher,
        tasks: Tasks,
        changed: Callable[[], builtins.object],
    ) -> None:
        self.object, self.label = obj, _shown(label)
        self.status = ""
        """The source's latest word on how it is doing."""
        self.error: str | None = None
        """Why it ended, if it failed."""
        self._changed = changed
        self._task = tasks.spawn(self._run(publish))
        self._task.add_done_callback(lambda _: changed())

    @property
    def active(self) -> bool:
        return not self._task.done()

    def stop(self) -> None:
        self._task.cancel()

    async def wait(self) -> None:
        """Until the source ends or is stopped. Raises `MusterError` if it failed."""
        await asyncio.wait([self._task])
        if self.error:
            raise MusterError(self.error)

    def _report(self, status: str) -> None:
        self.status = status
        self._changed()

    async def _run(self, publish: Publisher) -> None:
        try:
            await publish(self.object, self._report)
        except MusterError as error:
            self.error = str(error)
        except Exception as error:
            log.exception("The source %s failed", self.label)
            self.error = f"{self.label} failed: {_shown(repr(error))}"


class Sources:
    """Opens a team's sources, and knows which are running."""

    def __init__(
        self, host: Host, plugins: Plugins, tasks: Tasks, changed: Callable[[], object]
    ) -> None:
        self._host, self._plugins, self._tasks, self._changed = host, plugins, tasks, changed
        self._started: list[Sharing] = []

    def active(self) -> list[Sharing]:
        self._started = [each for each in self._started if each.active]
        return list(self._started)

    async def open(
        self, type: str, spec: str, options: Mapping[str, str] | None, source: Source | None = None
    ) -> Publisher:
        sources = self._plugins.sources(type)
        source = source or next((each for each in sources if each.matches(spec)), None)
        if source is None:
            examples = ", ".join(each.example for each in sources if each.example)
            raise NotFound(f"{_shown(spec)} is not a source for a {type}. Examples: {examples}.")
        try:
            return await self._host.offload(lambda: resolve(source.open)(spec, options or {}))
        except MusterError as error:
            error.args = (str(error).replace(spec, _shown(spec)),)
            raise

    def start(self, obj: LiveObject, label: str, publish: Publisher) -> Sharing:
        # A source may know better words for itself, such as who can reach its port.
        label = getattr(publish, "label", "") or label
        self._started.append(sharing := Sharing(obj, label, publish, self._tasks, self._changed))
        self._changed()
        return sharing
