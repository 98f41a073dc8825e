"""What an export with pseudonyms hides, and what it says that it does not."""

import pytest

from live_objects import MusterError
from live_objects.testing import SimulatedTeam
from spark_export.schema import SCHEMAS
from tests.spark_export.simulated import export
from tests.spark_export.test_export import rows

SECRETS = ("Radio", "Medic", "10.0.0.2", "46.123", "7.654", "92.246", "1234.5", "51234", "Breite")


def everything(folder):
    return str([rows(folder, table) for table in SCHEMAS])


async def track(team):
    team.rename_me("Radio")
    gps, grid = team.create("feed", "GPS"), team.create("feed", "Grid")
    gps.append({"lat": 46.123, "lon": 7.654, "alt": 1234.5, "battery": 88}, device="10.0.0.2")
    grid.append({"Easting (m)": 51234.25})
    await team.create("derived", "Twice").define("lat * 2", gps)
    await team.create("derived", "Same").define("Easting * 1", grid)
    gps.set_channel("lat", name="Breite")
    team.rename_me("Medic")


async def test_pseudonyms_leave_out_positions_devices_and_former_names(tmp_path, capsys):
    async with SimulatedTeam(2) as crew:
        await track(crew[0])
        await crew.settle()
        await export(crew[0], tmp_path / "plain")
        for laptop in (0, 1):
            await export(crew[laptop], tmp_path / str(laptop), pseudonyms=True)
    assert [each for each in SECRETS if each not in everything(tmp_path / "plain")] == []
    assert [each for each in SECRETS if each in everything(tmp_path / "0")] == []
    ours, theirs = (rows(tmp_path / laptop, "samples") for laptop in "01")
    assert [value for row in ours for _, value in row["readings"]] == [88]
    assert {row["device"] for row in ours} == {row["device"] for row in theirs}
    said = capsys.readouterr().err
    assert "positions left out. Left in: times" in said


async def test_positions_are_kept_only_on_request_and_in_a_folder_of_their_own(tmp_path, capsys):
    async with SimulatedTeam(1) as crew:
        await track(crew[0])
        await export(crew[0], tmp_path, pseudonyms=True, positions=True)
        assert "Left in: exact positions" in capsys.readouterr().err
        with pytest.raises(MusterError, match="holds an export with positions"):
            await export(crew[0], tmp_path, pseudonyms=True)
    found = everything(tmp_path)
    assert "('lon', 7.654)" in found
    assert not any(each in found for each in ("Radio", "Medic", "10.0.0.2"))


async def test_a_guess_at_an_address_cannot_be_checked_in_another_team(tmp_path):
    for seed in (1, 2):
        async with SimulatedTeam(1, seed=seed) as crew:
            await track(crew[0])
            await export(crew[0], tmp_path / str(seed), pseudonyms=True)
    one, other = ({row["device"] for row in rows(tmp_path / each, "samples")} for each in "12")
    assert one & other == {""}
