"""The banners across the window, one for each notice that an object has posted."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame, QWidget

from live_objects import Notice
from ui import kit
from ui.bell import Bell
from ui.context import WindowContext

_SHOWN = 3
_RING_AGAIN_MS = 15_000
_REACTION_MS = 700  # a click that comes sooner after a change was aimed at what was there before
_RANKS = {"notice": 0, "warning": 1, "critical": 2}
_GLYPHS = {
    "critical": ("ph.warning-octagon-fill", "base"),
    "warning": ("ph.warning-fill", "warning"),
    "notice": ("ph.bell-fill", "link"),
}


class Banner(QFrame):
    def __init__(
        self, notice: Notice, context: WindowContext, go_to: Callable[[str], object]
    ) -> None:
        super().__init__()
        self.notice, self._context = notice, context
        self.setObjectName("banner")
        self.setProperty("level", notice.level)
        self.words, self.detail = kit.label(wrap=True), kit.OneLine()
        self.words.setFont(kit.font(15, bold=True))
        self.words.setMinimumWidth(1)
        text = kit.column(self.words, self.detail, gap=0)
        glyph = kit.Glyph(*_GLYPHS[notice.level], size_px=26)
        line = kit.row(glyph, text, gap=kit.M, margin=(kit.L, kit.S, kit.L, kit.S), grow=text)
        if notice.about:
            line.addWidget(kit.button("Show", lambda: go_to(notice.about)))
        self._answers = []
        for words in notice.actions:
            kind = "" if notice.level == "critical" or len(notice.actions) > 1 else "primary"
            self._answers.append(kit.button(words, partial(self._act, words), kind=kind))
            line.addWidget(self._answers[-1])
        self._pause = QTimer(self, singleShot=True, interval=_REACTION_MS)
        self._pause.timeout.connect(lambda: self._offer_answers(True))
        self.setLayout(line)
        self.reword(notice)

    def reword(self, notice: Notice) -> None:
        self.notice = notice
        self.words.setText(notice.text)
        self.detail.setText(notice.detail)
        self.setAccessibleName(f"{notice.level}: {notice.text}")

    def pause(self) -> None:
        """Take no answer for a moment, having come under a pointer that was aimed at another."""
        self._offer_answers(False)
        self._pause.start()

    def _offer_answers(self, offered: bool) -> None:
        for button in self._answers:
            button.setEnabled(offered)

    def _act(self, words: str) -> None:
        with self._context.jobs.reporting():
            self.notice.actions[words]()


class Banners(QWidget):
    """Shows the gravest notices, and of those the newest."""

    def __init__(self, context: WindowContext, go_to: Callable[[str], object]) -> None:
        super().__init__(context.window)
        self._context, self._go_to = context, go_to
        self.shown: dict[str, Banner] = {}
        self.bell = Bell(context)
        self._greeted: set[str] = set()
        self._column = kit.column(gap=0)
        self.more = kit.label(tone="quiet")
        self.more.setContentsMargins(kit.L, kit.XS, kit.L, kit.XS)
        self.setLayout(kit.column(self._column, self.more, gap=0))
        # Opening a loudspeaker can take a while, so the banner is painted first.
        self._greeting = QTimer(self, singleShot=True, interval=30)
        self._greeting.timeout.connect(self._greet)
        self._reminder = QTimer(self, interval=_RING_AGAIN_MS)
        self._reminder.timeout.connect(lambda: self.bell.sound("critical"))
        self._unsubscribe = context.team.notices.subscribe(self._refresh)
        self._refresh()

    def shut(self) -> None:
        self._unsubscribe()
        self._greeting.stop()
        self._reminder.stop()

    def _notices(self) -> list[Notice]:
        return sorted(self._context.team.notices, key=lambda each: _RANKS[each.level])[::-1]

    def _refresh(self) -> None:
        notices = self._notices()
        wanted = {notice.id: notice for notice in notices[:_SHOWN]}
        places = {key: self._column.indexOf(banner) for key, banner in self.shown.items()}
        pointed_at = self.underMouse()
        for key in self.shown.keys() - wanted.keys():
            self._column.removeWidget(banner := self.shown.pop(key))
            banner.hide()
            banner.deleteLater()
        for place, (key, notice) in enumerate(wanted.items()):
            if key not in self.shown:
                self.shown[key] = Banner(notice, self._context, self._go_to)
                self._column.insertWidget(place, self.shown[key])
                self.shown[key].show()
            self.shown[key].reword(notice)
            if pointed_at and places.get(key) != self._column.indexOf(self.shown[key]):
                self.shown[key].pause()
        self.more.say(f"{len(notices) - _SHOWN} more after these" if notices[_SHOWN:] else "")
        self.setVisible(bool(notices))
        if all(notice.silent or notice.level != "critical" for notice in notices):
            self._reminder.stop()
        elif not self._reminder.isActive():
            self._reminder.start()
        if not self._greeting.isActive():
            self._greeting.start()

    def _greet(self) -> None:
        notices = self._notices()
        new = [notice for notice in notices if not (notice.silent or notice.id in self._greeted)]
        self._greeted = {notice.id for notice in notices}
        if new:
            self.bell.sound(new[0].level)
        for notice in new[:_SHOWN]:
            self.bell.tell_desktop(notice)
