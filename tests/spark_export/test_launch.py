import pytest

from spark_export import AnalysisError, launch
from spark_export.settings import parse_settings


def java_that_says(folder, text):
    java = folder / "bin" / "java"
    java.parent.mkdir()
    java.write_text(f"#!/bin/sh\necho '{text}' >&2\n")
    java.chmod(0o755)


@pytest.mark.parametrize(
    ("version", "message"),
    [
        ('openjdk version "1.8.0_392"', "is Java 8, too old"),
        ('openjdk version "11.0.2" 2019-01-15', "is Java 11, too old"),
        ("Unable to locate a Java Runtime.", "does not run"),
        (None, "JAVA_HOME .* has none"),
    ],
)
def test_a_useless_java_is_explained(tmp_path, monkeypatch, version, message):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    if version:
        java_that_says(tmp_path, version)
    with pytest.raises(AnalysisError, match=f"{message}.*Install Java 17"):
        launch.check_java()


def test_a_java_that_is_too_new_for_hadoop_is_explained():
    said = ": java.lang.UnsupportedOperationException: getSubject is not supported"
    assert "Java 17 or 21" in launch._cause(said)


def test_only_a_local_job_is_confined_to_this_laptop():
    assert launch.configuration(None, small=False)["spark.driver.bindAddress"] == "127.0.0.1"
    cluster = launch.configuration("spark://127.0.0.1:7077", small=True)
    assert cluster["spark.master"] == "spark://127.0.0.1:7077"
    assert not {"spark.driver.bindAddress", "spark.sql.shuffle.partitions"} & cluster.keys()


@pytest.mark.parametrize("limit", ["thrust", "=5", "thrust=high", "thrust=nan"])
def test_a_malformed_limit_is_refused(limit):
    with pytest.raises(AnalysisError, match="looks like thrust=2400"):
        parse_settings(4, [limit], None)
