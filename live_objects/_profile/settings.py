"""A profile's settings: a small JSON file that several processes may change."""

from __future__ import annotations

import json
from collections.abc import Iterator, MutableMapping
from pathlib import Path
from typing import Annotated, Any

import msgspec

from live_objects._callbacks import log
from live_objects._errors import MusterError
from live_objects._storage.atomic import patiently, write_whole

_SHAPES: dict[str, Any] = {
    "file_quota_gb": Annotated[float, msgspec.Meta(ge=0, le=1e9)],
    "interfaces": list[str] | None,
    "plugins_off": list[str],
}


class SettingsFile(MutableMapping[str, Any]):
    def __init__(self, path: Path) -> None:
        self._path = path
        self._values = self._read()

    def __getitem__(self, key: str) -> Any:
        return self._values[key]

    def __setitem__(self, key: str, value: Any) -> None:
        self._write({**self._read(), key: value})

    def __delitem__(self, key: str) -> None:
        del self._values[key]
        self._write({name: value for name, value in self._read().items() if name != key})

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def _read(self) -> dict[str, Any]:
        try:
            values = json.loads(patiently(self._path.read_bytes))
            if isinstance(values, dict):
                return self._checked(values)
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except OSError as error:  # taken for empty, it would be written over
            raise MusterError(f"{self._path} cannot be read: {error.strerror}.") from error
        except (ValueError, RecursionError):
            pass
        kept = self._path.replace(self._path.with_suffix(".damaged"))
        log.warning("%s is not a JSON object. It is kept as %s.", self._path, kept.name)
        return {}

    def _checked(self, values: dict[str, Any]) -> dict[str, Any]:
        for key in _SHAPES.keys() & values.keys():
            try:
                msgspec.convert(values[key], _SHAPES[key])
            except msgspec.ValidationError as error:
                raise MusterError(f'"{key}" in {self._path} is wrong: {error}.') from None
        return values

    def _write(self, values: dict[str, Any]) -> None:
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_whole(self._path, json.dumps(values, indent=2).encode())
        except OSError as error:
            raise MusterError(f"{self._path} cannot be written: {error.strerror}.") from error
        self._values = values
