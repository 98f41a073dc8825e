"""Seeded logs of any size, with one very busy member and one very busy object.

Every exercise has the same plot: Planning's clock is 7 minutes fast, Vehicle is cut off for a
tenth of the time, Medic says nothing, the load cell falls silent once, and the last alarm goes
unanswered. Planning publishes the load cell, so its samples are 7 minutes fast too.
"""

import hashlib
import itertools
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spark_export.parts import Parts
from spark_export.sample_rows import Origin, SampleRows, SampleSource
from spark_export.schema import EXPORT, SCHEMAS, VERSION

TEAM = "Ridge search"
MEMBERS = ["Manager", "Radio", "Planning", "Vehicle", "Logistics", "Medic"]
CLOCKS_S = np.array([0, 0.4, 420, -1.2, 0.1, -0.3])
PLANNING, VEHICLE = 2, 3
OBJECTS = {
    "Briefing": "document",
    "Radio log": "chat",
    "Assignments": "table",
    "Alarms": "alert",
    "Load cell": "feed",
    "Vehicle GPS": "feed",
    "Sectors": "claim",
}
UNITS = {"thrust": "N", "pressure": "bar", "lat": "°", "lon": "°"}
START_S = 1_780_000_000
WEEK_S = 7 * 86_400


def identifier(*parts, length=32):
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:length]


def generate(folder, *, exercises=1, seconds=3600, edits=6000, rate_hz=1000, past_of=None):
    """Writes an export to `folder`, and returns how many rows it holds.

    `past_of` gives a real team's and its members' ids by name, and makes these its last few weeks.
    """
    first_s = int(time.time()) - exercises * WEEK_S if past_of else START_S
    parts = {table: Parts(table, Path(folder), Path(folder, f"{EXPORT}1")) for table in SCHEMAS}
    for number in range(exercises):
        _Exercise(parts, past_of or {}, number, first_s, seconds).write(edits, rate_hz)
    for each in parts.values():
        each.seal()
    return sum(each.added for each in parts.values())


class _Exercise:
    def __init__(self, parts, ids, number, first_s, seconds):
        self.parts, self.number, self.seconds = parts, number, seconds
        self.random = np.random.default_rng(number)
        self.start = first_s + number * WEEK_S
        self.team = ids.get(TEAM, identifier(TEAM))
        self.members = pa.array([ids.get(each, identifier(TEAM, each)) for each in MEMBERS])
        self.objects = pa.array([identifier(TEAM, each) for each in OBJECTS])
        self.sessions = pa.array([identifier(TEAM, each, number, length=16) for each in MEMBERS])
        self.outage = (0.4 * seconds, (0.5 + 0.05 / (number + 1) - 0.05) * seconds + 0.01)
        self.serial = itertools.count()

    def put(self, table, who, at, **columns):
        """Rows by the members `who`, `at` true seconds into the exercise."""
        who, at = np.broadcast_arrays(np.atleast_1d(who), at)
        columns = {
            "team": self.team,
            "schema_version": VERSION,
            "session": self.sessions.take(who),
            "member": self.members.take(who),
            "time": np.rint((self.start + at + CLOCKS_S[who]) * 1e6).astype(np.int64),
            **columns,
        }

        def column(field):
            value = columns.get(field.name)
            if isinstance(value, pa.Array | np.ndarray | list):
                return pa.array(value, field.type)
            return pa.repeat(pa.scalar(value, field.type), len(who))

        schema = SCHEMAS[table]
        self.parts[table].stage(pa.table([column(field) for field in schema], schema=schema))

    def write(self, edits, rate_hz):
        self.names()
        self.presence()
        for done in range(0, edits, 200_000):
            self.typing(min(200_000, edits - done), done / edits, min(1, (done + 200_000) / edits))
        self.talk()
        self.duties()
        self.sensors(rate_hz)

    def names(self):
        units = [None] * 4 + [UNITS, UNITS, None]
        self.put("names", 0, 0, kind="team", id=self.team, name=TEAM)
        roles = ["owner"] + ["editor"] * 5
        self.put("names", [0] * 6, 0, kind="member", id=self.members, name=MEMBERS, type=roles)
        named = {"name": list(OBJECTS), "type": list(OBJECTS.values()), "units": units}
        self.put("names", [0] * 7, 0, kind="object", id=self.objects, **named)

    def presence(self):
        everyone = np.arange(len(MEMBERS))
        self.put("presence", everyone, -5, event="start")
        self.put("presence", everyone, self.seconds + 20, event="stop")
        self.put("entries", everyone, self.seconds + 20, entry=self.ids(6), sequence=1, size=90)
        who, other = np.array(list(itertools.permutations(everyone, 2))).T
        cut = (who == VEHICLE) | (other == VEHICLE)
        for event, at, chosen in (
            ("up", -4, who >= 0),
            ("down", self.outage[0] + 3, cut),
            ("up", self.outage[1], cut),
        ):
            self.put(
                "presence",
                who[chosen],
                at + self.random.uniform(0, 0.2, chosen.sum()),
                event=event,
                other_session=self.sessions.take(other[chosen]),
                other_member=self.members.take(other[chosen]),
            )
        at = np.repeat(np.arange(0, self.seconds, 10), len(who))
        who, other = np.resize(who, len(at)), np.resize(other, len(at))
        rtt = 0.001 + self.random.exponential(0.003, len(at))
        error = self.random.uniform(-0.4, 0.4, len(at)) * rtt
        self.put(
            "links",
            who,
            at,
            other_session=self.sessions.take(other),
            rtt_s=rtt,
            loss=self.random.beta(1, 30, len(at)),
            offset_s=CLOCKS_S[other] - CLOCKS_S[who] + error,
        )

    def ids(self, count):
        prefix = identifier(self.team, self.number, next(self.serial), length=4)
        numbers = pa.array(self.random.integers(10**15, 10**16, count)).cast(pa.string())
        return pc.binary_join_element_wise(numbers, prefix, "")

    def entries(self, who, what, at, count=0, **action):
        """Entries, their deliveries to everyone else, and their actions if they have any."""
        who, what, at = np.broadcast_arrays(who, what, at)
        ids, objects = self.ids(len(at)), self.objects.take(what)
        common = {"entry": ids, "object": objects, "clock": (at * 1000).astype(np.int64) + 10_000}
        action = action and {"automatic": False, **action}
        by_people = 0 if action.get("automatic") else count
        size = self.random.integers(150, 900, len(at))
        self.put(
            "entries", who, at, **common, sequence=common["clock"], size=size, actions=by_people
        )
        if action:
            self.put("actions", who, at, **common, position=0, count=count, **action)
        for receiver in range(len(MEMBERS)):
            (chosen,) = np.nonzero(who != receiver)
            path = self.random.choice(3, len(chosen), p=[0.95, 0.04, 0.01])
            sent = at[chosen]
            arrived = sent + 0.002 + self.random.exponential(np.array([0.002, 0.01, 0.06])[path])
            cut = (who[chosen] == VEHICLE) | (receiver == VEHICLE)
            cut &= (sent >= self.outage[0]) & (sent < self.outage[1])
            arrived[cut] = self.outage[1] + self.random.uniform(0.3, 2, cut.sum())
            paths = pa.array(["direct", "lateral", "request", "catch-up"]).take(
                np.where(cut, 3, path)
            )
            self.put("deliveries", receiver, arrived, entry=ids.take(chosen), path=paths)

    def typing(self, count, since, until):
        at = np.sort(self.random.uniform(since, until, count)) * self.seconds
        who = self.random.choice(5, count, p=[0.8, 0.05, 0.1, 0.02, 0.03])
        what = np.where((who > 1) & (self.random.random(count) < 0.8), 2, 0)
        kind = np.where(what == 2, 2, self.random.random(count) < 0.15)
        edits = self.random.integers(1, 4, count)
        action = pa.array(["insert", "delete", "set"]).take(kind)
        self.entries(who, what, at, edits, action=action, amount=edits * 2.0)

    def talk(self):
        at = np.sort(self.random.uniform(0, self.seconds, 60))
        ids = [f"m{self.number}-{index}" for index in range(60)]
        replies = [ids[index - 2] if index % 7 == 6 else None for index in range(60)]
        who = self.random.choice([0, 1, 1, 3], 60)
        self.entries(who, 1, at, 1, action="message", amount=40.0, id=ids, re=replies)

    def duties(self):
        at = np.linspace(0.1, 0.9, 5) * self.seconds
        ids = [f"a{self.number}-{index}" for index in range(5)]
        for who in (4, 1):  # the same rule, on two laptops
            sent = {"action": "alert sent", "amount": 3.0, "id": ids, "automatic": True}
            self.entries(who, 3, at + 0.01 * who, 1, **sent)
        for who in (0, 2):
            got = {"action": "alert received", "amount": 0.1, "re": ids, "automatic": True}
            self.entries(who, 3, at + 0.1, 1, **got)
            after = np.array([4.0, 6, 8, 20]) + who
            acknowledged = {"action": "alert acknowledged", "amount": after, "re": ids[:4]}
            self.entries(who, 3, at[:4] + after, 1, **acknowledged)
        late = {"action": "alert escalated", "amount": 15.0, "re": ids[3:], "automatic": True}
        self.entries(4, 3, at[3:] + 15, 1, **late)
        first, second, third = (f"c{self.number}-{index}" for index in range(3))
        self.entries(
            [1, 4, 4, 1, 0, 0],
            6,
            0.2 * self.seconds + np.array([0, 0.1, 5, 45, 50, 60]),
            1,
            action=["claim", "claim lost", "claim", "finish", "seize", "takeover"],
            amount=1.0,
            id=[first, None, second, None, third, None],
            re=[None, None, None, first, second, None],
        )

    def sensors(self, rate_hz):
        at = np.arange(int(self.seconds * rate_hz)) / rate_hz
        at = at[(at < 0.7 * self.seconds) | (at >= 0.7 * self.seconds + 8)]
        thrust = 1500 + 1000 * np.sin(at / 40) + self.random.normal(0, 20, len(at))
        columns = {"thrust": thrust.round(1), "pressure": (thrust / 60).round(2)}
        self.feed(PLANNING, 4, at, CLOCKS_S[PLANNING], columns, min(100, rate_hz))
        at = np.arange(0, self.seconds, 1.0)
        self.feed(
            VEHICLE, 5, at, 0, {"lat": 46 + at * 4e-5, "lon": np.sin(at / 300) / 200 - 114}, 1
        )

    def feed(self, who, what, at, fast_s, columns, per_entry):
        """Samples at true times `at`, timed by a clock that is `fast_s` ahead."""
        units = {name: UNITS[name] for name in columns}
        rows = SampleRows({"team": self.team, "schema_version": VERSION})
        ids = [each.as_py() for each in (self.objects[what], self.sessions[who], self.members[who])]
        for sequence, first in enumerate(range(0, len(at), per_entry), 1):
            some = slice(first, first + per_entry)
            published = round((self.start + at[some][-1] + 0.01 + CLOCKS_S[who]) * 1e6)
            values = {name: each[some] for name, each in columns.items()}
            origin, source = Origin(*ids, sequence, published), SampleSource(units=units, live=True)
            rows.add(origin, self.start + fast_s + at[some], values, False, source)
            if rows.waiting >= 100_000 or first + per_entry >= len(at):
                self.parts["samples"].stage(rows.take())
        self.entries(who, what, at[per_entry - 1 :: per_entry] + 0.01)
