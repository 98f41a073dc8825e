"""A list of callbacks, one of which may fail without harm to the rest."""

import logging
from collections.abc import Callable
from typing import Generic, ParamSpec

_P = ParamSpec("_P")


class Signal(Generic[_P]):
    def __init__(self) -> None:
        self._callbacks: dict[object, Callable[_P, None]] = {}

    def subscribe(self, callback: Callable[_P, None]) -> Callable[[], None]:
        key = object()
        self._callbacks[key] = callback

        def unsubscribe() -> None:
            self._callbacks.pop(key, None)

        return unsubscribe

    def emit(self, *args: _P.args, **kwargs: _P.kwargs) -> None:
        for callback in list(self._callbacks.values()):
            try:
                callback(*args, **kwargs)
            except Exception:
                logging.getLogger(__name__).exception("A map's subscriber failed")
