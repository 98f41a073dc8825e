"""Who is in the team: members and their roles, open invites, and making a new one."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QApplication, QFormLayout, QWidget

from live_objects import Invite, Member, wording
from ui import kit
from ui.avatar import Avatar
from ui.context import WindowContext
from ui.kit.layouts import panel

_ROLES = {
    "editor": "Can change everything on the boards",
    "viewer": "Can look, but not edit",
    "owner": "Can also change roles and remove members",
}
_LIFETIMES_S = {"1 hour": 3600, "12 hours": 12 * 3600, "3 days": 3 * 86400, "30 days": 30 * 86400}


class InviteDialog(kit.Sheet):
    """Opening it, and looking through its choices, grants nothing."""

    def __init__(self, context: WindowContext) -> None:
        super().__init__(
            context.window,
            "Invite someone",
            "Make an invite, and read it to your teammates on the same network. They open Muster "
            "and choose “Join a team”. Capitals and spaces do not matter.",
            width=540,
        )
        self._context = context
        owner = context.team.me.role == "owner"
        self.roles = _role_box([role for role in _ROLES if owner or role != "owner"])
        self.lifetimes = kit.DropDown()
        self.lifetimes.setAccessibleName("Admits for")
        self.lifetimes.addItems(list(_LIFETIMES_S))
        self._meaning = kit.label(_ROLES["editor"], tone="quiet")
        self.roles.currentIndexChanged.connect(
            lambda: self._meaning.setText(_ROLES[self.roles.currentData()])
        )
        self._choices = QWidget()
        form = QFormLayout(self._choices)
        form.setContentsMargins(0, 0, 0, 0)
        form.setSpacing(kit.M)
        form.addRow("Joins as", kit.row(self.roles, self._meaning, kit.STRETCH))
        form.addRow("Admits for", kit.row(self.lifetimes, kit.STRETCH))
        self.code = kit.label(wrap=True)
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        font.setPixelSize(22)
        self.code.setFont(font)
        self.code.setAccessibleName("Invite")
        self.code.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._terms = kit.label(tone="quiet")
        for label in (self.code, self._terms):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._card = panel(kit.column(self.code, self._terms, margin=kit.L), "card")
        self.add(self._choices, self._card)
        self._earlier = {member.id for member in context.team.members}
        self.joined = kit.OneLine("One invite lets in any number of people.", tone="quiet")
        self.buttons.insertWidget(0, self.joined)
        context.members_changed.connect(self._show_joined)
        self._cancel = kit.button("Cancel", self.reject)
        self._copy = kit.button("Copy", self._copy_code)
        self.buttons.addWidget(self._cancel)
        self.buttons.addWidget(self._copy)
        self.make = self.offer("Make invite", self._proceed, cancel="")
        self._card.hide()
        self._copy.hide()

    def _show_joined(self) -> None:
        if new := [m.name for m in self._context.team.members if m.id not in self._earlier]:
            self.joined.setText(f"{wording.listing(new, most=4)} joined.")

    def _proceed(self) -> None:
        if self.code.text():
            self.accept()
        else:
            self.make.setEnabled(False)
            job = self._context.jobs.start(self._make())
            self.finished.connect(lambda: job.cancel())

    async def _make(self) -> None:
        team, role = self._context.team, self.roles.currentData()
        consequence = "Whoever hears it can become an owner, and remove anyone, you included."
        with self.complaining():
            if role != "owner" or await kit.confirm(self, "Invite owners?", consequence, "Invite"):
                lifetime_s = _LIFETIMES_S[self.lifetimes.currentText()]
                self._show_code(await team.invite(role, lifetime_s), team.clock.now() + lifetime_s)
        self.make.setEnabled(True)
        self.make.setFocus()

    def _show_code(self, code: str, expires: float) -> None:
        self.complain("")
        self.code.setText(code)
        until = wording.moment(expires, self._context.team.clock.now())
        self._terms.setText(f"Admits {self.roles.currentData()}s until {until}")
        self.make.setText("Done")
        for part in (self._choices, self._cancel, self._card, self._copy):
            part.setVisible(part.isHidden())

    def _copy_code(self) -> None:
        QApplication.clipboard().setText(self.code.text())
        self._copy.setText("Copied")


class PeopleDialog(kit.Sheet):
    def __init__(self, context: WindowContext) -> None:
        super().__init__(context.window, f"People in {context.team.name}", width=560)
        self._context = context
        self._team = context.team
        self.rows = kit.RowList("Members and invites", 320)
        self.body.addWidget(self.rows)
        if context.can_edit:
            invite = kit.button("Invite someone…", lambda: InviteDialog(context).open())
            self.buttons.insertWidget(0, invite)
        self.offer("Done", self.accept, cancel="")
        context.peers_changed.connect(self._refill)
        self._refill()

    def _refill(self) -> None:
        here = self._context.nearby
        rows = [self._invite(invite) for invite in self._team.invites]
        if not self._team.me.removed:
            rows.append(self._member(self._team.me, True))
        self.rows.refill(rows + [self._member(m, m.id in here) for m in self._context.teammates])

    def _member(self, member: Member, here: bool) -> QWidget:
        me = member.id == self._team.me.id
        where = "You" if me else "Nearby" if here else "Out of reach"
        if member.former_names:
            where += f" · Formerly {', '.join(member.former_names)}"
        owner, start = self._team.me.role == "owner", self._context.jobs.start
        ends: list[QWidget] = [kit.label(member.role.capitalize(), tone="quiet")]
        if owner and member.role != "owner":
            roles = ends[0] = _role_box(list(_ROLES))
            roles.setAccessibleName(f"Role of {member.name}")
            roles.choose(member.role)
            roles.activated.connect(lambda: start(self._set_role(member, roles.currentData())))
        if me:
            ends.append(
                kit.tool("ph.pencil-simple", "Change my name", lambda: start(self._rename()))
            )
        elif owner:
            name = f"Remove {member.name}"
            ends.append(kit.tool("ph.user-minus", name, lambda: start(self._remove(member))))
        return kit.entry(Avatar(member, here=here), member.name, where, *ends)

    async def _rename(self) -> None:
        if name := await kit.ask_name(self, "Your name in this team", "Rename", self._team.me.name):
            self._try(partial(self._team.rename_me, name))

    async def _set_role(self, member: Member, role: Any) -> None:
        question = f"Make {member.name} an owner?"
        consequence = "An owner can remove anyone, you included, and stays an owner."
        if role != "owner" or await kit.confirm(self, question, consequence, "Make owner"):
            self._try(partial(self._team.set_role, member.id, role))
        else:
            self._refill()

    def _invite(self, invite: Invite) -> QWidget:
        revoke = kit.button("Revoke", lambda: self._try(partial(self._team.revoke, invite.id)))
        revoke.setEnabled(self._team.me.role == "owner" or invite.issuer == self._team.me)
        picture = panel(kit.row(kit.Glyph("ph.ticket", size_px=20)))
        picture.setFixedSize(32, 32)
        title = f"Open invite to join as {invite.role}"
        ending = f"Ends in {invite.ending}" if invite.ending else ""
        until = wording.moment(invite.expires, self._team.clock.now())
        about = [ending, f"Made by {invite.issuer.name}", f"Open until {until}"]
        return kit.entry(picture, title, " · ".join(filter(None, about)), revoke)

    async def _remove(self, member: Member) -> None:
        consequence = (
            "They keep what is already on their laptop, and can read nothing new. "
            "Every open invite stops working."
        )
        if await kit.confirm(self, f"Remove {member.name}?", consequence, "Remove"):
            self._try(partial(self._team.remove, member.id))

    def _try(self, change: Callable[[], None]) -> None:
        self.complain("")
        with self.complaining():
            change()
        self._refill()


def _role_box(roles: list[str]) -> kit.DropDown:
    box = kit.DropDown()
    box.setAccessibleName("Role")
    box.offer({role: role.capitalize() for role in roles})
    return box
