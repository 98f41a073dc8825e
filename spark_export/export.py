"""Writes a team's log to a folder as Parquet: whole or not at all, and only what is new.

Files are staged in a folder that Spark ignores. Renaming that folder is the commit; its files
then move into place, and if that is interrupted the next export finishes the move. What is new is
judged from the files themselves, so a lost or damaged file is made good by exporting again.
"""

import json
import os
import secrets
import shutil
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import Any, Self

import psutil
import pyarrow as pa

from spark_export import limits
from spark_export.errors import AnalysisError
from spark_export.parts import DAY_US, Parts
from spark_export.rows import Row, exportable, pseudonymous
from spark_export.sample_rows import SampleRows
from spark_export.schema import SCHEMAS, VERSION


class Export:
    """Use as a context manager: leaving the block commits, and an exception discards."""

    def __init__(
        self,
        folder: Path,
        team: str,
        session: str,
        *,
        content: bool = False,
        pseudonyms: bool = False,
    ) -> None:
        self._folder = folder
        self._choices = {"content": content, "pseudonyms": pseudonyms}
        self._stamp = {"team": team, "session": session, "schema_version": VERSION}
        self._staging = folder / f"_staging-{os.getpid()}-{secrets.token_hex(4)}"
        self._waiting: dict[str, list[Row]] = {table: [] for table in SCHEMAS}
        self._feed: SampleRows | None = None
        self._parts: dict[str, Parts] = {}

    @property
    def added(self) -> dict[str, int]:
        """How many new rows each table got."""
        return {table: parts.added for table, parts in self._parts.items()}

    @property
    def bad_files(self) -> dict[Path, str]:
        """Files of earlier exports that cannot be read, and why."""
        return {file: why for parts in self._parts.values() for file, why in parts.bad.items()}

    def __enter__(self) -> Self:
        self._folder.mkdir(parents=True, exist_ok=True)
        self._tidy()
        self._check_choices()
        self._parts = {table: Parts(table, self._folder, self._staging) for table in SCHEMAS}
        self._staging.mkdir()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, _: BaseException | None, __: TracebackType | None
    ) -> None:
        try:
            if kind is None:
                self._commit()
        finally:
            for parts in self._parts.values():
                with suppress(OSError):
                    parts.seal()
            shutil.rmtree(self._staging, ignore_errors=True)

    def add(self, table: str, rows: Iterable[Row]) -> None:
        """Adds rows of any table but `samples`. Times are microseconds; `details` is a mapping."""
        waiting = self._waiting[table]
        for row in rows:
            waiting.append(self._stamp | exportable(table, row, self._choices["content"]))
            if len(waiting) >= limits.BATCH_ROWS and table != "names":
                self._flush(table)

    def add_samples(
        self, object: str, since_us: int, time: Any, columns: Mapping[str, Any], relative: bool
    ) -> None:
        """Adds the next batch of a feed that began at `since_us`. Give each feed whole, in turn."""
        if self._feed is None or self._feed.object != object:
            self._flush_samples()
            day = min(max(since_us, 0), limits.TIME_US) // DAY_US
            self._feed = SampleRows(object, day, self._stamp)
        self._feed.add(time, columns, relative)
        if self._feed.waiting >= limits.BATCH_ROWS:
            self._flush_samples()

    def _flush(self, table: str) -> None:
        parts = self._parts[table]
        parts.stage(parts.unheld(pa.Table.from_pylist(self._waiting[table], SCHEMAS[table])))
        self._waiting[table].clear()

    def _flush_samples(self) -> None:
        if self._feed and self._feed.waiting:
            parts = self._parts["samples"]
            parts.stage(parts.unheld(self._feed.take()), self._feed.day)

    def _flush_names(self) -> None:
        """Names are written when they differ from the last written, and the latest wins."""
        parts = self._parts["names"]
        held = parts.held.to_table().sort_by("time").to_pylist()
        latest = {(row["team"], row["kind"], row["id"]): _naming(row) for row in held}
        now = {"time": time.time_ns() // 1000}
        rows: Sequence[Row] = self._waiting["names"]
        if self._choices["pseudonyms"]:
            rows = [pseudonymous(row) for row in rows]
        changed = [
            {**now, **row}
            for row in rows
            if latest.get((row["team"], row["kind"], row["id"])) != _naming(row)
        ]
        parts.stage(pa.Table.from_pylist(changed, SCHEMAS["names"]))

    def _commit(self) -> None:
        self._flush_samples()
        self._flush_names()
        for table in SCHEMAS.keys() - {"names", "samples"}:
            self._flush(table)
        for parts in self._parts.values():
            parts.seal()
        manifest = {"schema_version": VERSION, **self._choices}
        with (self._staging / "_export.json").open("w") as file:
            json.dump(manifest, file)
            file.flush()
            os.fsync(file.fileno())
        ready = self._staging.with_name(self._staging.name.replace("_staging", "_ready"))
        self._publish(self._staging.rename(ready))

    def _publish(self, ready: Path) -> None:
        for file in [each for each in ready.rglob("*") if each.is_file()]:
            target = self._folder / file.relative_to(ready)
            target.parent.mkdir(parents=True, exist_ok=True)
            file.replace(target)
        shutil.rmtree(ready)

    def _tidy(self) -> None:
        """Finishes what an interrupted export had committed, and removes what it had not."""
        for left in self._folder.glob("_*-*-*"):
            state, process, _ = left.name.split("-", 2)
            if not process.isdecimal() or psutil.pid_exists(int(process)):
                continue
            if state == "_ready":
                self._publish(left)
            elif state == "_staging":
                shutil.rmtree(left)

    def _check_choices(self) -> None:
        """Adding to a folder that has real names or content would not keep them out of it."""
        try:
            earlier = json.loads((self._folder / "_export.json").read_bytes())
            version = int(earlier["schema_version"])
        except FileNotFoundError:
            return
        except (ValueError, KeyError, TypeError) as error:
            raise AnalysisError(
                f"{self._folder / '_export.json'} is damaged. Export to a new folder."
            ) from error
        if version > VERSION:
            raise AnalysisError(
                f"{self._folder} was exported by a newer Muster. Update, or export to a new folder."
            )
        for choice, wanted in self._choices.items():
            if bool(earlier.get(choice)) != wanted:
                raise AnalysisError(
                    f"{self._folder} holds an export {'without' if wanted else 'with'} {choice}. "
                    "Make the same choice, or export to a new folder."
                )


def _naming(row: Row) -> tuple[object, ...]:
    return row.get("name"), row.get("type"), dict(row.get("units") or {})
