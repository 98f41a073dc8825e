"""Every bound on radio logs and check-ins."""

NAME_CHARS = 60
TEXT_CHARS = 2000
LAST_TIME = 32_503_680_000  # the year 3000, which every platform can turn into a date
AHEAD_S = 120.0  # by which a watch may be ahead of the team's clock
LATE_S = 120.0  # between hearing a call and logging it, before the entry is marked late
LISTED = 200  # calls in a tile at first, and as many more at each asking

UNITS = 200
USUAL_S = 1800.0  # for a unit that is out with no interval that can be read
SLIP_S = 120.0  # a unit that is back for less than this goes on with its old countdown
