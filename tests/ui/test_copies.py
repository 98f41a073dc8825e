"""Copy, cut and paste; objects with several tiles; and objects that share a name."""

from PySide6.QtCore import QPointF, Qt

from live_objects.testing import until


async def test_a_pasted_tile_is_a_separate_copy(user):
    original = await user.put("pad", "Pad", 0, 0, text="fuel")
    user.click(user.title(original))
    user.keys("Ctrl+C", "Ctrl+V")
    copy = await user.tile("Pad copy")
    assert not copy.frame.intersects(original.frame)
    user.keys("Return", "End")
    user.type("!")
    assert [tile.body.object.fields["text"] for tile in (original, copy)] == ["fuel", "fuel!"]
    user.keys("Escape", "Shift+Del")
    await until(lambda: user.names() == ["Pad"])
    assert user.toast == "Moved “Pad copy” to the team’s trash."


async def test_a_paste_lands_where_the_board_was_last_clicked(user):
    pad = await user.put("pad", "Pad", 0, 0)
    for keys, name, x, y in (("Ctrl+X", "Pad", 560, 320), ("Ctrl+C", "Pad copy", 80, 240)):
        user.click(user.title(pad))
        user.keys(keys)
        user.click(QPointF(x, y))
        user.keys("Ctrl+V")
        await until(lambda: user.stage.selection)
        pad = await user.tile(name)
        assert pad.frame.topLeft().toTuple() == (x, y)


async def test_cut_and_paste_moves_tiles_unchanged_and_only_once(user):
    first = user.board
    pad, probe = await user.put("pad", "Pad", 0, 0), await user.put("probe", "Probe", 40, 300)
    pad.body.view.tile.private["draft"] = "half"
    first.resize(pad.id, 333, 222)
    first.set_view(pad.id, "Label")
    first.settings(pad.id)["hint"] = b"raw"
    objects = {pad.object_id, probe.object_id}
    user.canvas.setFocus()
    user.keys("Ctrl+A", "Ctrl+X")
    await user.go_to(second := user.team.create("board", "Second"))
    user.keys("Ctrl+V")
    pad, probe = await user.tile("Pad"), await user.tile("Probe")
    moved = second.tiles[pad.id]
    assert (first.tiles, {pad.object_id, probe.object_id}) == ({}, objects)
    assert (moved.width, moved.height, moved.view) == (333, 222, "Label")
    second.set_view(pad.id, "Line")
    await until(lambda: pad.look.view == "Line")
    assert (dict(second.settings(pad.id)), pad.body.view.tile.private) == (
        {"hint": b"raw"},
        {"draft": "half"},
    )
    assert (probe.frame.topLeft() - pad.frame.topLeft()).toTuple() == (40, 300)

    user.keys("Ctrl+V")
    await until(lambda: user.names() == ["Pad", "Pad copy", "Probe", "Probe copy"])


async def test_an_object_with_several_tiles_says_so_and_so_does_trashing_it(user, mate):
    tile = await user.put("pad", "Pad", 0, 0)
    assert tile.look.tiles == 0
    await mate.tile("Pad")
    other = mate.team.create("board", "Ops")
    elsewhere = other.place(tile.object_id)
    other.place(tile.object_id)
    await until(lambda: tile.look.tiles == 3)
    other.remove(elsewhere.id)
    await until(lambda: tile.look.tiles == 2)
    user.click(user.title(tile))
    user.keys("Shift+Del")
    assert (
        user.toast == "Moved “Pad” to the team’s trash, with all its 2 tiles on “Board” and “Ops”."
    )


async def test_objects_of_one_name_are_told_apart_until_one_is_renamed(user, mate, crew):
    crew.partition([0], [1])
    ours, theirs = await user.put("pad", "Temp", 0, 0), await mate.put("pad", "Temp", 0, 0)
    crew.heal()
    listed = user.window.sidebar.objects

    def titles():
        spoken = Qt.ItemDataRole.AccessibleTextRole
        rows = sorted(listed.item(row).data(spoken) for row in range(listed.count()))
        return rows if rows == sorted(t.look.title for t in user.stage.tiles.values()) else None

    await until(lambda: titles() == ["Temp (by Member 0)", "Temp (by Member 1)"])
    theirs.body.object.name = "Heat"
    await until(lambda: titles() == ["Heat", "Temp"])
    await user.put("pad", "Temp", 500, 300)
    await until(lambda: ours.look.note == f"by Member 0, {ours.object_id[:4]}")
