"""When the stream makes a new review. `test_cluster.py` follows with whole reviews."""

import shutil

from spark_export import Settings, follow
from tests.spark_export import awkward
from tests.support.processes import wait_until


def test_it_rebuilds_for_new_and_finished_files_and_not_for_a_restart(spark, tmp_path, monkeypatch):
    logs, out, heard = tmp_path / "logs", tmp_path / "logs" / "review", []

    def review_files(_spark, files, *_):
        (out / "report.html").touch()
        return len(files.faults), files.size("samples") > 0

    def run(change, expected):
        stream = follow.follow(spark, [logs], out, Settings(), heard.append, every_s=0.3)
        try:
            wait_until(lambda: len(stream.recentProgress) >= 2 or stream.exception(), "two ticks")
            assert heard == expected[:-1]
            change()
            wait_until(lambda: heard == expected or stream.exception(), expected)
            ticks = len(stream.recentProgress)
            wait_until(lambda: len(stream.recentProgress) > ticks or stream.exception(), "a tick")
            assert not stream.exception()
        finally:
            stream.stop()

    monkeypatch.setattr(follow, "review_files", review_files)
    awkward.write(tmp_path / "stick")
    (samples,) = (tmp_path / "stick").glob("*/samples/day=2026-09-21/*")
    for other in {*(tmp_path / "stick").glob("*/samples/*")} - {samples.parent}:
        shutil.rmtree(other)
    whole = samples.read_bytes()
    samples.write_bytes(whole[:100])
    (tmp_path / "whole").write_bytes(whole)
    copied = logs / samples.relative_to(tmp_path)

    run(lambda: (tmp_path / "stick").rename(logs / "stick"), [(1, False)])
    run(lambda: (tmp_path / "whole").replace(copied), [(1, False), (0, True)])
