"""The real nodes and the real rules of claims, in the cheapest world that can hurt them.

Messages are lost, late and out of order. Peers learn late of who is in reach. A crash loses what
was not on the disk, and may come between a vote's commit and its answer.
"""

import asyncio
import copy
from contextlib import suppress
from dataclasses import dataclass, field
from random import Random

from live_objects import Member, NoMajority
from live_objects._consensus.node import PaxosNode
from live_objects._consensus.order import Order
from live_objects._consensus.records import NEW_VOTERS, AcceptorState, Command, Decided
from live_objects._encoding import decode, encode
from plugins.claim.holdings import Request, apply


@dataclass
class Disk:
    member: bytes
    token: bytes
    ledgers: dict = field(default_factory=dict)
    entries: dict = field(default_factory=dict)


class Process:
    object = bytes(12)

    def __init__(self, world, disk):
        self.world, self.disk, self.chance = world, disk, world.chance
        self.peer, self.voter = self.chance.randbytes(8), disk.member + disk.token
        self.member = disk.member.hex()
        self.alive, self.near, self.entries, self.tasks = True, [], {}, {}
        self.node = PaxosNode(Order(lambda _: True, self.is_sound), self)
        self.receive(disk.entries)
        self.spawn(self.node.run())
        self.spawn(self._keep_gossiping())

    # What the story does

    async def request(self, verb, item):
        if not self.may_vote(self.disk.member):
            raise NoMajority
        command = self.sign("order", encode(Request(verb, item, item, "")))
        await self.node.decide(command)
        return self.holder(item, self.node.order.positions[command.id] + 1)

    def holder(self, item, steps=None):
        holdings = {}
        for step in self.node.order.steps[:steps]:
            if isinstance(step, Command) and step.part != NEW_VOTERS:
                member = Member(step.member.hex(), "", "editor")
                holdings = apply(holdings, decode(step.body, Request), member)
        return holdings[item].member if item in holdings else None

    def die(self):
        self.alive = False
        for task in list(self.tasks):
            task.cancel()

    # What a node needs

    def present(self):
        return list(dict.fromkeys([self.voter, *(other.voter for other in self.near)]))

    def may_vote(self, member):
        return member not in self.world.demoted

    async def look_around(self):
        await asyncio.sleep(0.1)

    async def ask(self, voter, proposal):
        others = [each for each in self.near if each.voter == voter]
        if not others:
            return None
        other, answered = self.chance.choice(others), asyncio.Future()

        def reply(answer):
            if not answered.done():
                answered.set_result(answer)

        async def serve():
            self.world.send(other, self, reply, await other.node.vote(proposal))

        self.world.send(self, other, lambda: other.spawn(serve()))
        with suppress(TimeoutError):
            async with asyncio.timeout(5):
                return await answered

    async def amend(self, epoch, change):
        await asyncio.sleep(self.world.delay())
        self.disk.ledgers[epoch], result = change(
            self.disk.ledgers.get(epoch, AcceptorState(0, {}))
        )
        await asyncio.sleep(0.001)
        return result

    def sign(self, part, body):
        return Command(self.disk.member, self.chance.randbytes(8), False, 0, part, body, b"")

    def is_sound(self, command, scribe=None):
        return True

    def publish(self, record):
        if isinstance(record, Decided):
            self.world.decisions.setdefault((record.epoch, record.slot), set()).add(record.command)
        entry = {self.chance.random(): (self.disk.member, record)}
        self.receive(entry)
        for other in self.near:
            self.world.send(self, other, other.receive, entry)

    def saving(self):
        held = set(self.entries)
        return lambda: held <= self.disk.entries.keys()

    def spawn(self, work):
        task = asyncio.ensure_future(work)
        self.tasks[task] = None
        task.add_done_callback(self._ended)
        return task

    def receive(self, entries):
        if new := {name: each for name, each in entries.items() if name not in self.entries}:
            self.entries.update(new)
            for member, record in new.values():
                self.node.order.add(member, 0, record)
            self.node.learn()
            save = asyncio.get_running_loop().call_later
            save(0.3 * self.chance.random(), lambda: self.alive and self.disk.entries.update(new))

    def _ended(self, task):
        del self.tasks[task]
        if not task.cancelled() and task.exception():
            self.world.errors.append(task.exception())

    async def _keep_gossiping(self):
        while True:
            await asyncio.sleep(self.chance.uniform(1, 2))
            self.receive(dict(self.disk.entries))  # a peer also reads what its siblings saved
            if self.near and (other := self.chance.choice(self.near)).entries != self.entries:
                self.world.send(other, self, self.receive, dict(other.entries))


class BareWorld:
    owner = None

    def __init__(self, seed):
        self.chance = chance = Random(seed)
        size = chance.choice([2, 3, 3, 4, 5, 5, 6])
        self.disks = [Disk(bytes([n + 1]) * 8, chance.randbytes(8)) for n in range(size)]
        self.running, self.sides, self.demoted, self.errors = [], {}, set(), []
        self.loss, self._slow = 0, chance.choice([0.002, 0.02, 0.1])
        self._backups, self.decisions = [], {}
        self.faults = {self.sibling: 1, self.back_up: 1, self.restore: 0.5, self.quit: 1}
        self.faults |= {self.demote: 0.2, self.long_wait: 0.3}

    async def __aenter__(self):
        for disk in self.disks:
            self._launch(disk)
        self.running[0].node.start(takeover=False)
        await asyncio.sleep(2)
        self.loss = self.chance.choice([0, 0, 0.05, 0.2])
        return self

    async def __aexit__(self, *_):
        for process in self.running:
            process.die()
        await asyncio.sleep(0)
        assert not self.errors, self.errors

    def delay(self):
        return self._slow * self.chance.expovariate(1) ** 2

    def send(self, source, target, deliver, *arguments):
        def arrive():
            if target.alive and self._connected(source, target):
                deliver(*arguments)

        if source.alive and self.chance.random() >= self.loss:
            asyncio.get_running_loop().call_later(self.delay(), arrive)

    def steps(self, process):
        return process.node.order.steps

    # Faults

    async def crash(self):
        if len(self.running) > 1:
            self._end(self.chance.choice(self.running))

    async def restart(self):
        for disk in self._idle()[:1]:
            self._launch(disk)

    async def split(self):
        self.sides = {id(disk): self.chance.randrange(2) for disk in self.disks}
        self._look_again()

    async def heal(self):
        self.sides = {}
        self._look_again()

    async def sibling(self):
        self._launch(self.chance.choice(self.disks))

    async def back_up(self):
        self._backups.append(copy.deepcopy(self.chance.choice(self.disks)))

    async def restore(self):
        """An old copy of a profile starts beside the original, and notices that it is a copy."""
        if self._backups:
            self.disks.append(disk := self._backups.pop())
            disk.token = self.token_for_copy(disk)
            self._launch(disk)

    def token_for_copy(self, disk):
        return self.chance.randbytes(8)

    async def quit(self):
        process = self.chance.choice(self.running)

        async def leave():
            with suppress(TimeoutError):
                await asyncio.wait_for(process.node.leave(resign=True), 3)
            if len(self.running) > 1 and process.alive:
                self._end(process)

        process.spawn(leave())

    async def demote(self):
        if not self.demoted and len(self.disks) > 3:
            self.demoted.add(self.disks[self.chance.randrange(1, 4)].member)
            self._look_again()

    async def long_wait(self):
        await asyncio.sleep(65)

    async def take_over(self):
        process = self.chance.choice(self.running)
        if process.may_vote(process.disk.member):
            process.node.start(takeover=True)

    async def mend(self):
        self.loss = 0
        await self.heal()
        await asyncio.sleep(3.5)  # for those who are quitting
        for disk in self._idle():
            self._launch(disk)
        await asyncio.sleep(6)

    async def level(self):
        for _ in range(100):
            if all(each.entries == self.running[0].entries for each in self.running):
                return
            await asyncio.sleep(1)
        raise AssertionError("the entries did not spread")

    def _idle(self):
        return [disk for disk in self.disks if all(p.disk is not disk for p in self.running)]

    def _launch(self, disk):
        self.running.append(Process(self, disk))
        self._look_again()

    def _end(self, process):
        self.running.remove(process)
        process.die()
        self._look_again()

    def _connected(self, one, other):
        return self.sides.get(id(one.disk), 0) == self.sides.get(id(other.disk), 0)

    def _look_again(self):
        def look(process):
            others = (each for each in self.running if each is not process)
            process.near = [each for each in others if self._connected(process, each)]
            process.node.wake()

        for process in self.running:
            late_s = self.chance.choice([0.01, 0.1, 1])
            asyncio.get_running_loop().call_later(late_s, look, process)
