"""An object's merged state as plain values: no history, no authors, and nothing of loro's own.

loro can abort the process on forged bytes, so a stranger's file holds only these.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, cast

from loro import ContainerType, LoroDoc

from live_objects import _limits as limits
from live_objects._crdt.documents import guarded, new_document, plain
from live_objects._encoding import Packed
from live_objects._errors import LimitExceeded

from .template_plan import redirected, redirected_entries

_BOOKKEEPING = ("#writes", "#upgraded")  # they are about this team's writers


class State(Packed, frozen=True):
    maps: dict[str, dict[str, Any]] = {}  # noqa: RUF012
    lists: dict[str, list[Any]] = {}  # noqa: RUF012
    texts: dict[str, list[tuple[str, dict[str, Any]]]] = {}  # noqa: RUF012
    """Each as runs of like styles."""
    counters: dict[str, float] = {}  # noqa: RUF012

    def pointing_at(self, ids: Mapping[str, str]) -> State:
        return State(
            {name: redirected_entries(each, ids) for name, each in self.maps.items()},
            redirected(self.lists, ids),
            {
                name: [(text, redirected(styles, ids)) for text, styles in runs]
                for name, runs in self.texts.items()
            },
            self.counters,
        )

    def about(self, ids: Mapping[str, str]) -> State:
        """Only the entries whose keys name one of these objects, such as wires from them."""
        return State(
            {
                name: {key: held for key, held in each.items() if ids.keys() & key.split("/")}
                for name, each in self.maps.items()
            }
        )


def state_of(document: LoroDoc) -> State:
    document.commit()
    state, values = State(), cast(dict[str, Any], document.get_deep_value())
    for name, container in sorted(cast(dict[str, Any], document.get_value()).items()):
        kind = container.container_type
        if name.endswith(_BOOKKEEPING) or not (value := values.get(name)):
            continue
        if isinstance(kind, ContainerType.Map):
            state.maps[name] = dict(sorted(value.items()))
        elif isinstance(kind, ContainerType.MovableList):
            state.lists[name] = value
        elif isinstance(kind, ContainerType.Counter):
            state.counters[name] = value
        elif isinstance(kind, ContainerType.Text):
            runs = cast(list[Any], document.get_text(name).get_richtext_value())
            state.texts[name] = [(run["insert"], run.get("attributes") or {}) for run in runs]
    return state


def document_of(state: State) -> LoroDoc:
    """Within the limits that the parts keep to. It raises `Malformed` for what none could hold."""
    return guarded(_build, state)


def _build(state: State) -> LoroDoc:
    document = new_document()
    for name, entries in state.maps.items():
        held = document.get_map(name)
        for key, value in entries.items():
            held.insert(plain(key), plain(value))
    for name, items in state.lists.items():
        order = document.get_movable_list(name)
        for item in items:
            order.push(plain(item))
    for name, amount in state.counters.items():
        document.get_counter(name).increment(amount)
    for name, runs in state.texts.items():
        whole, text, at = "".join(run for run, _ in runs), document.get_text(name), 0
        if len(whole) > limits.TEXT_CHARS:
            raise LimitExceeded(f"A text can have at most {limits.TEXT_CHARS:,} characters.")
        text.insert(0, whole)
        for run, styles in runs:
            for style, value in styles.items() if run else ():
                text.mark(at, at + len(run), style, plain(value))
            at += len(run)
    document.commit()
    return document
