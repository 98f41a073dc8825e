"""Parquet files, through pyarrow, a batch of rows at a time."""

from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from live_objects import LimitExceeded, MusterError, Series, report_progress, wording
from plugins.feed import limits
from plugins.feed.instruments.damage import cause, check_expansion, refusing_damage
from plugins.feed.instruments.nested import spread
from plugins.feed.instruments.stored_time import StoredTime
from plugins.feed.instruments.topics import BYTES, Topics
from plugins.feed.names import distinct, split_headings
from plugins.feed.reading.context import ParseContext
from plugins.feed.reading.coordinates import Coordinates
from plugins.feed.reading.devices import Devices
from plugins.feed.reading.spool import Spool

_BATCH_CELLS = 1 << 20


def inspect(path: Path) -> float:
    """It is a log if a column tells the time, and a table if not."""
    context = ParseContext({})
    try:
        with closing(_pieces(path, context, 1 << 14)) as pieces:
            next(pieces, None)
    except MusterError:
        return 0.3
    return 0.3 if context.guesses.get("time", "none") == "none" else 0.7


def batches(path: Path, context: ParseContext) -> Spool:
    """Coordinates and devices are judged as in a CSV, unless the columns are a feed's topics."""
    spool = Spool(_pieces(path, context, _BATCH_CELLS))
    if any("/" in name for name in spool.columns) and not context.option("device"):
        return spool
    coordinates, devices = Coordinates(context), Devices(context)
    if not sum(coordinates.survey(piece) | devices.survey(piece) for piece in spool):
        return spool
    return Spool(devices.mark_each(map(coordinates.in_degrees, spool)))


def _pieces(path: Path, context: ParseContext, batch_cells: int) -> Generator[Series, None, None]:
    with refusing_damage(path.name, "Parquet, whose index is at its very end"):
        file = _open(path)
    context.note("Read as Parquet.")
    clock, done = None, 0
    with file, Topics(context, placing={"lat", "lon"} <= set(file.schema_arrow.names)) as topics:
        try:
            step = max(200, batch_cells // max(1, file.metadata.num_columns))
            for batch in file.iter_batches(step):
                batch.validate(full=True)
                fields, units, zoned = _fields(batch, topics)
                clock = clock or StoredTime(fields, units, context, zoned)
                time = clock.read(fields, len(batch))
                values = {name: each for name, each in fields.items() if name not in clock.columns}
                yield from topics.pieces(
                    "", time, values, relative=clock.relative, units=units, zoned=zoned
                )
                report_progress(done := done + len(batch), file.metadata.num_rows)
        except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
            if not done:
                raise MusterError(f"{path.name} is damaged ({cause(error)}).") from None
            read = wording.count(done, "row")
            context.note(f"The file is damaged ({cause(error)}). Its first {read} were read.")


def _open(path: Path) -> Any:
    about = pq.read_metadata(path)
    if about.num_columns > limits.CHANNELS:
        raise LimitExceeded(f"{path.name} has over {limits.CHANNELS:,} columns.")
    size, groups = path.stat().st_size, list(map(about.row_group, range(about.num_row_groups)))
    cells = about.num_columns * sum(max(group.num_rows, 0) for group in groups)
    check_expansion(max(cells, sum(max(group.total_byte_size, 0) for group in groups)), size)
    if lists := [n for n, each in enumerate(about.schema) if each.max_repetition_level]:
        # pyarrow ends the process if asked about a damaged column, but raises if it scans one.
        with pq.ParquetFile(path, metadata=about, buffer_size=1 << 16) as file:
            file.reader.scan_contents(lists)
        check_expansion(8 * sum(g.column(n).num_values for g in groups for n in lists), size)
    # One long text may stand in every row, so texts stay coded until they have been cut.
    texts = [each.path for each in about.schema if each.physical_type == "BYTE_ARRAY"]
    return pq.ParquetFile(path, metadata=about, read_dictionary=texts, buffer_size=1 << 16)


def _fields(batch: Any, topics: Topics) -> tuple[dict[str, Any], dict[str, str], frozenset[str]]:
    """The columns, their units, and which hold dates in a known zone."""
    table = pa.Table.from_batches([batch])
    while any(pa.types.is_struct(each.type) for each in table.schema):
        table = table.flatten()
    split = split_headings(table.column_names)
    names = distinct((name or "value" for name, _ in split), ())
    fields, units, zoned = dict[str, Any](), {}, set()
    for name, (_, unit), field, column in zip(
        names, split, table.schema, table.columns, strict=True
    ):
        stated = (field.metadata or {}).get(b"unit", b"").decode(errors="replace")
        timed = pa.types.is_duration(field.type)
        units[name] = "s" if timed else stated or unit
        if pa.types.is_timestamp(field.type) and field.type.tz:
            zoned.add(name)
        fields |= _columns(name, column.combine_chunks(), topics)
    return fields, units, frozenset(zoned)


def _columns(name: str, column: Any, topics: Topics) -> dict[str, Any]:
    kind, types = column.type, pa.types
    if types.is_dictionary(kind):
        if "binary" in str(kind.value_type):
            topics.remark(BYTES, name)
            return {}
        words = np.array([*column.dictionary.cast(pa.string()).to_pylist(), None], object)
        return {name: words[column.indices.cast(pa.int64()).fill_null(-1).to_numpy()].tolist()}
    if types.is_integer(kind) and column.null_count and kind.bit_width == 64:
        return {name: np.array(column.to_pylist(), object)}
    if types.is_boolean(kind):
        column = column.cast(pa.float64())
    elif types.is_decimal(kind) and kind.scale <= 0:
        return spread([v if v is None else int(v) for v in column.to_pylist()], name, topics.remark)
    elif types.is_decimal(kind):
        column = column.cast(pa.string()).cast(pa.float64())
    elif types.is_duration(kind):
        return {name: column.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s")}
    elif types.is_time(kind) or types.is_date(kind):
        return {name: column.cast(pa.string()).to_pylist()}
    elif not (types.is_integer(kind) or types.is_floating(kind) or types.is_timestamp(kind)):
        return spread(column.to_pylist(maps_as_pydicts="strict"), name, topics.remark)
    return {name: column.to_numpy(zero_copy_only=False)}
