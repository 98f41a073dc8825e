"""Each sample once, without moving samples about.

Samples are most of a log, and shuffling them to find duplicates would be most of the job. No file
repeats a sample, so it is enough to compare files, a block at a time: what one session published
to one feed in one minute. Nearly always they hold the very same entries, or different ones. Only
otherwise are rows compared.
"""

from pyspark.sql import DataFrame

from spark_export.reading import Log
from spark_export.tables.expressions import (
    EXERCISE,
    STEP,
    aggregated,
    derived,
    first_of,
    in_exercise,
    slot,
)

# Samples that a laptop timed are published within this long of their time.
STAMPED_S = 5
# A clock that is out by less than the usual delay in publishing cannot be told from the team's.
_PUBLISHING_US = 250_000

# One number for a session's part of a feed. Grouping samples by it is far quicker than by four ids.
WRITER = "xxhash64(team, exercise, object, session, publisher)"

FEED = [*EXERCISE, "object"]
# Computed rows have no publisher.
SENDER = ["publisher", "publisher_name", "device"]
SERIES = [*FEED, *SENDER, "run", "relative"]

_BLOCK = ["object", "session", "edition", "minute", "file", "clock_step_s"]
# Of two copies of a sample, the one that says more: with real names, and with its sender.
_POORER = "coalesce(2 * int(pseudonyms), 1)"


def sample_blocks(log: Log, sessions: DataFrame, exercises: DataFrame) -> DataFrame:
    """Which files to read for each block, whether their rows `overlap`, and whose clock they use.

    The `clock` is the `laptop`'s if its samples were ever published at once by that clock, and
    more so than by the team's. Otherwise it is the `source`'s, such as a GPS receiver or a file.
    """
    blocks = aggregated(
        _by_minute(log),
        _BLOCK,
        poorer=f"max({_POORER})",
        first="min(sequence)",
        last="max(sequence)",
        fingerprint="bit_xor(xxhash64(sequence, time, repeat))",
        lag_us="""min(unix_micros(published) - unix_micros(time))
            FILTER (WHERE NOT relative AND sequence > 0)""",
    )
    # Nothing is known of a file that Muster did not write, so it stands in for no other.
    block = "object, session, edition, minute"
    distinct = first_of(blocks, f"{block}, fingerprint, file = ''", order="poorer, file")
    minute = f"PARTITION BY {block}"
    touching = derived(distinct, touch=f"first <= lag(last) OVER ({minute} ORDER BY first, last)")
    fast_s = "(clock_offset_s + clock_step_s)"
    stamped = f"""abs(lag_us) <= {STAMPED_S}e6
        AND abs(lag_us) <= abs(lag_us - {fast_s} * 1e6) + {_PUBLISHING_US}"""
    judged = derived(
        touching.join(sessions.drop("clock_step_s"), "session", "inner"),
        overlap=f"bool_or(file = '' OR touch <=> true) OVER ({minute})",
        stamped=f"bool_or({stamped}) OVER (PARTITION BY object, session, edition, clock_step_s)",
        publisher="if(edition = '', member, NULL)",
        publisher_name="if(edition = '', member_name, NULL)",
        behind_us=f"if(edition = '', -bigint(round({fast_s} * 1e6)), 0)",
    )
    # A recording, or a feed with relative times, belongs to the exercise that it was published in.
    placed = in_exercise(judged, exercises, "timestamp_micros(minute * 60000000 + behind_us)")
    # Computed rows are as the latest export gave them.
    exports = aggregated(log.holdings, ["object", "edition"], exported="max(time)")
    latest = "OVER (PARTITION BY team, exercise, object ORDER BY exported DESC, edition DESC)"
    current = derived(
        placed.join(exports, ["object", "edition"], "left"), age=f"rank() {latest}"
    ).where("edition = '' OR age = 1")
    return current.selectExpr(
        *(*EXERCISE, *_BLOCK, "publisher", "publisher_name", "behind_us"),
        f"{WRITER} AS writer",
        "overlap",
        "if(stamped, 'laptop', 'source') AS clock",
        "if(stamped, behind_us, 0) AS shift_us",
        "if(stamped, uncertainty_s, NULL) AS uncertainty_s",
    )


def samples(log: Log, sample_blocks: DataFrame) -> DataFrame:
    """Each sample of each feed. `time` is on the team's clock if a laptop's gave it."""
    rows = _by_minute(log).drop("team")
    apart = rows.join(sample_blocks.where("NOT overlap"), _BLOCK, "inner")
    overlapping = rows.join(sample_blocks.where("overlap"), _BLOCK, "inner")
    same = "time, object, session, edition, sequence, repeat"
    merged = first_of(overlapping, same, order=f"{_POORER}, file")
    return apart.unionByName(merged).selectExpr(
        *(*FEED, "session", "writer", "publisher AS member", "sequence", "position"),
        "timestamp_micros(unix_micros(time) + if(relative, 0, shift_us)) AS time",
        "timestamp_micros(unix_micros(published) + behind_us) AS published",
        *("time AS raw_time", "clock", "uncertainty_s", "repeat", "relative", "readings", "units"),
        "nullif(device, '') AS device",
        # Where the log names no run, each session's elapsed time is its own.
        "coalesce(nullif(run, ''), if(relative, session, NULL)) AS run_id",
        "coalesce(live, clock = 'laptop') AS live",
    )


def marked_partial(rows: DataFrame, missing_samples: DataFrame) -> DataFrame:
    """Adds whether the feed's figures are `partial`."""
    found = rows.join(missing_samples.select(*FEED, "reason"), FEED, "left")
    return derived(found, partial="reason IS NOT NULL").drop("reason")


def _by_minute(log: Log) -> DataFrame:
    """Only computed rows have an edition. Those of the first exports are all of one."""
    edition = "coalesce(edition, if(sequence = 0, 'first', ''))"
    return derived(log.samples, minute=slot("published", 60), edition=edition, clock_step_s=STEP)
