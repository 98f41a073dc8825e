"""Make the starter boards: build each in a scratch team, and save it as any board is saved.

python scripts/starters.py [FOLDER]
"""

import asyncio
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from live_objects import Board, Team
from live_objects._front_end import open_scratch_team, write_file
from ui.starters import STARTERS

PAD, TOP, HEIGHT = 12, 84, 720  # frames are columns, which fit a small laptop's screen
WIRE = 44  # between tiles, so that a wire can be seen and clicked


class Builder:
    def __init__(self, team: Team, board: Board) -> None:
        self.team, self.board, self._left = team, board, 0
        board.drawing.add_heading(board.name, 0, 0, size=28)
        self._widths: dict[str, dict[str, int]] = {}

    def table(
        self, name: str, *columns: tuple[Any, ...], rows: Sequence[Sequence[str]] = ()
    ) -> Any:
        """A column is a title, a width, and perhaps a kind, with its unit or choices."""
        table = self.team.create("table", name)
        for title, _, kind, *more in (
            (*each, "text") if len(each) == 2 else each for each in columns
        ):
            details = {"choices": more} if kind == "choice" else {"unit": "".join(more)}
            table.set_column(title, kind, **details)
        for row in rows:
            table.add_row(row)
        widths = zip(table.column_ids, columns, strict=True)
        self._widths[table.id] = {f"width/{key}": column[1] for key, column in widths}
        return table

    def document(self, name: str, *parts: str | tuple[Any, int]) -> Any:
        """From pieces of Markdown, and objects with their heights."""
        document = self.team.create("document", name)
        for part in parts:
            if isinstance(part, str):
                document.add_markdown(part)
            else:
                obj, height = part
                end, widths = len(document.text), self._widths.get(obj.id)
                document.embed(end, obj, size=(360, height), settings=widths)
        return document

    async def alarm(self, rule: Any, message: str, severity: str, log: Any) -> None:
        rule.message = message
        log.wire(rule)
        await rule.alert(severity=severity)

    def frame(self, title: str, colour: str, width: int, *tiles: tuple[Any, int]) -> None:
        """Tiles one above another, each with its share of the height."""
        self.board.drawing.add_frame(title, self._left, TOP, width + 2 * PAD, HEIGHT, colour)
        room, top = HEIGHT - 2 * PAD - WIRE * (len(tiles) - 1), TOP + PAD
        for obj, share in tiles:
            height = room * share // sum(each for _, each in tiles)
            tile = self.board.place(obj, self._left + PAD, top, width, height)
            self.board.settings(tile.id).update(self._widths.get(obj.id, {}))
            top += height + WIRE
        self._left += width + 2 * PAD + 16


async def search(make: Builder) -> None:
    team = make.team
    facts = "Name", "Age", "Clothing", "Health", "Last seen", "Plans", "Contact"
    subject = make.table("Subject", ("What", 100), ("Known", 190), rows=[[each] for each in facts])
    states = "Planned", "Out", "Done", "Needs help"
    assignments = make.table(
        "Assignments",
        ("Unit", 68),
        ("Segment", 78),
        ("Task", 84),
        ("State", 94, "choice", *states),
        ("Searched", 104, "number", "%"),
        ("Channel", 74),
        ("Every", 84, "number", "min"),
        ("Position", 110),
        rows=[[f"Team {number}", "", "", "Planned", "", "", "30"] for number in (1, 2, 3)],
    )
    clues = make.table(
        "Clues",
        ("Name", 100),
        ("Position", 110),
        ("Checked", 95, "tick"),
        ("Found at", 140, "time"),
        ("Logged by", 110, "member"),
        rows=[[""]],
    )
    area, radio = team.create("map", "Search area"), team.create("radio", "Radio log")
    tracker = team.create("feed", "Tracker")
    tracker.settings["positions"] = True  # as its first fix would
    checkins, chat = team.create("checkins", "Check-ins"), team.create("chat", "Staff chat")
    for source in (assignments, radio):
        checkins.wire(source)
    alerts = await checkins.alert()
    for source in (checkins, clues, tracker):
        area.wire(source)
    distress = team.create("rule", "Needs help")
    await distress.when_cell(assignments, "State", "becomes", "Needs help")
    await make.alarm(distress, "Send help", "critical", chat)
    briefing = make.document(
        "Briefing",
        "## Who is missing",
        (subject, 290),
        """## First hour
- [ ] Interview whoever reported it
- [ ] Mark the last known point on the map
- [ ] Drop a base map on the map, and draw segments
- [ ] Watch the roads and trailheads
- [ ] Give each team a segment, a task and a channel
- [ ] Set its state to Out as it leaves

## Weather, daylight and hazards

## Radio channels and medical plan

## Clues
A clue or a team with a position shows on the map.""",
        (clues, 180),
        """## Alarms
A team's countdown runs while it is out, and only a call from it in the radio log resets that. \
To warn whoever is in segment A, send an alert to `area = "A"`.""",
        (distress, 240),
        "## Staff chat",
        (chat, 280),
        "## Live position\nConnect a GPS receiver here, and it shows on the map.",
        (tracker, 240),
    )
    make.frame("Plan", "blue", 420, (briefing, 2), (alerts, 1))
    make.frame("In the field", "green", 630, (area, 2), (assignments, 1))
    make.frame("Radio", "orange", 310, (radio, 2), (checkins, 1))


async def engine_test(make: Builder) -> None:
    team = make.team
    thrust, pressure = team.create("feed", "Thrust"), team.create("feed", "Pressure")
    now = make.table("Readings", ("Channel", 120), ("Now", 170), rows=[["Thrust"], ["Pressure"]])
    now.link_cell(0, "Now", thrust, "thrust")
    now.link_cell(1, "Now", pressure, "pressure")
    runs = make.table(
        "Runs",
        ("Run", 65, "number"),
        ("Result", 90, "choice", "Nominal", "Off-nominal", "Aborted"),
        ("Peak thrust", 110, "number", "N"),
        ("Burn time", 100, "number", "s"),
        ("Fired at", 140, "time"),
        ("Conductor", 110, "member"),
        rows=[["1"]],
    )
    log, redlines = team.create("chat", "Test log"), []
    for feed, limit in ((thrust, 2400), (pressure, 60)):
        redlines.append(rule := team.create("rule", f"{feed.name} redline"))
        await rule.when_above(feed, feed.name.lower(), limit, margin=limit / 20)
        await make.alarm(rule, "Abort", "critical", log)
    procedure = make.document(
        "Procedure",
        (now, 150),
        """## Before firing
- [ ] Redlines, below, are set for this engine
- [ ] Both sensors are connected, and read zero
- [ ] Camera is recording
- [ ] Fire cover is in place
- [ ] Area is clear, and everybody counted
- [ ] Go from safety and instrumentation
- [ ] Igniter armed

## After firing
- [ ] Igniter disarmed
- [ ] Pressure is vented
- [ ] Safety has opened the area
- [ ] Run is recorded

## Runs
For the next, choose **Board › Copy as a template**.""",
        (runs, 170),
        """## Redlines
They watch the channels `thrust` and `pressure`, in the units that your sensors send. \
Press **Change…** for other channels or limits. \
They warn people, and shut nothing down.""",
        *((rule, 200) for rule in redlines),
    )
    log.wire(procedure)
    make.frame("Conductor", "blue", 420, (procedure, 1))
    make.frame("Instrumentation", "green", 560, (thrust, 1), (pressure, 1))
    make.frame("Safety", "red", 340, (team.create("video", "Stand camera"), 4), (log, 5))


async def incident_room(make: Builder) -> None:
    team = make.team
    actions = make.table(
        "Actions",
        ("Action", 175),
        ("Owner", 90, "member"),
        ("Priority", 85, "choice", "Routine", "Urgent", "Critical"),
        ("Deadline", 135, "time"),
        ("Done", 75, "tick"),
        rows=[
            ["Account for everybody", "", "Urgent"],
            ["Make the scene safe", "", "Urgent"],
            ["Tell those who must know", "", "Routine"],
        ],
    )
    resources = make.table(
        "Resources",
        ("Name", 100),
        ("State", 90, "choice", "Requested", "On the way", "On scene", "Released"),
        ("Position", 110),
        ("People", 85, "number"),
        rows=[[""]],
    )
    resources.set_column("People", sum=True)
    decisions = make.table(
        "Decisions",
        ("Decision", 150),
        ("Why", 150),
        ("By", 100, "member"),
        ("When", 140, "time"),
        rows=[[""]],
    )
    scene, log = team.create("map", "Scene"), team.create("chat", "Incident log")
    scene.wire(resources)
    roles = team.create("claim", "Roles")
    roles.add("Incident lead", "Operations", "Communications", "Log keeper")
    log.wire(roles)
    chase, critical = team.create("rule", "Late action"), team.create("rule", "Critical action")
    await chase.when_cell(actions, "Deadline", "passed")
    await make.alarm(chase, "Ask how it stands", "warning", log)
    await critical.when_cell(actions, "Priority", "becomes", "Critical")
    await make.alarm(critical, "Act now", "critical", log)
    report = make.document(
        "Situation report",
        """## What has happened
- **What and where:**
- **Who is affected:**
- **Hazards:**
- **Way in:**

## First steps
- [ ] Each role is taken
- [ ] Aims are agreed
- [ ] Time of the next briefing is set

## Resources
One with a position shows on the map.""",
        (resources, 190),
        "## Decisions",
        (decisions, 180),
        "## Alarms\nClear an action’s **Deadline** when it is done.",
        (chase, 240),
        (critical, 240),
    )
    make.frame("Situation", "blue", 420, (report, 1))
    make.frame("Response", "green", 610, (scene, 3), (actions, 2))
    make.frame("People", "orange", 290, (roles, 1), (log, 1))


BUILDERS = {"search": search, "engine-test": engine_test, "incident-room": incident_room}


async def main(folder: Path | None) -> None:
    for starter in STARTERS:
        async with open_scratch_team() as team:
            board = await team.get("Board")
            board.name = starter.title
            await BUILDERS[starter.name](Builder(team, board))
            path = folder / starter.path.name if folder else starter.path
            await write_file(team.write(board, "live"), path)


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]) if sys.argv[1:] else None))
