"""The network check in the window. Real faults are diagnosed in tests/system/test_doctor.py."""

import asyncio

import pytest
from PySide6.QtWidgets import QApplication, QLabel, QPushButton

from live_objects import Profile
from live_objects.testing import SimulatedTeam, until
from tests.support.virtual import on_virtual_time
from tests.ui.kit import press
from transport.survey import Adapter, Survey, Target
from ui.dialogs import doctor
from ui.welcome import Welcome


@pytest.fixture
def surveys(monkeypatch):
    """The settings of each test that was run, on a network where nobody answers."""
    asked = []

    async def survey(settings):
        asked.append(settings)
        given = {address: Target(address, obstacle="no-host") for address in settings.peers}
        return Survey([Adapter("wlan0", "10.0.0.1/24", echoes=True)], mdns_echoes=True, given=given)

    monkeypatch.setattr("live_objects._diagnostics.doctor.survey_network", survey)
    return asked


async def test_the_check_says_who_is_missing_and_connects_to_a_typed_address(crew, user, surveys):
    port = crew[1].status().port
    crew._lan.multicast = False
    await crew.stop(1)
    for host in ("host0", "host1"):
        crew._lan.readdress(host)
    await crew.start(1)
    await until(user.window.footer.absent.isVisible)
    user.window.footer.absent.click()
    dialog = await user.dialog(doctor.DoctorDialog)
    await until(lambda: dialog.findings)
    assert "Out of reach: Member 1." in [label.text() for label in dialog.findChildren(QLabel)]
    press(dialog, "Copy")
    assert "Team (warning): Out of reach: Member 1." in QApplication.clipboard().text()

    dialog.address.setText("<b>nowhere</b>")
    press(dialog, "Connect")
    await until(lambda: "'<b>nowhere</b>' is not an address" in dialog.error.text())
    dialog.address.setText(f"{crew._lan.host('host1').ip}:{port}")
    press(dialog, "Connect")
    await until(lambda: crew[0].peers)
    assert not dialog.error.text()


async def test_a_typed_address_is_listed_and_can_be_forgotten(crew, user, surveys):
    crew[0].reach("10.0.0.9:7000")
    crew[0].reach("10.0.0.8:7000")
    dialog = doctor.DoctorDialog(user.window, crew._profiles[0], crew[0])
    dialog.open()
    await until(lambda: dialog.findings)
    buttons = {each.accessibleDescription(): each for each in dialog.findChildren(QPushButton)}
    buttons["10.0.0.9:7000"].click()
    await until(lambda: sum(bool(each.address) for each in dialog.findings) == 1)
    assert await crew[0]._peer.addresses.typed() == [("10.0.0.8", 7000)]


@on_virtual_time
async def test_a_silent_typed_address_is_explained_while_anybody_is_missing(surveys):
    async with SimulatedTeam(3) as crew:
        crew[0].reach("10.9.0.9:7000")

        async def blamed():
            findings = await crew._profiles[0].check_network(crew[0])
            return any(each.cause == "no-host" and "10.9.0.9" in each.text for each in findings)

        assert not await blamed()
        await crew.stop(2)
        await until(lambda: len(crew[0].peers) == 1)
        assert await blamed()


async def test_interfaces_can_be_chosen_after_a_join_fails(qt_loop, tmp_path, monkeypatch, surveys):
    monkeypatch.setattr(doctor, "_interfaces", lambda: {"tun0": "tun0", "wlan0": "wlan0"})
    welcome = Welcome(Profile(tmp_path), demo=False)
    welcome.show()
    welcome.tabs.setCurrentIndex(1)
    assert not welcome.doctor.isVisible()
    welcome._complain("Nobody on this network answers.")
    welcome.address.setText("10.0.0.9:7000")
    press(welcome, "Check the network")
    dialog = welcome.findChild(doctor.DoctorDialog)
    await until(lambda: "no-host" in [finding.cause for finding in dialog.findings])
    press(dialog, "Interfaces…")
    choice = dialog.findChild(doctor.InterfacesDialog)
    choice.every.click()
    choice.boxes["tun0"].click()
    press(choice, "Save")
    await until(lambda: len(surveys) == 2)
    assert Profile(tmp_path).settings["interfaces"] == ["lo", "wlan0"]
    welcome.deleteLater()


async def test_closing_the_window_ends_a_check_that_is_running(qt_loop, tmp_path, monkeypatch):
    running = []

    async def endless(_):
        running.append(asyncio.current_task())
        await asyncio.Event().wait()

    monkeypatch.setattr("live_objects._diagnostics.doctor.survey_network", endless)
    welcome = Welcome(Profile(tmp_path), demo=False)
    welcome.doctor.click()
    await until(lambda: running)
    welcome.deleteLater()
    await until(running[0].cancelled)
