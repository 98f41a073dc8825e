import shutil

import pyarrow.parquet as pq

from spark_export import Export, Settings
from spark_export.follow import follow
from tests.spark_export import awkward


def test_following_keeps_the_tables_current_and_a_restart_counts_nothing_twice(spark, tmp_path):
    logs, out, heard = tmp_path / "logs", tmp_path / "logs" / "review", []

    def run(*arrivals):
        stream = follow(spark, [logs], out, Settings(), heard.append, every_s=0.1)
        try:
            for arrive in arrivals:
                arrive()
                stream.processAllAvailable()
        finally:
            stream.stop()

    def a_team_that_has_done_nothing():
        with Export(logs / "new", "new", "session") as export:
            export.add("names", [{"kind": "team", "id": "new", "name": "New"}])

    def two_laptops_export():
        assert "no activity yet" in (out / "report.html").read_text(encoding="utf-8")
        awkward.write(tmp_path / "both" / "one")
        shutil.copytree(tmp_path / "both" / "one", tmp_path / "both" / "other")
        (tmp_path / "both").rename(logs / "both")

    run(a_team_that_has_done_nothing, two_laptops_export)
    assert pq.read_table(out / "tables" / "actions").num_rows == 9
    updates = len(heard)
    run(lambda: None)
    assert len(heard) == updates
    assert pq.read_table(out / "tables" / "actions").num_rows == 9
