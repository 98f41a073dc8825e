"""Puts the table functions together: each parameter's name says which table it takes."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from graphlib import TopologicalSorter

from pyspark.sql import DataFrame

from spark_export import tables
from spark_export.files import Place, literal
from spark_export.reading import Log
from spark_export.settings import Settings

STEPS: dict[str, Callable[..., DataFrame]] = {
    name: getattr(tables, name) for name in tables.__all__
}
# A copy of every sample would take longer to write than all the other tables to make.
WRITTEN = [name for name in STEPS if name != "samples"]
_NEEDS = {name: list(inspect.signature(step).parameters) for name, step in STEPS.items()}
# Small, and used many times over.
_WORTH_KEEPING = {"names", "launches", "links", "sessions", "exercises", "sample_blocks"}
# Planning one table overlaps with running another.
_AT_ONCE = 3


class Tables(Mapping[str, DataFrame]):
    """Every table of the review, each built when first asked for."""

    def __init__(self, log: Log, settings: Settings | None = None) -> None:
        self._spark = log.entries.sparkSession
        self._given = {"log": log, "settings": settings or Settings()}
        self._built: dict[str, DataFrame] = {}

    def __iter__(self) -> Iterator[str]:
        return iter(STEPS)

    def __len__(self) -> int:
        return len(STEPS)

    def __getitem__(self, name: str) -> DataFrame:
        if name not in self._built:
            table = self._define(name)
            self._built[name] = table.localCheckpoint() if name in _WORTH_KEEPING else table
        return self._built[name]

    def _define(self, name: str) -> DataFrame:
        return STEPS[name](*(self._given.get(need) or self[need] for need in _NEEDS[name]))

    def write(self, folder: str, done: Callable[[str], None] = lambda name: None) -> None:
        """Writes each table to `folder`/NAME. Later tables read the earlier from there."""
        order = TopologicalSorter(
            {name: set(needs) & STEPS.keys() for name, needs in _NEEDS.items()}
        )
        order.prepare()
        running: dict[Future[None], str] = {}
        pool = ThreadPoolExecutor(_AT_ONCE)
        try:
            while order.is_active():
                for name in order.get_ready():
                    running[pool.submit(self._write, name, Place(self._spark, folder) / name)] = (
                        name
                    )
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    future.result()
                    order.done(name := running.pop(future))
                    done(name)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _write(self, name: str, place: Place) -> None:
        self._spark.sparkContext.setJobDescription(f"Muster: {name}")
        table = self._define(name)
        if name in WRITTEN:
            table.write.mode("overwrite").parquet(place.url)
            table = self._spark.read.schema(table.schema).parquet(literal(place.url))
        self._built[name] = table
