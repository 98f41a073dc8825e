"""The bottom bar: whether work is safe, who is within reach, running jobs, and the zoom."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame, QProgressBar, QToolButton, QWidget

from live_objects import wording
from ui import kit, limits
from ui.context import WindowContext

# A save takes milliseconds, and a feed saves all the time. Only one that lags is worth a word.
_LAG_MS = 600


class Footer(QFrame):
    def __init__(self, context: WindowContext, run: Callable[[str], None], tools: QWidget) -> None:
        super().__init__()
        self._context = context
        self._shown = (False, 0)
        self.setObjectName("footer")
        self.saved = kit.tool("", "Saved", partial(run, "network"), titled=True)
        self.nearby = kit.tool("", "Nearby", partial(run, "people"), titled=True)
        self.absent = kit.tool("", "Out of reach", partial(run, "doctor"), titled=True)
        self.invites = kit.tool("", "Open invites", partial(run, "people"), titled=True)
        self.job = kit.OneLine(tone="quiet")
        self._bar = QProgressBar(minimum=0, maximum=0, textVisible=False)
        self._bar.setFixedWidth(80)
        self.cancel = kit.tool("ph.x", "Cancel", self._cancel_job)
        replay = partial(run, "replay")
        self.replay = kit.tool("ph.clock-counter-clockwise", "Replay", replay, titled=True)
        self.replay.setCheckable(True)
        self._zoom = kit.tool("", "Zoom to 100%", partial(run, "actual_size"))
        self._zoom.setMinimumWidth(52)
        line = kit.row(
            *(self.saved, self.nearby, self.absent, self.invites, kit.STRETCH),
            *(self.job, self._bar, self.cancel, self.replay, tools),
            kit.tool("ph.minus", "Zoom out", partial(run, "zoom_out")),
            self._zoom,
            kit.tool("ph.plus", "Zoom in", partial(run, "zoom_in")),
            kit.tool("ph.corners-out", "Fit everything", partial(run, "fit")),
            gap=kit.XS,
            margin=(kit.S, 2, kit.S, 2),
        )
        self.setLayout(line)
        self._lag = QTimer(self, singleShot=True, interval=_LAG_MS)
        self._lag.timeout.connect(partial(self._show_saved, patient=False))
        self._look_again = QTimer(self, singleShot=True, interval=limits.PROGRESS_MS)
        self._look_again.timeout.connect(self._show_job)
        context.status_changed.connect(self._show_saved)
        context.peers_changed.connect(self._show_reach)
        context.jobs.changed.connect(self._show_job)
        self._show_saved(patient=False)
        self._show_reach()
        self._show_job()

    def show_zoom(self, zoom: float) -> None:
        self._zoom.setText(f"{zoom:.0%}")

    def _show_saved(self, *, patient: bool = True) -> None:
        status = self._context.team.status()
        now = (status.saved, status.copies if status.saved else 0)
        if patient and now < self._shown and not status.problem:
            if not self._lag.isActive():
                self._lag.start()
            return
        self._lag.stop()
        self._shown = now
        if not status.saved:
            trouble = bool(status.problem)
            look = ("ph.warning-circle", "danger") if trouble else ("ph.circle-dashed", "quiet")
            _say(self.saved, "Not saved" if trouble else "Saving…", *look)
        elif status.copies > 1:
            _say(self.saved, f"Saved on {status.copies} laptops", "ph.check-circle", "good")
        else:
            _say(self.saved, "Saved on this laptop only", "ph.check-circle", "quiet")

    def _show_reach(self) -> None:
        here, others = self._context.nearby, self._context.teammates
        absent = [member.name for member in others if member.id not in here]
        alone = "Nobody nearby" if others else "Just you so far"
        text = f"{wording.count(len(here), 'teammate')} nearby" if here else alone
        _say(self.nearby, text, "ph.broadcast", "good" if here else "quiet")
        _say(self.absent, f"Out of reach: {wording.listing(absent)}", "ph.wifi-slash", "warning")
        self.absent.setVisible(bool(absent))
        invites = self._context.team.invites
        _say(self.invites, f"{wording.count(len(invites), 'invite')} open", "ph.ticket", "link")
        self.invites.setVisible(bool(invites))

    def _show_job(self) -> None:
        jobs = self._context.jobs
        task = next(iter(jobs.labelled), None)
        for part in (self.job, self._bar, self.cancel):
            part.setVisible(task is not None)
        if task is None:
            self.job.setText("")
            return
        meter = jobs.meters[task]
        self.job.setText(f"{jobs.labelled[task]}… {meter}".strip())
        self._bar.setMaximum(0 if meter.fraction is None else 100)
        self._bar.setValue(int(100 * (meter.fraction or 0)))
        self._look_again.start()

    def _cancel_job(self) -> None:
        for task in list(self._context.jobs.labelled)[:1]:
            task.cancel()


def _say(button: QToolButton, text: str, icon: str, colour: str) -> None:
    if button.accessibleName() != text:
        button.setText(f" {kit.caption(text, 48)}")
        button.setAccessibleName(text)
        button.setIcon(kit.icon(icon, colour))
