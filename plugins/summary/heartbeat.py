"""Whether something is true of anybody, by gossip of one number.

Each round, every witness raises the highest beat that it has heard. While there is one, everybody
hears the beat rise. When it stops, all are left with the same last beat, which names the lapse.
Time is counted in rounds, so a laptop that sleeps misses none.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct

State = Literal["unknown", "true", "false", "cut off"]

PATIENCE = 10  # rounds; a beat crosses 200 peers in about 4
_HEARING = 4
_LAST_BEAT = 1 << 60
_LEAP = 1 << 32  # so that one absurd beat cannot leave the witnesses with none higher

_Id = Annotated[str, Meta(max_length=32)]


class Beat(Struct, array_like=True, frozen=True):
    condition: _Id
    number: Annotated[int, Meta(ge=0, le=_LAST_BEAT)]
    run: _Id
    """The witness's process."""
    member: _Id
    quiet: Annotated[int, Meta(ge=0, le=PATIENCE)]
    """Rounds since it rose."""
    teller: _Id


class WitnessBeats:
    def __init__(self, condition: str, run: str, member: str) -> None:
        self.condition, self._run, self._member = condition, run, member
        self.state: State = "unknown"
        self.witness = ""
        """The member who last saw it to be true."""
        self._last, self._quiet = (0, ""), 0
        self._lonely = self._company = 0

    @property
    def lapse(self) -> str:
        return f"{self._last[1]}-{self._last[0]}"

    @property
    def is_fresh(self) -> bool:
        """Whether a witness has spoken so lately that nobody can be calling it a lapse."""
        return self.state == "true" and self._quiet < _HEARING

    def tick(self, true_here: bool, others: int) -> None:
        self._lonely += 1
        if true_here:
            self._last = min(self._last[0] + 1, _LAST_BEAT), self._run
            self._quiet, self.witness, self.state = 0, self._member, "true"
        else:
            self._quiet = min(self._quiet + 1, PATIENCE)
        if self._quiet <= 1:
            self._company = others
        if self._quiet == PATIENCE and self.state != "cut off":
            # When several fall silent at once, it is more likely this laptop that has gone.
            lost_all = self._lonely > _HEARING and self._company > 1 and self._last[1] != self._run
            self.state = "cut off" if lost_all and self.state == "true" else "false"

    def pick(self) -> Beat:
        return Beat(self.condition, *self._last, self.witness, self._quiet, self._run)

    def merge(self, heard: Beat) -> None:
        if heard.condition != self.condition or heard.teller == self._run:
            return
        self._lonely = 0
        if self.state == "cut off":
            self.state, self._quiet = "true", PATIENCE - _HEARING
        if (heard.number, heard.run) > self._last:
            self._last = min(heard.number, self._last[0] + _LEAP), heard.run
            self.witness = heard.member
            if self.state == "true":  # old news from across a split: let a witness outbid it
                self._quiet = min(heard.quiet, PATIENCE - _HEARING)
            else:
                self._quiet = heard.quiet
                self.state = "true" if heard.quiet < PATIENCE - _HEARING else self.state
