"""What a type says of itself as keywords of its class, which take none of its own names."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, cast


@dataclass(frozen=True)
class Traits:
    event_kinds: Mapping[str, str] = field(default_factory=dict)
    """Each `kind` of event that it offers, and the label under which a rule's form lists it."""
    template_keeps: str = ""
    """What a board's template keeps of it, in a few plain words, such as "Column titles".

    An object that holds files, and does not say this, is left out of a template.
    """
    logs_are_content: bool = True
    """No copy has its logs, so if they are content, a template that keeps it must share it."""
    logged_series: bool = False
    """Whether its "series" port takes a `Query`, and each stored batch has an `origin` in its bulky
    log. Views then show the newest rows first, and a laptop that keeps no feeds only follows."""
    own_content: bool = False
    """Whether members write in it too, so that it is more than what its wires make of it."""
    open_in_trash: bool = False
    """With `always_open`: whether it is opened in the trash too."""
    idle_until_wired: bool = False
    """With `always_open`: whether it may stay closed until it has a wire, or any merged state."""

    @staticmethod
    def of(kind: Any) -> Traits:
        """Those of an object, or of a type."""
        return cast(Traits, kind.__traits__)


def marked_hook(kind: type, name: str) -> Any:
    """A type's `@hook` method of that name, if it has one."""
    found = (vars(base).get(name) for base in kind.__mro__)
    return next((m for m in found if inspect.isfunction(m) and "__hook__" in vars(m)), None)
