from PySide6.QtWidgets import QPushButton

from live_objects import Profile
from live_objects.testing import LoneTile, until
from tests.plugins.editing import press, shared, type_text
from ui.kit import Sheet
from ui.window import TeamWindow


async def test_claiming_losing_and_taking_over(crew, show):
    copies = await shared(crew, "claim")
    await until(lambda: all(len(each.voters) == 2 and each.available for each in copies))
    views = mine, theirs = [show(each) for each in copies]
    type_text(mine.entry, "<b>Drone")
    press(mine.entry, "Return")
    await until(lambda: mine.rows and theirs.rows)
    crew._lan.delay_s = 0.02
    for view in views:
        view.rows[0].button.click()
    await until(lambda: all(view.rows[0].status.text() == "Yours · pending" for view in views))
    (told,) = await until(lambda: mine.lone_tile.messages + theirs.lone_tile.messages)
    winner = copies[0].holder("<b>Drone").name
    assert told == f"{winner} got “<b>Drone” first."
    await until(lambda: {view.rows[0].status.text() for view in views} == {"Yours", winner})

    theirs.frame.hide()
    theirs.lone_tile.close()
    await crew.stop(1)
    await until(mine.minority.isVisible)
    assert "Out of reach: Member 1" in mine.minority.words.text()
    assert not mine.present.isEnabled()
    mine.lone_tile.window = lambda: mine.frame
    mine.minority.take_over.click()
    sheet = await until(lambda: mine.frame.findChild(Sheet))
    next(b for b in sheet.findChildren(QPushButton) if b.text() == "Take over").click()
    await until(lambda: not mine.minority.isVisible() and mine.present.isEnabled())


async def test_a_half_typed_item_outlasts_its_view_and_a_pasted_list_is_not_cut(crew, show):
    claims, _ = await shared(crew, "claim")
    first = show(claims)
    type_text(first.entry, "Sector")
    view = show(claims, tile=LoneTile(crew[0], first.lone_tile.private))
    assert view.entry.text() == "Sector"
    view.entry.insert("".join(f" {number}\nSector" for number in range(30)) + " 30")
    press(view.entry, "Return")
    assert [item.name for item in claims.items] == [f"Sector {number}" for number in range(31)]
    assert dict(view.lone_tile.private) == {}


async def test_a_presenter_whom_nobody_follows_is_told_so(crew, show):
    crew.partition([1])
    copies = [team.create("claim", "Talks") for team in crew]
    assert [await each.present() for each in copies] == [True, True]
    views = [show(each) for each in copies]
    crew.heal()
    await until(lambda: crew[0].presenter == crew[1].presenter)
    told = {"You are presenting", f"Yours · everybody follows {crew[0].presenter.name}"}
    await until(lambda: {view.rows[0].status.text() for view in views} == told)


async def test_a_window_follows_the_presenter_until_its_user_steers(crew, qt_loop, tmp_path):
    mine, theirs = await shared(crew, "claim")
    window = TeamWindow(crew[0], Profile(tmp_path))
    try:
        boards = window.boards
        await until(lambda: boards.page and len(mine.voters) == 2)
        assert await theirs.present()
        await until(lambda: boards.followed == crew[1].me.id)
        await theirs.release("Presenter")
        await until(lambda: boards.followed is None)
        assert await theirs.present()
        await until(lambda: boards.followed)
        boards.page.canvas.steered.emit()
        await crew.join()
        assert boards.followed is None
    finally:
        await window.shut()
