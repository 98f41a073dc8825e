from live_objects.testing import SimulatedTeam, until
from tests.transport.sites.test_whole_teams import two_sites
from ui.dialogs.network import NetworkDialog
from ui.network_panel import NetworkPanel


async def test_the_panel_plots_loss_and_repairs_and_follows_who_is_here(qtbot, qt_loop):
    async with SimulatedTeam(size=3, loss=0.15) as crew:
        crew[1].rename_me("<b>Radio</b>")
        panel = NetworkPanel(crew[0])
        qtbot.addWidget(panel)
        panel.show()
        board = await crew[1].get("Board", timeout=30)
        tile = board.place(board)

        def repaired():
            board.move(tile.id, board.tiles[tile.id].x + 1, 0)
            return any(any(points) for _, points in panel.repairs.series)

        def names():
            return [
                panel.table.topLevelItem(n).text(0) for n in range(panel.table.topLevelItemCount())
            ]

        await until(repaired)
        await until(lambda: "<b>Radio</b>" in names() and len(names()) == 2)
        await until(lambda: any(points[-1] > 0 for _, points in panel.loss.series))
        assert not panel.grab().isNull()
        assert not panel.map.isVisible()
        panel.table.topLevelItem(0).setSelected(True)
        assert len(panel.rtt.series) == 1

        await crew.stop(1)
        await crew.stop(2)
        await until(panel.nobody.isVisible)
        assert names() == []
        panel.hide()


async def test_the_panel_draws_sites_and_the_path_to_a_selected_peer(qtbot, qt_loop):
    async with two_sites() as (crew, _):
        panel = NetworkPanel(crew[1])
        qtbot.addWidget(panel)
        panel.show()
        await until(lambda: panel.map.edges and panel.map.columns[-1][0].site.standby)
        assert {edge.state for edge in panel.map.edges} == {"active", "standby"}
        (here,), (there,) = panel.map.columns
        assert {peer.member.name for peer in there.shown} == {"Member 2", "Member 3"}
        row = await until(lambda: panel._rows.get(there.site.standby.id))
        plain = panel.map.grab().toImage()
        row.setSelected(True)
        assert {here.site.bridge, there.site.bridge, there.site.standby} <= set(*panel.map.paths)
        assert panel.map.grab().toImage() != plain
        panel.hide()


async def test_a_hidden_panel_does_not_poll(qtbot, qt_loop):
    async with SimulatedTeam(size=1) as crew:
        panel = NetworkPanel(crew[0])
        qtbot.addWidget(panel)
        polling = [panel._timer.isActive()]
        for change in (panel.show, panel.hide):
            change()
            polling.append(panel._timer.isActive())
        assert polling == [False, True, False]


async def test_the_dialog_is_wide_enough_for_every_column_even_on_a_small_screen(user):
    user.window.commands.run("network")
    panel = (await user.dialog(NetworkDialog)).findChild(NetworkPanel)
    assert panel.width() >= panel.table.minimumWidth()
