"""A banner, on every laptop, for as long as check-ins cannot read what they count down from."""

import asyncio
from contextlib import suppress

from live_objects import Notice
from plugins.radio.countdowns import Countdowns

_DOUBTFUL_S = 5.0  # rows may be on their way, or somebody half way through an edit


async def warn_while_blind(owner: Countdowns) -> None:
    notices, key, changed = owner.team.notices, f"blind {owner.id}", asyncio.Event()
    owner.hold(owner.changed.add(changed.set))
    owner.hold(owner.team.subscribe(lambda _: changed.set()))
    owner.hold(lambda: notices.withdraw(key))

    def words() -> str:
        causes = [] if owner.trashed else owner.blind_spots
        return f"“{owner.name}” may miss an alarm. {causes[0]}" if causes else ""

    told = ""
    while True:
        changed.clear()
        if (text := words()) == told:
            await changed.wait()
            continue
        notices.withdraw(key)
        told = ""
        with suppress(TimeoutError):
            async with asyncio.timeout(_DOUBTFUL_S):
                while text and words() == text:
                    changed.clear()
                    await changed.wait()
        if text and words() == text:
            told, actions = text, {"Dismiss": lambda: notices.withdraw(key)}
            detail = "This goes away once it is put right."
            notices.post(Notice(key, owner.id, text, detail, actions=actions))
