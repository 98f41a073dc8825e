"""`muster doctor` in the window, with two cures: a typed address, and a choice of interfaces."""

import os
from collections.abc import Callable, Sequence

import psutil
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QCheckBox, QProgressBar, QWidget

from live_objects import Finding, Profile, Team
from ui import kit
from ui import network_facts as facts
from ui.jobs import Jobs
from ui.kit.layouts import panel

_LOOKS = {
    "problem": ("ph.x-circle", "danger"),
    "warning": ("ph.warning", "warning"),
    "unknown": ("ph.question", "quiet"),
    "good": ("ph.check-circle", "good"),
}


class DoctorDialog(kit.Sheet):
    def __init__(
        self,
        parent: QWidget,
        profile: Profile,
        team: Team | None = None,
        reopen: Callable[[], object] | None = None,
        address: str = "",
    ) -> None:
        """`reopen` opens the team again, on other interfaces."""
        intro = "It learns most while Muster is open on a teammate’s laptop."
        super().__init__(parent, "Check the network", intro, width=680)
        self._profile, self._team, self._reopen = profile, team, reopen
        self._jobs = Jobs(self.complain)
        self.findings: Sequence[Finding] = ()
        self.outcome = kit.heading("", 13)
        self._progress = QProgressBar(minimum=0, maximum=0, textVisible=False)
        self._progress.setFixedWidth(160)
        self._rows = kit.RowList("Results", 380)
        hint = "A teammate’s address, if they are not found: HOST:PORT"
        self.address = kit.field("A teammate’s address", hint=hint)
        self.address.setMaxLength(270)
        self._copy = kit.button("Copy", self._copy_findings)
        self.again = kit.button("Check again", self.check)
        self.again.setDefault(True)
        self.address.textChanged.connect(self._name_the_button)
        self.body.addLayout(kit.row(self.outcome, self._progress))
        self.body.addWidget(self._rows, 1)
        self.body.addLayout(kit.row(self.address, self.again))
        self.buttons.insertWidget(0, kit.button("Interfaces…", self._choose_interfaces))
        self.buttons.insertWidget(1, self._copy)
        self.buttons.addWidget(kit.button("Done", self.accept))
        # It also goes with its window, and the test must not outlive it.
        jobs = self._jobs
        self.finished.connect(lambda: _cancel(jobs))
        self.destroyed.connect(lambda: _cancel(jobs))
        self.address.setText(address)
        self.check()

    def check(self) -> None:
        _cancel(self._jobs)
        self.complain("")
        self._jobs.start(self._check(self.address.text().split()), "Testing")

    async def _check(self, typed: list[str]) -> None:
        self._show_busy(True)
        try:
            self.findings = await self._profile.check_network(self._team, typed)
        except Exception:
            self._show_busy(False)
            raise
        self._show_findings()
        self._rows.verticalScrollBar().setValue(0)
        self._show_busy(False)

    def _show_findings(self) -> None:
        gravest_first = sorted(self.findings, key=lambda each: list(_LOOKS).index(each.verdict))
        self._rows.refill([_row(finding, self._forget) for finding in gravest_first])

    def _forget(self, address: str) -> None:
        async def forget() -> None:
            await self._profile.forget_address(address, self._team)
            self.findings = [each for each in self.findings if each.address != address]
            self._show_findings()

        if address in self.address.text().split():  # or the next check would bring it back
            self.address.clear()
        self.complain("")
        self._jobs.start(forget(), "Forgetting")

    def _show_busy(self, busy: bool) -> None:
        done = facts.conclusion(self.findings) if self.findings else "Nothing was tested."
        self.outcome.setText("Testing, for about five seconds…" if busy else done)
        self._progress.setVisible(busy)
        self._rows.setEnabled(not busy)
        self._copy.setEnabled(not busy and bool(self.findings))

    def _name_the_button(self, typed: str) -> None:
        verb = "Connect" if self._team else "Try it"
        self.again.setText(verb if typed.strip() else "Check again")

    def _copy_findings(self) -> None:
        lines = (
            f"{facts.CHECKS[each.check]} ({each.verdict}): {each.text} {each.advice}".strip()
            for each in self.findings
        )
        QApplication.clipboard().setText("\n".join(lines))

    def _choose_interfaces(self) -> None:
        dialog = InterfacesDialog(self, self._profile, reopens=self._reopen is not None)
        dialog.accepted.connect(self._reopen or self.check)
        dialog.open()


def _cancel(jobs: Jobs) -> None:
    for task in jobs.labelled:
        task.cancel()


def _row(finding: Finding, forget: Callable[[str], None]) -> QWidget:
    title = kit.label(facts.CHECKS[finding.check], tone="quiet")
    title.setFixedWidth(72)
    said = kit.column(kit.label(finding.text, wrap=True), gap=2)
    if finding.advice:
        said.addWidget(kit.label(finding.advice, tone="quiet", wrap=True))
    glyph = kit.Glyph(*_LOOKS[finding.verdict])
    line = kit.row(glyph, title, said, gap=kit.M, margin=kit.S, grow=said)
    if finding.address:
        button = kit.button("Forget", lambda: forget(finding.address))
        button.setAccessibleDescription(finding.address)
        line.addWidget(button)
    else:
        for part in (glyph, title):
            line.setAlignment(part, Qt.AlignmentFlag.AlignTop)
    made = panel(line)
    made.setAccessibleName(f"{finding.verdict}: {finding.text}")
    return made


class InterfacesDialog(kit.Sheet):
    def __init__(self, parent: QWidget, profile: Profile, *, reopens: bool) -> None:
        intro = "Muster sends nothing on those that are not chosen."
        super().__init__(parent, "Interfaces", intro)
        self._profile = profile
        chosen = profile.settings.get("interfaces") or []
        self.every = QCheckBox("Use every interface")
        self.every.setChecked(not chosen)
        self.boxes = {name: QCheckBox(text) for name, text in _interfaces().items()}
        self._rows = kit.RowList("Interfaces", 140)
        self._rows.refill(list(self.boxes.values()))
        for name, box in self.boxes.items():
            box.setChecked(not chosen or name in chosen)
            box.setMinimumHeight(28)
        self._rows.setDisabled(self.every.isChecked())
        self.every.toggled.connect(self._rows.setDisabled)
        self.add(self.every, self._rows)
        self.offer("Save and reconnect" if reopens else "Save", self.save)
        if forced := os.environ.get("MUSTER_INTERFACES", "").strip():
            said = f"MUSTER_INTERFACES is set to {forced}, and overrides this choice."
            self.body.addWidget(kit.label(said, tone="quiet", wrap=True))

    def save(self) -> None:
        # Processes on this laptop meet on loopback.
        names = ["lo", *(name for name, box in self.boxes.items() if box.isChecked())]
        with Jobs(self.complain).reporting():
            self._profile.settings["interfaces"] = None if self.every.isChecked() else names
            self.accept()


def _interfaces() -> dict[str, str]:
    """Each with its IPv4 address, if it has one. Loopback is left out."""
    found = {}
    for name, addresses in sorted(psutil.net_if_addrs().items()):
        hosts = [each.address for each in addresses if each.family.name == "AF_INET"]
        if not any(host.startswith("127.") for host in hosts):
            found[name] = "   ".join([name, *hosts[:1]]).replace("&", "&&")
    return found
