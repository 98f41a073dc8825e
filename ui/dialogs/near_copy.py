"""A new text that is nearly one that the team has: the notice, and the differences marked."""

from PySide6.QtGui import QColor, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit

from live_objects import LiveObject, Notice, TextEdit, edits_between, wording
from ui import kit, limits
from ui.context import WindowContext


async def mention_near_copy(context: WindowContext, new: LiveObject) -> None:
    team, key = context.team, f"near copy {new.id}"
    if (twin := await team.near_copy(new)) is None:
        return

    async def show() -> None:
        team.notices.withdraw(key)
        old = await team.get(twin.id)
        texts = [each.search_text()[: limits.COMPARED_CHARS] for each in (old, new)]
        edits = await LiveObject.offload(new, edits_between, texts[0], texts[1])
        DifferencesDialog(context, old, new, texts[0], edits).open()

    actions = {
        "Show the differences": lambda: context.jobs.start(show(), "Comparing"),
        "Keep both": lambda: team.notices.withdraw(key),
    }
    detail = f"“{new.name}” was added as an object of its own. Nothing was merged."
    text = f"This is nearly “{context.title(twin.id) or twin.name}”"
    team.notices.post(Notice(key, "", text, detail, "notice", actions, silent=True))


class DifferencesDialog(kit.Sheet):
    def __init__(
        self,
        context: WindowContext,
        old: LiveObject,
        new: LiveObject,
        before: str,
        edits: list[TextEdit],
    ) -> None:
        intro = (
            f"{wording.count(len(edits), 'difference')}. What is only in “{old.name}” is struck "
            f"out, and what is only in “{new.name}” is underlined."
            if edits
            else "Their words are the same."
        )
        if max(len(old.search_text()), len(new.search_text())) > limits.COMPARED_CHARS:
            intro += f" Only the first {limits.COMPARED_CHARS:,} characters were compared."
        super().__init__(context.window, "Differences", intro, width=720)
        self.page = QPlainTextEdit(readOnly=True)
        self.page.setAccessibleName("Differences")
        self.page.setMinimumHeight(400)
        self.page.document().setDocumentMargin(kit.S)
        self._places: list[int] = []
        self._write(before, edits)
        self.add(self.page)

        def trash() -> None:
            with self.complaining():
                context.team.trash(new)
                context.notify(f"“{new.name}” is in the trash.", lambda: context.team.restore(new))
                self.accept()

        if len(edits) > 1:
            self.buttons.insertWidget(0, kit.button("Next difference", self._next))
        self.buttons.addWidget(kit.button("Trash the new copy", trash))
        self.offer("Keep both", self.accept, cancel="")
        self._next()

    def _write(self, before: str, edits: list[TextEdit]) -> None:
        plain, gone, come = QTextCharFormat(), _tinted("danger"), _tinted("good")
        gone.setFontStrikeOut(True)
        come.setFontUnderline(True)
        cursor, done, grown = QTextCursor(self.page.document()), 0, 0
        cursor.beginEditBlock()
        for edit in edits:
            start = edit.position - grown  # a position counts the edits before it
            cursor.insertText(before[done:start], plain)
            self._places.append(cursor.position())
            done, grown = start + edit.deleted, grown + len(edit.inserted) - edit.deleted
            cursor.insertText(before[start:done].replace("\n", "¶\n"), gone)
            cursor.insertText(edit.inserted.replace("\n", "¶\n"), come)
        cursor.insertText(before[done:], plain)
        cursor.endEditBlock()

    def _next(self) -> None:
        cursor = self.page.textCursor()
        cursor.setPosition(self._places[0] if self._places else 0)
        self._places = self._places[1:] + self._places[:1]
        self.page.setTextCursor(cursor)
        self.page.centerCursor()


def _tinted(colour: str) -> QTextCharFormat:
    tint, made = QColor(kit.colours[colour]), QTextCharFormat()
    tint.setAlpha(60)
    made.setBackground(tint)
    return made
