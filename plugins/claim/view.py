"""The tile of a list of claims."""

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QAction, QColor, QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import (
    QDialog,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QMessageBox,
    QPlainTextEdit,
    QPushButton,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from live_objects import MusterError, Tile
from plugins.claim.files import line_of
from plugins.claim.holdings import key_of
from plugins.claim.model import PRESENTER, Claims
from plugins.claim.row import Row

_WARNING = QColor(240, 160, 0, 45)
_SHOWN_HAPPENINGS = 2000


class MinorityBar(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.words = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.take_over = QPushButton("Take over…")
        row = QHBoxLayout(self)
        row.setContentsMargins(12, 8, 8, 8)
        row.addWidget(self.words, 1)
        row.addWidget(self.take_over)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), _WARNING)


class ClaimsView(QWidget):
    def __init__(self, claims: Claims, tile: Tile) -> None:
        super().__init__()
        self._claims, self._tile = claims, tile
        self.rows: list[Row] = []
        self._soon = QTimer(self, singleShot=True)
        self._soon.timeout.connect(self._refresh)
        self.minority = MinorityBar()
        self.minority.take_over.clicked.connect(self._confirm_takeover)
        self._empty = QLabel(wordWrap=True, alignment=Qt.AlignmentFlag.AlignCenter, margin=24)
        self._empty.setForegroundRole(QPalette.ColorRole.PlaceholderText)
        self.entry = QLineEdit(
            tile.private.get("draft", ""), placeholderText="Add a task or a resource"
        )
        self.entry.setAccessibleName("New item")
        self.entry.textChanged.connect(self._keep_draft)
        self.entry.returnPressed.connect(self._add)
        self.present = QPushButton("Present")
        self.present.setToolTip("Claim the presenter's role: teammates' windows follow yours")
        self.present.clicked.connect(lambda: self._act("take", PRESENTER))
        history = QAction("Who claimed what…", self)
        history.triggered.connect(self._show_history)
        self.addAction(history)
        self._lay_out()
        for subscribe in (claims.order.subscribe, claims.listed.subscribe, claims.team.subscribe):
            tile.hold(subscribe(self._changed))
        tile.on_visible(self._changed)
        self._refresh()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self.layout():
            self._changed()

    def _lay_out(self) -> None:
        sheet = QWidget()
        self._list = QVBoxLayout(sheet)
        self._list.setContentsMargins(0, 4, 0, 4)
        self._list.setSpacing(0)
        self._list.addWidget(self._empty)
        self._list.addStretch()
        scroll = QScrollArea(widgetResizable=True)
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setWidget(sheet)
        for each in (sheet, scroll.viewport()):
            each.setAutoFillBackground(False)
        foot = QHBoxLayout()
        foot.setContentsMargins(12, 4, 12, 12)
        foot.setSpacing(8)
        foot.addWidget(self.entry, 1)
        foot.addWidget(self.present)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.minority)
        column.addWidget(scroll, 1)
        column.addLayout(foot)

    def _changed(self, topic: object = None) -> None:
        if self._tile.visible and topic != "saving":
            self._soon.start(0)

    def _refresh(self) -> None:
        claims, team = self._claims, self._claims.team
        items, available = claims.items, claims.available
        near = {team.me, *(peer.member for peer in team.peers)}
        while len(self.rows) > len(items):
            self.rows.pop().deleteLater()
        while len(self.rows) < len(items):
            self.rows.append(Row(claims, self._tile, self._act))
            self._list.insertWidget(len(self.rows), self.rows[-1])
        for row, item in zip(self.rows, items, strict=True):
            row.show_item(item, can_claim=available, away=item.holder not in near)
        self._empty.setVisible(not items)
        self._empty.setText(
            "Add what only one of you should have: a sector to search, a radio, the drone."
            if claims.writable
            else "Nothing to claim yet."
        )
        self.entry.setVisible(claims.writable)
        listed = any(key_of(item.name) == key_of(PRESENTER) for item in items)
        self.present.setVisible(claims.writable and not listed)
        self.present.setEnabled(available)
        self.minority.setVisible(claims.writable and not available)
        self.minority.take_over.setVisible(team.me.role == "owner")
        warning = "You cannot claim now, and this list may be out of date."
        self.minority.words.setText(f"{warning} {claims.order.shortfall}")

    def _keep_draft(self, text: str) -> None:
        if text:
            self._tile.private["draft"] = text
        else:
            self._tile.private.pop("draft", None)

    def _add(self) -> None:
        try:
            if self.entry.text().strip():
                self._claims.add(*filter(str.strip, self.entry.text().splitlines()))
            self.entry.clear()
        except MusterError as error:
            self._tile.notify(str(error))

    def _act(self, verb: str, name: str) -> None:
        async def act() -> None:
            try:
                if await getattr(self._claims, verb)(name) is False:
                    holder = self._claims.holder(name)
                    if key_of(name) == key_of(PRESENTER):
                        holder = holder or self._claims.team.presenter  # from another list
                    self._tile.notify(
                        f"{holder.name if holder else 'Somebody'} got “{name}” first."
                    )
            except MusterError as error:
                self._tile.notify(str(error))

        self._tile.spawn(act())

    def _confirm_takeover(self) -> None:
        box = QMessageBox(self._tile.window())
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.setWindowTitle("Take over")
        box.setText("Go on without the others?")
        box.setInformativeText(
            "Those in reach will decide claims from now on. If the others are claiming too, two "
            "people may have one item until you meet, and then theirs is withdrawn. This is logged."
        )
        box.addButton(QMessageBox.StandardButton.Cancel)
        go_on = box.addButton("Take over", QMessageBox.ButtonRole.DestructiveRole)
        go_on.clicked.connect(lambda: self._tile.spawn(self._claims.take_over()))
        box.open()

    def _show_history(self) -> None:
        dialog = QDialog(self._tile.window())
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle("Who claimed what")
        lines = map(line_of, self._claims.happenings[: -_SHOWN_HAPPENINGS - 1 : -1])
        text = QPlainTextEdit(readOnly=True, placeholderText="Nothing has been claimed yet.")
        text.setPlainText("\n".join(lines))
        voters = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        voters.setText(f"Voters: {', '.join(each.name for each in self._claims.voters)}")
        column = QVBoxLayout(dialog)
        column.addWidget(text)
        column.addWidget(voters)
        dialog.resize(520, 380)
        dialog.show()
