"""A board of the built-in types, saved as a file and opened in another team."""

import asyncio
import io
import zipfile
from contextlib import asynccontextmanager
from dataclasses import dataclass

import msgspec
import pytest

from live_objects import (
    Counter,
    Items,
    LimitExceeded,
    List,
    LiveObject,
    MusterError,
    NotAllowed,
    Plugin,
    Text,
    WireFilter,
    set_filter,
)
from live_objects._team.board_format import Held, id_in_file
from live_objects._team.live_file import BOARD_HEADER
from live_objects._team.plain_state import State
from live_objects.testing import SimulatedTeam, until
from tests.support.processes import Laptop, wait_until
from tests.support.virtual import on_virtual_time

THRUST = [12, 900, 2500, 2610, 1800, 0]


@asynccontextmanager
async def elsewhere(size=1, **more):
    async with SimulatedTeam(size, seed=7, **more) as crew:
        yield crew


async def saved(board, folder, **how):
    path = folder / "board.live"
    path.write_bytes(b"".join([chunk async for chunk in board.team.write_board(board, **how)]))
    return path


def unzipped(path):
    with zipfile.ZipFile(path) as archive:
        return b"".join(archive.read(name) for name in archive.namelist())


def names(team):
    return sorted(info.name for info in team.objects())


def fire(feed):
    for at, value in enumerate(THRUST):
        feed.append({"thrust (N)": value}, at, relative=True)


async def stand(team):
    """The rule and the Alerts are on no board."""
    board, thrust = await team.get("Board"), team.create("feed", "Thrust")
    board.name = "Stand"
    board.place(thrust)
    limit = team.create("rule", "Limit")
    await limit.when_above(thrust, "thrust", 2400)
    limit.message = "Abort"
    return board, thrust, await limit.alert(severity="critical")


@pytest.mark.parametrize("how", [{}, {"keep": ()}, {"logs": True}], ids=str)
@on_virtual_time
async def test_a_boards_file_in_a_new_team_raises_the_same_alarm_from_the_same_data(tmp_path, how):
    async with SimulatedTeam(1) as (team,):
        board, thrust, alerts = await stand(team)
        fire(thrust)
        await until(lambda: alerts.alerts)
        first = [(each.text, each.terms) for each in alerts.alerts]
        path = await saved(board, tmp_path, **how)
        assert not (await team.get("Limit")).paused
        assert (thrust.successor, names(team)) == (None, ["Alerts", "Limit", "Stand", "Thrust"])
    async with elsewhere(2) as crew:
        await crew[0].add(path)
        assert names(crew[0]) == ["Alerts", "Limit", "Stand", "Thrust"]
        fire(await crew[0].get("Thrust"))  # at once, before anything has settled
        await crew.settle()
        heard = await crew[1].get("Alerts")
        await until(lambda: heard.alerts)
        await asyncio.sleep(5)
        assert [(each.text, each.terms) for each in heard.alerts] == first


async def case(team):
    board = await team.get("Board")
    plan, kit = team.create("document", "Plan"), team.create("table", "Kit")
    area, radio = team.create("map", "Area"), team.create("chat", "Radio")
    probe = team.create("feed", "Probe")
    kit.set_cell(0, 0, "ROPE")
    kit.set_cell(1, 0, "DELETED-ROW")
    kit.delete_rows([1])
    plan.add_markdown("# Aims\n\nWITNESS\n\nDELETED-TEXT\n\n- [ ] Brief")
    plan.delete(plan.text.index("DELETED-TEXT"), len("DELETED-TEXT"))
    plan.tick("Brief")
    plan.embed(0, kit)
    area.add_marker((46.5, 8.0), "GLOVE")
    area.remove(area.add_marker((46.6, 8.1), "DELETED-MARKER"))
    probe.append({"lat": 46.5, "lon": 8.0, "said": "READING"})
    probe.pin(1, "PINNED")
    area.wire(probe)
    radio.say("MESSAGE")
    team.create("note", "Elsewhere").text = "UNRELATED"
    tiles = [board.place(each).id for each in (plan, area, radio)]
    board.comments.add(tiles[0], "COMMENT")
    board.drawing.add_heading("HEADING", 0, -80)
    board.drawing.add_arrow(tiles[0], tiles[1])
    board.drawing.remove(board.drawing.add_heading("DELETED-HEADING", 0, 0).id)
    return board


@pytest.mark.parametrize(
    ("how", "held"),
    [
        ({"keep": ()}, ""),
        ({"keep": ["Plan"]}, "WITNESS"),
        ({}, "WITNESS ROPE GLOVE PINNED"),
        ({"logs": True}, "WITNESS ROPE GLOVE PINNED READING MESSAGE"),
    ],
    ids=str,
)
@on_virtual_time
async def test_a_file_holds_what_was_asked_for_and_nothing_of_the_team(tmp_path, how, held):
    async with SimulatedTeam(1) as (team,):
        team.rename_me("MEMBER")
        data = unzipped(await saved(await case(team), tmp_path, **how))
        words = "WITNESS ROPE GLOVE PINNED READING MESSAGE DELETED UNRELATED COMMENT MEMBER HEADING"
        assert [word for word in words.split() if word.encode() in data] == [
            *held.split(),
            "HEADING",
        ]
        for key in (team.id, team.me.id, *(info.id for info in team.objects())):
            assert key.encode() not in data
            assert bytes.fromhex(key) not in data
        assert team._peer.membership.key not in data


@on_virtual_time
async def test_embeds_wires_filters_links_and_furniture_point_at_the_new_objects(tmp_path):
    async with SimulatedTeam(1) as (team,):
        board = await case(team)
        kit, probe, radio = [await team.get(name) for name in ("Kit", "Probe", "Radio")]
        kit.link_cell(0, 1, probe, "lat")
        radio.show(kit, "See")
        await set_filter(radio, radio.wire(await team.get("Plan")), WireFilter(word="Brief"))
        path = await saved(board, tmp_path, logs=True)
    async with elsewhere() as (team,):
        board = await team.add(path)
        assert names(team) == ["Area", "Board", "Kit", "Plan", "Probe", "Radio"]
        area, _, kit, plan, probe, radio = [await team.get(name) for name in names(team)]
        assert [embed.object for embed in plan.embeds] == [kit.id]
        assert [line.style.kind for line in plan.lines() if line.text == "Aims"] == ["heading1"]
        assert plan.checklist()[0].style.tick.by is None
        assert [wire.source for wire in area.wires] == [probe.id]
        assert [feature.name for feature in area.features.values()] == ["GLOVE"]
        assert radio._wires[f"{plan.id}/events"]["word"] == "Brief"
        assert [each.text[19:] for each in radio.messages] == ["MESSAGE", "See"]
        assert radio.messages[1].card.object == kit.id
        [rows] = [each async for each in probe.series()]
        assert (rows.columns["said"], rows.provenance.taken) == (["READING"], None)
        assert probe.id in str(kit._binding.merged.document.get_deep_value())
        shapes = {shape.kind: shape for shape in board.drawing.shapes.values()}
        assert shapes["heading"].text == "HEADING"
        assert set(shapes["arrow"].tiles) < set(board.tiles)
        assert team.sharing == []


@on_virtual_time
async def test_on_a_clash_the_teams_own_keep_their_names_and_its_alerts_hears_both(tmp_path):
    async with SimulatedTeam(1) as (team,):
        board, thrust, alerts = await stand(team)
        alerts.repeat_s, notes = 7, []
        path = await saved(board, tmp_path)
        alerts.repeat_s = 9
        assert (await team.add(path, report=notes.append)).name == "Stand 2"
        assert await team.get("Thrust") is thrust
        assert notes == [
            "Names were taken, so these have new ones: "
            "“Limit (Stand 2)”, “Stand 2” and “Thrust (Stand 2)”."
        ]
        assert (len(alerts.wires), alerts.repeat_s) == (2, 9)
        fire(await team.get("Thrust (Stand 2)"))
        await until(lambda: alerts.alerts)
        assert alerts.alerts[0].terms == alerts.terms_for((await team.get("Limit")).id)


@on_virtual_time
async def test_a_file_goes_along_only_with_the_content(tmp_path):
    (tmp_path / "orders.bin").write_bytes(content := bytes(range(256)) * 9)
    async with SimulatedTeam(1) as (team,):
        board = await team.get("Board")
        board.place(await team.add(tmp_path / "orders.bin"))
        assert content not in unzipped(await saved(board, tmp_path, keep=()))
        path = await saved(board, tmp_path)
    async with elsewhere(2) as crew:
        await crew[0].add(path)
        await crew.settle()
        assert await (await crew[1].get("orders.bin")).content.read() == content


@dataclass(frozen=True)
class Job:
    about: str


class Rota(LiveObject, type="rota"):
    jobs, order, text, count = Items(Job), List(), Text(), Counter()


@pytest.mark.parametrize("way", ["file", "template"])
@on_virtual_time
async def test_ids_are_followed_in_every_kind_of_part(tmp_path, way):
    async with SimulatedTeam(1, plugins=[Plugin(types=[Rota])]) as (team,):
        board, rota, note = (
            await team.get("Board"),
            team.create(Rota, "R"),
            team.create("note", "N"),
        )
        rota.jobs.add(Job(note.id))
        del rota.jobs[rota.jobs.add(Job("DELETED"))]
        rota.order.append({"of": note.id})
        rota.text.insert(0, "see")
        rota.text.mark(0, 3, "link", f"to/{note.id}")
        rota.count.add(2.5)
        board.place(rota)
        board.place(note)
        if way == "file":
            path = await saved(board, tmp_path)
            assert b"DELETED" not in unzipped(path)
            await team.add(path, name="Two")
        else:
            await team.duplicate(board, "Two", keep=[rota])
        rota, new = await team.get("R (Two)"), (await team.get("N (Two)")).id
        assert (list(rota.jobs.values()), list(rota.order)) == ([Job(new)], [{"of": new}])
        assert (rota.text.spans(), rota.count.value) == ([("see", {"link": f"to/{new}"})], 2.5)


@on_virtual_time
async def test_an_object_whose_plugin_is_missing_loses_nothing(tmp_path):
    plugins = [Plugin(types=[Rota])]
    async with SimulatedTeam(1, plugins=plugins) as (team,):
        board, rota = await team.get("Board"), team.create(Rota, "Rota")
        rota.jobs.add(Job("Cook"))
        board.place(rota)
        path = await saved(board, tmp_path)
    async with elsewhere() as crew:
        await crew[0].add(path, report=(notes := []).append)
        assert notes == ["This laptop has no plugin for: rota. Nothing is lost."]
        team = await crew.restart(0, plugins)
        assert list((await team.get("Rota")).jobs.values()) == [Job("Cook")]


def made_of(*objects, files=()):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr("board", msgspec.msgpack.encode(objects))
        for name, data in files:
            archive.writestr(name, data)
    return BOARD_HEADER + out.getvalue()


def nested(depth):
    return [nested(depth - 1)] if depth else 0


BOARD, REF = Held("board", "B", 1, State()), f"{'0' * 64}-1"
TILES = {f"{n}/object": id_in_file(1) for n in range(2001)}
BAD = {
    "cut short": (made_of(BOARD)[:-30], "damaged or cut short"),
    "no board": (made_of(Held("note", "N", 1, State())), "is damaged"),
    "two boards": (made_of(BOARD, BOARD), "is damaged"),
    "another shape": (made_of(5), "is damaged"),
    "too deep": (made_of(BOARD, Held("note", "N", 1, State({"a": {"b": nested(50)}}))), "damaged"),
    "a path for a file": (made_of(Held("board", "B", 1, State(), [], ["../x"])), "is damaged"),
    "a changed file": (
        made_of(Held("board", "B", 1, State(), [], [REF]), files=[(REF, b"x")]),
        "is damaged",
    ),
    "a newer type": (made_of(BOARD, Held("note", "N", 99, State())), "newer Sticky note plugin"),
    "many objects": (made_of(BOARD, *[Held("note", "N", 1, State())] * 2001), "2,000 objects"),
    "many tiles": (made_of(Held("board", "B", 1, State({"_layout": TILES}))), "2,000 tiles"),
    "a newer file": (b"Muster live object, version 3\n", "newer Muster"),
}


@pytest.mark.parametrize("fault", BAD)
@on_virtual_time
async def test_a_bad_file_is_refused_with_its_cause_and_makes_nothing(tmp_path, fault):
    data, cause = BAD[fault]
    (tmp_path / "bad.live").write_bytes(data)
    async with SimulatedTeam(1) as (team,):
        with pytest.raises(MusterError, match=cause):
            await team.add(tmp_path / "bad.live")
        assert (names(team), team.objects(trashed=True)) == (["Board"], [])


@on_virtual_time
async def test_a_file_cannot_change_an_object_that_the_team_has(tmp_path):
    state = State({"settings": {"repeat_s": 86_400, "paused": True}})
    held = [Held(kind, kind.title(), 1, state, shared=True) for kind in ("alert", "rule")]
    (tmp_path / "b.live").write_bytes(made_of(BOARD, *held))
    async with SimulatedTeam(1) as (team,):
        *_, alerts = await stand(team)
        await team.add(tmp_path / "b.live")
        assert "repeat_s" not in alerts.settings
        assert not (await team.get("Limit")).paused


@on_virtual_time
async def test_what_could_not_be_opened_is_not_saved(tmp_path, monkeypatch):
    monkeypatch.setattr("live_objects._limits.BOARD_FILE_OBJECTS", 2)
    async with SimulatedTeam(1) as (team,):
        with pytest.raises(LimitExceeded, match="at most 2 objects"):
            await saved((await stand(team))[0], tmp_path)


@on_virtual_time
async def test_a_viewer_can_save_a_board_but_not_open_one(tmp_path):
    async with SimulatedTeam(1) as crew:
        await case(crew[0])
        viewer = await crew.join(role="viewer")
        await crew.settle()
        path = await saved(await viewer.get("Board"), tmp_path, keep=())
        assert b"Aims" in unzipped(path)
        with pytest.raises(NotAllowed):
            await viewer.add(path)


def test_by_commands_a_starter_goes_on_as_a_file_and_alarms_in_another_team(tmp_path):
    one, two, path = Laptop(tmp_path / "one"), Laptop(tmp_path / "two"), tmp_path / "stand.live"
    one.run("new", "One", "--name", "Rig", "--starter", "engine-test")
    one.run("cat", "Engine test", "--format", "live", "--empty", "--out", str(path))
    two.run("new", "Two", "--name", "Rig")
    two.run("add", str(path))
    (log := tmp_path / "thrust.csv").write_text("time (s),thrust (N)\n0,12\n0.5,2500\n1,0\n")
    two.run("feed", "Thrust", str(log))
    wait_until(lambda: "2500" in two.run("cat", "Alerts", "--format", "csv"), "the alarm")
