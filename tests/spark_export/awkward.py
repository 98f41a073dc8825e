"""A small log, written row by row, of everything that goes wrong with people and laptops."""

import numpy as np

from spark_export.export import Export
from spark_export.sample_rows import Origin, SampleSource

TEAM = "awkward"
NOON_S = 1_790_000_000
DAY_S = 86_400
ACTIONS = 21
HOSTILE = "=<script>alert(1)</script> $x^{$ 李"

#            member, start, end, clock, how its log ends
SESSIONS = {
    "owner": ("Owner", 0, 1000, 0, "stop"),
    "hostile": (HOSTILE, 0, 1000, 0, "stop"),
    "epoch": ("Epoch", 0, 1000, 50 - NOON_S, "stop"),
    "crashed": ("Crasher", 0, 200, -86_400, "crash"),
    "relaunched": ("Crasher", 300, 1000, -86_400, "stop"),
    "unmeasured": ("Crasher", 400, 401, -86_400, "stop"),
    "before-lunch": ("Luncher", 0, 500, 0, "stop"),
    "after-lunch": ("Luncher", 600, 990, 0, "stop"),
    "lost": ("Lost", 0, 700, 0, "no log"),
    "loner": ("Loner", 100, 110, 0, "stop"),
    "next-day": ("Owner", DAY_S, DAY_S + 100, 0, "stop"),
    "next-week": ("Owner", 7 * DAY_S, 7 * DAY_S + 5, 0, "stop"),
}
_UNMET = {"unmeasured", "loner", "next-day", "next-week"}


def write(folder):
    with Export(folder, TEAM, "owner", content=True) as out:

        def add(table, session, at, **columns):
            member, _, _, clock, _ = SESSIONS[session]
            time = round((NOON_S + at + clock) * 1e6)
            out.add(table, [{"session": session, "member": member, "time": time, **columns}])

        def act(session, at, action, object="one", count=1, **details):
            entry = {"entry": f"{session}@{at}", "object": object, "clock": at}
            add(
                "entries",
                session,
                at,
                **entry,
                sequence=at,
                size=1,
                actions=0 if details.get("automatic") else count,
            )
            add(
                "actions",
                session,
                at,
                **entry,
                position=0,
                action=action,
                count=count,
                details=details,
            )

        members = {*(each[0] for each in SESSIONS.values()), "Absent"}
        roles = dict.fromkeys(members, "editor") | {"Owner": "owner"}
        out.add("names", [{"kind": "member", "id": m, "name": m, "type": roles[m]} for m in roles])
        out.add("names", [{"kind": "team", "id": TEAM, "name": HOSTILE}])
        for each in ("one", "two", "chat", "rig", "gps"):
            out.add("names", [{"kind": "object", "id": each, "name": HOSTILE, "type": "kanban"}])

        for session, (_, start, end, clock, ending) in SESSIONS.items():
            if ending == "no log":
                continue
            add("presence", session, start, event="start")
            add("entries", session, end, entry=f"{session} log", sequence=1)
            if ending == "stop":
                add("presence", session, end, event="stop")
            for late, (other, (who, since, to, theirs, how)) in enumerate(SESSIONS.items()):
                if other == session or {session, other} & _UNMET or since > end or to < start:
                    continue
                seen = {"other_session": other, "other_member": who}
                # No two observers notice at the very same microsecond.
                lag = 0.01 * list(SESSIONS).index(session) + 0.001 * late
                add("presence", session, max(start, since) + lag, event="up", **seen)
                add(
                    "links",
                    session,
                    max(start, since),
                    rtt_s=0.002,
                    offset_s=theirs - clock,
                    **seen,
                )
                if to < end:
                    add(
                        "presence",
                        session,
                        to + lag,
                        event="left" if how == "stop" else "down",
                        **seen,
                    )

        def sight(observer, at, event, other):
            seen = {"other_session": other, "other_member": SESSIONS[other][0]}
            add("presence", observer, at, event=event, **seen)

        # One witness alone loses Hostile.
        sight("owner", 50, "down", "hostile")
        sight("owner", 60, "up", "hostile")

        act("owner", 3, "create", "rig")
        act("owner", 4, "create", "gps")
        _publish(out, "one", "owner", 1, 10, [1, 1, 2])
        _publish(out, "one", "owner", 2, 70, [61, 62])
        _publish(out, "one", "owner", 3, 130, [121])
        _write_rig(out)
        _publish(out, "gps", "relaunched", 1, 320, NOON_S + 318 + np.arange(3), relative=False)

        act("owner", 1, "claim", id="1")
        act("hostile", 2, "claim", "two", id="1")
        act("epoch", 31, "done", re="1")
        act("owner", 90, "done", re="1")
        act("crashed", 100, "alarm", id="shared", text="left out of the report")
        act("hostile", 101, "alarm", id="shared")
        act("unmeasured", 400, "message", "two", re="shared")
        act("owner", 800, "insert")
        act("owner", 995, "insert")
        act("owner", 996, "sweep", automatic=True, count=500)
        act("owner", 200, "message", "chat", id="question")
        act("hostile", 205, "message", "chat", id="aside")
        act("epoch", 220, "message", "chat", id="reply", re="question")

        act("next-day", DAY_S + 1, "claim", id="1")
        act("next-day", DAY_S + 8, "done", re="1")
        act("next-day", DAY_S + 9, "move card", count=20)
        act("next-day", DAY_S + 10, "claim failed", id="undecided")
        act("next-day", DAY_S + 40, "finish", re="undecided")
        act("next-week", 7 * DAY_S + 1, "rename")


def _publish(out, feed, session, sequence, at, times, relative=True, **columns):
    member, _, _, clock, _ = SESSIONS[session]
    origin = Origin(feed, session, member, sequence, round((NOON_S + at + clock) * 1e6))
    out.add_samples(
        origin,
        times,
        columns or {"x": np.ones(len(times))},
        relative,
        SampleSource(live=not relative),
    )


def _write_rig(out):
    """10 Hz, timed by a laptop that is a day slow, in entries of 10 s.

    The sensor pauses from 30 s to 40 s, the entry from 50 s is in no export, and the laptop is
    down from 70 s to 310 s. `sparse` is in every other row, and `thrust` in one entry only.
    """
    entries = [("crashed", *each) for each in ((1, 10), (2, 20), (3, 40), (5, 60))]
    for session, sequence, at in (*entries, ("relaunched", 1, 310)):
        times = NOON_S - DAY_S + at + np.arange(100) / 10
        columns = {"x": np.arange(100.0) + at, "sparse": np.resize([1, np.nan], 100)}
        if at == 20:
            columns["thrust"] = np.resize([2500.0, 0, 0, 0], 100)
        _publish(out, "rig", session, sequence, at + 10, times, relative=False, **columns)


def write_other_samples(folder):
    """Another laptop's: the same second minute, more of the first and third, and its own."""
    with Export(folder, TEAM, "hostile") as out:
        _publish(out, "one", "owner", 1, 10, [1, 1, 2])
        _publish(out, "one", "owner", 4, 11, [3])
        _publish(out, "one", "owner", 2, 70, [61, 62])
        _publish(out, "one", "owner", 5, 131, [122])
        _publish(out, "one", "hostile", 1, 10, [1, 2])


def write_sightings(folder):
    """A team whose last action is at 100 s, and whose laptops stay on for hours."""
    members = ["Watcher", "Slow", "Asleep", "Early", "Late", "Blip", "Busy"]
    story = [
        ("Slow", 50, "down"), ("Slow", 400, "up"),
        ("Asleep", 60, "down"), ("Asleep", 6000, "up"),
        ("Early", 70, "left"),
        ("Late", 200, "down"),
        ("Blip", 80, "down"), ("Blip", 80.003, "up"),
        ("Busy", 90, "left"), ("Busy", 93, "up"),
    ]  # fmt: skip
    with Export(folder, "evening", "Watcher") as out:

        def add(table, at, **columns):
            time = round((NOON_S - 9 * DAY_S + at) * 1e6)
            who = {"session": "Watcher", "member": "Watcher"}
            out.add(table, [{**who, "time": time, **columns}])

        out.add("names", [{"kind": "member", "id": each, "name": each} for each in members])
        out.add("names", [{"kind": "team", "id": "evening", "name": "Evening"}])
        out.add("names", [{"kind": "object", "id": "note", "name": "Note", "type": "note"}])
        for who, at, event in [*((each, 0, "up") for each in members[1:]), *story]:
            add("presence", at, event=event, other_session=who, other_member=who)
        add("presence", 7000, event="stop")
        for at in (1, 100):
            entry = {"entry": f"evening@{at}", "object": "note", "clock": at}
            add("entries", at, **entry, sequence=at, size=1, actions=1)
            add("actions", at, **entry, position=0, action="insert", count=1)
