"""A small log, written row by row, of everything that goes wrong with people and laptops."""

import numpy as np

from spark_export import Export

TEAM = "awkward"
NOON_S = 1_790_000_000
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
}
_UNMET = {"unmeasured", "loner"}


def write(folder):
    with Export(folder, TEAM, "owner", content=True) as out:

        def add(table, session, at, **columns):
            member, _, _, clock, _ = SESSIONS[session]
            time = round((NOON_S + at + clock) * 1e6)
            out.add(table, [{"session": session, "member": member, "time": time, **columns}])

        def act(session, at, action, object="one", **details):
            entry = {"entry": f"{session}@{at}", "object": object, "clock": at}
            add("entries", session, at, **entry, sequence=at, size=1, actions=1)
            add(
                "actions", session, at, **entry, position=0, action=action, count=1, details=details
            )

        members = {*(each[0] for each in SESSIONS.values()), "Absent"}
        roles = dict.fromkeys(members, "editor") | {"Owner": "owner"}
        out.add("names", [{"kind": "member", "id": m, "name": m, "type": roles[m]} for m in roles])
        out.add("names", [{"kind": "team", "id": TEAM, "name": HOSTILE}])
        for each in ("one", "two"):
            out.add("names", [{"kind": "object", "id": each, "name": HOSTILE, "type": "claims"}])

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

        out.add_samples("one", 0, [1, 1, 2, 61, 62, 121], {"x": np.ones(6)}, True)
        act("owner", 1, "claim", id="1")
        act("hostile", 2, "claim", "two", id="1")
        act("epoch", 31, "done", re="1")
        act("owner", 90, "done", re="1")
        act("crashed", 100, "alarm", id="shared", text="left out of the report")
        act("hostile", 101, "alarm", id="shared")
        act("unmeasured", 400, "message", "two", re="shared")
        act("owner", 800, "insert")
        act("owner", 995, "insert")


def write_other_samples(folder):
    """Another laptop's: the same second minute, some of the first, and more of the third."""
    with Export(folder, TEAM, "hostile") as out:
        out.add_samples("one", 0, [1, 1, 1, 3, 61, 62, 122], {"x": np.ones(7)}, True)
