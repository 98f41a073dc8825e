import pytest

from live_objects.testing import SimulatedTeam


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
