import pytest
from muster_task_board import plugin
from muster_task_board.model import COLUMNS, Card, TaskBoard

from live_objects.testing import check_convergence, until

pytestmark = pytest.mark.crew(plugins=[plugin])


async def test_a_card_renamed_by_one_and_moved_by_another_keeps_both(crew):
    ours, theirs = await crew.create(TaskBoard)
    key = ours.add("Fuel")
    await crew.settle()
    crew.partition([0], [1])
    ours.cards.edit(key, title="Fuel both trucks")
    theirs.take(key)
    theirs.move(key, "Doing")
    crew.heal()
    await crew.settle()
    assert ours.cards == theirs.cards == {key: Card("Fuel both trucks", "Doing", "Member 1")}


async def test_a_card_is_moved_in_the_view_and_teammates_see_who_is_at_it(crew, show):
    ours, theirs = map(show, await crew.create(TaskBoard))
    ours.entry.setText("Fuel")
    ours.entry.returnPressed.emit()
    await crew.settle()
    ours.lists["To do"].setCurrentRow(0)
    next(action for action in ours.actions() if action.iconText() == "Forward").trigger()
    doing = theirs.lists["Doing"]
    await until(lambda: doing.count() and doing.item(0).text() == "Fuel\nMember 0 is looking")


async def test_a_file_of_tasks_becomes_a_board(crew, tmp_path):
    (path := tmp_path / "Monday.tasks").write_bytes("Fuel\r\n\r\nCafé\r\n".encode("utf-16"))
    board = await crew[0].add(path)
    assert board.as_markdown().startswith("## To do\n\n- Fuel\n- Café\n")


def test_it_converges():
    def add(board, random):
        board.add(f"Task {random.randrange(100)}")

    def change(board, random):
        if board.cards:
            key = random.choice(list(board.cards))
            act = random.choice([board.take, board.remove, None, None])
            act(key) if act else board.move(key, random.choice(COLUMNS))

    def undo(board, random):
        board.undo()

    check_convergence(TaskBoard, [add, change, change, undo], read=TaskBoard.as_markdown, seeds=[0])
