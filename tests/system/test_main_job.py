"""A team's whole job, between real processes on a network that loses 5% of packets."""

import csv
import gzip
import json
from pathlib import Path
from subprocess import PIPE

import pyarrow.parquet as parquet
import pytest

from tests.support.processes import PATIENCE_S

HERE = Path(__file__).parent


def numbers(text):
    return [[float(cell) for cell in row] for row in list(csv.reader(text.splitlines()))[1:]]


@pytest.mark.timeout(900)
def test_a_team_works_loses_members_and_exports_its_log(hosts, corpus, tmp_path):
    trace_path = corpus / "traces/sequential/clownschool_flat.json.gz"
    pressure_path = corpus / "csv/teststand_pressure.csv"
    trace = json.loads(gzip.decompress(trace_path.read_bytes()))
    pressure = numbers(pressure_path.read_text())
    assert len(pressure) == 11_730

    def assert_holds_everything(laptop):
        assert laptop.run("cat", "Essay") == trace["endContent"]
        assert numbers(laptop.run("cat", "Pressure")) == pressure

    lan, (writer, sensor, camera, relief) = hosts(4)
    lan.set_loss(0.05)
    invite = writer.run("new", "Test stand", "--name", "Writer").strip()
    writer.serve()
    for laptop, name in ((sensor, "Sensor"), (camera, "Camera")):
        laptop.run("join", invite.lower(), "--name", name, "--timeout", PATIENCE_S)
        laptop.serve()

    streaming = camera.start("stream", "Flower", corpus / "video/flower_h264.mp4", "--loop")
    viewers = [
        laptop.script(HERE / "watch_video.py", "Flower", stdout=PIPE) for laptop in (writer, sensor)
    ]
    typing = writer.script(HERE / "replay_trace.py", trace_path, "Essay")
    sensor.run("feed", "Pressure", pressure_path)
    for viewer in viewers:
        width, height, pictures = map(int, viewer.communicate(timeout=PATIENCE_S)[0].split())
        assert (round(width / height, 1), pictures) == (1.8, 30)
    assert typing.wait(PATIENCE_S) == 0
    streaming.terminate()
    assert streaming.wait(PATIENCE_S) == 0
    for laptop in (writer, sensor, camera):
        assert_holds_everything(laptop)

    # Killed, and cut off so that only its own disk can answer.
    sensor.lose_power()
    lan.partition([1])
    assert_holds_everything(sensor)
    (note := tmp_path / "While you were out.txt").write_text("The valve is shut.")
    writer.run("add", note)
    writer.lose_power()
    lan.heal()
    sensor.serve()
    assert sensor.read("While you were out") == "The valve is shut."

    relief.run("join", invite, "--name", "Relief", "--timeout", PATIENCE_S)
    assert_holds_everything(relief)
    assert {row["name"] for row in relief.listing("ls")} >= {"Essay", "Pressure", "Flower"}
    assert all(lan.dropped(host) for host in range(3))

    relief.run("export", tmp_path / "logs")

    def table(name):
        files = (tmp_path / "logs").glob(f"*/{name}/*/*.parquet")
        return [row for file in files for row in parquet.ParquetFile(file).read().to_pylist()]

    ids = {row["name"]: row["id"] for row in table("names")}
    essay = [row for row in table("actions") if row["object"] == ids["Essay"]]
    patches = [patch for transaction in trace["txns"] for patch in transaction["patches"]]
    inserted, deleted = [len(p[2]) for p in patches if p[2]], [p[1] for p in patches if p[1]]
    for action, lengths in (("insert", inserted), ("delete", deleted)):
        rows = [row for row in essay if row["action"] == action]
        assert {row["member"] for row in rows} == {ids["Writer"]}
        assert sum(row["count"] for row in rows) == len(lengths)
        assert sum(row["amount"] for row in rows) == sum(lengths)
    assert [row["object"] for row in table("samples")].count(ids["Pressure"]) == 11_730
    assert {"direct", "catch-up"} < {row["path"] for row in table("deliveries")}
