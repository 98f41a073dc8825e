"""Watches for an event, and for one that another follows or fails to follow."""

import asyncio
from contextlib import aclosing

from live_objects import wording
from plugins.rule.conditions import EventFilter, EventSequence
from plugins.rule.outcomes import Outcome
from plugins.rule.sequences import SequenceMatcher, Verdict
from plugins.rule.watching import RuleWatch


async def watch_events(watch: RuleWatch, wanted: EventFilter) -> None:
    source, _ = watch.inputs[wanted.source]
    async with aclosing(watch.follow(wanted.source)) as batches:
        async for events in batches:
            await watch.rule.report(
                watch.outcome(
                    (event.id,),
                    None if event.kind == "withdrawn" else f"{source.name}: {event.text}",
                    subject=event.subject or event.text,
                )
                for event in events
                if wanted.fits(event) or event.kind == "withdrawn"
            )


async def watch_sequence(watch: RuleWatch, sequence: EventSequence) -> None:
    matcher, now = SequenceMatcher(sequence), watch.clock.now
    async with watch.batches(lambda: matcher.deadline) as batches:
        async for source, events in batches:
            verdicts = list(matcher.expire(now())) if events is None else []
            # Stored events come writer by writer, and not as they happened.
            for count, event in enumerate(sorted(events or (), key=lambda each: each.time), 1):
                verdicts += matcher.hear(source, event, now())
                if count % 64 == 0:
                    await asyncio.sleep(0)
            await watch.rule.report(_judge(watch, sequence, verdict) for verdict in verdicts)


def _judge(watch: RuleWatch, sequence: EventSequence, verdict: Verdict) -> Outcome:
    first, second, void = verdict
    subject, within = first.subject or first.text, wording.duration(sequence.within_s)
    if not sequence.missing and second:
        text = f"“{first.text[:80]}”, then “{second.text[:80]}” within {within}"
        return watch.outcome((second.id,), None if void else text, subject=subject)
    # That a sequel did come is recorded too, for a peer that never saw in what order they came.
    lack = f"no {sequence.second.words}" if sequence.second.words else "nothing"
    where = watch.inputs[sequence.second.source][0].name
    text = f"“{first.text[:80]}”, then {lack} in {where} within {within}"
    return watch.outcome((first.id,), None if second or void else text, subject=subject)
