"""The preview's lists to tick, the words of its notes, and a file's progress."""

import asyncio

import pytest
from PySide6.QtCore import QPointF, Qt

from live_objects import Contents, MusterError, Option, Plugin, Reader, report_progress
from live_objects.testing import SimulatedTeam, until
from tests.ui.kit import PLUGIN, files, press
from ui.dialogs.preview import PreviewDialog

SPOT = QPointF(500, 300)
SHEET = Option("sheet", "Sheet", from_file="one")
TOPICS = Option("topics", "Topics", from_file="many")


def read(path, options):
    sheets = SHEET.pick(options, ["One", "Two, too"])
    topics = TOPICS.pick(options, dict.fromkeys(path.read_text().split(";"), "3 rows"))
    if len(topics) > 2:
        raise MusterError("Too many. Pick some (--topics).")

    async def fill(pad):
        if "stall" in topics:
            report_progress(1, 4)
            await asyncio.Event().wait()
        pad.fields["text"] = "|".join([*sheets, *topics])

    return Contents(fill, ["|".join([*sheets, *topics])])


@pytest.fixture
async def crew(qt_loop):
    bag = Reader("pad", "Bag", read, fits=lambda name, _: name == "a.bag", options=[SHEET, TOPICS])
    async with SimulatedTeam(1, plugins=[PLUGIN, Plugin(readers=[bag])]) as crew:
        yield crew


async def dropped(user, path, text):
    path.write_text(text)
    user.drop(files(path), SPOT)
    return await user.dialog(PreviewDialog)


async def test_topics_and_a_sheet_are_ticked_even_after_a_refusal(user, tmp_path):
    dialog = await dropped(user, tmp_path / "a.bag", "gps;imu, raw;baro")
    topics, sheets = dialog.form.lists["topics"], dialog.form.lists["sheet"]
    assert dialog.error.text() == "Too many. Pick some (“Topics”)."
    assert [(item.text(0), item.text(1)) for item in topics.items][1] == ("imu, raw", "3 rows")
    assert (topics.isVisible(), dialog.form.fields["topics"].isVisible()) == (True, False)

    press(topics, "None")
    await until(lambda: "at least one" in dialog.error.text())
    for item in (*topics.items[:2], sheets.items[1]):
        item.setCheckState(0, Qt.CheckState.Checked)
    assert sheets.items[0].checkState(0) == Qt.CheckState.Unchecked
    await until(dialog.go.isEnabled)
    press(dialog, "Add to the board")
    assert (await user.tile("a.bag")).body.object.fields["text"] == "Two, too|gps|imu, raw"


async def test_notes_name_fields_and_not_flags(user, tmp_path):
    text = "date,level\n01/02/2025 10:00,1.5\n01/02/2025 10:01,-999\n01/02/2025 10:02,2.5\n"
    notes = (await dropped(user, tmp_path / "a.csv", text)).notes.toPlainText()
    assert "--" not in notes
    assert all(field in notes for field in ("“Time zone”", "“Date order”", "“Missing-value marks”"))


async def test_the_footer_shows_how_far_a_file_is_and_cancels_it(user, tmp_path):
    press(await dropped(user, tmp_path / "a.bag", "stall"), "Add to the board")
    await until(lambda: user.window.footer.job.text() == "Adding a.bag… Saving 25%")
    press(user.window.footer, "Cancel")
    await until(lambda: not user.window.context.jobs.labelled)
    assert [info.type for info in user.team.objects()] == ["board"]


async def test_a_shapefile_dropped_with_its_companions_is_one_map(user, tmp_path):
    import shapefile

    with shapefile.Writer(tmp_path / "wells") as wells:
        wells.field("name", "C")
        wells.point(-114.2, 46.1)
        wells.record("North")
    user.drop(files(*sorted(tmp_path.glob("wells.*"))), SPOT)
    press(await user.dialog(PreviewDialog), "Add to the board")
    await until(lambda: not user.window.context.jobs.labelled)
    assert [info.type for info in user.team.objects()] == ["board", "map"]
