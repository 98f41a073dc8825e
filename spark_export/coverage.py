"""Whose log an export lacks, or holds only in part. Needs no Spark."""

from collections import defaultdict
from datetime import datetime
from pathlib import Path

import pyarrow.dataset as ds

from spark_export.parts import Parts
from spark_export.report.wording import moment


def gaps_in_logs(folder: Path, team: str) -> list[str]:
    """One sentence for each member whose log is missing or cut short."""

    def rows(table: str) -> ds.Dataset:
        return Parts(table, folder, folder).held.filter(ds.field("team") == team)

    names = {
        (row["kind"], row["id"]): row
        for row in rows("names").sort_by("time").to_table().to_pylist()
    }
    presence = rows("presence").to_table().to_pylist()
    entries = rows("entries").to_table(columns=["session", "member", "object", "sequence", "time"])
    logged = {
        row["session"]: row
        for row in entries.filter(ds.field("object").is_null())
        .group_by("session")
        .aggregate([("sequence", "count_distinct"), ("sequence", "max"), ("time", "max")])
        .to_pylist()
    }
    stopped = {row["session"] for row in presence if row["event"] == "stop"}

    sessions: dict[str, set[str]] = defaultdict(set)
    for row in entries.group_by(["member", "session"]).aggregate([]).to_pylist():
        sessions[row["member"]].add(row["session"])
    for row in presence:
        sessions[row["other_member"]].add(row["other_session"])

    notes = []
    for (kind, member), named in names.items():
        if kind != "member":
            continue
        ended = {
            each
            for each in sessions[member]
            if names.get(("session", each), {}).get("type") != "running"
        }
        if not sessions[member] or (ended and not sessions[member] & logged.keys()):
            notes.append(f"{named['name']}: the log is missing.")
            continue
        problems = []
        if absent := len(ended - logged.keys()):
            problems.append(f"the log of {absent} of {len(sessions[member])} sessions is missing")
        for session in sorted(sessions[member] & logged.keys()):
            log = logged[session]
            if session in ended and session not in stopped:
                problems.append(f"a log is cut short at {_local(log['time_max'])}")
            elif log["sequence_count_distinct"] < log["sequence_max"]:
                problems.append(f"the log that ends at {_local(log['time_max'])} has holes")
        if problems:
            notes.append(f"{named['name']}: {'; '.join(problems)}.")
    return sorted(notes)


def _local(time: datetime) -> str:
    return f"{moment(time.timestamp()):%Y-%m-%d %H:%M:%S} by its own clock"
