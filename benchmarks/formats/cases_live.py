"""A ground station's MAVLink log."""

from pathlib import Path

from benchmarks.formats.case import Case


def _make(path: Path, size: int) -> None:
    from pymavlink.dialects.v20 import ardupilotmega

    mav, n = ardupilotmega.MAVLink(None, 1, 1), 0
    with path.open("wb") as file:
        while file.tell() < size:
            stamp = (1_751_810_400_000_000 + (n := n + 1) * 20_000).to_bytes(8, "big")
            for message in (
                mav.attitude_encode(20 * n, n % 97 / 100, 0.1, 0.2, 0.3, 0.4, 0.5),
                mav.global_position_int_encode(20 * n, 461_000_000 + n, 70_000_000, *[n % 999] * 6),
            ):
                file.write(stamp + message.pack(mav))


def _bare(path: Path) -> None:
    from pymavlink import mavutil

    log = mavutil.mavlink_connection(str(path))
    while log.recv_msg():
        pass


CASES = [Case("MAVLink log", ".tlog", _make, _bare)]
