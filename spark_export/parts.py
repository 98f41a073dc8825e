"""One table in a folder of exports: the rows that they hold, and new files staged for it."""

import os
import secrets
import zlib
from datetime import date, timedelta
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from spark_export import limits
from spark_export.examination import fault
from spark_export.schema import EXPORT, IDENTITY, SCHEMAS, file_name

DAY_US = 86_400_000_000


class Parts:
    def __init__(self, table: str, folder: Path, staging: Path) -> None:
        self.table = table
        self.added = 0
        self.bad: dict[Path, str] = {}
        self._staging = staging / table
        self._open: tuple[int, Path, pq.ParquetWriter] | None = None
        self._open_rows = 0
        good = [
            str(file)
            for file in sorted(folder.glob(f"{EXPORT}*/{table}/day=*/*.parquet"))
            if self._sound(file)
        ]
        self.held = ds.dataset(good, schema=SCHEMAS[table], format="parquet")

    def _sound(self, file: Path) -> bool:
        content = file.read_bytes()
        unique = file.name.partition("-")[2].partition("-")[0]
        if file.name != file_name(unique, zlib.crc32(content)) and (
            why := fault(self.table, content)
        ):
            self.bad[file] = why
        return file not in self.bad

    def unheld(self, rows: pa.Table) -> pa.Table:
        """The rows that no earlier export wrote here. Reads only files of the same times."""
        if not self.held.files or not rows:
            return rows
        key = ["time", *IDENTITY[self.table]]
        span = pc.min_max(rows["time"])
        nearby = (ds.field("time") >= span["min"]) & (ds.field("time") <= span["max"])
        held = _comparable(self.held.to_table(columns=key, filter=nearby))
        numbered = _comparable(rows.select(key)).append_column("row", pa.array(range(len(rows))))
        return rows.take(numbered.join(held, key, join_type="left anti")["row"].sort())

    def stage(self, rows: pa.Table) -> None:
        """Writes each row under its day. A sample's own time may be of any day, or of none."""
        self.added += len(rows)
        when = rows["published" if self.table == "samples" else "time"]
        days = pc.divide(when.cast(pa.int64()), DAY_US)
        for each in sorted(pc.unique(days).to_pylist()):
            self._write(rows.filter(pc.equal(days, each)), each)

    def _write(self, rows: pa.Table, day: int) -> None:
        if self._open and (self._open[0] != day or self._open_rows >= limits.FILE_ROWS):
            self.seal()
        if not self._open:
            folder = self._staging / f"day={date(1970, 1, 1) + timedelta(days=day)}"
            folder.mkdir(parents=True, exist_ok=True)
            path = folder / secrets.token_hex(6)
            writer = pq.ParquetWriter(
                path, SCHEMAS[self.table], compression="zstd", write_page_checksum=True
            )
            self._open, self._open_rows = (day, path, writer), 0
        self._open[2].write_table(rows)
        self._open_rows += len(rows)

    def seal(self) -> None:
        """Finishes the open file, syncs it and names it after its checksum."""
        if not self._open:
            return
        (_, path, writer), self._open = self._open, None
        writer.close()
        with path.open("r+b") as file:
            crc32 = zlib.crc32(file.read())
            os.fsync(file.fileno())
        path.rename(path.with_name(file_name(path.name, crc32)))


def _comparable(keys: pa.Table) -> pa.Table:
    """In a join, null never equals null."""
    columns = [each.fill_null("") if each.type == pa.string() else each for each in keys.columns]
    return pa.table(columns, names=keys.column_names)
