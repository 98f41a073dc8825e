"""The dialogs for what a member wants to be told, and for members' attributes."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QStackedWidget, QTableWidget, QTableWidgetItem, QWidget

from live_objects import Member, Tile
from plugins.alert import selectors
from plugins.alert.model import Alerts
from ui import kit

_GRANTED = 2  # the column
_Rows = dict[tuple[str, bool], str | float | bool]


class InterestsSheet(kit.Sheet):
    def __init__(self, alerts: Alerts, tile: Tile) -> None:
        super().__init__(tile.window(), "What reaches me", width=520)
        now = alerts.interests_of(alerts.team.me)
        example = 'Anything. Or, say: severity >= 2 or topic = "weather"'
        self.about = kit.field("About", now.about, example)
        hint = "By topic, text and severity: 1 notice, 2 warning, 3 critical."
        self._ask("Alerts about", self.about, hint)
        example = 'Anybody. Or, say: granted.officer or role = "automatic"'
        self.senders = kit.field("From", now.senders, example)
        self._ask("From", self.senders, "By the sender's attributes. A rule's role is “automatic”.")
        self.submit("Save", lambda: alerts.set_interests(self.about.text(), self.senders.text()))

    def _ask(self, title: str, field: QWidget, hint: str) -> None:
        self.add(kit.label(title, bold=True), field, kit.label(hint, tone="quiet", wrap=True))


class AttributesSheet(kit.Sheet):
    """A member edits its own claims here, and an owner also anybody's grants."""

    def __init__(self, alerts: Alerts, tile: Tile) -> None:
        super().__init__(tile.window(), "Attributes", width=520)
        self._team = team = alerts.team
        self._owner, self._members = team.me.role == "owner", team.members
        self._before = {member: self._held(member) for member in self._members}
        self._tables = {member: self._table(member) for member in self._members}
        self.who = kit.drop_down("Member")
        pages = QStackedWidget()
        for member, table in self._tables.items():
            self.who.addItem(member.name + " (you)" * (member == team.me))
            pages.addWidget(table)
        self.who.currentIndexChanged.connect(pages.setCurrentIndex)
        self.who.setCurrentIndex(self._members.index(team.me))
        hint = "Alerts can be addressed by these, such as unit: north. Clear a name to remove it. "
        hint += "Once an owner has granted a name, nobody can claim it."
        self.add(self.who, pages, kit.label(hint, tone="quiet", wrap=True))
        self.submit("Save", self._carry_out)

    @property
    def table(self) -> QTableWidget:
        return self._tables[self._members[self.who.currentIndex()]]

    def _carry_out(self) -> None:
        attributes = self._team.attributes
        for member, before in self._before.items():
            after = self._typed(self._tables[member])
            changes = {key: None for key in before if key not in after}
            for (name, granted), value in (changes | after).items():
                if repr(before.get((name, granted))) == repr(value):
                    continue
                if granted:
                    attributes.grant(member, name, value)
                else:
                    attributes.set(name, value)

    def _held(self, member: Member) -> _Rows:
        """Each value as it would be read back from its cell."""
        granted, held = self._team.attributes.granted(member), self._team.attributes.of(member)
        return {
            (name, name in granted): selectors.literal(_spelt(value) or "true")
            for name, value in sorted(held.items())
            if name not in ("name", "role")
        }

    def _table(self, member: Member) -> QTableWidget:
        table, mine = QTableWidget(0, 3), member == self._team.me
        table.setAccessibleName(f"Attributes of {member.name}")
        table.setHorizontalHeaderLabels(["Name", "Value", "Granted"])
        table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        table.setEditTriggers(QTableWidget.EditTrigger.AllEditTriggers)
        table.verticalHeader().hide()

        def add(name: str, value: str, granted: bool) -> None:
            cells = [QTableWidgetItem(text) for text in (name, value, "")]
            state = Qt.CheckState.Checked if granted else Qt.CheckState.Unchecked
            cells[_GRANTED].setCheckState(state)
            tick = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsUserCheckable
            cells[_GRANTED].setFlags(tick if self._owner and mine else Qt.ItemFlag.NoItemFlags)
            table.insertRow(row := table.rowCount())
            for column, cell in enumerate(cells):
                if not (self._owner if granted else mine):
                    cell.setFlags(Qt.ItemFlag.NoItemFlags)
                table.setItem(row, column, cell)

        def keep_a_blank_row(cell: QTableWidgetItem) -> None:
            if cell.row() == table.rowCount() - 1 and cell.text():
                add("", "", not mine)

        for (name, granted), value in self._before[member].items():
            add(name, _spelt(value), granted)
        if mine or self._owner:
            add("", "", not mine)
            table.itemChanged.connect(keep_a_blank_row)
        return table

    def _typed(self, table: QTableWidget) -> _Rows:
        rows: _Rows = {}
        for row in range(table.rowCount()):
            name, value, granted = (table.item(row, column) for column in range(3))
            if name and value and granted and name.text().strip():
                key = name.text().strip(), granted.checkState() == Qt.CheckState.Checked
                rows[key] = selectors.literal(value.text().strip() or "true")
        return rows


def _spelt(value: str | float | bool) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return value if isinstance(value, str) else f"{value:.15g}"
