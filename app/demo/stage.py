"""The sample team's boards, as they stand when the demo opens."""

from pathlib import Path

from app.demo.parts import WIND_LIMIT
from app.demo.places import SECTORS, dog_team, on_earth, road
from app.demo.terrain import write_base_map
from live_objects import Board, Team

_BRIEFING = """\
## North ridge search

One walker, overdue since 16:00. **Red jacket**, no torch.
"""
_TASKS = """\
- [ ] Radio check
- [ ] Vehicle on the ridge road
- [ ] Sector A swept
"""


async def set_stage(team: Team, scratch: Path) -> None:
    area = team.create("map", "Search area")
    write_base_map(terrain := scratch / "terrain.mbtiles")
    await area.add_base_map(terrain)
    for (name, corners), colour in zip(SECTORS.items(), ("#f76707", "#7048e8"), strict=True):
        area.add_area([on_earth(*corner) for corner in corners], name, colour=colour)
    area.add_marker(on_earth(*road(0)), "Trailhead", colour="#2f9e44", symbol="hut")
    area.add_marker(on_earth(-250, -60), "Last seen", symbol="lkp")
    area.add_marker(on_earth(-230, -640), "Landing site", colour="#1c7ed6", symbol="flag")
    area.add_marker(on_earth(-200, 760), "Radio mast", colour="#495057", symbol="peak")
    vehicle = team.create("feed", "Vehicle")
    vehicle.settings["positions"] = True  # as its first fix would
    area.wire(vehicle)

    weather = team.create("feed", "Weather")
    briefing = team.create("document", "Briefing")
    briefing.add_markdown(_BRIEFING)
    briefing.embed(len(briefing.text), weather, size=(384, 250))
    briefing.add_markdown(_TASKS)

    units = team.create("table", "Units")
    units.set_column("Name", "text")
    units.set_column("State", "choice", choices=["Planned", "Out", "Done"])
    units.set_column("Position", "text")
    units.add_row(["Dog team", "Out", dog_team(0)])
    units.add_row(["Vehicle", "Out"])
    units.set_column("Wind", "text")
    units.link_cell(1, "Wind", weather, "wind")
    area.wire(units)

    radio = team.create("chat", "Radio log")
    gusts = team.create("rule", "Gusts")
    await gusts.when_above(weather, "wind", WIND_LIMIT, for_s=0.5, margin=4)
    gusts.message = "Keep off the ridge"
    alerts = await gusts.alert(severity="warning")
    alerts.repeat_s = 600

    radio.wire(gusts)

    # Small, so that it can still be read when fitted to a small laptop's screen.
    board: Board = await team.get("Board")
    board.name = "Search"
    for title, left, width, colour in (
        ("Plan", 0, 444, "blue"),
        ("In the field", 460, 492, "green"),
        ("Radio", 968, 328, "orange"),
    ):
        board.drawing.add_frame(title, left, 0, width, 624, colour)
    board.place(briefing, 12, 12, 420, 600)
    board.place(area, 472, 12, 468, 420)
    widths = zip(units.column_ids, (85, 75, 140, 115), strict=True)
    table = board.place(units, 472, 472, 468, 140).id
    board.settings(table).update({f"width/{key}": width for key, width in widths})
    board.place(team.create("video", "Vehicle camera"), 980, 12, 304, 244)
    board.place(radio, 980, 268, 304, 344)

    wiring = team.create("board", "Wires behind the alarm")
    wiring.drawing.add_heading("Click a wire to see what flows in it", 0, -64, size=24)
    gauge = wiring.place(weather, 0, 0, 304, 448).id
    wiring.set_view(gauge, "Gauge")
    wiring.settings(gauge).update({"low/wind": 0, "high/wind": 25})
    wiring.place(gusts, 376, 0, 376, 448)
    wiring.place(alerts, 824, 0, 400, 448)
