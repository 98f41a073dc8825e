"""One pure function for each table of the review.

A function is named after the table that it makes, and its parameters after those that it needs.
"""

from spark_export.tables.clean import actions, deliveries, entries, names, set_aside
from spark_export.tables.clocks import launches, links, sessions
from spark_export.tables.duties import alerts, claims
from spark_export.tables.exercises import exercises, trends
from spark_export.tables.feeds import distance, feed_gaps, feed_seconds, feeds
from spark_export.tables.network import latency, missed, outages
from spark_export.tables.people import activity, collaboration, objects, participation, timeline
from spark_export.tables.responses import responses
from spark_export.tables.samples import sample_blocks, samples

__all__ = [
    "actions",
    "activity",
    "alerts",
    "claims",
    "collaboration",
    "deliveries",
    "distance",
    "entries",
    "exercises",
    "feed_gaps",
    "feed_seconds",
    "feeds",
    "latency",
    "launches",
    "links",
    "missed",
    "names",
    "objects",
    "outages",
    "participation",
    "responses",
    "sample_blocks",
    "samples",
    "sessions",
    "set_aside",
    "timeline",
    "trends",
]
