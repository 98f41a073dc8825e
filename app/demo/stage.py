"""The sample team's board, as it stands when the demo opens. Every place and reading is made up."""

from live_objects import Board, Team

TRAILHEAD = 46.5480, 8.0150

_SECTORS = {
    "Sector A": [(46.5490, 8.0120), (46.5560, 8.0130), (46.5565, 8.0230), (46.5495, 8.0215)],
    "Sector B": [(46.5495, 8.0215), (46.5565, 8.0230), (46.5550, 8.0320), (46.5480, 8.0300)],
}
_BRIEFING = """\
# North ridge search

One walker, overdue since 16:00. **Red jacket**, no torch.

- [ ] Radio check
- [ ] Vehicle on the forest road
- [ ] Sector A swept

## Updates
"""


async def set_stage(team: Team) -> None:
    board: Board = await team.get("Board")

    area = team.create("map", "Search area")
    for (name, corners), colour in zip(_SECTORS.items(), ("#f76707", "#0c9fb5"), strict=True):
        area.add_area(corners, name, colour=colour)
    area.add_marker(TRAILHEAD, "Trailhead", colour="#2f9e44")
    area.add_marker((46.5531, 8.0182), "Last seen")
    vehicle = team.create("feed", "Vehicle")
    vehicle.append({"lat": TRAILHEAD[0], "lon": TRAILHEAD[1]})
    vehicle.flush()
    area.wire(vehicle)
    board.place(area, 0, 0, 552, 448)

    briefing = team.create("document", "Briefing")
    briefing.add_markdown(_BRIEFING)
    board.place(briefing, 576, 0, 400, 448)

    board.place(team.create("chat", "Radio log"), 1000, 0, 376, 448)

    board.set_view(board.place(vehicle, 0, 496, 280, 280).id, "Readout")
    weather = team.create("feed", "Weather")
    board.place(weather, 304, 496, 672, 280)
    board.place(team.create("video", "Vehicle camera"), 1000, 496, 376, 280)

    gusts = team.create("rule", "Gusts")
    await gusts.when_above(weather, "wind", 8, for_s=1, margin=2)
    alerts = await gusts.alert(severity="notice")
    alerts.repeat_s = 600
    board.place(gusts, 304, 824, 400, 280)
    board.place(alerts, 776, 824, 600, 280)
