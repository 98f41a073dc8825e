"""Strips above the board, for what must not be missed, and the toast, for what may be."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QFrame, QWidget

from live_objects import Sharing, wording
from ui import kit
from ui.context import WindowContext
from ui.dialogs.shared_plugins import ask_to_run
from ui.exporting import export
from ui.flags import in_words


class Strip(QFrame):
    """One line that is shown for as long as it has something to say."""

    def __init__(self, icon: str, *ends: QWidget, tone: str = "", wrap: bool = False) -> None:
        super().__init__()
        self.setObjectName("strip")
        self.setProperty("tone", tone)
        self.words = kit.label(wrap=True) if wrap else kit.OneLine()
        glyph, margin = kit.Glyph(icon, tone or "link"), (kit.M, kit.XS, kit.M, kit.XS)
        self.setLayout(kit.row(glyph, self.words, *ends, margin=margin, grow=self.words))
        self.setMinimumHeight(34)
        self.hide()

    def say(self, text: str) -> None:
        self.words.setText(text)
        self.setAccessibleName(text)
        self.setVisible(bool(text))


class Strips(QWidget):
    def __init__(self, context: WindowContext, run: Callable[[str], None]) -> None:
        super().__init__()
        self._context = context
        self.rescue = kit.button("Save my work…", lambda: context.jobs.start(self._rescue()))
        details = kit.button("Details", lambda: run("network"))
        self.problem = Strip("ph.warning", self.rescue, details, tone="warning", wrap=True)
        self.role = Strip("ph.eye")
        self.away = Strip(
            "ph.clock-counter-clockwise",
            kit.button("Show next", lambda: run("next_unseen")),
            kit.button("Dismiss", self._dismiss_unseen),
        )
        self.following = Strip("ph.eye", kit.button("Stop", lambda: run("unfollow")))
        self.plugin = Strip(
            "ph.puzzle-piece",
            kit.button("Review…", self._review_plugin),
            kit.button("Dismiss", self._dismiss_plugin),
        )
        self._dismissed: set[str] = set()
        self.sharing: dict[Sharing, Strip] = {}
        strips = self.problem, self.role, self.away, self.following, self.plugin
        self._column = kit.column(*strips, gap=0)
        self.setLayout(self._column)
        context.status_changed.connect(self._show_standing)
        context.sharing_changed.connect(self._show_sharing)
        context.unseen_changed.connect(self._show_unseen)
        context.objects_changed.connect(self._show_unseen)
        context.plugins_changed.connect(self._show_plugin)
        self._show_plugin()
        self._show_standing()
        self._show_sharing()
        self._show_unseen()

    def _show_standing(self) -> None:
        team = self._context.team
        status = team.status()
        self.problem.say(status.problem or "")
        self.rescue.setVisible(bool(status.stranded))
        viewing = not (self._context.can_edit or team.me.removed or status.stranded)
        self.role.say("You are a viewer in this team. An owner can make you an editor." * viewing)

    async def _rescue(self) -> None:
        for object_id in self._context.team.status().stranded:
            obj = await self._context.team.get(object_id)
            if writers := self._context.team.plugins.writers(obj.type):
                await export(self._context, object_id, writers[0])

    def _show_sharing(self) -> None:
        now = self._context.team.sharing
        for ended in [sharing for sharing in self.sharing if sharing not in now]:
            self.sharing.pop(ended).deleteLater()
            if ended.error:
                self._context.notify(
                    f"Stopped sharing {ended.label}: {in_words(self._context.team, ended.error)}"
                )
        for sharing in now:
            if sharing not in self.sharing:
                stop = kit.button("Stop", sharing.stop, kind="danger")
                stop.setAccessibleName(f"Stop sharing {sharing.label}")
                self.sharing[sharing] = Strip("ph.record-fill", stop, tone="danger")
                self._column.addWidget(self.sharing[sharing])
            what = f"You are sharing {sharing.label} into “{sharing.object.name}”"
            status = in_words(self._context.team, sharing.status)
            self.sharing[sharing].say(" · ".join(filter(None, [what, status])))

    def _show_plugin(self) -> None:
        offers = self._context.team.shared_plugins.offers()
        waiting = (each for each in offers if each.state in ("offered", "update", "failed"))
        self._offered = next((each for each in waiting if each.id not in self._dismissed), None)
        shown = self._offered
        self.plugin.say(f"{shown.offer} {shown.error or ''}".strip() if shown else "")

    def _review_plugin(self) -> None:
        if self._offered:
            ask_to_run(self._context, self._offered)

    def _dismiss_plugin(self) -> None:
        if self._offered:
            self._dismissed.add(self._offered.id)
        self._show_plugin()

    def _show_unseen(self) -> None:
        objects = self._context.objects
        unseen = {key: who for key, who in self._context.team.unseen.items() if key in objects}
        who = wording.listing(member.name for members in unseen.values() for member in members)
        what = wording.listing(f"“{objects[object_id].name}”" for object_id in unseen)
        self.away.say(f"While you were apart, {who} changed {what}." if unseen else "")

    def _dismiss_unseen(self) -> None:
        for object_id in list(self._context.team.unseen):
            self._context.team.mark_seen(object_id)


class Toast(QFrame):
    """The latest message, floating at the foot of its parent for as long as it takes to read."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._over = parent
        self._undo: Callable[[], object] | None = None
        self.setObjectName("toast")
        self.words = kit.label(wrap=True)
        self.undo = kit.tool("", "Undo", self._take_back, titled=True)
        self.undo.setFont(kit.font(bold=True))
        close = kit.tool("ph.x", "Dismiss", self.hide, colour="base")
        self.setLayout(kit.row(self.words, self.undo, close, margin=(kit.L, kit.S, kit.S, kit.S)))
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.hide)
        parent.installEventFilter(self)
        self.hide()

    def say(self, text: str, undo: Callable[[], object] | None = None) -> None:
        text = text if len(text) <= 600 else text[:599] + "…"
        self._undo = undo
        self.undo.setVisible(undo is not None)
        self.words.setText(text)
        self.setAccessibleName(text)
        self._timer.start(4000 + 50 * len(text))
        self.show()
        self.raise_()
        self._place()

    def withdraw_undo(self) -> None:
        if self._undo:
            self.hide()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and self.isVisible():
            self._place()
        return False

    def _place(self) -> None:
        wanted = self.words.fontMetrics().horizontalAdvance(self.words.text()) + kit.XS
        self.words.setFixedWidth(min(wanted, 520, self._over.width() - 160))
        self.words.setFixedHeight(0)
        self.words.setFixedHeight(self.words.heightForWidth(self.words.width()))
        self.adjustSize()
        room = self._over.size() - self.size()
        self.move(room.width() // 2, room.height() - kit.XL)

    def _take_back(self) -> None:
        self.hide()
        if self._undo:
            self._undo()
