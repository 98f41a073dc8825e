"""The troubles of a rule that this member has dismissed, each until it ends.

Each is a file in the profile, so that it holds for a viewer too, and for every process at once.
"""

from __future__ import annotations

import asyncio
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from plugins.rule.conditions import digest

_EVIDENT = ".evident"  # marks one that the objects show at once, with no watching
_RETURN_S = 5.0  # for a watch that has started over to find a trouble again
_LAUNCH_S = 60.0  # and to find it at first, in a long history or from a teammate


class Dismissals:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._clock = asyncio.get_running_loop().time
        self._launched_s = self._clock()
        self._seen_s: dict[str, float] = {}
        self._evident: set[str] = set()
        self._unsaved: set[str] = set()

    def add(self, cause: str) -> None:
        name = digest(cause) + _EVIDENT * (cause in self._evident)
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            (self._folder / name).touch()
        except OSError:  # a full disk is itself a trouble that one may dismiss
            self._unsaved.add(name)

    def review(self, causes: Collection[str], evident: Collection[str], armed: bool) -> set[str]:
        """Given all that is wrong now, forget what has ended, and say what is still dismissed."""
        now_s, present = self._clock(), {digest(cause): cause for cause in causes}
        self._evident = set(evident)
        names = set(self._unsaved)
        with suppress(OSError):
            names.update(path.name for path in self._folder.iterdir())
        keys = {name.removesuffix(_EVIDENT): name for name in names}
        self._seen_s = {key: at for key, at in self._seen_s.items() if key in keys}
        self._seen_s |= dict.fromkeys(present, now_s)
        for key in keys.keys() - present.keys():
            seen_s = self._seen_s.get(key)
            ends_s = self._launched_s + _LAUNCH_S if seen_s is None else seen_s + _RETURN_S
            if not armed or keys[key].endswith(_EVIDENT) or now_s > ends_s:
                self._unsaved.discard(keys[key])
                with suppress(OSError):
                    (self._folder / keys[key]).unlink()
        return {cause for key, cause in present.items() if key in keys}
