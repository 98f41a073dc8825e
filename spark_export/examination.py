"""Whether one Parquet file can be trusted as a table of the log, and if not, why."""

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from spark_export.schema import OPTIONAL, SCHEMAS, VERSION


def fault(table: str, content: bytes) -> str | None:
    """Decodes every page of the file. Returns what is wrong with it, or None."""
    if not content:
        return "it is empty"
    if content.startswith(b"PAR1") and not content.endswith(b"PAR1"):
        return "it is cut short"
    try:
        file = pq.ParquetFile(pa.BufferReader(content), page_checksum_verification=True)
        found = file.schema_arrow
        for batch in file.iter_batches():
            if "schema_version" in found.names:
                version = pc.max(batch["schema_version"]).as_py()
                if isinstance(version, int) and version > VERSION:
                    return (
                        f"it has log version {version}, and this Muster reads up to {VERSION}: "
                        "update Muster"
                    )
    except (pa.ArrowException, OSError, ValueError):
        return "it is damaged"
    for column in SCHEMAS[table]:
        if column.name not in found.names:
            if column.name in OPTIONAL.get(table, ()):
                continue
            return f"it has no column {column.name}"
        if not _same_to_spark(found.field(column.name).type, column.type):
            return f"its column {column.name} is not {column.type}"
    return None


def _same_to_spark(found: pa.DataType, wanted: pa.DataType) -> bool:
    return bool(found == wanted or (wanted == pa.string() and found == pa.large_string()))
