"""A flight log of thousands of channels, from the drop to the plot, the map and the export."""

import pyarrow.parquet as pq
import pypdfium2
from mcap.reader import make_reader
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QFileDialog, QLineEdit

from live_objects.testing import until
from plugins.feed.views.settings import SettingsDialog
from tests.plugins.feed.instruments.files import ulog
from tests.plugins.feed.instruments.test_ulog import FLIGHT
from tests.ui.kit import files, pick
from ui.dialogs.preview import PreviewDialog


async def test_a_wide_flight_log_is_plotted_and_exported(user, tmp_path):
    wide = {f"wide{n}": ("uint8_t[700] x", "700s", [(10**6, bytes(700))]) for n in range(3)}
    (path := tmp_path / "flight.ulg").write_bytes(ulog(FLIGHT | wide))
    user.drop(files(path), QPointF(500, 300))
    (await user.dialog(PreviewDialog)).accept()
    tile = await user.tile("flight")
    view = await until(lambda: tile.body.view)
    await until(lambda: len(view.cache.channels) == 2112)
    assert view.cache.channels.left_out is None
    assert [key.partition("/")[2] for key in view.shown_channels()] == ["battery/volts"]

    dialog = SettingsDialog([view.cache], view.shown_channels(), view.tile, user.window)
    dialog.search.setText("VOLTS batt")
    rows = [row for row in range(2112) if not dialog.table.isRowHidden(row)]
    assert [dialog.table.item(row, 0).text() for row in rows] == ["battery/volts"]
    dialog.reject()

    for kind in ("parquet", "mcap", "pdf"):
        pick(user.menu(tile), "Export", f"As {kind} (.{kind})…")
        saving = await user.dialog(QFileDialog)
        saving.findChild(QLineEdit).setText(str(tmp_path / f"out.{kind}"))
        saving.accept()
        await until((tmp_path / f"out.{kind}").exists)
    with pypdfium2.PdfDocument(tmp_path / "out.pdf") as printed:
        assert "1 of its 2,112 channels" in printed[0].get_textpage().get_text_bounded()
    assert pq.read_table(tmp_path / "out.parquet").num_columns == 2113
    with (tmp_path / "out.mcap").open("rb") as file:
        assert len(list(make_reader(file).iter_messages("/battery"))) == 4
