"""When the stream makes a new review. `system/test_cluster.py` follows with whole reviews."""

import shutil

from spark_export import Settings, follow
from tests.spark_export import awkward
from tests.support.processes import wait_until


def test_it_rebuilds_for_new_and_finished_files_and_not_for_a_restart(spark, tmp_path, monkeypatch):
    logs, out, heard = tmp_path / "logs", tmp_path / "logs" / "review", []

    def review_files(_spark, files, *_):
        (out / "report.html").touch()
        return len(files.faults), files.size("samples") > 0

    def run(*changes):
        stream = follow.follow(spark, [logs], out, Settings(), heard.append, every_s=0.3)
        try:
            wait_until(lambda: len(stream.recentProgress) >= 2 or stream.exception(), "two ticks")
            for change, review in changes:
                assert not heard
                change()
                wait_until(lambda: heard or stream.exception(), review)
                assert heard.pop() == review
            ticks = len(stream.recentProgress)
            wait_until(lambda: len(stream.recentProgress) > ticks or stream.exception(), "a tick")
            assert not stream.exception()
            assert not heard
        finally:
            stream.stop()

    monkeypatch.setattr(follow, "review_files", review_files)
    awkward.write(tmp_path / "stick")
    (samples,) = (tmp_path / "stick").glob("*/samples/day=2026-09-21/*")
    for other in {*(tmp_path / "stick").glob("*/samples/*")} - {samples.parent}:
        shutil.rmtree(other)
    whole = samples.rename(tmp_path / "whole")
    copied = logs / samples.relative_to(tmp_path)

    # The last file of the copy comes on its own, and is empty at first.
    run(
        (lambda: (tmp_path / "stick").rename(logs / "stick"), (0, False)),
        (copied.touch, (1, False)),
    )
    run((lambda: whole.replace(copied), (0, True)))
