"""What two people did to one feature at once, with a way to choose."""

from functools import partial

from PySide6.QtWidgets import QFrame, QWidget

from plugins.map import geodesy
from plugins.map.features import Feature, Rival
from plugins.map.units import length_text
from plugins.map.view.state import MapViewState
from ui import kit

_STYLE = "QFrame#rival { background: rgba(240, 178, 74, 50); border-radius: 6px; }"


class Rivals(QWidget):
    def __init__(self, state: MapViewState) -> None:
        super().__init__()
        self._state = state
        self._shown: object = None
        self._column = kit.column(gap=kit.XS)
        self.setLayout(self._column)
        self.setStyleSheet(_STYLE)

    def show_feature(self, feature: Feature) -> None:
        words = [self._words(feature, rival) for rival in feature.rivals]
        shown = feature.id, feature.rivals, words, self._state.map.writable
        if shown == self._shown:
            return
        self._shown = shown
        kit.clear(self._column)
        for rival, text in zip(feature.rivals, words, strict=True):
            self._column.addWidget(box := self._box(feature, rival, text))
            box.show()
        self.setVisible(bool(feature.rivals))

    def _box(self, feature: Feature, rival: Rival, text: str) -> QFrame:
        verbs = ("Remove", "Keep") if rival.field == "removed" else ("Use that", "Dismiss")
        buttons = [
            kit.button(verb, partial(self._state.map.settle, feature, rival, use=use))
            for verb, use in zip(verbs, (True, False), strict=True)
            if self._state.map.writable
        ]
        box = QFrame()
        box.setObjectName("rival")
        choices = kit.row(*buttons, kit.STRETCH)
        box.setLayout(kit.column(kit.label(text, wrap=True), choices, margin=kit.S))
        return box

    def _words(self, feature: Feature, rival: Rival) -> str:
        state, value = self._state, rival.value
        if not isinstance(value, Feature):
            return rival.words
        if value.kind != "marker":
            return f"{rival.words}, drawn dashed: {state.size_text(value)}"
        away = length_text(geodesy.distance_m(feature.position, value.position), state.imperial)
        return f"Also moved {away} from here, to {state.place_text(value.position)}"
