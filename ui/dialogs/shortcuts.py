"""What the pointer and the keys do on a board. The menus list the rest."""

from PySide6.QtWidgets import QGridLayout, QWidget

from ui import kit

_GESTURES = {
    "Pan": "Scroll, drag with the middle button, or hold Space and drag",
    "Zoom": "Ctrl and scroll, or pinch",
    "Select several": "Drag across the board, or Shift and click title bars",
    "Move": "Drag the title bar, or use the arrow keys. Alt turns snapping off",
    "Resize": "Drag an edge or a corner, or hold Alt with the arrow keys",
    "Rename": "Double-click the title bar",
    "Wire two tiles": "Drag one onto the other. Those that fit turn green",
    "Explain the board": "H for a heading, F a frame, A an arrow, P the pen. Escape puts it down",
    "Comment on a tile": "Select it and press C. An @ mentions a teammate",
    "Send to another board": "Drag the tile onto that board’s tab",
    "Save as a .live file": "Drag the tile out of the window",
    "Choose how a file is read": "Hold Shift as you drop it",
    "Without a pointer": "Tab selects the next tile, Enter goes in, Escape comes out",
    "Wind the board back": "Ctrl+R, then drag the time bar. Escape goes back to live",
    "Follow a teammate": "Click their initial at the top",
}


class ShortcutsDialog(kit.Sheet):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "Working on a board", "Every menu item also shows its shortcut.")
        grid = QGridLayout()
        grid.setHorizontalSpacing(kit.XL)
        grid.setVerticalSpacing(kit.S)
        for line, (what, how) in enumerate(_GESTURES.items()):
            grid.addWidget(kit.label(what), line, 0)
            grid.addWidget(kit.label(how, tone="quiet"), line, 1)
        self.body.addLayout(grid)
        self.offer("Done", self.accept, cancel="")
