"""What the tile says about a stream."""

from ..ladder import Rung
from ..model import Video
from ..pictures import Picture
from ..session import OnAir
from ..viewer import Viewer

_PARITY_FROM_LOSS = 0.01
"""The reported loss at which a sender starts to add parity."""


def badge(on_air: OnAir) -> str:
    who = "You are sharing" if on_air.local else f"Live from {on_air.member.name}"
    return f"{who} · {on_air.label}"


def audience(video: Video) -> str:
    count = len(video.session.reports.others())
    return f"{count} watching" if count else "Nobody else is watching"


def caution(viewer: Viewer) -> str:
    ladder = viewer.reception.ladder
    if ladder.rung == Rung.FULL:
        return ""
    cause = "Weak connection" if ladder.limited_by == "network" else "Busy processor"
    return f"{cause}: {'small picture' if ladder.rung == Rung.SMALL else 'fewer frames'}"


def health(video: Video, viewer: Viewer, picture: Picture, fps: int) -> tuple[str, ...]:
    reception = viewer.reception
    second, size = reception.stats, f"{picture.frame.width}×{picture.frame.height}"
    lines = [
        f"{size} · {fps} frames/s · {second.bits_per_s / 1e6:.2f} Mbit/s",
        f"Arrived {second.arrived:.0%} · repaired {second.repaired:.0%}",
        f"Held for smoothness {reception.jitter_buffer.delay_s * 1000:.0f} ms",
    ]
    on_air = video.on_air
    for link in video.team.status().links:
        if on_air and not on_air.local and link.peer.member.id == on_air.member.id:
            trip = "" if link.rtt_s is None else f" · round trip {link.rtt_s * 1000:.0f} ms"
            lines.append(f"Network loss {link.loss:.0%}{trip}")
            if link.loss >= _PARITY_FROM_LOSS:
                lines.append("Error correction asked for")
            break
    if unreadable := viewer.bad_frames + reception.refused:
        lines.append(f"Unreadable frames {unreadable}")
    if on_air and on_air.local:
        peers = video.session.reports.others()
        reduced = sum(max(report.rung for report in reports) < Rung.FULL for reports in peers)
        lines.append(f"Viewers {len(peers)} · on reduced quality {reduced}")
    return tuple(lines)
