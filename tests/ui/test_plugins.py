import asyncio
import sys

import pytest
from PySide6.QtWidgets import QLabel

from app.plugin_project import PluginProject
from app.scaffold import write_project
from live_objects import MusterError, Plugin
from live_objects._front_end import Plugins
from live_objects.testing import until
from tests.ui.kit import Pad
from ui import kit
from ui.trial import FaultStrip, Trial


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", sys.dont_write_bytecode)
    write_project(tmp_path / "errands", ())
    yield PluginProject(tmp_path / "errands")
    for name in [name for name in sys.modules if name.startswith("muster_errands")]:
        del sys.modules[name]


def view_in(window):
    tiles = window.boards.page.stage.tiles.values() if window.boards.page else ()
    return next((tile.body.view for tile in tiles if tile.body), None)


async def test_a_trial_links_two_windows_cuts_them_and_reloads_on_save(qt_loop, project, tmp_path):
    async def views():
        await until(lambda: len(trial.windows) == 2 and all(map(view_in, trial.windows)), 90)
        return map(view_in, trial.windows)

    trial = Trial(tmp_path, project.load, project.stamp)
    running = asyncio.ensure_future(trial.run())
    try:
        left, right = await views()
        left.model.add("Radios")
        await until(right.rows.count, 90)

        source = project.folder / "muster_errands/view.py"
        sound = source.read_text()
        source.write_text("\nimport no_such_module")
        said = (
            "Not reloaded. ModuleNotFoundError: No module named 'no_such_module' (view.py, line 2)"
        )
        await until(lambda: said in [each.text() for each in trial.windows[0].findChildren(QLabel)])

        trial.windows[0].findChild(FaultStrip).cut.click()
        left.model.add("Water")
        source.write_text(sound.replace("Type a task", "Name a task"))
        await until(lambda: trial.reloads, 90)
        left, right = await views()
        assert right.entry.placeholderText().startswith("Name a task")
        assert (left.rows.count(), right.rows.count()) == (2, 1)
        trial.windows[1].findChild(FaultStrip).cut.click()
        await until(lambda: right.rows.count() == 2, 90)
    finally:
        trial.quit()
        await running


@pytest.mark.parametrize(
    ("manifest", "why"),
    [
        (None, "muster plugin new"),
        ("[project", "not valid TOML"),
        ("project = 3", "names no plugin"),
        ('[project.entry-points."muster.plugins"]\nx = "muster_errands:Errands"', "not a live_"),
    ],
)
def test_a_folder_that_is_no_plugin_says_why(project, manifest, why):
    path = project.folder / "pyproject.toml"
    path.write_text(manifest) if manifest else path.unlink()
    with pytest.raises(MusterError, match=why):
        project.load()


async def shown_pad(user, crew):
    ours, theirs = await crew.create(Pad)
    user.page.edit.place(ours)
    await until(lambda: view_in(user.window))
    return ours, theirs, view_in(user.window).parentWidget()


async def test_any_type_has_a_history_shown_in_its_own_view(user, crew):
    ours, theirs, body = await shown_pad(user, crew)
    for pad, text in ((ours, "north"), (theirs, "south")):
        pad.fields["text"] = text
        await crew.settle()
    assert body.has_history
    dialog = body.show_history()
    assert (dialog.preview.view.text(), dialog.restore.isEnabled()) == ("south", False)
    dialog.list.setCurrentRow(1)
    assert dialog.list.currentItem().text().startswith("Member 0")
    assert (dialog.preview.view.text(), dialog.preview.outdated) == ("north", None)
    dialog.restore.click()
    await until(lambda: theirs.fields["text"] == "north")


async def test_a_tile_says_when_a_newer_plugin_has_taken_over(user, crew):
    class NewerPad(Pad, version=2):
        pass

    ours, _, body = await shown_pad(user, crew)
    assert body.outdated is None
    await (await crew.restart(1, [Plugin(types=[NewerPad])])).get(ours.id)
    assert "newer plugin" in (await until(lambda: body.outdated)).text()


def test_every_built_in_type_has_an_icon_that_exists(qapp):
    assert [kind.icon for kind in Plugins({}).types() if not kit.has_icon(kind.icon)] == []


async def test_a_search_says_what_it_could_not_look_into(crew, sit_down):
    crew[0].create(Pad, "Clues")
    await crew.settle()
    sidebar = (await sit_down(await crew.restart(1, []))).window.sidebar
    sidebar.search.setText("clues")
    await until(sidebar.advice.isVisible)
    assert sidebar.objects.count() == 1
    assert sidebar.advice.text().startswith("1 object was searched by name only")
