"""Invites, roles and stranded work, in the window."""

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QFileDialog, QLabel

from live_objects.testing import until
from tests.ui.kit import press
from ui import kit
from ui.bell import Bell
from ui.dialogs.people import InviteDialog, PeopleDialog


def texts(widget):
    return [label.text() for label in widget.findChildren(QLabel) if label.isVisible()]


def choose_next(box):
    QTest.mouseClick(box, Qt.MouseButton.LeftButton)
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Return):
        QTest.keyClick(box.view(), key)


async def invite_dialog(user):
    for invite in user.team.invites:
        user.team.revoke(invite.id)
    press(user.window.header, "Invite")
    return await user.dialog(InviteDialog)


async def test_looking_at_the_roles_grants_nothing_and_an_owners_invite_is_confirmed(user):
    dialog = await invite_dialog(user)
    for _ in range(2):
        choose_next(dialog.roles)
    press(dialog, "Make invite")
    press(await until(lambda: dialog.findChild(kit.Sheet)), "Cancel")
    await until(dialog.make.isEnabled)
    QTest.keyClick(dialog, Qt.Key.Key_Escape)
    assert user.team.invites == []


async def test_an_open_invite_is_in_sight_until_it_is_revoked_or_lapses(user, crew):
    dialog, sign = await invite_dialog(user), user.window.footer.invites
    await until(sign.isHidden)
    choose_next(dialog.lifetimes)
    press(dialog, "Make invite")
    code = await until(dialog.code.text)
    press(dialog, "Done")
    await user.team.invite("viewer")
    await until(lambda: sign.accessibleName() == "2 invites open")

    await crew.suspend(2 * 3600)
    await until(lambda: sign.accessibleName() == "1 invite open")
    press(user.window.footer, "1 invite open")
    people = await user.dialog(PeopleDialog)
    assert any(text.startswith(f"Ends in {code[-2:]}") for text in texts(people))
    press(people, "Revoke")
    await until(sign.isHidden)


async def test_neither_the_wheel_nor_a_key_over_a_closed_list_changes_a_role(user, mate, crew):
    press(user.window.header, "People and roles")
    people = await user.dialog(PeopleDialog)
    roles = next(box for box in people.findChildren(QComboBox) if box.isVisible())
    at, held = QPointF(5, 5), (Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier)
    notch = QWheelEvent(
        at, at, QPoint(), QPoint(0, -120), *held, Qt.ScrollPhase.NoScrollPhase, False
    )
    QApplication.sendEvent(roles, notch)
    assert roles.currentText() == "Editor"
    for key in (Qt.Key.Key_Down, Qt.Key.Key_PageDown, Qt.Key.Key_End, Qt.Key.Key_V):
        QTest.keyClick(roles, key)
        assert (roles.currentText(), roles.view().isVisible()) == ("Editor", True)
        QTest.keyClick(roles.view(), Qt.Key.Key_Escape)
    await crew.settle()
    assert mate.team.me.role == "editor"


async def test_an_owner_changes_a_role_and_removes(user, mate):
    press(user.window.header, "People and roles")
    people = await user.dialog(PeopleDialog)
    roles = next(box for box in people.findChildren(QComboBox) if box.isVisible())
    choose_next(roles)
    await until(lambda: mate.team.me.role == "viewer")
    press(people, "Remove Member 1")
    press(await until(lambda: people.findChild(kit.Sheet)), "Remove")
    await until(lambda: "Member 1" not in texts(people))
    await until(lambda: any("removed" in text for text in texts(mate.window.strips)))


async def test_stranded_work_is_named_and_can_be_saved(user, mate, crew, tmp_path, monkeypatch):
    monkeypatch.setattr(Bell, "sound", lambda *_: None)
    crew.partition([0], [1])
    user.team.set_role(mate.team.me, "viewer")
    mate.team.create("pad", "Clue").fields["text"] = "A red glove"
    crew.heal()
    strips = mate.window.strips
    await until(strips.rescue.isVisible)
    assert "“Clue”" in strips.problem.words.text()

    press(strips, "Save my work…")
    dialog = await mate.dialog(QFileDialog)
    dialog.setDirectory(str(tmp_path))
    dialog.accept()
    await until((tmp_path / "Clue.txt").exists)
    assert (tmp_path / "Clue.txt").read_text() == "A red glove"
