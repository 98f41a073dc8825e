"""Files wherever Spark can reach them, through the Hadoop client that Spark itself uses."""

import re
from contextlib import closing
from typing import Any

from pyspark.sql import SparkSession


def literal(path: str) -> str:
    """Spark reads a path as a pattern; this keeps `logs [May]` one folder."""
    return re.sub(r"([\\\[\]{}*?])", r"\\\1", path)


class Place:
    """A file or folder: a local path, or a URL such as hdfs:// or s3a://."""

    def __init__(self, spark: SparkSession, path: str) -> None:
        self._spark = spark
        jvm: Any = spark._jvm
        named = getattr(jvm, "org.apache.hadoop.fs.Path")(path)
        self._system = named.getFileSystem(spark._jsc.hadoopConfiguration())
        self._path = self._system.makeQualified(named)
        self.url: str = self._path.toString()

    def __truediv__(self, name: str) -> "Place":
        return Place(self._spark, f"{self.url}/{name}")

    @property
    def shown(self) -> str:
        """As its user would write it: a local file by its path, and on Windows from the drive."""
        return re.sub(r"^file:(/(?=[A-Za-z]:/))?", "", self.url)

    def exists(self) -> bool:
        return bool(self._system.exists(self._path))

    def size(self) -> int:
        """Of a file, or of all the files in a folder."""
        return sum(int(each.getLen()) for each in self._system.listStatus(self._path))

    def modified_ms(self) -> int:
        return int(self._system.getFileStatus(self._path).getModificationTime())

    def read(self) -> bytes:
        with closing(self._unchecked().open(self._path)) as stream:
            return bytes(stream.readAllBytes())

    def write(self, content: bytes) -> None:
        with closing(self._unchecked().create(self._path, True)) as stream:
            stream.write(content)

    def make_folder(self) -> None:
        self._system.mkdirs(self._path)

    def remove(self) -> None:
        self._system.delete(self._path, True)

    def replace(self, target: "Place") -> None:
        target.remove()
        if not self._system.rename(self._path, target._path):
            raise OSError(f"cannot move {self.url} to {target.url}")

    def _unchecked(self) -> Any:
        """On a local disk, Hadoop would leave a hidden .crc file beside the report."""
        local = self._system.getClass().getSimpleName().endswith("LocalFileSystem")
        return self._system.getRawFileSystem() if local else self._system
