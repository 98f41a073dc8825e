"""Writes a team's log to a folder as Parquet: whole or not at all, and only what is new.

Files are staged in a folder that Spark ignores. Renaming that folder is the commit, so no reader,
Muster's or another's, can see a part of an export. What is new is judged from the files of earlier
exports, so a lost or damaged file is made good by exporting again.
"""

import hmac
import json
import os
import platform
import secrets
import shutil
import time
import zlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import psutil
import pyarrow as pa

from spark_export import limits
from spark_export.errors import AnalysisError
from spark_export.parts import Parts
from spark_export.pseudonyms import Pseudonyms, Row
from spark_export.rows import exportable
from spark_export.sample_rows import Origin, SampleRows, SampleSource
from spark_export.schema import EXPORT, SCHEMAS, VERSION

# On a shared drive, another laptop's process ids mean nothing here.
_STAGING = f"_staging-{zlib.crc32(platform.node().encode()):08x}-"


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
        positions: bool = False,
        secret: bytes = b"",
    ) -> None:
        """`positions` keeps them despite `pseudonyms`, which are made with the team's `secret`."""
        self._folder, self._secret = folder, secret
        positions = positions or not pseudonyms
        self._choices = {"content": content, "pseudonyms": pseudonyms, "positions": positions}
        self._pseudonyms = Pseudonyms(secret, positions=positions) if pseudonyms else None
        self._stamp = {"team": team, "session": session, "schema_version": VERSION}
        self._staging = folder / f"{_STAGING}{os.getpid()}-{secrets.token_hex(4)}"
        self._waiting: dict[str, list[Row]] = {table: [] for table in SCHEMAS}
        self._samples = SampleRows(self._stamp | {"pseudonyms": pseudonyms})
        self._parts: dict[str, Parts] = {}
        self.computed = 0
        """How many of the rows added to `samples` are computed."""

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
        for manifest in self._folder.glob(f"{EXPORT}*/_export.json"):
            self._check_choices(manifest)
        self._parts = {table: Parts(table, self._folder, self._staging) for table in SCHEMAS}
        self._staging.mkdir()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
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
        waiting, content = self._waiting[table], self._choices["content"]
        for row in rows:
            shown = exportable(table, row, content=content, pseudonyms=self._pseudonyms)
            waiting.append(self._stamp | shown)
            if len(waiting) >= limits.BATCH_ROWS and table != "names":
                self._flush(table)

    def add_samples(
        self,
        origin: Origin,
        time: Any,
        columns: Mapping[str, Any],
        relative: bool,
        source: SampleSource,
    ) -> None:
        """Adds a batch of a feed. Give the batches of one entry in turn."""
        if source.run:  # its id may be made of anything, such as an address
            run = hmac.digest(self._secret, source.run.encode(), "sha256")
            source = source._replace(run=run[:8].hex())
        if hide := self._pseudonyms:
            columns = hide.channels(origin.object, columns)
            units = hide.channels(origin.object, source.units)
            source = source._replace(device=hide.device(source.device), units=units)
        bounded = origin._replace(
            published=min(max(origin.published, 0), limits.TIME_US),
            step_s=min(max(origin.step_s, -limits.CLOCK_OFFSET_S), limits.CLOCK_OFFSET_S),
        )
        self._samples.add(bounded, time, columns, relative, source)
        if self._samples.waiting >= limits.BATCH_ROWS:
            self._flush_samples()

    def _flush(self, table: str) -> None:
        parts = self._parts[table]
        parts.stage(parts.unheld(pa.Table.from_pylist(self._waiting[table], SCHEMAS[table])))
        self._waiting[table].clear()

    def _flush_samples(self) -> None:
        if self._samples.waiting:
            parts = self._parts["samples"]
            parts.stage(rows := parts.unheld(self._samples.take()))
            self.computed += rows["member"].null_count

    def _flush_names(self) -> None:
        """Names are written when they differ from the last written, and the latest wins."""
        parts = self._parts["names"]
        held = parts.held.to_table().sort_by("time").to_pylist()
        latest = {(row["team"], row["kind"], row["id"]): _naming(row) for row in held}
        now = {"time": time.time_ns() // 1000}
        changed = [
            {**now, **row}
            for row in self._waiting["names"]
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
        if not any(self.added.values()):
            return
        manifest = {"schema_version": VERSION, **self._choices}
        with (self._staging / "_export.json").open("w") as file:
            json.dump(manifest, file)
            file.flush()
            os.fsync(file.fileno())
        stamp = time.strftime("%Y%m%d-%H%M%S", time.gmtime())
        self._staging.rename(self._folder / f"{EXPORT}{stamp}-{secrets.token_hex(4)}")

    def _tidy(self) -> None:
        """Removes what killed exports had staged."""
        for left in self._folder.glob(f"{_STAGING}*-*"):
            process = left.name.split("-")[2]
            if process.isdecimal() and not psutil.pid_exists(int(process)):
                shutil.rmtree(left, ignore_errors=True)

    def _check_choices(self, manifest: Path) -> None:
        """Adding to a folder that has real names or content would not keep them out of it."""
        try:
            # An export that does not say was made when positions were always kept.
            earlier = {"positions": True} | json.loads(manifest.read_bytes())
            version = int(earlier["schema_version"])
        except (ValueError, KeyError, TypeError) as error:
            raise AnalysisError(f"{manifest} is damaged. Export to a new folder.") from error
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
    return row.get("name"), row.get("type"), row.get("former"), dict(row.get("units") or {})
