"""Times and ages as a rule spells them."""

from datetime import UTC, datetime

_LAST_TIME = 32_503_680_000  # the year 3000, which every platform can turn into a date


def plausible(time: float) -> float:
    return time if 0 <= time < _LAST_TIME else 0.0


def duration(seconds: float) -> str:
    for size, unit in ((3600, "h"), (60, "min")):
        if seconds >= size and seconds % size == 0:
            return f"{seconds / size:g} {unit}"
    return f"{seconds:g} s"


def ago(age_s: float) -> str:
    step_s = next(step for step in (3600, 60, 1) if age_s >= 2 * step or step == 1)
    return f"{duration(age_s // step_s * step_s)} ago"


def moment(time: float, now: float = 0) -> str:
    """The time of day here, and the date unless that is the date of `now`."""
    then, today = (
        datetime.fromtimestamp(plausible(each), UTC).astimezone() for each in (time, now)
    )
    return f"{then:%H:%M:%S}" if then.date() == today.date() else f"{then:%Y-%m-%d %H:%M:%S}"


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
