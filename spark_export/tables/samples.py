"""Each sample once, without moving samples about.

Samples are most of a log, and shuffling them to find duplicates would be most of the job. No file
repeats a sample, so it is enough to compare files, a minute of a feed at a time. Nearly always they
hold the very same samples, or different stretches of time. Only otherwise are rows compared.
"""

from pyspark.sql import DataFrame

from spark_export.reading import Log
from spark_export.tables.expressions import (
    EXERCISE,
    aggregated,
    derived,
    first_of,
    in_exercise,
    slot,
)

_BLOCK = ["object", "minute", "file"]
_COLUMNS = [*EXERCISE, "object", "time", "repeat", "relative", "readings"]


def sample_blocks(log: Log, entries: DataFrame, exercises: DataFrame) -> DataFrame:
    """Which files to read for each minute of each feed, and whether their rows `overlap`."""
    blocks = aggregated(
        _by_minute(log),
        _BLOCK,
        first="min(time)",
        last="max(time)",
        fingerprint="bit_xor(xxhash64(time, repeat))",
    )
    # Nothing is known of a file that Muster did not write, so it stands in for no other.
    distinct = first_of(blocks, same="object, minute, fingerprint, file = ''", order="file")
    minute = "PARTITION BY object, minute"
    touching = derived(distinct, touch=f"first <= lag(last) OVER ({minute} ORDER BY first, last)")
    judged = derived(touching, overlap=f"bool_or(file = '' OR touch <=> true) OVER ({minute})")
    # A recording, or a feed with relative times, belongs to the exercise that it was published in.
    published = aggregated(entries, ["team", "object"], earliest="min(time)", latest="max(time)")
    moment = "least(greatest(first, earliest), latest)"
    placed = in_exercise(judged.join(published, "object", "inner"), exercises, moment)
    return placed.select(*EXERCISE, *_BLOCK, "overlap")


def samples(log: Log, sample_blocks: DataFrame) -> DataFrame:
    """Each sample of each feed. `time` is the source's own, and is not corrected."""
    rows = _by_minute(log).drop("team")
    apart = rows.join(sample_blocks.where("NOT overlap"), _BLOCK, "inner")
    overlapping = rows.join(sample_blocks.where("overlap"), _BLOCK, "inner")
    merged = first_of(overlapping, same="time, object, repeat", order="file")
    return apart.select(_COLUMNS).unionByName(merged.select(_COLUMNS))


def _by_minute(log: Log) -> DataFrame:
    return derived(log.samples, minute=slot("time", 60))
