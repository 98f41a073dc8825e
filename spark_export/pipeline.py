"""Puts the table functions together: each parameter's name says which table it takes."""

import inspect
from collections.abc import Callable, Iterator, Mapping

from pyspark.sql import DataFrame

from spark_export import tables
from spark_export.reading import Log
from spark_export.settings import Settings

STEPS: dict[str, Callable[..., DataFrame]] = {
    name: getattr(tables, name) for name in tables.__all__
}
# A copy of every sample would take longer to write than all the other tables to make.
WRITTEN = [name for name in STEPS if name != "samples"]
NEEDS = {name: list(inspect.signature(step).parameters) for name, step in STEPS.items()}
# Small, and used many times over.
_WORTH_KEEPING = {"names", "launches", "links", "sessions", "exercises", "sample_blocks"}


class Tables(Mapping[str, DataFrame]):
    """Every table of the review, each built when first asked for."""

    def __init__(self, log: Log, settings: Settings | None = None) -> None:
        self._given = {"log": log, "settings": settings or Settings()}
        self._built: dict[str, DataFrame] = {}

    def __iter__(self) -> Iterator[str]:
        return iter(STEPS)

    def __len__(self) -> int:
        return len(STEPS)

    def __getitem__(self, name: str) -> DataFrame:
        if name not in self._built:
            table = STEPS[name](*(self._given.get(need) or self[need] for need in NEEDS[name]))
            self._built[name] = table.localCheckpoint() if name in _WORTH_KEEPING else table
        return self._built[name]
