"""What one printout may hold."""

SCALES = (50, 1_000_000)  # any smaller, and a page spans several UTM zones
PAGES = 200
SPAN_M = 1_000_000  # of all that is printed, which lies on one zone's plane
