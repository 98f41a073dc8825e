"""Watches each cell of a column.

A cell has no history that every peer sees alike. So each change of a row's state is written down as
its next step, and named after that: peers that see the same change write the same outcome.
"""

import asyncio
import math
from collections.abc import AsyncGenerator, Iterable
from contextlib import aclosing
from typing import Any

from live_objects import Column, HeldRows, Record, Rows, wording
from plugins.rule import limits
from plugins.rule.columns import column_in, state_of, take_baseline
from plugins.rule.conditions import Cell, digest
from plugins.rule.outcomes import Outcome
from plugins.rule.timer import merged
from plugins.rule.watching import RuleWatch

_ROWS_A_TURN = 500


class CellWatcher:
    def __init__(self, watch: RuleWatch, cell: Cell) -> None:
        self._watch, self._rule, self._cell = watch, watch.rule, cell
        self._source = watch.inputs[cell.source][0]
        self._held, self._changed = HeldRows(), set[str]()
        self._last: dict[str, tuple[int, Any, str]] = {}  # each row's step, its order, its state
        self._due: dict[str, float] = {}
        self._unread: set[str] = set()
        self._before: dict[str, str] = {}
        self._scope = ""

    async def run(self) -> None:
        rule, team = self._rule, self._rule.team
        await team.caught_up(self._source)
        await team.caught_up(rule)
        if self._cell.needs_baseline and rule.baseline is None:  # it was paused
            # Named alike by laptops that take it at once, or one change could match twice.
            name = digest(rule.edited, len(list(rule.found)))
            rule.baseline = name, await take_baseline(rule, self._source, self._cell)
            return  # and so is started again
        epoch, self._before = rule.baseline or ("", {})
        self._scope = f"{self._watch.purpose}{epoch}"
        self._learn(rule.found)
        stop = rule.found.subscribe(self._learn)
        try:
            async with aclosing(merged(team, {"rows": self._rows()}, self._deadline)) as news:
                async for _, batch in news:
                    if batch is None:
                        now = self._watch.clock.now()
                        self._changed |= {key for key, due in self._due.items() if due <= now}
                    await self._judge()
        finally:
            stop()

    async def _rows(self) -> AsyncGenerator[Rows, None]:
        """The next batch is taken in while the last is still being judged."""
        async with aclosing(self._source.read("rows", into=self._rule)) as batches:
            async for batch in batches:
                self._changed |= self._held.apply(batch)
                yield batch

    def _deadline(self) -> float | None:
        return min(self._due.values(), default=None)

    def _learn(self, records: Iterable[Record[Outcome]]) -> None:
        for record in records:
            outcome = record.value
            if outcome.purpose == self._scope and outcome.sender is not None:
                step = outcome.step, record.order, outcome.state
                self._last[outcome.sender] = max(step, self._last.get(outcome.sender, step))

    async def _judge(self) -> None:
        column, self._watch.trouble = column_in(self._source, self._held.columns, self._cell)
        if column is None:
            self._due.clear()
            self._rule.say(self._watch.trouble)
            return
        while self._changed:
            keys = [self._changed.pop() for _ in range(min(len(self._changed), _ROWS_A_TURN))]
            steps = self._steps(sorted(keys), column)
            if any(each.step > 1 for each in steps):
                # A teammate's outcome may have got here before the edit that it is about.
                await self._rule.team.caught_up(self._source)
            if steps:
                await self._rule.my_turn()
            await asyncio.sleep(0)
            if steps:
                self._rule.write(self._steps(sorted(keys), column))
        rows = wording.count(len(self._held.rows), "row")
        if self._unread:
            cells = wording.count(len(self._unread), "cell")
            what = "date and time" if self._cell.test == "passed" else "number"
            self._watch.trouble = f"It can read no {what} in {cells} under “{column.name}”."
        self._rule.say(f"Watching {rows}.")

    def _steps(self, keys: list[str], column: Column) -> list[Outcome]:
        steps, now = [], self._watch.clock.now()
        for key in keys if column in self._held.columns else ():  # or all are to be judged again
            self._due.pop(key, None)
            self._unread.discard(key)
            if (row := self._held.rows.get(key)) is None:
                continue
            text = row.get(column.name, "").strip()
            state, due = state_of(self._cell, column, text, now)
            if due < math.inf:
                self._due[key] = due
            if state is None:
                self._unread.add(key)
                continue
            step, _, was = self._last.get(key) or (0, (), self._before.get(key, ""))
            if state != was:
                steps.append(self._outcome(key, column, text, step + 1, state))
        return steps

    def _outcome(self, key: str, column: Column, text: str, step: int, state: str) -> Outcome:
        cell, row = self._cell, self._held.rows[key]
        others = (row.get(each.name, "") for each in self._held.columns if each.name != column.name)
        who = next(filter(None, others), "A row")[: limits.TEXT_CHARS // 2]
        said = f"{who} in {self._source.name}: {column.name} {_words(cell, column, text)}"
        matched = state or cell.test == "changes"
        parts = self._scope, key, step, state
        more = {"subject": f"{who} ({key})", "sender": key, "step": step, "state": state}
        return self._watch.outcome(parts, said if matched else None, purpose=self._scope, **more)


def _words(cell: Cell, column: Column, text: str) -> str:
    text = text[: limits.TEXT_CHARS // 2]
    if cell.test == "passed":
        return f"has passed ({text})"
    if cell.test in ("above", "below"):
        return f"is {text}, {cell.test} {cell.limit:.15g} {column.unit}".rstrip()
    if column.kind == "tick":
        return "is now ticked" if column.value(text) else "is no longer ticked"
    return f"is now {text or 'empty'}"
