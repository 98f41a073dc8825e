"""A part that holds dataclasses in an order, each field of which merges by itself."""

from __future__ import annotations

import dataclasses
import typing
from collections.abc import Callable, Iterable, Iterator, MutableMapping
from contextlib import suppress
from functools import partial
from hashlib import blake2b
from typing import Any, Generic, TypeVar

import msgspec

from live_objects._callbacks import Unsubscribe
from live_objects._crdt.documents import plain
from live_objects._errors import NotFound
from live_objects._user_text import one_line

from .choices import Choice, Collision
from .part import MergedPart, words_in

T = TypeVar("T")
_NAME_CHARS = 200


class Items(MergedPart, MutableMapping[str, T], Generic[T]):
    """Ids to values of one frozen dataclass, in an order that merges.

    One member's change to a field survives another's change to a different field, or a move. What
    is read has the declared types, whatever a teammate wrote: a field that is missing or does not
    fit has its default. Without a default, or if `__post_init__` objects, its item is left out.

    A deletion notes the fields that it saw. If they come to differ, the item is back, at the end.
    So is one whose adding is undone after a teammate's edit. As undo takes away its fields too, an
    edit keeps spares of them.
    """

    _listed: dict[str, None] | None

    def __init__(self, of: type[T]) -> None:
        if not (dataclasses.is_dataclass(of) and vars(of)["__dataclass_params__"].frozen):
            raise TypeError(f"Items needs a class marked @dataclass(frozen=True), not {of!r}.")
        self._of: type[T] = of

    def add(self, value: T, index: int | None = None) -> str:
        """Add an item, by default at the end, and return its id."""
        stored = self._stored(self._fields_of(value))
        new = self._binding.host.random_bytes(8).hex()
        self._added_here.add(new)
        self._write(new, stored, len(self._order) if index is None else self._slot(index))
        return new

    def edit(self, id: str, /, **fields: Any) -> None:
        """Change some fields of an item."""
        self._require(id)
        stored = self._stored(fields)
        typed = {name: _typed(value, self._types[name]) for name, value in stored.items()}
        self._of(**self._fields_of(self[id]) | typed)  # for `__post_init__` to object, if it will
        self._keep(id)
        self._write(id, stored, spare=True)

    def move(self, id: str, index: int) -> None:
        """Move an item so that it ends at `index`, or at the end if that is beyond it."""
        self._require(id)
        if index < 0:
            index = max(0, index + len(self))
        self._keep(id)
        self._merged.begin_edit()
        self._unlist(id, keep=1)
        source, target = self._ids().index(id), self._slot(index, without=id)
        if source != (target := target - (target > source)):
            self._order.mov(source, target)
        self._listed = None
        self._merged.end_edit()

    def collisions(self, name: Callable[[T], str]) -> list[Collision]:
        """The items that came back, and that nobody has since changed, kept or deleted."""
        found = []
        self._listing()
        for at, item_id in enumerate(self) if self._returned() or self._unadded else ():
            if (by := self._returned().get(item_id)) is not None or item_id in self._unadded:
                title = name(self[item_id])[:_NAME_CHARS]
                summary = f"“{title}” is back: {by} deleted it while it was being changed."
                if by is None:
                    summary = f"“{title}” stays: it was changed before its adding was undone."
                keep, delete = partial(self._keep, item_id), partial(self.pop, item_id, None)
                choices = Choice("Keep it", keep), Choice("Delete it", delete)
                found.append(Collision(summary, choices, (at, -1)))
        return found

    def subscribe(self, callback: Callable[[], object]) -> Unsubscribe:
        return self._subscribers.add(callback)

    def __getitem__(self, id: str) -> T:
        if id not in self._listing() or (item := self._item(id)) is None:
            raise KeyError(id)
        return item

    def __setitem__(self, id: str, value: T) -> None:
        """With an id of your choosing, an item that two members add at once is one item."""
        if not isinstance(id, str):
            raise TypeError(f"An item's id is text, not {id!r}.")
        self._keep(plain(id))
        slot = None if id in self._listing() else len(self._order)
        self._write(plain(id), self._stored(self._fields_of(value)), slot, spare=slot is None)

    def __delitem__(self, id: str) -> None:
        if id not in self:
            raise KeyError(id)
        self._merged.begin_edit()
        self._unlist(id)  # its fields stay, for undo to bring it back whole
        membership = self._binding.membership
        by = membership.member(membership.me.id).name
        self._deleted.insert(id, [list(self._types), self._digest(id, self._types), by])
        self._doubt(id)
        self._merged.end_edit()

    def __iter__(self) -> Iterator[str]:
        return iter([key for key in self._listing() if self._item(key) is not None])

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return f"Items({dict(self)!r})" if hasattr(self, "_merged") else super().__repr__()

    def _start(self) -> None:
        hints = typing.get_type_hints(self._of, include_extras=True)
        fields = dataclasses.fields(typing.cast(Any, self._of))
        self._types = {field.name: hints[field.name] for field in fields if field.init}
        self._added_here: set[str] = set()  # whose edits would be undone before their adding
        super()._start()
        self._merged.settled.add(self._settled)
        self._merged.listen()

    def _attach(self) -> None:
        # Named as bookkeeping, so that these caches are fresh before any subscriber is called.
        self._order = self._merged.document.get_movable_list(f"{self._name}#order")
        self._fields = self._merged.document.get_map(f"{self._name}#fields")
        self._deleted = self._merged.document.get_map(f"{self._name}#deleted")
        # Apart, so that one member's spare of a field cannot hide another's edit of it.
        self._edited = self._merged.document.get_map(f"{self._name}#edited")
        self._unedited = self._merged.document.get_map(f"{self._name}#unedited")
        self._spared = {key.rpartition("/")[0] for key in self._edited.keys()}  # noqa: SIM118
        self._unadded: list[str] = []
        self._back: dict[str, str] = {}
        self._doubted = set(self._deleted.keys())
        self._decoded: dict[str, T | None] = {}
        self._listed = None

    def _route(self, name: str, diff: Any, own: bool) -> None:
        if name == f"{self._name}#order":
            self._listed = None
        elif name == f"{self._name}#fields":
            for key in getattr(diff.diff, "updated", ()):
                self._decoded.pop(item_id := key.rpartition("/")[0], None)
                if self._deleted.get(item_id) is not None:
                    self._doubt(item_id)
        elif name == f"{self._name}#edited":
            for key in getattr(diff.diff, "updated", ()):
                self._decoded.pop(item_id := key.rpartition("/")[0], None)
                self._spared.add(item_id)
                if item_id in self._unadded or item_id not in (self._listed or ()):
                    self._doubt(item_id)
        elif name == f"{self._name}#deleted":
            for item_id in getattr(diff.diff, "updated", ()):
                self._doubt(item_id)

    def _settled(self, name: str, _here: bool, _member: bytes | None) -> None:
        if name == self._name:
            self._subscribers.notify()

    def _forget_deleted(self) -> None:
        """On a draft: keep only the items as they now read."""
        items = {key: self._stored(self._fields_of(item)) for key, item in self.items()}
        self._merged.begin_edit()
        for held in (self._order, self._fields, self._deleted, self._edited, self._unedited):
            held.clear()
        self._merged.end_edit()
        for slot, (key, stored) in enumerate(items.items()):
            self._write(key, stored, slot)

    def _search_text(self) -> str:
        return words_in([self._stored(self._fields_of(each)) for each in self.values()])

    def _ids(self) -> list[Any]:
        """The list as it is stored, where an id may stand twice, or something else instead."""
        return typing.cast(list[Any], self._order.get_deep_value())

    def _listing(self) -> dict[str, None]:
        if self._listed is None:
            self._listed = dict.fromkeys(key for key in self._ids() if isinstance(key, str))
            unlisted = (key for key in self._spared - self._listed.keys() if self._has_spares(key))
            self._unadded = [key for key in unlisted if self._deleted.get(key) is None]
            self._listed.update(dict.fromkeys(sorted([*self._returned(), *self._unadded])))
        return self._listed

    def _returned(self) -> dict[str, str]:
        """Who deleted each item whose fields are not as the deletion saw them."""
        while self._doubted:
            self._back.pop(item_id := self._doubted.pop(), None)
            match getattr(self._deleted.get(item_id), "value", None):
                case [list(names), str(seen), str(by)] if seen != self._digest(item_id, names):
                    self._back[item_id] = one_line(by[:_NAME_CHARS])
        return self._back

    def _doubt(self, id: str) -> None:
        self._doubted.add(id)
        self._listed = None

    def _digest(self, id: str, names: Iterable[object]) -> str:
        """Of the fields that the deleter knew, so that all versions of a plugin agree."""
        held = [getattr(self._held(f"{id}/{name}"), "value", None) for name in names]
        return blake2b(msgspec.msgpack.encode(held, order="sorted"), digest_size=8).hexdigest()

    def _held(self, key: str) -> object:
        return self._fields.get(key) or self._edited.get(key) or self._unedited.get(key)

    def _has_spares(self, id: str) -> bool:
        return id in self._spared and any(self._edited.get(f"{id}/{name}") for name in self._types)

    def _keep(self, id: str) -> None:
        """Take back a deletion, and give the item its place if it has come back."""
        if id in self._spared and id in self._listing() and id in self._unadded:
            self._write(id, {}, len(self._order))
        if self._deleted.get(id) is not None:
            self._merged.begin_edit()
            if id in self._returned() and id not in self._ids():
                self._order.insert(len(self._order), id)
            self._deleted.delete(id)
            self._doubt(id)
            self._merged.end_edit()

    def _item(self, id: str) -> T | None:
        if id not in self._decoded:
            self._decoded[id] = self._read(id)
        return self._decoded[id]

    def _read(self, id: str) -> T | None:
        fields = {}
        for name, kind in self._types.items():
            if (held := self._held(f"{id}/{name}")) is not None:
                with suppress(Exception):  # an author's `__post_init__` may raise anything
                    fields[name] = _typed(getattr(held, "value", None), kind)
        with suppress(Exception):
            return self._of(**fields)
        return None

    def _fields_of(self, value: T) -> dict[str, Any]:
        if not isinstance(value, self._of):
            raise TypeError(f"{self._name} holds {self._of.__name__} items, not {value!r}.")
        return {name: getattr(value, name) for name in self._types}

    def _stored(self, fields: dict[str, Any]) -> dict[str, Any]:
        stored = {}
        for name, value in fields.items():
            if name not in self._types:
                raise TypeError(f"{self._of.__name__} has no field {name!r}.")
            stored[name] = plain(msgspec.to_builtins(value, builtin_types=[bytes], str_keys=True))
            try:
                _typed(stored[name], self._types[name])
            except msgspec.ValidationError as error:
                raise TypeError(f"{self._of.__name__}.{name} does not fit: {error}") from None
        return stored

    def _write(
        self, id: str, stored: dict[str, Any], slot: int | None = None, *, spare: bool = False
    ) -> None:
        """Set an item's fields, and list it too if given a slot."""
        self._merged.begin_edit()
        if self._has_spares(id) or (spare and id not in self._added_here):
            self._spare(id, stored)
        for name, value in stored.items():
            self._fields.insert(f"{id}/{name}", value)
        self._decoded.pop(id, None)
        if slot is not None:
            self._order.insert(slot, id)
            self._listed = None
        self._merged.end_edit()

    def _spare(self, id: str, stored: dict[str, Any]) -> None:
        for name in self._types:
            key = f"{id}/{name}"
            if name in stored:
                self._edited.insert(key, stored[name])
                if self._unedited.get(key):
                    self._unedited.delete(key)
            elif (held := self._fields.get(key)) and not (
                self._edited.get(key) or self._unedited.get(key)
            ):
                self._unedited.insert(key, getattr(held, "value", None))

    def _unlist(self, id: str, keep: int = 0) -> None:
        for at in reversed([at for at, each in enumerate(self._ids()) if each == id][keep:]):
            self._order.delete(at, 1)
        self._listed = None

    def _slot(self, index: int, without: str | None = None) -> int:
        """Where in the stored list the item at `index` stands."""
        later = [key for key in self if key != without][index:]
        ids = self._ids()
        return ids.index(later[0]) if later and later[0] in ids else len(ids)

    def _require(self, id: str) -> None:
        if id not in self:
            raise NotFound("That item is no longer there.")


def _typed(value: object, kind: Any) -> Any:
    return msgspec.convert(value, kind, builtin_types=[bytes], str_keys=True)
