"""A search that is run from the starter board, in two real windows, one cut off for a while."""

import csv
import re

import pytest

from tests.support.paper import read_pdf
from tests.support.processes import PATIENCE_S
from tests.system.test_search_job import export

MAP, LOG, TABLE = "Search area", "Radio log", "Assignments"
SEGMENT, STATE, SEARCHED, EVERY = 1, 3, 4, 6


def write(window, row, column, text):
    window.click((row, column), TABLE)
    window.type(f"{text}\n")


def set_state(window, row, state):
    window.click((row, STATE), TABLE)
    window.press("Return")
    window.find(state, "QMenu")
    window.choose(state)
    window.until(lambda: window.find((row, STATE), TABLE)["words"] == state, state)


def log_call(window, sender, to, text, heard=""):
    window.click("From", LOG)
    window.type(f"{sender}\n{to}\n{heard}\n{text}\n")
    window.read(text, "Calls")


def draw(window, tool, *offsets):
    x, y = window.tile(MAP)["middle"]
    window.click(re.compile(f"^{tool}"), MAP)
    for dx, dy in offsets:
        window.screen.click((x + dx, y + dy))
    window.press("Return")


@pytest.mark.timeout(900)
def test_segments_are_assigned_watched_logged_printed_and_handed_over(
    hosts, sit_down, corpus, tmp_path
):
    lan, (managers, radios) = hosts(2)

    # 1. The manager starts from the starter board, and the radio operator joins.
    manager = sit_down(managers)
    manager.fill("Your name", "Manager")
    manager.fill("Team name", "Blodgett search")
    manager.press("Tab", "Down")
    manager.click("Create")
    manager.read("Team 3", "Check-ins")
    manager.shot("starter-01-board")
    manager.click("Invite", "Header")
    manager.click("Make invite")
    invite = manager.read(re.compile(r"\w{4}(-\w{4}){3}"), "Invite someone")[0]
    radios.run("join", invite, "--name", "Radio", "--timeout", PATIENCE_S)
    radio = sit_down(radios)
    manager.click("Done", "Invite someone")
    manager.when(lambda seen: not seen["dialog"])

    # 2. Ground, the last known point, and an area that is split in two.
    manager.drop(corpus / "mbtiles/world_z0-4.mbtiles", manager.tile(MAP)["middle"])
    radio.read("Base map: ", MAP)
    manager.fill("Coordinates or a name", "11T QM 11402 09407\n", MAP)
    manager.click("Add marker", MAP)
    manager.find("Name", "Inspector")
    manager.type("Last known point\n")
    manager.press("Escape")
    draw(manager, "Draw an area", (-170, -50), (-20, -50), (-20, 50), (-170, 50))
    manager.read("\n2 features", MAP)
    draw(manager, "Split an area", (-95, -70), (-95, 70))
    radio.read("\n3 features", MAP)
    manager.shot("starter-02-segments")

    # 3. Two teams go out. The first is to call every few seconds, and does not.
    for row, segment in enumerate(("A1", "A2")):
        write(manager, row, SEGMENT, segment)
        write(manager, row, SEGMENT + 1, "Sweep")
        set_state(manager, row, "Out")
    radio.read(re.compile(r"(?s)((29|30):\d\d.*){2}"), "Check-ins")
    manager.tile_menu(MAP, "Print assignment sheets…")
    manager.read("Page 1 of 2")
    manager.shot("starter-03-sheets")
    manager.click("Save as PDF…")
    manager.until(lambda: manager.things("QFileDialog"), "the file dialog")
    sheets = read_pdf(manager.save_as(tmp_path / "sheets.pdf")).text.split("\f")
    for n in (1, 2):
        told = rf"Team {n} · Segment A{n}.*Sweep.*every 30 min.*Call by\D*\d\d:\d\d"
        assert re.search(told, sheets[n - 1])
    radios.run("cat", MAP, "--format", "pdf", "--scale", 25000, "--out", tmp_path / "map.pdf")
    printed = read_pdf(tmp_path / "map.pdf").text
    assert all(words in printed for words in ("1:25,000", "zone 11T", "Last known point"))
    write(manager, 0, EVERY, "0.05")
    for window in (manager, radio):
        window.read("Team 1 is overdue in A1")
    log_call(radio, "Base", "Team 1", "Calling, no answer")
    manager.read("Calling, no answer", "Calls")
    manager.read(re.compile(r"Overdue 0:\d\d"), "Check-ins")
    manager.shot("starter-03-overdue")

    # 4. Radio is cut off. It logs a late call under the wrong team, corrects it, and marks a clue.
    lan.partition([1])
    log_call(radio, "Team 2", "Base", "Red glove at QM 114 095", "-3")
    radio.press("Up", "Up", "Return")
    radio.read("Correcting: Team 2", LOG)
    radio.type("Team 1\n\n\n\n")
    radio.read("Correction · Radio", "Calls")
    radio.click("Mark on the map (M)", LOG)
    radio.read("\n4 features", MAP)
    radio.read("Team 1 is overdue in A1")  # that call was heard too long ago
    radio.shot("starter-04-cut-off")

    # 5. The manager's battery dies. The alarm is still there afterwards, once.
    manager.lose_power()
    manager = sit_down(managers)
    manager.read("Team 1 is overdue in A1")
    set_state(manager, 1, "Done")
    write(manager, 1, SEARCHED, "60")

    # 6. The manager gives the team longer. When they meet again, the alarm ends for Radio too.
    write(manager, 0, EVERY, "30")
    lan.heal()
    manager.read("\n4 features", MAP)
    radio.read("Done", "Check-ins")
    for window in (manager, radio):
        window.until(lambda w=window: "Acknowledge" not in w.words(), "the alarm to end")
    log_call(radio, "Team 1", "Base", "All well")
    manager.read("All well", "Calls")
    assert "Overdue" not in manager.words("Check-ins")
    manager.shot("starter-06-met")

    # 7. An alert for a segment says whose position is unknown.
    manager.click(re.compile("^New alert"), "Alerts")
    manager.fill("To", 'area = "A1"', "New alert")
    manager.read("Position unknown: Radio")
    manager.shot("starter-07-area")
    manager.click("Cancel")
    manager.when(lambda seen: not seen["dialog"])

    # 8. The log is printed and exported, with nothing overwritten.
    assert export(manager, LOG, "pdf", tmp_path / "log.pdf").read_bytes().startswith(b"%PDF")
    with export(manager, LOG, "csv", tmp_path / "log.csv").open(encoding="utf-8-sig") as file:
        calls = [(row["from"], row["note"]) for row in csv.DictReader(file)]
    assert calls == [
        ("Team 2", "late entry, corrected below"),
        ("Team 1", "correction"),
        ("Base", ""),
        ("Team 1", ""),
    ]

    # 9. The next shift gets the record.
    manager.choose("Team", "Hand-over record…")
    manager.fill("Folder", str(folder := tmp_path / "record"), "Hand-over record")
    manager.click("Make the record")
    manager.read("The record is ready")
    manager.shot("starter-09-record")
    pages = "".join(each.read_text("utf-8") for each in folder.rglob("*.html"))
    for words in ("Red glove", "corrected below", "Team 1 is overdue in A1", "Last known point"):
        assert words in pages
    assert "Last known point" in (folder / f"data/{MAP}.gpx").read_text("utf-8")
    assert "Signed by Manager (owner), of Blodgett search." in radios.run(
        "record", "--check", folder
    )
    (folder / f"data/{LOG}.csv").write_text("from,to,text\n")
    altered = radios.attempt("record", "--check", folder)
    assert altered.returncode == 1
    assert altered.stdout.splitlines()[-1] == f"changed: data/{LOG}.csv".encode()
