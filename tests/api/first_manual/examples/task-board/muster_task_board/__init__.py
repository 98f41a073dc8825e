from live_objects import Plugin, Reader, View, Writer

from .model import TaskBoard, read_tasks

plugin = Plugin(
    types=[TaskBoard],
    views=[View("task_board", "Columns", "muster_task_board.view:TaskBoardView")],
    readers=[Reader("task_board", "Tasks, one a line", read_tasks, suffixes=[".tasks"])],
    writers=[Writer.whole("task_board", "markdown", ".md", TaskBoard.as_markdown)],
)
