"""Every bound on alerts."""

TEXT_CHARS = 500
TOPIC_CHARS = 60
SELECTOR_CHARS = 500
SELECTOR_DEPTH = 20
LIFETIME_S = 7 * 86_400.0
AGE_S = 1e9  # that a mark can state; a sender whose clock says 1970 makes an alert look older
AUDIENCE = 250

REPEAT_S = 60.0  # unless the team sets another
REPEATS = 999  # counted for one alert
PER_MINUTE = 20  # from one member or one wired object
SOURCES = 64
AGES_TOLD = 200  # of the newest living alerts, so that they fit in presence
LISTED = 12  # at first, and more at each asking
