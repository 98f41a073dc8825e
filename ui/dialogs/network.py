"""The network panel, in a window that can stay open beside the board."""

from collections.abc import Callable

from PySide6.QtWidgets import QCheckBox

from ui import kit
from ui.context import WindowContext
from ui.network_panel import NetworkPanel


class NetworkDialog(kit.Sheet):
    def __init__(self, context: WindowContext, check: Callable[[], object]) -> None:
        panel = NetworkPanel(context.team)
        super().__init__(context.window, "Network", width=panel.sizeHint().width() + 2 * kit.XL)
        self.add(panel)
        keep = QCheckBox("Store all of the team’s sensor data on this laptop")
        keep.setToolTip("On a weak link, turn this off to receive only what is on screen, thinned.")
        keep.setChecked(context.team.keep_feeds)
        keep.toggled.connect(lambda on: setattr(context.team, "keep_feeds", on))
        self.buttons.insertWidget(0, keep)
        self.buttons.addWidget(kit.button("Check the network…", check))
        self.offer("Done", self.accept, cancel="")
