"""One pure function for each table of the review.

A function is named after the table that it makes, and its parameters after those that it needs.
"""

from spark_export.tables.clean import actions, deliveries, entries, names, set_aside
from spark_export.tables.clocks import launches, links, sessions
from spark_export.tables.duties import alerts, claims
from spark_export.tables.exercises import exercises, trends
from spark_export.tables.feeds import feed_seconds, feeds, missing_samples
from spark_export.tables.network import latency, missed, outages
from spark_export.tables.people import activity, collaboration, objects, participation, timeline
from spark_export.tables.responses import responses
from spark_export.tables.samples import sample_blocks, samples
from spark_export.tables.silences import feed_gaps
from spark_export.tables.travel import distance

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
    "missing_samples",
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
