"""Rows as a reader gives them, with what only the reader can know."""

from dataclasses import dataclass

from live_objects import Series


@dataclass(frozen=True)
class ParsedPiece(Series):
    clocked: bool = False
    """The rows told no time, and got this laptop's."""
    restarted: bool = False
    """The sender may have started afresh just before them."""
    retained: bool = False
    """A broker kept them from some earlier time."""
    id_column: str = ""
    """The column that says which device each row is from."""
    named: bool = False
    """Its reader has chosen the position, so no other column may be taken for `lat` or `lon`."""

    @property
    def dated(self) -> bool:
        """Whether it has rows, and they told their own dates."""
        return bool(len(self.time)) and not (self.relative or self.clocked)
