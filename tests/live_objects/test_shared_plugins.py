import asyncio
import sys
from types import SimpleNamespace

import pytest

from live_objects import LiveObject, MusterError, NotAllowed, NotFound, Plugin
from live_objects._plugin.offers import Answer, Withdraw
from live_objects.testing import SimulatedTeam, until
from tests.support.virtual import on_virtual_time
from tests.support.wheels import altered, apart

INIT = "shared_poll/__init__.py"
SECOND = {"0.1.0": "0.2.0"}


@pytest.fixture
def wheel(tmp_path):
    yield apart("poll", tmp_path)
    assert "shared_poll" not in sys.modules


async def offered(crew, wheel):
    """The owner shares it, makes a poll and leaves, so that this process holds none of its code."""
    await crew[0].shared_plugins.share(wheel)
    crew[0].create("poll", "Lunch").add_choice("Soup")
    await until(lambda: crew[0].status().copies == len(crew))
    await crew.stop(0)
    assert "shared_poll" not in sys.modules
    return crew[1].shared_plugins


@pytest.mark.parametrize("example", ["poll", "countdown", "sketch", "task-board"])
@on_virtual_time
async def test_a_viewer_accepts_each_example_and_the_owner_sees_it(example, tmp_path):
    async with SimulatedTeam(1) as crew:
        viewer = await crew.join("viewer")
        shared = await crew[0].shared_plugins.share(apart(example, tmp_path))
        crew[0].create(shared.types[0], "It")
        await crew.settle()
        assert (await viewer.get("It")).missing_plugin
        await viewer.shared_plugins.accept(viewer.shared_plugins.find(shared.name))
        assert not (await viewer.get("It")).missing_plugin
        await crew.settle()
        assert crew[0].shared_plugins.find(shared.name).accepted == (crew[0].me, viewer.me)


@on_virtual_time
async def test_nothing_is_imported_until_agreed_and_withdrawal_loses_nothing(wheel):
    async with SimulatedTeam(2) as crew:
        shared = await offered(crew, wheel)
        await crew[1].search("soup")
        shared.decline("poll")
        shared = (await crew.restart(1)).shared_plugins
        assert shared.find("poll").state == "declined"
        assert "shared_poll" not in sys.modules

        await shared.accept(shared.find("poll"))
        await crew.restart(1)
        poll = await crew[1].get("Lunch")
        poll.vote(next(iter(poll.choices)))
        poll.question.insert(0, "Well?")
        work = poll.spawn(asyncio.Event().wait())
        (await crew.start(0)).shared_plugins.withdraw("poll")
        await crew.settle()
        assert (await crew[1].get("Lunch")).missing_plugin
        assert work.cancelled()
        assert "shared_poll" not in sys.modules
        with pytest.raises(NotAllowed, match="plugin has changed"):
            poll.add_choice("Late")

        await crew[0].shared_plugins.share(wheel)
        await crew.settle()
        shared = crew[1].shared_plugins
        assert shared.find("poll").state == "offered"
        await shared.accept(shared.find("poll"))
        (await crew[1].get("Lunch")).add_choice("Pie")
        await crew.settle()
        assert (await crew[0].get("Lunch")).rows()[1:] == [("Soup", 1), ("Pie", 0)]


@on_virtual_time
async def test_a_new_version_waits_for_its_own_agreement(wheel):
    async with SimulatedTeam(2) as crew:
        shared = await offered(crew, wheel)
        first = shared.find("poll")
        await shared.accept(first)
        await crew.stop(1)
        second = altered(wheel, SECOND, {INIT: "Poll.label = 'Ballot'\n"})
        await (await crew.start(0)).shared_plugins.share(second)
        await crew.join()
        await until(lambda: crew[2].shared_plugins.offers())
        await crew[2].blobs.read(crew[2].shared_plugins._log.standing()["muster-poll"][-1][3].blob)
        await crew.stop(0)
        shared = (await crew.start(1)).shared_plugins
        await crew.settle()
        now = shared.find("poll")
        assert (now.state, now.running, now.version) == ("update", "0.1.0", "0.2.0")
        (await crew[1].get("Lunch")).add_choice("Pie")
        with pytest.raises(MusterError, match="replaced or withdrawn"):
            await shared.accept(first)
        assert (await crew[1].get("Lunch")).label == "Poll"
        await shared.accept(now)
        (poll := await crew[1].get("Lunch")).add_choice("Tea")
        assert (poll.label, len(poll.choices)) == ("Ballot", 3)
        assert len((await (await crew.restart(1)).get("Lunch")).choices) == 3


@on_virtual_time
async def test_a_version_that_fails_leaves_the_one_before_running(wheel):
    async with SimulatedTeam(1) as crew:
        await crew[0].shared_plugins.share(wheel)
        with pytest.raises(MusterError, match="ZeroDivisionError"):
            await crew[0].shared_plugins.share(altered(wheel, SECOND, {INIT: "1 / 0"}))
        assert [(e.version, e.state) for e in crew[0].shared_plugins.offers()] == [("0.1.0", "on")]
        assert crew[0].create("poll", "Lunch").add_choice("Soup")


@on_virtual_time
async def test_only_a_present_owners_offer_counts(wheel):
    async with SimulatedTeam(2) as crew:
        owner, editor, second = crew[0], crew[1], await crew.join("owner")
        with pytest.raises(NotAllowed, match="Only an owner"):
            await editor.shared_plugins.share(wheel)
        await second.shared_plugins.share(wheel)
        await crew.settle()
        with pytest.raises(NotAllowed, match="Only an owner"):
            editor.shared_plugins.withdraw("poll")
        [offer] = (log := editor.shared_plugins._log).standing()["muster-poll"]
        log.write(offer.share)
        log.write(Withdraw([offer.id]))
        await crew.settle()
        assert owner.shared_plugins.find("poll").id == offer.id.hex()
        await owner.shared_plugins.accept(owner.shared_plugins.find("poll"))
        owner.remove(second.me)
        assert not owner.shared_plugins.offers()
        assert owner.plugins.type("poll") is None


@on_virtual_time
async def test_an_answer_in_the_log_is_not_agreement(wheel):
    async with SimulatedTeam(2) as crew:
        shared = await offered(crew, wheel)
        shared._log.write(Answer("muster-poll", bytes.fromhex(shared.find("poll").id)))
        await crew.restart(1)
        assert "shared_poll" not in sys.modules


@on_virtual_time
async def test_a_changed_byte_imports_nothing(wheel):
    def damage(pattern):
        [path] = (crew[1].home / "teams" / crew[1].id).glob(pattern)
        path.write_bytes(path.read_bytes().replace(b"Ask the team", b"Ask the teem"))

    async with SimulatedTeam(2) as crew:
        shared = await offered(crew, wheel)
        await shared.accept(shared.find("poll"))
        damage("plugins/*.whl")
        damage("files/*[0-9]")
        shared = (await crew.restart(1)).shared_plugins
        assert "not the one that the owner signed" in shared.find("poll").error
        with pytest.raises(MusterError, match="No sound copy"):
            await shared.accept(shared.find("poll"))
        assert "shared_poll" not in sys.modules
        await crew.start(0)
        await shared.accept(shared.find("poll"))
        assert crew[1].plugins.type("poll").hint.startswith("Ask the team")


@on_virtual_time
async def test_late_imports_come_from_the_agreed_bytes_and_data_files_are_there(wheel):
    from importlib import import_module, resources

    extra = {"shared_poll/deep/late.py": "WORD = 'agreed'", "shared_poll/words.txt": "hello"}
    async with SimulatedTeam(1) as crew:
        await crew[0].shared_plugins.share(altered(wheel, add=extra))
        folder = resources.files("shared_poll")
        assert (folder / "words.txt").read_text() == "hello"
        (folder / "deep/late.py").write_text("WORD = 'changed'")
        (folder / "added.py").write_text("")
        assert import_module("shared_poll.deep.late").WORD == "agreed"
        with pytest.raises(ModuleNotFoundError):
            import_module("shared_poll.added")
    assert not folder.exists()


@on_virtual_time
async def test_it_is_for_this_team_only(wheel):
    async with SimulatedTeam(1) as crew:
        profile = crew._profiles[0]
        await crew[0].shared_plugins.share(wheel)
        await profile.create_team("Other")
        async with profile._open("Other", offline=True) as other:
            with pytest.raises(NotFound):
                other.create("poll", "Lunch")
            with pytest.raises(MusterError, match=r"already runs muster-poll 0\.1\.0"):
                await other.shared_plugins.share(altered(wheel, SECOND))
            await crew.stop(0)
            await other.shared_plugins.share(altered(wheel, SECOND))


@on_virtual_time
async def test_unfit_wheels_are_refused_with_the_reason(wheel, tmp_path):
    needs = "Requires-Python: >=3.11"
    (tmp_path / "text.whl").write_text("no wheel")
    unfit = {
        "is a folder": tmp_path,
        "cannot be read": tmp_path / "absent.whl",
        "damaged or cut short": tmp_path / "text.whl",
        "one kind of computer": altered(wheel, {"py3-none-any": "cp311-cp311-win_amd64"}),
        "not pure Python": altered(wheel, add={"shared_poll/fast.cpython-311.so": ""}),
        "start.pth": altered(wheel, add={"start.pth": "import os"}),
        "beyond the plugin": altered(wheel, add={"x-1.data/scripts/x": ""}),
        "unsafe name": altered(wheel, add={"../out.py": ""}),
        "Python's own module 'json'": altered(wheel, add={"json.py": ""}),
        "Python's own module 'sitecustomize'": altered(wheel, add={"sitecustomize.py": ""}),
        "Muster's own module 'ui'": altered(wheel, add={"ui/extra.py": ""}),
        "laptop's module 'numpy'": altered(wheel, add={"numpy/__init__.py": ""}),
        "needs absent-lib, numpy<1,": altered(
            wheel, {needs: "Requires-Dist: absent-lib\nRequires-Dist: numpy<1"}
        ),
        "needs Python >=4": altered(wheel, {">=3.11": ">=4"}),
        "metadata is damaged": altered(wheel, {"Version: 0.1.0": "Version: soon"}),
        "no entry point": altered(wheel, {"[muster.plugins]": "[other]"}),
        "not in the wheel": altered(wheel, {"shared_poll:plugin": "os:getcwd"}),
        "type called 'note'": altered(wheel, {'type="poll"': 'type="note"'}),
        "unusual": altered(wheel, {"poll = ": "p oll = "}),
    }
    async with SimulatedTeam(1) as crew:
        for reason, path in unfit.items():
            with pytest.raises(MusterError, match=f"cannot be shared.*{reason}"):
                await crew[0].shared_plugins.share(path)
            assert not crew[0].shared_plugins.offers()
            assert "shared_poll" not in sys.modules
        met = "Requires-Dist: muster\nRequires-Dist: absent-lib; extra == 'more'"
        assert (await crew[0].shared_plugins.share(altered(wheel, {needs: met}))).state == "on"


def install(site, name, points=""):
    (info := site / f"{name.replace('-', '_')}-1.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text(f"Name: {name}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(points)


@on_virtual_time
async def test_a_teammate_who_lacks_a_requirement_imports_nothing(wheel, tmp_path, monkeypatch):
    install(tmp_path / "site", "rare")
    needy = altered(wheel, {"Requires-Python: >=3.11": "Requires-Dist: rare"})
    async with SimulatedTeam(2) as crew:
        with monkeypatch.context() as owners:
            owners.syspath_prepend(tmp_path / "site")
            shared = await offered(crew, needy)
        with pytest.raises(MusterError, match="needs rare, which this laptop lacks"):
            await shared.accept(shared.find("poll"))
        assert shared.find("poll").state == "offered"


@on_virtual_time
async def test_an_installed_copy_comes_first(wheel, tmp_path, monkeypatch):
    install(tmp_path / "site", "muster-poll", "[muster.plugins]\npoll = own_poll:plugin")
    monkeypatch.syspath_prepend(tmp_path / "site")
    own = type("Own", (LiveObject,), {}, type="poll")
    monkeypatch.setitem(sys.modules, "own_poll", SimpleNamespace(plugin=Plugin(types=[own])))
    async with SimulatedTeam(1) as crew:
        shared = await crew[0].shared_plugins.share(wheel)
        await crew[0].shared_plugins.accept(shared)
        assert (shared.state, shared.types) == ("installed", ("poll",))
        assert crew[0].plugins.type("poll") is own
        assert "shared_poll" not in sys.modules


@on_virtual_time
async def test_a_wire_from_a_placeholder_starts_once_its_plugin_does(wheel):
    class Counter(LiveObject, type="counter"):
        accepts = ("events",)

        async def run(self):
            async for _, events in self.inputs("events"):
                heard.extend(event.text for event in events if self.team is crew[1])

    heard = []
    async with SimulatedTeam(2, plugins=[Plugin(types=[Counter])]) as crew:
        await crew[0].shared_plugins.share(wheel)
        poll = crew[0].create("poll", "Lunch")
        crew[0].create(Counter, "Count").wire(poll)
        await crew.settle()
        await crew[1].get("Count")
        await asyncio.sleep(1)
        await crew[1].shared_plugins.accept(crew[1].shared_plugins.find("poll"))
        poll.vote(poll.add_choice("Soup"))
        await until(lambda: heard == ["Member 0 voted"])
