"""The card at the right of the map: the selected feature if there is one, or else the list."""

from PySide6.QtCore import QEvent

from plugins.map.view.bars import FloatingCard
from plugins.map.view.canvas import MapCanvas
from plugins.map.view.contents import ContentsList
from plugins.map.view.inspector import Inspector
from plugins.map.view.state import MapViewState
from ui import kit

_MARGIN_PX = 8
_WIDTH_PX = (248, 340)


class Panel(FloatingCard):
    def __init__(self, state: MapViewState, canvas: MapCanvas) -> None:
        super().__init__(canvas)
        self._state = state
        self._canvas = canvas
        self._listing = False
        self._search = ""
        self._list_is_old = True
        self.inspector = Inspector(state, canvas)
        self.contents = ContentsList(state, canvas)
        self._column = kit.column(self.inspector, self.contents)
        self.setLayout(self._column)
        # A file's features arrive one by one, and the list is made once for them all.
        self._refresh_soon = kit.Throttle(state.tile, 0, self.refresh)
        state.selected.connect(self.refresh)
        canvas.resized.connect(self._fit)
        self.hide()

    def list(self, listing: bool, search: str = "") -> None:
        self._listing, self._search, self._list_is_old = listing, search, True
        self.refresh()

    def content_changed(self) -> None:
        self._list_is_old = True
        if self._state.tile.visible:
            self._refresh_soon()

    def refresh(self) -> None:
        self.inspector.refresh()
        inspecting = self._state.feature is not None
        listing = self._listing and not inspecting
        if listing and self._list_is_old:
            self._list_is_old = False
            self.contents.rebuild(self._search)
        self.inspector.setVisible(inspecting)
        self.contents.setVisible(listing)
        self._column.setContentsMargins(*[4 if listing else 0] * 4)
        self.setVisible(inspecting or listing)
        self._fit()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self.content_changed()  # features' own colours are made legible for each theme

    def _fit(self) -> None:
        room = self._canvas.size()
        width = min(max(_WIDTH_PX[0], min(_WIDTH_PX[1], room.width() // 3)), room.width() - 16)
        height = room.height() - 2 * _MARGIN_PX
        if self._state.feature:
            height = min(height, self.inspector.height_for(width))
        self.setGeometry(room.width() - width - _MARGIN_PX, _MARGIN_PX, width, height)
        covers = not self.isHidden() and room.width() - width > 120
        self._canvas.covered_px = width + _MARGIN_PX if covers else 0
