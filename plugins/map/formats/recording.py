"""The track in a FIT, TCX or SRT file. Its other channels are for a feed."""

from collections.abc import Mapping
from pathlib import Path

from live_objects import MusterError, wording
from plugins.feed.recordings import Recording
from plugins.map.formats.result import ImportResult
from plugins.map.geodesy import Point


def read(path: Path, options: Mapping[str, str], result: ImportResult) -> None:
    recording = Recording(path, options)
    about, segments = recording.about, [list[Point | None]()]
    channels: dict[str, None] = {}
    for time, values, resumed in recording.samples():
        if resumed and segments[-1]:
            segments.append([])
        if len(channels) < 100:
            channels |= dict.fromkeys(values)
        lat, lon = values.get("lat"), values.get("lon")
        if lat is None or lon is None or lat == lon == 0:
            result.leave_out("point", "with no fix")
        else:
            when = None if about.relative else time
            segments[-1].append(result.point(lat, lon, values.get("altitude"), when))
    if any(segments):
        result.add("line", segments, name=about.name or path.stem)
    elif not about.marks:
        said = recording.context.notes[:1] if not channels else []
        advice = said or ["Add it as a feed (--type feed)."] * bool(channels)
        raise MusterError(" ".join(["It holds no positions.", *advice]))
    for mark in about.marks:
        result.add("marker", [[result.point(mark.lat, mark.lon)]], name=mark.name, notes=mark.notes)
    if others := [name for name in channels if name not in ("lat", "lon", "altitude")]:
        result.remark(
            f"A map leaves out {wording.listing(others, most=12)} (--type feed keeps them)"
        )
    for note in recording.context.notes:
        result.remark(note)
    result.guesses |= recording.context.guesses
