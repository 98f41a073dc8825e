"""A search from a trailhead, on a router with no uplink, from the invite to the printed log.

The manager, planning, the vehicle and a relief have real windows, three at a time, and the
manager's also logs radio's calls. The test plays the vehicle's GPS receiver, on a serial port.
"""

import os
import re
import time
import tty
from itertools import combinations, islice
from xml.etree import ElementTree

import pytest
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QImage

from tests.support.processes import PATIENCE_S

MAP = "Search"
FEATURES = 177
ASSIGNMENTS = "Team\tArea\tStatus\nAlpha\tBlodgett Creek\tout\nBravo\tMill Creek\tout\n"
BRIEFING = "Missing: one hiker in a red jacket."
CALL = "Alpha is leaving the trailhead"
LAST_FIX = "-27.21067, 153.05200"
FIXES = 68
RED = QColor("firebrick")


class Receiver:
    """A recorded NMEA log, coming out of a serial port a report at a time."""

    def __init__(self, path):
        self._port, self._far_end = os.openpty()
        tty.setraw(self._far_end)
        self.device = os.ttyname(self._far_end)
        log = re.sub(r"(?m)^#.*\n", "", path.read_text())
        self._reports = iter(re.findall(r"(?s).*?\$GPRMC.*?\n", log))
        self._due_s = 0

    def close(self):
        os.close(self._port)
        os.close(self._far_end)

    def send(self, count=None):
        for report in islice(self._reports, count):
            os.write(self._port, report.encode())

    def tick(self):
        """Keeps to a report a second, as a receiver does, for as long as it is called."""
        if time.monotonic() >= self._due_s:
            self.send(1)
            self._due_s = time.monotonic() + 1
        return True


@pytest.fixture
def receiver(corpus):
    receiver = Receiver(corpus / "nmea/haicom-305N.log")
    yield receiver
    receiver.close()


def lie_apart(tiles):
    return not any(
        a.intersects(b) for a, b in combinations([QRectF(*t["frame"]) for t in tiles], 2)
    )


def join(window, name, invite):
    window.fill("Your name", name)
    window.click("Join a team")
    window.fill("Invite", f"{invite}\n")


def rename(window, old, new):
    window.screen.click(window.tile(old)["title"], times=2)
    window.find(old, "NameField")
    window.type(f"{new}\n")
    window.tile(new)


def go_to(window, name):
    window.click(name, "ObjectList")
    window.find(f"{name}, selected")
    return window.tile(name)


def drop_on_map(window, path):
    window.drop(path, go_to(window, MAP)["middle"])


def look_up(window, name):
    """In the map's search box, which has the keyboard."""
    window.press("ctrl+a")
    window.type(name)
    window.find(name, "On this map")
    window.press("Return")


def shows_photo(window, folder):
    spot = window.find("Photo 1", MAP)["at"]
    assert window.look(f"shot {folder / 'screen.bmp'}")
    seen = QImage(str(folder / "screen.bmp")).pixelColor(*spot)
    return seen.getRgb() == pytest.approx(RED.getRgb(), abs=8)


def set_status(window, status):
    go_to(window, "Assignments")
    window.click((0, 2), "Assignments")
    window.type(f"{status}\n")
    window.find(status, "Assignments")


def export(window, name, format, path):
    window.click(name, "ObjectList", button=3)
    window.find("Export", "QMenu")
    window.choose("Export", f"As {format} ({path.suffix})…")
    return window.save_as(path)


@pytest.mark.timeout(1500)
def test_a_search_goes_on_through_lost_links_a_dead_battery_and_a_slip(
    hosts, sit_down, receiver, corpus, tmp_path
):
    lan, (managers, plannings, vehicles, reliefs) = hosts(4)

    # 1. The manager creates a team and reads the invite aloud. A typo is caught as a typo.
    manager, planning = sit_down(managers), sit_down(plannings, clock_ahead_s=7 * 60)
    manager.fill("Your name", "Manager")
    manager.fill("Team name", "Blodgett search\n")
    manager.when(bool)
    manager.click("Invite", "Header")
    manager.click("Make invite")
    invite = manager.read(re.compile(r"\w{4}(-\w{4}){3}"), "Invite someone")[0]
    heard = invite.lower().replace("-", " ")
    join(planning, "Planning", ("7" if heard[0] != "7" else "k") + heard[1:])
    planning.read("typo")
    planning.shot("01-typo")
    planning.fill("Invite", f"{heard}\n")
    vehicles.run("join", invite, "--name", "Vehicle", "--timeout", PATIENCE_S)
    manager.read(re.compile("(Planning and Vehicle|Vehicle and Planning) joined."))
    manager.shot("01-joined")
    manager.click("Done")
    manager.when(lambda seen: not seen["dialog"])

    # 2. A base map and the county's own markup reach those who have neither file.
    manager.drop(corpus / "mbtiles/world_z0-4.mbtiles", manager.spot(300, 30))
    planning.read("Base map: ")
    planning.shot("02-base-map")
    rename(manager, "world_z0-4", MAP)
    drop_on_map(manager, corpus / "geo/caltopo_bitterroots.json")
    planning.read(f"\n{FEATURES} features", MAP)
    manager.shot("02-dropped")
    planning.shot("02-features")

    # 3. The last known point is typed as it was heard, and read back in MGRS.
    spoken = "north 46 06 decimal 33 west 114 15 decimal 876"
    manager.fill("Coordinates or a name", f"{spoken}\n", MAP)
    manager.read("11T QM 11402 09407", "PlaceCard")
    manager.shot("03-read-back")
    manager.click("Add marker", MAP)
    manager.find("Name", "Inspector")
    manager.type("Last known point\n")
    planning.click("Coordinates or a name", MAP)
    look_up(planning, "Last known point")
    planning.read("11T QM 11402 09407", "Inspector")
    planning.shot("03-marked")

    # 4. Planning pastes the assignments while the manager writes the briefing and logs a call.
    planning.screen.tell_file_manager(copy=ASSIGNMENTS)
    planning.screen.click(planning.spot(1000, 700))
    planning.press("ctrl+v")
    manager.click("Add: Document")
    manager.when(lambda seen: seen["typing"] and "Document" in seen["list"])
    manager.type(f"# Briefing\n{BRIEFING}")
    for window in (manager, planning):
        window.when(lambda seen: len(seen["tiles"]) == 3 and lie_apart(seen["tiles"]))
    rename(planning, "Pasted cells", "Assignments")
    manager.click("Add: Chat")
    manager.find("Message", "Chat")
    manager.type(f"{CALL}\n")
    go_to(planning, "Chat")
    planning.read(CALL, "Messages")
    planning.press("Return")
    planning.when(lambda seen: seen["typing"])
    planning.type("Noted\n")
    manager.read("Noted", "Messages")
    planning.read("Noted", "Messages")
    times = [re.findall(r"\b\d\d:\d\d\b", each.words("Messages")) for each in (manager, planning)]
    assert times[0] == times[1]
    first, *_, last = (int(time[-2:]) for time in times[0])
    assert (last - first) % 60 < 5  # though Planning's clock is 7 minutes ahead
    manager.shot("04-manager")
    planning.shot("04-planning")

    # 5. The vehicle starts its feed and drags it onto the map. Nothing shows before a fix.
    vehicle = sit_down(vehicles)
    vehicle.read("While you were apart")
    vehicle.read(BRIEFING)
    vehicle.click("Add: Sensor feed")
    rename(vehicle, "Sensor feed", "Truck")
    vehicle.click("Connect a source…", "Truck")
    vehicle.fill("Where from", f"serial:{receiver.device}")
    vehicle.shot("05-source")
    vehicle.click("Start sharing")
    vehicle.when(lambda seen: not seen["dialog"])
    receiver.send(6)  # all that it reports before its first fix
    vehicle.read("No position fix yet", "Truck")
    assert "Connect a source" not in vehicle.words("Truck")
    vehicle.choose("View", "Fit everything")
    vehicle.until(lambda: not vehicle.things("QMenu"), "the whole board")
    start, end = vehicle.tile("Truck")["title"], vehicle.tile(MAP)["middle"]
    vehicle.carry(start, end, lambda seen: "Wire into" in seen["hint"])
    go_to(manager, MAP)
    manager.read("Truck: no fix yet", "Map")
    manager.click("Coordinates or a name", MAP)
    look_up(manager, "Truck")
    vehicle.shot("05-no-fix")
    manager.until(lambda: receiver.tick() and "Truck: live" in manager.words(MAP), "a live fix")
    manager.read("Following Truck", MAP)
    vehicle.shot("05-live")
    manager.shot("05-live-manager")

    # 6. It drives out of range, finds a clue, and changes a cell that planning changes too.
    lan.partition([2])
    receiver.send()  # the rest of the drive at once, so that the test need not last as long
    vehicle.read(f"at {LAST_FIX}", MAP)
    photo = QImage(640, 480, QImage.Format.Format_RGB32)
    photo.fill(RED)
    photo.save(str(clue := tmp_path / "Red glove.jpg"))
    drop_on_map(vehicle, clue)
    vehicle.find("Photo 1", MAP)
    vehicle.shot("06-clue")
    set_status(vehicle, "found a clue")
    set_status(planning, "returning")
    manager.read("Out of reach: Vehicle")
    manager.read(re.compile(r"Truck: \d+ (s|min) ago"), MAP)
    assert LAST_FIX not in manager.words(MAP)
    manager.shot("06-stale")

    # 7. It returns with a new address. All get the clue and the track, and agree on the cell.
    lan.ip(2, "addr flush dev eth0", "addr add 10.77.0.99/24 brd + dev eth0")
    lan.heal()
    manager.read(f"at {LAST_FIX}", MAP)
    look_up(manager, "Red glove")
    manager.until(lambda: shows_photo(manager, tmp_path), "the photo")
    manager.shot("07-clue")
    verdicts = set()
    for window in (planning, vehicle):
        window.press("Up")
        window.read("was written twice at once")
        window.read("Vehicle: found a clue")
        window.read("Planning: returning")
        verdicts.add(window.find((0, 2), "Assignments")["words"])
    (kept,) = verdicts
    assert kept in {"found a clue", "returning"}
    planning.shot("07-cell")
    vehicle.quit()

    # 8. The manager's battery dies. A relief joins through planning, and gets everything.
    manager.lose_power()
    relief = sit_down(reliefs)
    join(relief, "Relief", invite)
    relief.read(re.compile(rf"Base map: .*\n{FEATURES + 2} features\nTruck: .*{LAST_FIX}"), MAP)
    for words in ("While you were apart", BRIEFING, CALL, kept):
        relief.read(words)
    relief.shot("08-relief")

    # 9. A handheld's track is handed in, and dropped twice.
    drop_on_map(relief, corpus / "geo/garmin_etrex20x.gpx")
    relief.read(f"\n{FEATURES + 3} features", MAP)
    relief.shot("09-once")
    drop_on_map(relief, corpus / "geo/garmin_etrex20x.gpx")
    relief.read(re.compile("Read garmin_etrex20x.gpx. .* already on the map."))
    relief.shot("09-twice")

    # 10. The map is deleted by accident. Undo restores it for all.
    relief.press("shift+Delete")
    planning.when(lambda seen: MAP not in [tile["name"] for tile in seen["tiles"]])
    relief.shot("10-deleted")
    planning.shot("10-gone")
    relief.press("ctrl+z")
    go_to(planning, MAP)
    planning.read(re.compile(rf"Base map: .*\n{FEATURES + 3} features\nTruck: "), MAP)
    planning.shot("10-restored")

    # 11. The manager returns, catches up, and exports GPX and a printable log with times.
    manager = sit_down(managers)
    manager.when(bool)
    go_to(manager, MAP)
    manager.read(f"\n{FEATURES + 3} features", MAP)
    manager.shot("11-returned")
    gpx = ElementTree.parse(export(manager, MAP, "gpx", tmp_path / "search.gpx")).getroot()
    log = export(manager, "Chat", "text", tmp_path / "log.txt").read_text()
    assert export(manager, "Chat", "pdf", tmp_path / "log.pdf").read_bytes().startswith(b"%PDF")
    manager.shot("11-exported")
    stamp = r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\S*"
    assert re.fullmatch(f"{stamp}  Manager: {CALL}\n{stamp}  Planning: Noted\n", log)
    named = [(each.findtext("{*}name"), each) for each in gpx if not each.tag.endswith("metadata")]
    assert len(named) == FEATURES + 4
    found = dict(named)
    assert found["Last known point"].attrib == {"lat": "46.1055", "lon": "-114.2646"}
    assert float(found["Red glove"].get("lat")) == pytest.approx(-27.21, abs=0.01)
    assert len(found["Truck"].findall(".//{*}trkpt")) == FIXES
