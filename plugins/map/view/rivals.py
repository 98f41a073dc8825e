"""What two people did to one feature at once, with a way to choose."""

from functools import partial

from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from plugins.map import geodesy
from plugins.map.features import Feature, Rival
from plugins.map.units import length_text
from plugins.map.view.controls import plain_label
from plugins.map.view.state import MapViewState

_STYLE = "QFrame#rival { background: rgba(240, 178, 74, 50); border-radius: 6px; }"


class Rivals(QWidget):
    def __init__(self, state: MapViewState) -> None:
        super().__init__()
        self._state = state
        self._shown: object = None
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(0, 0, 0, 0)
        self._column.setSpacing(4)
        self.setStyleSheet(_STYLE)

    def show_feature(self, feature: Feature) -> None:
        words = [self._words(feature, rival) for rival in feature.rivals]
        shown = feature.id, feature.rivals, words, self._state.map.writable
        if shown == self._shown:
            return
        self._shown = shown
        for old in self.findChildren(QFrame, "rival"):
            old.hide()
            old.deleteLater()
        for rival, text in zip(feature.rivals, words, strict=True):
            self._column.addWidget(box := self._box(feature, rival, text))
            box.show()
        self.setVisible(bool(feature.rivals))

    def _box(self, feature: Feature, rival: Rival, text: str) -> QFrame:
        box = QFrame()
        box.setObjectName("rival")
        column, row = QVBoxLayout(box), QHBoxLayout()
        column.setContentsMargins(8, 6, 8, 8)
        column.addWidget(plain_label(text, wrap=True))
        column.addLayout(row)
        labels = ("Remove", "Keep") if rival.field == "removed" else ("Use that", "Dismiss")
        for label, use in zip(labels, (True, False), strict=True):
            if self._state.map.writable:
                row.addWidget(button := QPushButton(label))
                button.clicked.connect(partial(self._settle, feature, rival, use))
        row.addStretch()
        return box

    def _settle(self, feature: Feature, rival: Rival, use: bool, _checked: bool = False) -> None:
        with self._state.reporting():
            self._state.map.settle(feature, rival, use=use)

    def _words(self, feature: Feature, rival: Rival) -> str:
        state, value = self._state, rival.value
        if not isinstance(value, Feature):
            return rival.words
        if value.kind != "marker":
            return f"{rival.words}, drawn dashed: {state.size_text(value)}"
        away = length_text(geodesy.distance_m(feature.position, value.position), state.imperial)
        return f"Also moved {away} from here, to {state.place_text(value.position)}"
