"""A tile's comments, on a card beside it."""

import re
from functools import partial

from PySide6.QtCore import QStringListModel, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCompleter, QFrame, QLineEdit, QWidget

from live_objects import Comment, Team, wording
from live_objects._front_end import MAX_COMMENT_CHARS
from ui import kit
from ui.avatar import Avatar
from ui.board.editing import Editor
from ui.board.tile import TileItem
from ui.board.viewport import Viewport
from ui.kit.layouts import panel

_WIDTH_PX, _TALLEST_PX = 320, 440
_SHOWN = 200
_BEING_NAMED = re.compile(r"(?<!\w)@([^@]*)$")


class ThreadCard(QFrame):
    def __init__(self, parent: QWidget, canvas: Viewport, edit: Editor) -> None:
        super().__init__(parent)
        self._canvas, self._edit, self._stage = canvas, edit, canvas.stage
        self._context, self._comments = canvas.stage.context, canvas.stage.board.comments
        self.tile: TileItem | None = None
        self._drafts: dict[str, str] = {}
        self.setObjectName("card")
        self.setAccessibleName("Comments")
        self.setFixedWidth(_WIDTH_PX)
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self._title = kit.OneLine()
        self._title.setFont(kit.font(bold=True))
        self._resolve = kit.tool("ph.check", "Resolve", self._settle, titled=True, size_px=14)
        self._reopen = kit.tool("", "Reopen", self._unsettle, titled=True)
        close = kit.tool("ph.x", "Close comments", self.put_away, size_px=14)
        top = kit.row(self._title, self._resolve, self._reopen, close, gap=2, grow=self._title)
        self._rows = kit.column(gap=kit.S)
        self._list = panel(self._rows)
        self._scroll = kit.scrolled(self._list)
        bar = self._scroll.verticalScrollBar()
        bar.rangeChanged.connect(lambda _, end: bar.setValue(end))
        self.field = _MentionField(self._context.team)
        self.field.returnPressed.connect(self._send)
        margin = (kit.M, kit.S, kit.S, kit.M)
        self.setLayout(kit.column(top, self._scroll, self.field, margin=margin, grow=self._scroll))
        self._refill = QTimer(self, singleShot=True, interval=0)  # not under a row's own button
        self._refill.timeout.connect(self._fill)
        self.hide()
        canvas.looked.connect(self._place)
        self._stage.selection_changed.connect(self._follow_selection)
        self._stage.comments_changed.connect(self._refill.start)

    def open(self, tile: TileItem) -> None:
        self._stage.select([tile])
        self.tile = tile
        self.field.setText(self._drafts.get(tile.id, ""))
        self.show()
        self.raise_()
        self._fill()
        (self.field if self.field.isVisible() else self).setFocus()

    def put_away(self) -> None:
        if self.tile:
            self._drafts[self.tile.id], self.tile = self.field.text(), None
            self._canvas.setFocus()
            self.hide()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.put_away()

    def _follow_selection(self) -> None:
        if self._stage.selection != [self.tile]:
            self.put_away()

    def _fill(self) -> None:
        if not self.tile or self._stage.closed:
            return
        thread, writable = self._comments.thread(self.tile.id), self._stage.board.writable
        settled = bool(thread) and all(comment.resolved for comment in thread)
        self._title.setText("Resolved" if settled else "Comments")
        self._resolve.setVisible(writable and bool(thread) and not settled)
        self._reopen.setVisible(writable and settled)
        self.field.setVisible(writable)
        kit.clear(self._rows)
        rows = list(map(self._row, thread[-_SHOWN:]))
        if not thread:
            rows = [kit.label(f"None yet on “{self.tile.look.name}”.", tone="quiet", wrap=True)]
        elif len(thread) > _SHOWN:
            rows.insert(0, kit.label(f"{len(thread) - _SHOWN:,} earlier", tone="quiet"))
        for row in rows:
            self._rows.addWidget(row)
            row.show()
        self._place()
        if self.isActiveWindow():  # or else its user has not seen it, and must be told
            with self._context.jobs.reporting():
                self._comments.mark_read(self.tile.id)

    def _row(self, comment: Comment) -> QWidget:
        team = self._context.team
        name = kit.OneLine(comment.author.name, tone="quiet" if comment.resolved else "")
        name.setFont(kit.font(12, bold=True))
        when = kit.label(wording.moment(comment.time, team.clock.now()), tone="quiet")
        when.setFont(kit.font(11))
        head = kit.row(name, when, gap=kit.XS, grow=name)
        if comment.author == team.me and self._stage.board.writable:
            delete = partial(self._delete, comment)
            head.addWidget(
                kit.tool("ph.trash", "Delete comment", delete, colour="quiet", size_px=12)
            )
        words = kit.label(comment.text, tone="quiet" if comment.resolved else "", wrap=True)
        words.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        words.setMinimumWidth(1)
        text = kit.column(head, words, kit.STRETCH, gap=0)
        face = kit.column(Avatar(comment.author, here=not comment.resolved), kit.STRETCH, gap=0)
        return panel(kit.row(face, text, gap=kit.XS, grow=text))

    def _place(self) -> None:
        if not self.tile:
            return
        room, tile = self._canvas.rect(), self._canvas.mapFromScene(self.tile.frame).boundingRect()
        rows = self._list.heightForWidth(_WIDTH_PX - kit.XL)
        rest = self._resolve.sizeHint().height() + self.field.sizeHint().height() + 44
        height = min(rows + rest, _TALLEST_PX, room.height() - kit.L)
        x = tile.right() + kit.M
        if x + _WIDTH_PX > room.width() and tile.left() > _WIDTH_PX + kit.M:
            x = tile.left() - kit.M - _WIDTH_PX
        x = max(kit.S, min(x, room.width() - _WIDTH_PX - kit.S))
        y = max(kit.S, min(tile.top(), room.height() - height - kit.S))
        self.setGeometry(x, y, _WIDTH_PX, height)

    def _send(self) -> None:
        if self.tile and self.field.text().strip():
            with self._context.jobs.reporting():
                comment, comments = (
                    self._comments.add(self.tile.id, self.field.text()),
                    self._comments,
                )
                self.field.clear()
                self._edit.note(
                    partial(comments.delete, comment), partial(comments.restore, comment)
                )

    def _delete(self, comment: Comment) -> None:
        comments = self._comments
        with self._context.jobs.reporting():
            comments.delete(comment)
            self._edit.note(partial(comments.restore, comment), partial(comments.delete, comment))
            self._context.notify("Deleted the comment.", self._edit.undo)

    def _settle(self) -> None:
        if self.tile:
            tile, comments = self.tile.id, self._comments
            with self._context.jobs.reporting():
                ids = comments.resolve(tile)
                self._edit.note(
                    partial(comments.reopen, tile, ids), partial(comments.resolve, tile)
                )
                self.put_away()
                self._context.notify("Resolved the comments.", self._edit.undo)

    def _unsettle(self) -> None:
        if self.tile:
            tile, comments = self.tile.id, self._comments
            with self._context.jobs.reporting():
                comments.reopen(tile)
                self._edit.note(partial(comments.resolve, tile), partial(comments.reopen, tile))


class _MentionField(QLineEdit):
    """Offers teammates' names after an @."""

    def __init__(self, team: Team) -> None:
        super().__init__(placeholderText="Comment, or @ to mention someone")
        self._team = team
        self.setAccessibleName("Comment")
        self.setMaxLength(MAX_COMMENT_CHARS)
        self._names = QStringListModel(self)
        self._offers = QCompleter(self._names, self)
        self._offers.setWidget(self)
        self._offers.activated.connect(self._complete)
        self.textEdited.connect(self._offer)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        popup = self._offers.popup()
        keys = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Tab, Qt.Key.Key_Escape)
        if popup and popup.isVisible() and event.key() in keys:
            popup.hide()
            if event.key() != Qt.Key.Key_Escape:
                self._complete(popup.currentIndex().data())
            event.accept()
        else:
            super().keyPressEvent(event)

    def _offer(self) -> None:
        found = _BEING_NAMED.search(self.text()[: self.cursorPosition()])
        others = {m.name for m in self._team.members if not m.removed and m != self._team.me}
        names = [n for n in others if found and n.casefold().startswith(found[1].casefold())]
        self._names.setStringList(sorted(names, key=str.casefold))
        if (popup := self._offers.popup()) and names:
            self._offers.complete()
            popup.setCurrentIndex(popup.model().index(0, 0))
        elif popup:
            popup.hide()

    def _complete(self, name: str) -> None:
        if found := _BEING_NAMED.search(self.text()[: self.cursorPosition()]):
            self.cursorBackward(True, len(found[1]))
            self.insert(f"{name} ")
