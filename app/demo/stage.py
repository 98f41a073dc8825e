"""The sample team's boards, as they stand when the demo opens."""

import time
from pathlib import Path

from app.demo.parts import HEAD_START_S, WIND_LIMIT
from app.demo.places import SECTORS, on_earth, road
from app.demo.terrain import write_base_map
from live_objects import Board, Team

_BRIEFING = """\
## North ridge search

One walker, overdue since 16:00. **Red jacket**, no torch.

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
    lat, lon = on_earth(*road(0))
    vehicle.append({"lat": lat, "lon": lon}, time=time.time() - HEAD_START_S)
    vehicle.flush()
    area.wire(vehicle)

    briefing = team.create("document", "Briefing")
    briefing.add_markdown(_BRIEFING)

    weather = team.create("feed", "Weather")
    gusts = team.create("rule", "Gusts")
    await gusts.when_above(weather, "wind", WIND_LIMIT, for_s=0.5, margin=4)
    gusts.message = "Keep off the ridge"
    alerts = await gusts.alert(severity="warning")
    alerts.repeat_s = 600

    # Two rows, so that it can still be read when fitted to a small laptop's screen.
    board: Board = await team.get("Board")
    board.name = "Search"
    board.place(area, 0, 0, 448, 624)
    board.place(briefing, 464, 0, 432, 304)
    board.place(weather, 464, 320, 432, 304)
    board.place(team.create("video", "Vehicle camera"), 912, 0, 352, 272)
    board.place(team.create("chat", "Radio log"), 912, 288, 352, 336)

    wiring = team.create("board", "Wires behind the alarm")
    gauge = wiring.place(weather, 0, 0, 304, 448).id
    wiring.set_view(gauge, "Gauge")
    wiring.settings(gauge).update({"low/wind": 0, "high/wind": 25})
    wiring.place(gusts, 376, 0, 376, 448)
    wiring.place(alerts, 824, 0, 400, 448)
