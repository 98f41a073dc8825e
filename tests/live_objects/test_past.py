"""The team as of a moment: what it shows, what it tells, and what it refuses."""

import asyncio
import random

import pytest

from live_objects import (
    Agreed,
    Blob,
    Board,
    Counter,
    Event,
    Events,
    Hooks,
    List,
    LiveObject,
    Log,
    Map,
    MusterError,
    NotAllowed,
    NotFound,
    Plugin,
    Text,
    hook,
)
from live_objects._sync import checkpoints
from live_objects.testing import SimulatedTeam, until
from plugins.chat.model import Chat
from plugins.feed.model import Feed
from plugins.note.model import Note
from tests.support.virtual import on_virtual_time


class Everything(LiveObject, type="everything"):
    text = Text(styles={"bold": "after"})
    cells = Map(keep_rivals=True)
    order = List()
    count = Counter()
    file = Blob()
    said = Log(int)
    rows = Log(int, bulky=True)
    events = Events()
    turns = Agreed(int, start=(), apply=lambda state, command, member: (*state, command))

    def opened(self):
        """All of this is kept up by subscription alone, as a view's state is."""
        self.heard = {record.value for record in self.said}
        self.said.subscribe(lambda records: self.heard.update(each.value for each in records))
        self.mirror, self.keys = str(self.text), dict(self.cells)
        self.text.subscribe(self._edited)
        self.cells.subscribe(self._set)

    def _edited(self, edits, own):
        for each in edits:
            after = self.mirror[each.position + each.deleted :]
            self.mirror = self.mirror[: each.position] + each.inserted + after

    def _set(self, keys):
        kept = {key: value for key, value in self.keys.items() if key not in keys}
        self.keys = kept | {key: self.cells[key] for key in keys if key in self.cells}

    def shown(self):
        return (
            (self.name, self.trashed, self.text.spans(), self.mirror, dict(self.keys)),
            {key: (value, self.cells.rivals(key)) for key, value in self.cells.items()},
            (list(self.order), self.count.value, self.file.size, self.turns.state),
            ([each.value for each in self.said], set(self.heard), list(self.events)),
            [each.value for each in self.rows],
        )


class Rewinding(LiveObject, type="rewinding"):
    rows = Log(int, bulky=True)
    rewinds = 0

    @hook
    def rewound(self):
        self.rewinds += 1


PLUGINS = [Plugin(types=[Everything, Rewinding])]


async def act(team, obj, chance, number):
    text = obj.text
    match chance.randrange(14):
        case 0 | 1:
            text.insert(chance.randint(0, len(text)), f"w{number} ")
        case 2 if len(text) > 2:
            text.delete(chance.randrange(len(text) - 2), 2)
        case 3 if len(text) > 2:
            text.mark(
                at := chance.randrange(len(text) - 2), at + 2, "bold", chance.choice([True, None])
            )
        case 4:
            obj.cells[chance.choice("ab")] = number
        case 5 if len(obj.order) > 1:
            obj.order.move(0, len(obj.order) - 1)
        case 5 | 6:
            obj.order.insert(0, number)
            obj.count.add(1)
        case 7:
            obj.said.append(number)
        case 8:
            obj.rows.append(number)
        case 9:
            obj.events.add(Event(str(number), team.clock.now(), "note", "seen"))
        case 10:
            obj.name = f"name {number}"
        case 11:
            await obj.file.store(b"x" * (number + 1))
        case 12 if obj.turns.available:
            obj.spawn(propose(obj, number))
        case 13 if chance.random() < 0.5:
            team.create(Everything, f"object {number}")
        case 13:
            (team.restore if obj.trashed else team.trash)(obj.id)


async def propose(obj, number):
    try:
        await obj.turns.propose(number)
    except MusterError:
        return


def listed(team):
    every = [*team.objects(), *team.objects(trashed=True)]
    return [each for each in every if each.type == Everything.type]


async def everything_in(team):
    infos = listed(team)
    objects = [await team.get(each.id) for each in infos]
    return {obj.id: obj.shown() for obj in objects}


async def at_rest(team):
    """What a member shows in a quiet instant, longer than the error of the team's clock."""
    while True:
        came = []
        stop = team._peer.replica.added.add(lambda *_, came=came: came.append(1))
        await asyncio.sleep(0.002)
        time, shown = team.clock.now(), await everything_in(team)
        await asyncio.sleep(0.002)
        stop()
        if not came:
            return time, shown


async def check_history(seed, steps=50):
    chance, seen = random.Random(seed), []
    offsets = {1: 4000, 2: -90}
    async with SimulatedTeam(
        3, loss=0.05, plugins=PLUGINS, seed=seed, clock_offsets=offsets
    ) as crew:
        await crew.create(Everything)
        for number in range(steps):
            who, turn = chance.randrange(3), chance.random()
            if turn < 0.1:
                crew.partition([who], {0, 1, 2} - {who})
            elif turn < 0.2:
                crew.heal()
            elif turn < 0.24:
                await crew.restart(who)
            team = crew[who]
            known = listed(team)
            await act(team, await team.get(chance.choice(known[:1] + known).id), chance, number)
            await asyncio.sleep(chance.choice([0, 0.001, 0.05, 1.5]))
            witness = chance.randrange(3)
            seen.append((witness, *await at_rest(crew[witness])))
        crew.heal()
        await until(lambda: all(len(team.peers) == 2 for team in crew))
        for team in [*crew, *crew]:  # session logs travel by catch-up alone
            await team.synced()
        reader = crew[chance.randrange(3)]
        pasts = [await reader.at(0, seen_by=team.me) for team in crew]
        for witness, time, shown in [*seen, *chance.sample(seen, len(seen))]:
            await pasts[witness].seek(time)
            assert without_arrivals(await everything_in(pasts[witness])) == without_arrivals(shown)
        async with await reader.at(reader.clock.now()) as whole:
            assert without_arrivals(await everything_in(whole)) == without_arrivals(
                await everything_in(reader)
            )


def without_arrivals(shown):
    """An event's `seen_s` is a reading of one process's own timer."""
    return {
        key: (*each[:3], each[3][:2], [event[:5] for event in each[3][2]], each[4])
        for key, each in shown.items()
    }


@pytest.mark.parametrize("seed", range(6))
@on_virtual_time
async def test_every_object_at_any_time_is_what_each_members_live_copy_showed(seed):
    await check_history(seed)


async def moment(team):
    await asyncio.sleep(1)
    time = team.clock.now()
    await asyncio.sleep(1)
    return time


@on_virtual_time
async def test_a_seek_tells_subscribers_and_drops_only_what_cannot_go_back():
    async with SimulatedTeam(2, plugins=PLUGINS) as crew:
        team = crew[0]
        before = await moment(team)
        note, chat, rows = (team.create(kind, kind.label) for kind in (Note, Chat, Rewinding))
        feed, atlas = team.create(Feed, "Tracker"), team.create("map", "Map")
        feed.append({"lat": 50.0, "lon": 4.0})
        await asyncio.sleep(1)
        atlas.wire(feed)
        note.text = "one"
        first = await moment(team)
        (await crew[1].get(note.id)).text = "one two"
        chat.say("Hello")
        rows.rows.append(1)
        feed.append({"lat": 51.0, "lon": 4.0})
        second = await moment(team)

        past = await team.at(first)
        old, old_chat, old_rows, _, _ = [
            await past.get(o.id) for o in (note, chat, rows, feed, atlas)
        ]
        told = []
        old.subscribe(lambda change: told.append((change.local, change.member, old.text)))
        following = asyncio.ensure_future(anext(batches := old_chat.posts.read(follow=True)))
        assert (past.clock.now(), old.text, old_chat.messages) == (first, "one", [])
        assert await past.seek(second) == set()
        assert told == [(False, crew[1].me, "one two")]
        assert [record.value.text for record in await following] == ["Hello"]
        await batches.aclose()

        dropped = await past.seek(first)
        assert dropped - {feed.id} == {atlas.id}
        assert (old.text, old_rows.rewinds, list(old_rows.rows)) == ("one", 1, [])
        assert (await past.get(chat.id)).messages == []
        assert note.id in await past.seek(before)
        assert [each.type for each in past.objects()] == ["board"]
        with pytest.raises(NotFound):
            await past.get(note.id)
        await past.close()
        assert note.text == "one two"


@on_virtual_time
async def test_the_past_writes_nothing_whatever_is_opened_or_tried():
    async with SimulatedTeam(2) as crew:
        team = crew[0]
        made = [team.create(kind, kind.type) for kind in team.plugins.types()]
        team.attributes.set("unit", "Alpha")
        time = await moment(team)
        team.attributes.set("unit", "Bravo")
        await asyncio.sleep(30)
        written = []
        team._peer.replica.added.add(lambda batch, _: written.extend(e.log_id for e, _ in batch))
        async with await team.at(team.clock.now()) as past:
            assert past.attributes.of(team.me)["unit"] == "Bravo"
            await past.seek(time)
            assert past.attributes.of(team.me)["unit"] == "Alpha"
            assert not any([(await past.get(each.id)).writable for each in made])
            note, chat = await past.get("note"), await past.get("chat")
            note.presence.set("caret", 1)
            for attempt in (
                lambda: setattr(note, "text", "no"),
                lambda: setattr(note, "name", "no"),
                lambda: chat.say("no"),
                lambda: past.create(Note, "no"),
                lambda: past.trash(note),
                lambda: past.rename_me("no"),
                lambda: past.attributes.set("unit", "no"),
            ):
                with pytest.raises(NotAllowed, match="replay"):
                    attempt()
            await asyncio.sleep(5)
            assert (await crew[1].get("note")).presence.others("caret") == {}
        assert not [log_id for log_id in written if any(log_id[:12])]
        assert list(team.notices) == []


@on_virtual_time
async def test_steps_go_one_edit_at_a_time_and_so_can_history():
    async with SimulatedTeam(1) as crew:
        team = crew[0]
        board, note, other = (team.create(kind, "x") for kind in (Board, Note, Note))
        for text in ("a", "ab", "abc"):
            await asyncio.sleep(1)
            note.text = other.text = text
        await asyncio.sleep(1)
        note.name = "Renamed"
        async with await team.at(await moment(team)) as past:
            old, ids, states = await past.get(note.id), [board.id, note.id], []
            for _ in range(3):
                await past.seek(await past.previous_change(ids))
                states.append((old.name, old.text))
            assert states == [("x", "abc"), ("x", "ab"), ("x", "a")]
            await past.seek(await past.next_change(ids))
            assert old.text == "ab"
            first, last = await past.span(ids)
            assert last - first == pytest.approx(4, abs=0.01)
            edits = await past.changes(ids, first + 0.5, last)
            assert [(each.object, each.member) for each in edits] == [(note.id, team.me)] * 4
            assert edits[-1].actions == ("rename",)
            await past.seek(last)
            assert await past.next_change(ids) is None
        (version,) = note.history()
        assert [note.at(each).text for each in note.history(version)] == ["a", "ab", "abc"]


@on_virtual_time
async def test_marks_outages_members_and_the_end_of_what_is_known():
    async with SimulatedTeam(2, plugins=PLUGINS) as crew:
        team, away = crew[0], crew[1].me
        before = await moment(team)
        late = (await crew.join()).me
        obj, *_ = await crew.create(Everything)
        obj.events.add(Event("a", before, "alarm", "High"))
        obj.events.add(Event("b", before, "alarm", "Low"))
        obj.events.add(Event("b", before, "withdrawn", ""))
        crew.partition([0, 2], [1])
        cut = team.clock.now()
        await asyncio.sleep(90)
        async with await team.at(team.clock.now(), seen_by=away.name) as past:
            assert f"what reached {away.name} ends at" in past.caveat
            crew.heal()
            await asyncio.sleep(15)
            await past.seek(past.time)
            assert past.caveat == ""
        async with await team.at(before) as past:
            assert (late in past.members, away in past.members) == (False, True)
            assert [(key, mark.text) for key, mark in await past.marks([obj])] == [(obj.id, "High")]
            (outage,) = [each for each in await past.outages() if each.member == away]
            assert cut < outage.start < cut + 30 < cut + 90 < outage.end < cut + 105
            assert set(outage.noticed_by) == {team.me, late}


@on_virtual_time
async def test_what_came_just_before_a_crash_counts_from_the_next_launch():
    async with SimulatedTeam(2) as crew:
        note, _ = await crew.create(Note)
        await asyncio.sleep(3)
        crew[1]._peer.session_log.write = lambda: None  # as if it died before its next page
        note.text = "one"
        await crew.settle()
        await crew.restart(1)
        note.text = "one two"
        await crew.settle()
        await asyncio.sleep(3)
        await crew.settle()
        async with await crew[0].at(crew[0].clock.now(), seen_by=crew[1].me) as past:
            assert (await past.get(note.id)).text == "one two"


@on_virtual_time
async def test_a_borrowed_checkpoint_counts_from_when_it_was_shown():
    async with SimulatedTeam(2) as crew:
        note, theirs = await crew.create(Note)
        crew.partition([0], [1])
        note.text = "one"
        await crew[0].saved()
        log_id = note._binding.log_id
        lent = checkpoints.encode(await crew[0]._peer.checkpoints.current(log_id))
        await crew[1]._peer.checkpoints.adopt(log_id, lent)
        time = await moment(crew[1])
        assert theirs.text == "one"
        crew.heal()
        await asyncio.sleep(15)
        async with await crew[0].at(time, seen_by=crew[1].me) as past:
            assert (await past.get(note.id)).text == "one"


@on_virtual_time
async def test_what_is_made_from_a_feed_follows_the_moment_both_ways():
    async with SimulatedTeam(1) as crew:
        team, times = crew[0], []
        feed, atlas = team.create(Feed, "Tracker"), team.create("map", "Map")
        feed.append({"lat": 49.0, "lon": 4.0})
        await asyncio.sleep(1)
        atlas.wire(feed)
        for lat in (50.0, 51.0, 52.0):
            feed.append({"lat": lat, "lon": 4.0})
            times.append((await moment(team), lat))
        async with await team.at(times[0][0]) as past:
            for time, lat in (*times, *times[::-1], times[2]):
                await past.seek(time)
                then = await past.get("Map")
                await asyncio.sleep(1)
                assert [each.position[0] for each in then.trackers] == [lat]


@on_virtual_time
async def test_a_collision_shows_only_while_it_stood():
    async with SimulatedTeam(2) as crew:
        mine, theirs = await crew.create(Note)
        mine.text = "Meet at noon"
        await crew.settle()
        before = await moment(crew[0])
        crew.partition([0], [1])
        await until(lambda: not crew[0].peers and not crew[1].peers)
        mine.text, theirs.text = "Meet at one", "Meet at two"
        crew.heal()
        await crew.settle()
        during, merged = await moment(crew[0]), mine.text
        mine.text = "Meet at three"
        after = await moment(crew[0])
        async with await crew[0].at(during) as past:
            note, told, shown = await past.get(mine.id), [], []
            note.subscribe(told.append)
            for time in (during, before, after, during):
                await past.seek(time)
                shown.append((len(await Hooks(note).collisions()), note.text, len(told)))
        assert shown == [(1, merged, 0), (0, "Meet at noon", 1), (0, mine.text, 2), (1, merged, 3)]


@on_virtual_time
async def test_each_edit_of_one_marker_is_a_step():
    async with SimulatedTeam(2) as crew:
        chart = crew[0].create("map", "Search")
        marker, camp = chart.add_marker((46, 7), "Clue"), chart.add_marker((45, 6), "Camp")
        await crew.settle()
        theirs = await crew[1].get("Search")
        for edit in (
            lambda: chart.move(marker, (46.5, 7)),
            lambda: theirs.edit(theirs.find("Clue"), name="Boot"),
            lambda: chart.remove(chart.find("Boot")),
        ):
            await asyncio.sleep(1)
            edit()
        async with await crew[0].at(await moment(crew[0])) as past:
            old, states = await past.get(chart.id), []
            for step in [past.previous_change] * 3 + [past.next_change] * 3:
                await past.seek(await step([chart.id]))
                assert old.features[camp.id].position[:2] == (45, 6)
                then = old.features.get(marker.id)
                states.append(then and (then.name, then.position.lat))
            placed, moved, named = ("Clue", 46), ("Clue", 46.5), ("Boot", 46.5)
            assert states == [named, moved, placed, moved, named, None]
