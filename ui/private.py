"""What views keep for this user alone, such as a map's zoom or a half-typed message.

Each tile has a small file in the team's folder. It is never sent, logged or put in a `.live` file.
"""

import hashlib
import json
import logging
from collections.abc import Callable, Iterator, MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer

from live_objects import LimitExceeded
from ui import limits

log = logging.getLogger(__name__)
_SAVE_AFTER_MS = 1000


class PrivateState(MutableMapping[str, Any]):
    """Holds each value as JSON, so that it reads the same before a restart as after."""

    def __init__(self, changed: Callable[[], object] = lambda: None) -> None:
        self.encoded: dict[str, str] = {}
        self._changed = changed

    def __getitem__(self, key: str) -> Any:
        return json.loads(self.encoded[key])

    def __setitem__(self, key: str, value: Any) -> None:
        if not isinstance(key, str):
            raise TypeError(f"A key must be text, not a {type(key).__name__}.")
        text = json.dumps(value)
        if text == self.encoded.get(key):
            return
        others = sum(len(name) + len(each) for name, each in self.encoded.items() if name != key)
        if others + len(key) + len(text) > limits.PRIVATE_BYTES_PER_TILE:
            raise LimitExceeded(
                f"A tile remembers at most {limits.PRIVATE_BYTES_PER_TILE >> 20} MB of unsent "
                "work. Send or save it before you leave this board."
            )
        self.encoded[key] = text
        self._changed()

    def __delitem__(self, key: str) -> None:
        del self.encoded[key]
        self._changed()

    def __iter__(self) -> Iterator[str]:
        return iter(self.encoded)

    def __len__(self) -> int:
        return len(self.encoded)


class PrivateStore(QObject):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder
        self._states: dict[Path, PrivateState] = {}
        self._unsaved: set[Path] = set()
        self._timer = QTimer(self, singleShot=True, interval=_SAVE_AFTER_MS)
        self._timer.timeout.connect(self.save)

    def of(self, board_id: str, tile_id: str = "") -> PrivateState:
        """A tile's state, or with a word in place of a board, some of the window's own."""
        # A tile's id is a teammate's text, and no name for a file.
        name = hashlib.sha256(f"{board_id}/{tile_id}".encode()).hexdigest()[:32]
        path = self._folder / f"{name}.json"
        if path not in self._states:
            state = PrivateState(lambda: self._note(path))
            with suppress(OSError, ValueError, TypeError, AttributeError, RecursionError):
                kept = json.loads(path.read_bytes())
                state.encoded = {key: json.dumps(value) for key, value in kept.items()}
            self._states[path] = state
        return self._states[path]

    def save(self) -> None:
        """What a full disk refuses stays in memory, and is tried again with the next change."""
        self._timer.stop()
        try:
            grown, share = False, limits.PRIVATE_BYTES // limits.PRIVATE_TILES
            for path in list(self._unsaved):
                state = self._states[path]
                grown |= not path.exists() or sum(map(len, state.encoded.values())) > share
                self._write(path, state)
                self._unsaved.remove(path)
            if grown:
                self._drop_oldest()
        except OSError:
            log.warning("The window's own state could not be saved", exc_info=True)

    def _note(self, path: Path) -> None:
        self._unsaved.add(path)
        if not self._timer.isActive():
            self._timer.start()

    def _write(self, path: Path, state: PrivateState) -> None:
        if not state:
            path.unlink(missing_ok=True)
            return
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = path.with_suffix(".draft")
        draft.write_text(json.dumps(dict(state)), encoding="ascii")
        draft.replace(path)

    def _drop_oldest(self) -> None:
        files = [(path.stat(), path) for path in self._folder.glob("*.json")]
        total = 0
        for count, (stat, path) in enumerate(sorted(files, key=lambda f: -f[0].st_mtime), 1):
            total += stat.st_size
            if count > limits.PRIVATE_TILES or total > limits.PRIVATE_BYTES:
                path.unlink()
