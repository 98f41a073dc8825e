"""Embedded views in a QTextEdit. A blank picture keeps each one's place, and a card lies over it.

Only the lines in sight are ever looked at, so a key press costs the same however many there are.
"""

from collections.abc import Callable, Iterator

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, QTimer, QUrl
from PySide6.QtGui import (
    QImage,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextImageFormat,
)
from PySide6.QtWidgets import QTextEdit

from ui.kit.embedded import EmbeddedView

_OBJECT, _BLANK = "\ufffc", "muster:blank"
_KEY = QTextFormat.Property.UserProperty + 20
_RIM = 2  # around a card, in which a selection shows


def embed_format(page: QTextDocument, key: str, width: int, height: int) -> QTextImageFormat:
    """For the character U+FFFC."""
    blank = QImage(1, 1, QImage.Format.Format_ARGB32)
    blank.fill(0)
    page.addResource(QTextDocument.ResourceType.ImageResource, QUrl(_BLANK), blank)
    made = QTextImageFormat()
    made.setName(_BLANK)
    made.setProperty(_KEY, key)
    made.setWidth(width + 2 * _RIM)
    made.setHeight(height + 2 * _RIM)
    return made


def key_of(look: QTextCharFormat) -> str:
    return look.stringProperty(_KEY) if look.isImageFormat() else ""


def embeds_in_sight(edit: QTextEdit) -> Iterator[tuple[str, QRect]]:
    """The key of each, and its box in the viewport."""
    layout, scroll = edit.document().documentLayout(), edit.verticalScrollBar().value()
    sight = edit.viewport().rect()
    block = edit.cursorForPosition(QPoint()).block()
    block = block.previous() if block.position() else block
    while (
        block.isValid()
        and (frame := layout.blockBoundingRect(block)).top() - scroll < sight.bottom()
    ):
        place = block.begin()
        while _OBJECT in block.text() and not place.atEnd():
            piece = place.fragment()
            place += 1
            look, at = piece.charFormat(), piece.position() - block.position()
            line = block.layout().lineForTextPosition(at)
            if (key := key_of(look)) and piece.text().startswith(_OBJECT) and line.isValid():
                cursor = QTextCursor(block)
                cursor.setPosition(piece.position())
                image = look.toImageFormat()
                top = frame.top() - scroll + line.y() + line.ascent() - image.height()
                left = edit.cursorRect(cursor).left()
                box = QRect(left, round(top), round(image.width()), round(image.height()))
                if box.intersects(sight):
                    yield key, box.adjusted(_RIM, _RIM, -_RIM, -_RIM)
        block = block.next()


class TextEmbeds(QObject):
    """`make(key)` gives the card for an `embed_format`, when it first comes into sight."""

    def __init__(self, edit: QTextEdit, make: Callable[[str], EmbeddedView | None]) -> None:
        super().__init__(edit)
        self._edit, self._make = edit, make
        self.cards: dict[str, EmbeddedView] = {}
        self._shown: set[str] = set()
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self.arrange)
        page = edit.document()
        page.contentsChange.connect(self._changed)
        page.documentLayout().documentSizeChanged.connect(self._arrange_soon)
        edit.verticalScrollBar().valueChanged.connect(self._arrange_soon)
        edit.verticalScrollBar().rangeChanged.connect(self._arrange_soon)
        edit.installEventFilter(self)

    @property
    def entered(self) -> bool:
        """Whether the keyboard is in one of the cards."""
        focused = self._edit.window().focusWidget()
        return focused is not None and self._edit.viewport().isAncestorOf(focused)

    def arrange(self) -> None:
        self._soon.stop()
        boxes = dict(embeds_in_sight(self._edit))
        for key in self._shown - boxes.keys():
            self.cards[key].hide()
        self._shown = set()
        for key, box in boxes.items():
            if key not in self.cards and (made := self._make(key)):
                self.cards[key] = made
                made.setParent(self._edit.viewport())
            if card := self.cards.get(key):
                card.setGeometry(box)
                card.show()
                self._shown.add(key)

    def forget(self, key: str) -> None:
        """Have a card made afresh, since it is now of another object."""
        self._shown.discard(key)
        self.cards.pop(key).shut()
        self._arrange_soon()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.Show):
            self._arrange_soon()
        # The text must not claim the keys that are a card's shortcuts.
        return event.type() == QEvent.Type.ShortcutOverride and self.entered

    def _arrange_soon(self, *_: object) -> None:
        self._soon.start()

    def _changed(self, position: int, removed: int, added: int) -> None:
        """A letter that changes no line's height moves only what is beside it."""
        if removed or added > 1 or _OBJECT in self._edit.document().findBlock(position).text():
            self._soon.start()
