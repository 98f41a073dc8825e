"""A board's shapes, locks and comments, apart and together, in a template and on paper."""

import pytest
from PySide6.QtGui import QImage

from app.notices import gather_notices
from live_objects import LimitExceeded, MusterError, NotAllowed
from live_objects._objects import board_drawing
from live_objects._objects.board_comments import mentioned
from live_objects._roster.membership import Member
from live_objects.testing import SimulatedTeam
from tests.support.paper import read_pdf
from tests.support.virtual import on_virtual_time


async def boards_with_a_tile(crew):
    tile = (await crew[0].get("Board")).place(crew[0].create("note", "Note"), 24, 24, 200, 120).id
    await crew.settle()
    return tile, *[await team.get("Board") for team in crew]


@on_virtual_time
async def test_edits_made_apart_merge_and_a_frame_keeps_its_tile():
    async with SimulatedTeam(2) as crew:
        tile, ours, theirs = await boards_with_a_tile(crew)
        frame = ours.drawing.add_frame("Old", 0, 0, 400, 300).id
        await crew.settle()
        crew.partition([0], [1])
        ours.drawing.set_text(frame, "New")
        ours.drawing.move(frame, 1000, 0)
        theirs.drawing.move(frame, 0, 1000)
        theirs.drawing.set_colour(frame, "red")
        crew.heal()
        await crew.settle()
        shape, placed = ours.drawing.shapes[frame], theirs.tiles[tile]
        assert ours.drawing.shapes == theirs.drawing.shapes
        assert (shape.text, shape.colour) == ("New", "red")
        assert (placed.x - shape.x, placed.y - shape.y) == (24, 24)


@on_virtual_time
async def test_a_template_keeps_shapes_and_locks_but_no_comments():
    async with SimulatedTeam(1) as crew:
        tile, board = await boards_with_a_tile(crew)
        drawing = board.drawing
        kept = [drawing.add_heading("Case", 0, -60), drawing.add_arrow(tile, (500, 0))]
        kept.append(drawing.add_stroke([(0, 0), (9, 9)]))
        drawing.remove(drawing.add_heading("Secret", 0, 0).id)
        board.comments.add(tile, "Secret")
        board.lock(tile)
        board.locked = True
        copy = await crew[0].duplicate(board, "Next")
        assert copy.drawing.shapes == {shape.id: shape for shape in kept}
        assert copy.locked
        assert copy.tiles[tile].locked
        assert copy.comments.thread(tile) == []
        assert "Secret" not in str(dict(copy._drawing))


async def test_a_boards_file_carries_its_shapes_and_locks_to_another_team(tmp_path):
    async with SimulatedTeam(1) as crew, SimulatedTeam(1, seed=7) as (other,):
        tile, board = await boards_with_a_tile(crew)
        board.drawing.add_frame("Sector", 0, 0, 400, 300, "blue")
        board.drawing.add_arrow((500, 0), tile, "here")
        board.locked = True
        (path := tmp_path / "board.live").write_bytes(await written(board, "live"))
        opened = await other.add(path)
        assert opened.drawing.shapes == board.drawing.shapes
        assert (opened.locked, list(opened.tiles)) == (True, [tile])


@on_virtual_time
async def test_what_is_locked_or_too_large_or_a_viewers_is_refused():
    async with SimulatedTeam(2) as crew:
        crew[0].set_role(crew[1].me, "viewer")
        tile, board, seen = await boards_with_a_tile(crew)
        for act in (
            lambda: seen.drawing.add_stroke([(0, 0)]),
            lambda: seen.comments.add(tile, "Hello"),
            lambda: seen.lock(tile),
        ):
            with pytest.raises(NotAllowed):
                act()
        with pytest.raises(LimitExceeded):
            board.drawing.add_heading("x" * 201, 0, 0)
        with pytest.raises(LimitExceeded):
            board.comments.add(tile, "x" * 2001)
        with pytest.raises(MusterError):
            board.drawing.add_arrow(tile, tile)
        frame = board.drawing.add_frame("", 0, 0, 400, 300).id
        board.lock(tile)
        with pytest.raises(NotAllowed):
            board.move(tile, 1, 1)
        with pytest.raises(NotAllowed):
            board.remove(tile)
        board.drawing.move(frame, 8, 8)
        assert board.tiles[tile].x == 24
        board.locked = True
        with pytest.raises(NotAllowed):
            board.drawing.remove(frame)
        assert board.place(crew[0].create("note", "Late")).id in board.tiles


@on_virtual_time
async def test_a_viewer_who_was_away_is_told_of_a_mention_once():
    async with SimulatedTeam(3) as crew:
        crew[0].set_role(crew[1].me, "viewer")
        tile, board, *_ = await boards_with_a_tile(crew)
        crew.partition([0, 2], [1])
        board.comments.add(tile, f"@{crew[1].me.name}, is this right?")
        await crew.restart(1)
        crew.heal()
        await crew.settle()
        await gather_notices(crew[1])  # as any command does, though it opens no board itself
        (notice,) = crew[1].notices
        assert notice.text == f"{crew[0].me.name} mentioned you on “Note”"
        assert [*crew[0].notices, *crew[2].notices] == []
        notice.actions["Dismiss"]()
        await crew.restart(1)
        await crew.restart(2)
        for team in (crew[1], crew[2]):
            await gather_notices(team)
            assert not team._objects._open, "a board with no news for this member stays closed"
        assert len((await crew[1].get("Board")).comments.thread(tile)) == 1
        assert list(crew[1].notices) == []


@on_virtual_time
async def test_a_comment_that_the_resolver_had_not_seen_stays_open():
    async with SimulatedTeam(2) as crew:
        tile, ours, theirs = await boards_with_a_tile(crew)
        first = ours.comments.add(tile, "First")
        await crew.settle()
        crew.partition([0], [1])
        ours.comments.add(tile, "Second")
        theirs.comments.resolve(tile)
        with pytest.raises(NotAllowed):
            theirs.comments.delete(first)
        crew.heal()
        await crew.settle()
        for board in (ours, theirs):
            thread = [(each.text, each.resolved) for each in board.comments.thread(tile)]
            assert thread == [("First", True), ("Second", False)]


def test_a_mention_is_a_whole_name_and_the_longest():
    members = [Member(name, name, "editor") for name in ("Ana", "Ana Lee", "Bo (2)")]
    assert mentioned("@ana lee and @Bo (2).", members) == ["Ana Lee", "Bo (2)"]
    assert mentioned("x@Ana @Anabel @ Ana", members) == []


async def written(board, format):
    return b"".join([chunk async for chunk in board.team.write(board, format)])


async def test_on_paper_each_object_has_its_form_and_nonsense_harms_nothing(qt_loop):
    async with SimulatedTeam(1) as (team,):
        board, note = await team.get("Board"), team.create("note", "Orders")
        note.text = "Hold the ridge"
        tile = board.place(note, 0, 0, 800, 200).id
        board.drawing.add_heading("Overview", 0, -60)
        board.drawing.add_arrow(tile, (400, 400), "then")
        board.drawing.add_stroke([(0, 300), (100, 300)], "red")
        text = read_pdf(await written(board, "pdf")).text
        assert all(words in text for words in ("Overview", "Orders", "Hold the ridge", "then"))
        image = QImage.fromData(await written(board, "png"))
        assert image.pixelColor(2 * (34 + 50), 2 * (32 + 360)).name() == "#cd2b3a"

        for kind in ("heading", "frame", "arrow", "stroke", ["odd"]):
            for n, odd in enumerate([None, float("nan"), [1e300, "x"], {"a": 1}, [[1, 2], 3]]):
                fields = ("at", "size", "text", "colour", "points", "start", "end")
                board._drawing.update({f"{kind}{n}/{field}": odd for field in fields})
                board._drawing[f"{kind}{n}/kind"] = kind
        assert 0 < QImage.fromData(await written(board, "png")).width() <= 16_001


@on_virtual_time
async def test_all_the_pens_points_have_a_limit_even_when_drawn_apart(monkeypatch):
    monkeypatch.setattr(board_drawing, "MAX_INK", 10)
    async with SimulatedTeam(3) as crew:
        _, *boards = await boards_with_a_tile(crew)
        crew.partition([0], [1], [2])
        for board in boards:
            stroke = board.drawing.add_stroke([(n, n) for n in range(10)])
            with pytest.raises(LimitExceeded, match="at most 10 points"):
                board.drawing.add_stroke([(0, 0)])
            with pytest.raises(LimitExceeded):
                board.drawing.duplicate(stroke.id, 5, 5)
        crew.heal()
        await crew.settle()
        ours, heard = boards[0].drawing, set()
        shown = ours.shapes
        assert len(shown) == 2
        assert all(board.drawing.shapes == shown for board in boards)
        ours.watch(heard.update)
        ours.remove(next(iter(shown)))
        (hidden,) = ours.shapes.keys() - shown.keys()
        assert hidden in heard
