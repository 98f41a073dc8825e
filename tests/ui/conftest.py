import pytest
from PySide6.QtCore import QPointF

from live_objects import Profile
from live_objects.testing import SimulatedTeam, until
from tests.ui.kit import PLUGIN, User
from ui.bell import Bell
from ui.window import TeamWindow


@pytest.fixture
async def crew(qt_loop):
    async with SimulatedTeam(2, plugins=[PLUGIN]) as crew:
        yield crew


@pytest.fixture
async def sit_down(crew, tmp_path, monkeypatch):
    """Opens a window on a team, looking at the board's top left corner at 100%."""
    windows = []
    monkeypatch.setattr(Bell, "sound", lambda *_: None)  # Qt warns where there is no sound card

    async def sit_down(team):
        profile = Profile(tmp_path / team.me.id)
        windows.append(window := TeamWindow(team, profile))
        window.resize(1280, 720)
        window.show()
        user = User(window)
        await until(lambda: user.page)
        await user.front()
        user.canvas.zoom_to(1)
        user.canvas.centre(QPointF(500, 300), 1)
        return user

    yield sit_down
    for window in windows:
        await window.shut()


@pytest.fixture
async def user(crew, sit_down):
    return await sit_down(crew[0])


@pytest.fixture
async def mate(crew, sit_down, user):
    mate = await sit_down(crew[1])
    await user.front()
    return mate


@pytest.fixture
def plain_look_again(qapp):
    """For a test that puts a theme on."""
    palette, font = qapp.palette(), qapp.font()
    yield
    qapp.setStyleSheet("")
    qapp.setPalette(palette)
    qapp.setFont(font)
