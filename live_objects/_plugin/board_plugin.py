"""The one type that every Muster has, and the formats in which it is written."""

from live_objects._objects.board import Board

from .board_paper import write_pdf, write_png
from .declarations import Plugin, Writer

BOARD_PLUGIN = Plugin(
    types=[Board],
    writers=[  # with a port, none is a default that `cat` would pour into a terminal
        Writer("board", "pdf", ".pdf", write_pdf, port="paper"),
        Writer("board", "png", ".png", write_png, port="paper"),
        Writer("board", "live", ".live", "live_objects._team.board_saving:write", port="file"),
    ],
)
