from collections.abc import AsyncIterator
from dataclasses import dataclass

from live_objects import Event, Items, LiveObject, Log, Member, NotFound, Text, offers


@dataclass(frozen=True)
class Choice:
    text: str


class Poll(LiveObject, type="poll", label="Poll", icon="ph.chart-bar-horizontal", size=(340, 320)):
    """Ask the team a question. Viewers can vote too."""

    question = Text()
    choices = Items(Choice)
    # Each record is signed by its writer, so nobody can cast or change another's vote.
    votes = Log(str, role="viewer")

    def add_choice(self, text: str) -> str:
        return self.choices.add(Choice(text))

    def vote(self, choice: str) -> None:
        if choice not in self.choices:
            raise NotFound("That choice is no longer in the poll.")
        self.votes.append(choice)
        self.record("vote", choice=self.choices[choice].text)

    def tally(self) -> dict[str, list[Member]]:
        """Who is for each choice. A member's last vote counts."""
        last = {vote.member: vote.value for vote in self.votes}
        return {key: [who for who in last if last[who] == key] for key in self.choices}

    def rows(self) -> list[tuple[str, object]]:
        counts = [(self.choices[key].text, len(voters)) for key, voters in self.tally().items()]
        return [("choice", "votes"), *counts]

    @offers("events")
    async def events(self, follow: bool) -> AsyncIterator[list[Event]]:
        """Lets a poll be wired into whatever takes events."""
        async for votes in self.votes.read(follow=follow):
            yield [Event(v.id, v.time, "vote", f"{v.member.name} voted") for v in votes]
