"""Puts a live device's timestamps on this machine's monotonic clock."""

import time

_DRIFT = 1e-3
"""The offset may creep up by this much a second, in case the device's clock runs slow."""
_LEAP_S = 1.0


class DeviceClock:
    """Keeps the device's even spacing, tied to the promptest arrival."""

    def __init__(self) -> None:
        self._offset: float | None = None
        self._seen_at = 0.0

    def place(self, stamp: float | None) -> float:
        now = time.monotonic()
        if stamp is None:
            return now
        offset = now - stamp
        if self._offset is not None and offset - self._offset < _LEAP_S:
            offset = min(offset, self._offset + _DRIFT * (now - self._seen_at))
        self._offset, self._seen_at = offset, now
        return stamp + offset

    def beside(self, stamp: float | None) -> float:
        """Place a stamp of another track of the device, without being set by it."""
        now = time.monotonic()
        if stamp is None or self._offset is None or abs(stamp + self._offset - now) > _LEAP_S:
            return now
        return stamp + self._offset
