"""Every bound on alerts."""

TEXT_CHARS = 500
TOPIC_CHARS = 60
SELECTOR_CHARS = 500
SELECTOR_DEPTH = 20
LIFETIME_S = 7 * 86_400.0
AGE_S = 1e9  # that a mark can state
AUDIENCE = 250
SOURCES = 64

LINGER_S = 600.0  # after it is answered, for the others to see it
HEARING_S = 10.0  # for anybody to receive it, before others are told that nobody has
SITUATION_S = 1.0  # between looks at whether this member has come into an alert's area
REPEAT_S = 60.0  # unless the team sets another
REPEATS = 999  # counted for one alert
PER_MINUTE = 20  # from one member or one wired object
BANNERS = 40  # up at once from one of those; the rest are counted, and wait
LATER_LISTED = 20  # of what its repeats said, on an alert's card
LISTED = 12  # at first, and more at each asking
