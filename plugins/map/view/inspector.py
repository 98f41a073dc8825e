"""The selected feature's name, notes, colour, position, size and photos, ready to change."""

from datetime import UTC, datetime, timedelta
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QMenu, QPlainTextEdit, QToolButton, QWidget

from live_objects import wording
from plugins.map import limits, rings
from plugins.map.coordinates import parse_place
from plugins.map.features import COLOURS, Feature
from plugins.map.units import height_text, length_text
from plugins.map.view.canvas import MapCanvas
from plugins.map.view.dialogs import ask_for_rings
from plugins.map.view.ink import SYMBOLS, Ink, known_symbol
from plugins.map.view.photo_drop import drop_photos
from plugins.map.view.photos import Photos
from plugins.map.view.profile import ElevationProfile
from plugins.map.view.rivals import Rivals
from plugins.map.view.state import MapViewState
from ui import kit

_TYPING_PAUSE_S = 0.7
_ATTRIBUTES = 100
_LIKE_A_LINE_EDIT = """
QPlainTextEdit { border: 1px solid palette(dark); border-radius: 6px; padding: 0 5px; }
QPlainTextEdit:focus { border-color: palette(highlight); }
"""


class Inspector(QWidget):
    def __init__(self, state: MapViewState, canvas: MapCanvas) -> None:
        super().__init__()
        self._state = state
        self._canvas = canvas
        self._shown: Feature | None = None
        self._began_as: dict[str, str] = {}  # what each field held when the typing in it began
        self._pause = kit.Debounce(state.tile, _TYPING_PAUSE_S, self.commit)

        self.name, self.folder = self._text_field("Name"), self._text_field("Folder")
        self.name.returnPressed.connect(canvas.setFocus)
        self.notes = QPlainTextEdit(placeholderText="Notes", tabChangesFocus=True)
        self.notes.setFixedHeight(64)
        self.notes.setStyleSheet(_LIKE_A_LINE_EDIT)
        self.notes.textChanged.connect(self._pause)
        self.place = QLineEdit(placeholderText="Position")
        self.place.returnPressed.connect(self._move)  # half a coordinate is often a place too
        self.place.textEdited.connect(lambda: self.refresh())
        self.facts = kit.label(wrap=True)
        self.facts.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.attributes = kit.label(wrap=True)
        self.attributes.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.attributes.setMinimumWidth(1)  # or a long address would widen the card
        self._rivals = Rivals(state)
        self._profile, self._photos = ElevationProfile(state), Photos(state)
        self._profile.pointed.connect(canvas.set_pin)
        self._swatches = {name: self._swatch(name) for name in COLOURS}
        self._symbol = kit.tool("ph.map-pin", "Symbol", self._choose_symbol)
        self._rings = kit.tool("ph.target", "Add range rings", self._add_rings)
        self._editing = [
            kit.tool("ph.camera", "Add photos", lambda: state.tile.spawn(self._add_photos())),
            kit.tool("ph.trash", "Remove from the map", self._remove),
        ]
        self._lay_out()

    def _lay_out(self) -> None:
        self._body = body = QWidget()
        facts = self._rivals, self.place, self.facts, self._profile, self._photos
        swatches = kit.row(*self._swatches.values(), gap=2)
        fields = self.notes, swatches, self.folder, self.attributes
        body.setLayout(column := kit.column(*facts, *fields, kit.STRETCH))
        column.setContentsMargins(kit.S, 0, kit.S, kit.XS)

        close = kit.tool("ph.x", "Close", lambda: self._state.select(None))
        head = kit.row(self.name, close, gap=2)
        head.setContentsMargins(8, 8, 4, 8)
        zoom = kit.tool("ph.corners-out", "Zoom to it", self._zoom)
        photos, remove = self._editing
        foot = kit.row(zoom, self._symbol, self._rings, photos, kit.STRETCH, remove, gap=2)
        foot.setContentsMargins(4, 0, 4, 4)
        self.setLayout(kit.column(head, kit.scrolled(body), foot, gap=0))

    def height_for(self, width: int) -> int:
        """Tall enough that nothing scrolls."""
        bars = self.name.sizeHint().height() + self._symbol.sizeHint().height() + 24
        body = self._body
        return max(body.heightForWidth(width - 2), body.minimumSizeHint().height()) + bars

    def refresh(self) -> None:
        feature = self._state.feature
        if self._shown and (feature is None or feature.id != self._shown.id):
            self.commit()
            self.place.setModified(False)
            self.notes.document().setModified(False)
            feature = self._state.feature  # typing brings back one that was just removed
        self._shown = feature
        if feature is None:
            return
        # What is being typed is not overwritten.
        marker, writable = feature.kind == "marker", self._state.can_change(feature)
        texts = feature.name, feature.folder, self._state.place_text(feature.position)
        for field, text in zip((self.name, self.folder, self.place), texts, strict=True):
            field.setReadOnly(not writable)
            if not field.isModified() and field.text() != text:
                field.setText(text)
                field.setCursorPosition(0)
        self.notes.setReadOnly(not writable)
        typed = self._typed()
        if "notes" not in typed and self._notes() != feature.notes:
            self.notes.setPlainText(feature.notes)
        for key in {"name", "folder", "notes"} - typed.keys():
            self._began_as[key] = getattr(feature, key)
        self.name.setPlaceholderText(f"Name this {feature.kind}")
        self.facts.setText("\n".join(self._facts(feature)))
        self.attributes.say(_attributes(feature))
        self._rivals.show_feature(feature)
        self._profile.show_feature(feature)
        self._photos.show_feature(feature)
        self.place.setVisible(marker)
        for button in (self._symbol, self._rings):
            button.setVisible(marker and writable)
        for editor in (*self._editing, *self._swatches.values()):
            editor.setVisible(writable)
        ink = Ink(self)
        for name, button in self._swatches.items():
            icon = "check-circle" if COLOURS[name] == feature.own_colour else "circle"
            button.setIcon(kit.icon(f"ph.{icon}-fill", ink.legible(COLOURS[name]).name()))

    def commit(self) -> None:
        """Saves what has been typed. Notes that are too long stay in their field."""
        for key, text in self._typed().items():
            with self._state.reporting():
                if self._shown:
                    self._state.map.save_typed(self._shown, key, text, self._began_as[key])
                self._began_as[key] = text
                fields = {"name": self.name, "folder": self.folder, "notes": self.notes.document()}
                fields[key].setModified(False)  # type: ignore[attr-defined]

    def put_away(self) -> None:
        self.commit()
        unsaved = self._typed() | ({"place": self.place.text()} if self.place.isModified() else {})
        self._state.remember("unsaved", unsaved)

    def recall(self) -> None:
        unsaved = self._state.recall("unsaved", dict[str, str]) or {}
        if self._shown and "notes" in unsaved:
            self.notes.setPlainText(unsaved["notes"])
            self.notes.document().setModified(True)
        if self._shown and "place" in unsaved:
            self.place.setText(unsaved["place"])
            self.place.setModified(True)
        self._state.remember("unsaved", None)
        self.refresh()

    def _typed(self) -> dict[str, str]:
        fields = {"name": self.name, "folder": self.folder}
        typed = {key: field.text() for key, field in fields.items() if field.isModified()}
        return typed | ({"notes": self._notes()} if self.notes.document().isModified() else {})

    def _notes(self) -> str:
        """`toPlainText` would also change no-break spaces that nobody touched."""
        return self.notes.document().toRawText().replace("\u2029", "\n")

    def _facts(self, feature: Feature) -> list[str]:
        state, start = self._state, feature.position
        imperial = state.imperial
        if feature.kind == "marker":
            if self.place.isModified():
                return ["Press Enter to move it there"]
            extra = [] if start.altitude is None else [height_text(start.altitude, imperial)]
            extra += [] if start.time is None else [_local_time(start.time)]
            extra += [f"Follows a row of {feature.folder}"] * bool(feature.source)
            return [state.read_back(start), *([" · ".join(extra)] if extra else [])]
        if feature.kind == "area":
            radius_m = rings.radius_m(feature)
            extent = (
                f"{length_text(radius_m, imperial)} radius"
                if radius_m
                else f"{length_text(feature.length_m, imperial)} around"
            )
            given = feature.assignment
            work = [*((given.unit, given.state) if given else ()), state.swept_text(feature)]
            lines = f"{state.size_text(feature)} · {extent}", " · ".join(filter(None, work))
            return list(filter(None, lines))
        facts = [f"{state.size_text(feature)} · {wording.count(feature.point_count, 'point')}"]
        if len(feature.parts) > 1:
            facts[0] += f" · {len(feature.parts)} segments"
        if times := [p.time for part in feature.parts for p in part if p.time is not None]:
            facts.append(f"{_local_time(min(times))} · {wording.age(max(times) - min(times))}")
        return facts

    def _text_field(self, label: str) -> QLineEdit:
        field = kit.field(label, hint=label)
        field.setMaxLength(limits.NAME_CHARACTERS)
        field.textEdited.connect(self._pause)
        field.editingFinished.connect(self.commit)
        return field

    def _swatch(self, colour: str) -> QToolButton:
        button = kit.tool("", colour.capitalize(), partial(self._edit, colour=colour), size_px=20)
        button.setFixedSize(26, 26)
        return button

    def _edit(self, **details: str) -> None:
        if self._shown and self._shown.id in self._state.map.features:
            self._state.map.edit(self._shown, **details)

    def _move(self) -> None:
        if self._shown and self.place.isModified():
            place = parse_place(self.place.text(), self._shown.position)
            self.place.setModified(False)
            self._state.map.move(self._shown, place)
            self.refresh()
            self._canvas.go_to(place)

    def _zoom(self) -> None:
        self._canvas.frame_features([self._shown] if self._shown else [])

    def _remove(self) -> None:
        self.commit()
        if self._shown:
            self._state.map.remove(self._shown)
            self._canvas.setFocus()

    def _add_rings(self) -> None:
        if self._shown:
            then = self._canvas.frame_features
            ask_for_rings(self._state, self._shown.position, then, self._shown.name)

    def _choose_symbol(self) -> None:
        def fill(menu: QMenu) -> None:
            for symbol, (label, icon, _) in SYMBOLS.items():
                picture = kit.icon(icon or "ph.circle")
                action = menu.addAction(picture, label, partial(self._edit, symbol=symbol))
                if self._shown and symbol == known_symbol(self._shown.symbol):
                    menu.setDefaultAction(action)

        kit.pop_menu(self._state.tile.window(), fill)

    async def _add_photos(self) -> None:
        feature, kinds = self._shown, "Photos (*.jpg *.jpeg *.png *.webp *.JPG *.JPEG *.PNG)"
        paths = await kit.ask_files(self._state.tile.window(), "Add photos", kinds)
        if feature and paths:
            await drop_photos(self._state, self._canvas, paths, feature)


def _attributes(feature: Feature) -> str:
    """What its file said of it besides."""
    shown = [(k, v) for k, v in feature.properties.items() if v not in (None, "", [], {})]
    lines = [wording.one_line(f"{key}: {value}"[:200]) for key, value in shown[:_ATTRIBUTES]]
    lines += [f"and {len(shown) - _ATTRIBUTES} more"] * (len(shown) > _ATTRIBUTES)
    return "\n".join(lines)


def _local_time(seconds: float) -> str:
    moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)
    if 1971 < moment.year < 3000:  # beyond these, some systems know no local time
        moment = moment.astimezone()
    return f"{moment.day} {moment:%b %Y, %H:%M}"
