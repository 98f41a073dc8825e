import pytest

from live_objects.testing import SimulatedTeam
from tests.support.processes import Laptop


@pytest.fixture
async def crew():
    async with SimulatedTeam(2) as crew:
        yield crew


@pytest.fixture
async def team():
    async with SimulatedTeam(1) as crew:
        yield crew[0]


@pytest.fixture
async def feed(team):
    return team.create("feed", "Probe")


@pytest.fixture
def laptop(tmp_path):
    with Laptop(tmp_path / "laptop") as laptop:
        laptop.run("new", "Crew")
        yield laptop
