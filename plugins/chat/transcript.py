"""The messages on screen. Text goes in through a cursor, never as HTML, so it stays text."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterable
from operator import attrgetter
from typing import Any

from PySide6.QtCore import QEvent, Qt, QUrl, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QImage,
    QResizeEvent,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextImageFormat,
)
from PySide6.QtWidgets import QFrame, QTextBrowser

from live_objects import Record, Tile, wording
from plugins.chat.limits import MESSAGES_A_PAGE, MESSAGES_A_REPLAYED_PAGE
from plugins.chat.model import Attachment, Chat, Message, Post
from plugins.chat.previews import SIDE, Previews
from ui import kit

_PLACE = "chat/place"
_CARD_PX = 520, 240


class Transcript(QTextBrowser):
    reply_wanted = Signal(object)
    attachment_wanted = Signal(object)

    def __init__(self, chat: Chat, tile: Tile) -> None:
        self.messages: list[Message] = []  # first, since Qt sends events while it is being built
        super().__init__(openLinks=False)
        self._chat, self._tile = chat, tile
        self._by_id: dict[str, Message] = {}
        self._records: dict[str, Record[Post]] = {}
        self._held = kit.HeldPlace(self, self.verticalScrollBar(), tile)
        self._first = 0
        self._page = MESSAGES_A_PAGE if chat.team.moment is None else MESSAGES_A_REPLAYED_PAGE
        self._links: list[Message | Attachment | kit.Look | None] = []
        self._starts: list[tuple[Message, int]] = []
        self._waiting: set[str] = set()
        self._pinned, self._drawing, self._stale = True, False, False
        self._redraw_soon = kit.Throttle(tile, 0.2, self.redraw)
        self._previews = Previews(chat, tile, self._redraw_soon)
        self._card_width = 0
        self.embeds = kit.TextEmbeds(self, self._make_card)

        self.setAccessibleName("Messages")
        self.setPlaceholderText("No messages yet.")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setStyleSheet("QTextBrowser { border: none; border-radius: 0; padding: 0; }")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.document().setDocumentMargin(12)
        self.anchorClicked.connect(self._follow_link)
        self.verticalScrollBar().valueChanged.connect(self._scrolled)
        self.verticalScrollBar().rangeChanged.connect(self._keep_pinned)
        tile.hold(chat.posts.subscribe(self._add))
        tile.hold(chat.went_back.add(self._forget))
        tile.hold(
            chat.team.blobs.subscribe(
                lambda ref: self._redraw_soon() if ref in self._waiting else None
            )
        )
        tile.on_visible(lambda visible: self.redraw() if self._stale else None)
        tile.hold(chat.team.clock.subscribe(self._redate))
        self._add(chat.posts)
        self._resume()

    def message(self, id: str) -> Message | None:
        return self._by_id.get(id)

    def show_latest(self) -> None:
        self._pinned = True
        self._held.let_go()
        self._tile.private.pop(_PLACE, None)
        self._keep_pinned()

    def redraw(self) -> None:
        """Draw afresh, with the message that was being read where it was."""
        self._redraw_soon.cancel()
        self._stale = not self._tile.visible
        if self._stale:
            return
        held = self._place()
        if self._pinned:
            self._first = max(len(self.messages) - self._page, 0)
        self._drawing = True
        self.document().clear()
        self._links, self._starts, self._waiting = [], [], set()
        self._draw(self._first)
        if held and not self._pinned:
            self.document().size()  # finishes the layout, and so the scroll bar's range
            self.verticalScrollBar().setValue(self._value_for(*held))
        self._drawing = False
        self._keep_pinned()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self.messages:
            self._redraw_soon()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._card_width not in (0, self._room_for_cards()):
            self._redraw_soon()

    def loadResource(self, type: int, name: QUrl | str) -> Any:
        return None  # only the previews that are added by hand; never a file

    def _add(self, records: Iterable[Record[Post]]) -> None:
        drawn, last = len(self.messages), self.messages[-1:]
        for record in records:
            if record.id not in self._records:
                self._records[record.id] = record
                message = Message.of(record)
                twin = self._by_id.setdefault(message.id, message)
                if twin is not message and twin.source and message.source:
                    continue  # a laptop that was apart posted the same event
                insort(self.messages, message, key=attrgetter("order"))
        at_end = bool(last) and self.messages[drawn - 1] is last[0]
        crowded = self._pinned and len(self.messages) - self._first > 2 * self._page
        if at_end and not crowded and self._tile.visible and not self._stale:
            self._draw(drawn)
        else:
            self.redraw()

    def _forget(self) -> None:
        held: dict[bytes, set[int]] = defaultdict(set)  # a set answers far sooner than runs do
        for writer, entries in self._chat.posts.cursor().items():
            for first, last in [(1, entries)] if isinstance(entries, int) else entries:
                held[writer].update(range(first, last + 1))
        self._records = {k: r for k, r in self._records.items() if r.order[2] in held[r.order[1]]}
        self.messages = [each for each in self.messages if each.order[2] in held[each.order[1]]]
        self._by_id = {message.id: message for message in reversed(self.messages)}
        self._pinned = True
        self.redraw()

    def _redate(self) -> None:
        records, self._records = self._records, {}
        self.messages, self._by_id = [], {}
        self._add(records.values())

    def _resume(self) -> None:
        match self._tile.private.get(_PLACE):
            case [str(id), int(offset)] if id in self._by_id:
                first = self.messages.index(self._by_id[id])
                self._first, self._pinned = min(self._first, first), False
                self._held.hold(lambda: self._value_for(id, offset))
                self.redraw()

    def _place(self) -> tuple[str, int] | None:
        """The id of the first message in sight, and how far below the top it starts."""
        value = self.verticalScrollBar().value()
        index = bisect_left(self._starts, float(value), key=lambda start: self._top(start[1]))
        if not self._starts:
            return None
        message, at = self._starts[min(index, len(self._starts) - 1)]
        return message.id, round(self._top(at) - value)

    def _value_for(self, id: str, offset: int) -> int:
        at = next((at for message, at in self._starts if message.id == id), 0)
        return round(self._top(at) - offset)

    def _draw(self, first: int) -> None:
        cursor = QTextCursor(self.document())
        cursor.movePosition(QTextCursor.MoveOperation.End)
        cursor.beginEditBlock()
        if first and not self._starts:
            _line(cursor, 0, Qt.AlignmentFlag.AlignHCenter)
            cursor.insertText("Show earlier messages", self._link(None, self._accent()))
        for index in range(first, len(self.messages)):
            message = self.messages[index]
            day = message.local_time.date()
            if not self._starts or day != self.messages[index - 1].local_time.date():
                _line(cursor, 12, Qt.AlignmentFlag.AlignHCenter)
                cursor.insertText(f"{day:%A} {day.day} {day:%B %Y}", self._quiet())
            self._draw_message(cursor, message)
        cursor.endEditBlock()

    def _draw_message(self, cursor: QTextCursor, message: Message) -> None:
        _line(cursor, 12)
        self._starts.append((message, cursor.position()))
        name = QTextCharFormat()
        name.setFontWeight(QFont.Weight.DemiBold)
        colour = QColor(kit.colours["quiet"] if message.source else message.member.colour)
        name.setForeground(colour.lighter(135) if kit.is_dark() else colour.darker(115))
        cursor.insertText(" ".join(message.author.split()), name)
        cursor.insertText(f"   {message.local_time:%H:%M:%S}", self._quiet())
        if self._chat.writable:
            cursor.insertText("  ·  ", self._quiet())
            cursor.insertText("Reply", self._link(message, self._quiet()))
        if message.re:
            _line(cursor, 2)
            cursor.insertText("↳ " + quote(self._by_id.get(message.re)), self._quiet())
        if message.text:
            _line(cursor, 2)
            self._draw_text(cursor, "\u2028".join(message.text.splitlines()))
        for attachment in message.attachments:
            self._draw_attachment(cursor, attachment)
        if message.card:
            _line(cursor, 6)
            self._card_width = width = self._room_for_cards()
            cursor.insertImage(kit.embed_format(self.document(), message.id, width, _CARD_PX[1]))

    def _draw_text(self, cursor: QTextCursor, text: str) -> None:
        drawn = 0
        for found in kit.LOOK_LINK.finditer(text):
            if look := kit.Look.parse(found[0]):
                cursor.insertText(text[drawn : found.start()], QTextCharFormat())
                cursor.insertText(look.words, self._link(look, self._accent()))
                drawn = found.end()
        cursor.insertText(text[drawn:], QTextCharFormat())

    def _room_for_cards(self) -> int:
        return max(min(self.width() - 44, _CARD_PX[0]), 40)

    def _make_card(self, message_id: str) -> kit.EmbeddedView | None:
        if not (message := self._by_id.get(message_id)) or not message.card:
            return None
        card = kit.EmbeddedView(self._tile, self._chat.team, message.card.object, message_id)
        card.show_view(message.card.view)
        card.escaped.connect(self.setFocus)
        return card

    def _draw_attachment(self, cursor: QTextCursor, attachment: Attachment) -> None:
        if preview := self._previews.get(attachment):
            _line(cursor, 6)
            cursor.insertImage(self._picture(attachment, preview))
        _line(cursor, 3)
        cursor.insertText(attachment.name, self._link(attachment, self._accent()))
        size = wording.file_size(attachment.size)
        if (progress := self._chat.team.blobs.progress(attachment.ref)) < 1:
            self._waiting.add(attachment.ref)
            size = f"arriving, {int(progress * 100)}% of {size}"
        cursor.insertText(f"   {size}", self._quiet())

    def _picture(self, attachment: Attachment, preview: QImage) -> QTextImageFormat:
        picture, name = QTextImageFormat(), f"preview:{len(self._links)}"
        self.document().addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), preview)
        scale = min(SIDE / max(preview.width(), preview.height()), 1)
        picture.merge(self._link(attachment, QTextCharFormat()))
        picture.setName(name)
        picture.setWidth(preview.width() * scale)
        picture.setHeight(preview.height() * scale)
        return picture

    def _quiet(self) -> QTextCharFormat:
        quiet = QTextCharFormat()
        quiet.setForeground(self.palette().placeholderText())
        quiet.setFontPointSize(self.fontInfo().pointSizeF() * 0.87)
        return quiet

    def _accent(self) -> QTextCharFormat:
        accent = QTextCharFormat()
        accent.setForeground(self.palette().link())
        return accent

    def _link(
        self, target: Message | Attachment | kit.Look | None, look: QTextCharFormat
    ) -> QTextCharFormat:
        look.setAnchor(True)
        look.setAnchorHref(f"link:{len(self._links)}")
        self._links.append(target)
        return look

    def _follow_link(self, url: QUrl) -> None:
        target = self._links[int(url.path())]
        if isinstance(target, Message):
            self.reply_wanted.emit(target)
        elif isinstance(target, kit.Look):
            kit.open_look(self._tile, target)
        elif target:
            self.attachment_wanted.emit(target)
        else:
            self._first, self._pinned = max(self._first - self._page, 0), False
            self.redraw()

    def _top(self, position: int) -> float:
        page = self.document()
        return page.documentLayout().blockBoundingRect(page.findBlock(position)).top()

    def _scrolled(self, value: int) -> None:
        if self._drawing or self._held:
            return
        self._pinned = value >= self.verticalScrollBar().maximum() - 4
        if not self._pinned:
            self._tile.private[_PLACE] = self._place()
        elif _PLACE in self._tile.private:
            del self._tile.private[_PLACE]

    def _keep_pinned(self) -> None:
        if self._pinned:
            self.verticalScrollBar().setValue(self.verticalScrollBar().maximum())


def quote(message: Message | None) -> str:
    if message is None:
        return "a message that has not arrived yet"
    return wording.shortened(f"{message.author}: {message.summary[:200]}", 48)


def _line(
    cursor: QTextCursor, gap: int, align: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignLeft
) -> None:
    block = QTextBlockFormat()
    block.setAlignment(align)
    if cursor.atStart():
        cursor.setBlockFormat(block)
    else:
        block.setTopMargin(gap)
        cursor.insertBlock(block, QTextCharFormat())
