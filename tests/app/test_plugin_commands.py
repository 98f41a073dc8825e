import json
import sys

import pytest

from app import cli
from live_objects import Profile

GOOD = """
from live_objects import *
class Gauge(LiveObject, type="gauge"):
    pass
def read(path, options):
    return 1 / 0
plugin = Plugin(
    types=[Gauge],
    views=[View("gauge", "Gauge", "no_such_module:View")],
    readers=[Reader("gauge", "Gauge", read, suffixes=[".gauge"], fits=lambda name, head: 1)],
    sources=[Source("feed", "Clumsy", read, matches=lambda spec: 1 / 0)],
)
"""
TWIN = "from live_objects import *\nclass Twin(LiveObject, type='note'): pass\n"
SOURCES = {
    "gauge": GOOD,
    "missing": "\nimport no_such_module",
    "typo": "def (",
    "quits": "raise SystemExit(3)",
    "stray": "from live_objects import *\nplugin = Plugin(views=['a view'])",
    "square": TWIN.replace("'note'", "'square', size=300") + "plugin = Plugin(types=[Twin])",
    "dotted": TWIN.replace("'note'", "'dotted', version='1.0'") + "plugin = Plugin(types=[Twin])",
    "aaa": TWIN + "plugin = Plugin(types=[Twin])",
    "note": TWIN + "plugin = Plugin(types=[Twin])",
}


@pytest.fixture
def installed(tmp_path, monkeypatch):
    (info := tmp_path / "site/extras-2.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: extras\nVersion: 2.0\n")
    points = "".join(f"{name} = extra_{name}:plugin\n" for name in SOURCES)
    (info / "entry_points.txt").write_text(f"[muster.plugins]\n{points}")
    for name, source in SOURCES.items():
        (info.parent / f"extra_{name}.py").write_text(source)
    monkeypatch.syspath_prepend(info.parent)
    yield
    for name in SOURCES:
        sys.modules.pop(f"extra_{name}", None)


@pytest.fixture
def muster(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("logging.basicConfig", lambda **_: None)

    def run(*words, status=0):
        monkeypatch.setattr(sys, "argv", ["muster", *words])
        with pytest.raises(SystemExit) as ended:
            cli.main()
        said = capsys.readouterr()
        assert ended.value.code == status, said.err
        return said.err if status else said.out

    return run


def listed(muster):
    return {row["name"]: row for row in json.loads(muster("plugin", "list", "--json"))}


def test_each_failure_is_named_and_harms_no_other_plugin(installed, muster):
    rows = listed(muster)
    taken = "MusterError: the plugin note already has a type called 'note'"
    assert {name: row["error"] for name, row in rows.items() if row["state"] != "on"} == {
        "missing": "ModuleNotFoundError: No module named 'no_such_module' "
        "(extra_missing.py, line 2)",
        "typo": "SyntaxError: invalid syntax (extra_typo.py, line 1)",
        "quits": "SystemExit: 3 (extra_quits.py, line 1)",
        "stray": "TypeError: 'a view' in views is not a live_objects.View",
        "square": "TypeError: Twin has size=300: give (width, height)",
        "dotted": "TypeError: Twin has version='1.0': count from 1",
        "aaa": taken,
        "note@extras": taken,
    }
    assert (rows["gauge"]["types"], rows["gauge"]["package"]) == (["gauge"], "extras")
    assert Profile().plugins.type("note").__name__ == "Note"


def test_a_plugin_is_switched_off_and_on(installed, muster):
    muster("plugin", "off", "gauge")
    assert listed(muster)["gauge"]["state"] == "off"
    assert Profile().plugins.type("gauge") is None
    muster("plugin", "on", "gauge")
    assert Profile().plugins.type("gauge")
    assert "does not load: SyntaxError" in muster("plugin", "on", "typo", status=1)
    assert "muster plugin list" in muster("plugin", "off", "nothing", status=1)


@pytest.mark.logs_errors
def test_a_handler_that_throws_is_named(installed, muster, tmp_path, caplog):
    (tmp_path / "a.gauge").write_text("1")
    said = muster("preview", "a.gauge", status=1)
    assert "The gauge plugin failed: ZeroDivisionError" in said
    assert "(extra_gauge.py, line 6)" in said
    matching = [each.label for each in Profile().plugins.sources("feed") if each.matches("-")]
    assert matching
    assert "The source Clumsy" in caplog.text


@pytest.mark.parametrize(
    ("name", "type", "title"),
    [
        ("KitList", "kit_list", "KitList"),
        ("deep/muster-task", "task", "TaskObject"),
        ("None", "none", "NoneObject"),
        ("class 2", "class_2", "Class2"),
        ("q-widget", "q_widget", "QWidgetObject"),
    ],
)
def test_any_sensible_name_makes_a_project_that_loads(muster, tmp_path, name, type, title):
    muster("plugin", "new", name)
    (model,) = (tmp_path / name).glob("*/model.py")
    exec(model.read_text(), names := {"__name__": "builtins"})
    assert (model.parent.name, names[title].type) == (f"muster_{type}", type)


def test_a_bad_name_or_a_folder_in_use_is_refused(muster, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/README.md").write_text("mine")
    for name, why in {
        "mine": "already exists",
        "mine/README.md/inside": "cannot be written",
        "chat": "already a plugin or type",
        "2fast": "starting with a letter",
        'a"b': "cannot name a plugin",
    }.items():
        assert why in muster("plugin", "new", name, status=1)
    assert [path.name for path in tmp_path.rglob("*")] == ["mine", "README.md"]


def test_a_fresh_repository_is_filled_but_nothing_is_replaced(muster, tmp_path, monkeypatch):
    for name in ("kit/.git", "kit/.venv", "mine"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "mine/.gitignore").write_text("mine")
    assert "already exists" in muster("plugin", "new", "mine", status=1)
    (tmp_path / "loop").symlink_to("loop")
    assert "cannot be written" in muster("plugin", "new", "loop", status=1)
    monkeypatch.chdir(tmp_path / "kit")
    muster("plugin", "new", ".")
    assert (tmp_path / "kit/muster_kit/model.py").exists()
