"""What the manual shows of the API, compared with `surface.txt`, which holds all that it ever did.

python -m tests.api.surface            accepts additions, and names any break
python -m tests.api.surface --break    accepts breaks too: give each a row in CHANGELOG.md
"""

import ast
import inspect
import re
import sys
from functools import cache
from importlib import import_module
from pathlib import Path

import typer

from app.cli import build
from live_objects._front_end import Plugins

ROOT = Path(__file__).parents[2]
PINNED = Path(__file__).with_name("surface.txt")
PAGE = ROOT / "docs/scripts.md"
_MODULES = "live_objects", "live_objects.testing", "live_objects.wording", "ui.kit"
_CALL = r"(?<!class )\b(\w+)\("
_NOT_MEANT = {"Profile.plugins", "Team.flush", "Team.play", "Team.plugins"}  # words of other things
_INTERNALS = "architecture", "papers", "performance", "storage", "transport"


def current(page=None):
    """Each name that there is, with its signature, and those of them that the manual shows."""
    shown = dict(_commands(typer.main.get_command(build(["add", "preview", "feed", "stream"]))))
    shown |= {f"--json {of}: {key}": "a key" for of, *keys in _json_rows() for key in keys}
    modules, plugins = list(_MODULES), Plugins({})
    for kind in plugins.types():
        if kind.__module__.startswith("plugins."):
            modules.append(package := kind.__module__.rpartition(".")[0])
            shown |= _built_in(kind, package, plugins, page or PAGE.read_text("utf-8"))
    found = {}
    for module in modules:
        found |= (names := _exported(import_module(module)))
        code = _code_in_the_manual("kit" if module == "ui.kit" else "*")
        # A word anywhere in the manual's code counts, which errs on the side of keeping a name.
        words = {*re.findall(r"\w+", code), *(f"{n}()" for n in re.findall(_CALL, code))}
        shown |= {name: shape for name, shape in names.items() if name.split(".")[-1] in words}
    for name in _NOT_MEANT:
        shown.pop(f"live_objects.{name}", None)
    return found | shown, shown


def _exported(module):
    """Of a built-in type's package only the names: docs/scripts.md lists their members."""
    found, values = {}, {name: getattr(module, name) for name in getattr(module, "__all__", ())}
    for name, value in values.items():
        found[title := f"{module.__name__}.{name}"] = _shape(value)
        if inspect.isclass(value) and module.__name__ in _MODULES:
            parents = [each for each in value.__mro__[1:] if each in values.values()]
            members = _members(value, but_for=[base for each in parents for base in each.__mro__])
            found |= {f"{title}.{member}": shape for member, shape in members.items()}
            found[f"{title}()"] = _signature(value)
    return found


@cache
def _code_in_the_manual(page):
    pages = [path for path in ROOT.glob(f"docs/{page}.md") if path.stem not in _INTERNALS]
    prose = "".join(path.read_text("utf-8") for path in pages)
    examples = [path.read_text("utf-8") for path in ROOT.glob("examples/**/*.py")]
    return "\n".join([*re.findall(r"(?s)```.*?```|`.*?`", prose), *examples * (page == "*")])


def json_keys(of):
    """What docs/commands.md lists, for tests to compare with what is printed."""
    return next(set(keys) for name, *keys in _json_rows() if name == of)


def _json_rows():
    page = PAGE.with_name("commands.md").read_text("utf-8")
    table = page.partition("## JSON")[2].split("\n\n")[2]
    return [re.findall("`(.*?)`", line) for line in table.splitlines()[2:]]


def compare(pinned, found, shown):
    """The breaks, and the additions."""
    breaks, additions = [], [f"{name} :: {shown[name]}" for name in sorted(shown.keys() - pinned)]
    for name, was in pinned.items():
        if name not in found:
            breaks.append(f"{name} is gone. It was {was}")
        elif found[name] != was:
            change = f"{name}\n    was {was}\n    now {found[name]}"
            (additions if _only_grew(was, found[name]) else breaks).append(change)
    return breaks, additions


def read_pinned():
    return dict(line.split(" :: ", 1) for line in PINNED.read_text("utf-8").splitlines())


def _only_grew(was, now):
    """Whether it has only gained a setter, or optional parameters after those that it had."""
    if (was, now) == ("a value", "settable"):
        return True
    if not all(text.startswith(("def (", "async def (")) for text in (was, now)):
        return False
    old, new = (
        ast.parse(text.replace("def (", "def f(", 1) + ": 0").body[0] for text in (was, now)
    )
    args, kept = new.args, {each.arg for each in old.args.kwonlyargs}
    while len(args.args) > len(old.args.args) and args.defaults:
        del args.args[-1], args.defaults[-1]
    pairs = zip(args.kwonlyargs, args.kw_defaults, strict=True)
    pairs = [(arg, default) for arg, default in pairs if arg.arg in kept or default is None]
    args.kwonlyargs, args.kw_defaults = [arg for arg, _ in pairs], [each for _, each in pairs]
    args.kwarg = old.args.kwarg and args.kwarg
    return ast.dump(old) == ast.dump(new)


def _built_in(kind, package, plugins, page):
    """A type's formats and ports, and its rows of the tables in docs/scripts.md."""
    title = f"type {kind.type}"
    found = {title: "a type"}
    found |= {f"{title} --format {each.format}": "a format" for each in plugins.writers(kind.type)}
    found |= {f"{title} offers {port}": "a port" for port in kind._offers}
    found |= {f"{title} accepts {port}": "a port" for port in kind.accepts}
    for row in re.findall(r"(?m)^\| `.*", page.partition("## What is promised")[2]):
        first, *names = re.findall(r"`(\w+)`", row)
        if first == kind.type:
            owner, members = title, _members(kind)
        elif first[0].isupper() and names.pop(0) == kind.type:
            owner, members = f"{package}: {first}", _members(_class_named(first, package))
        else:
            continue
        for name in names:
            assert name in members, f"docs/scripts.md promises {owner}.{name}, which is not there"
            found[f"{owner}.{name}"] = members[name]
    return found


def _class_named(name, package):
    """Of those that a package's types use, which leaves out its views' classes."""
    for title, module in sorted(sys.modules.items()):
        ours = title.startswith(f"{package}.") and "view" not in title
        if ours and getattr(value := vars(module).get(name), "__module__", "") == title:
            return value
    raise AssertionError(f"docs/scripts.md promises {name}, which {package} lacks")


def _members(cls, but_for=()):
    """Its public methods, properties, fields and attributes, but none that a library gives it."""
    members = {}
    for base in reversed(cls.__mro__):
        if base.__module__.startswith(("live_objects", "plugins", "ui")) and base not in but_for:
            assigned = re.findall(r"self\.(\w+)(?=[\w., ]*(?::.*)? = )", inspect.getsource(base))
            members |= dict.fromkeys([*assigned, *inspect.get_annotations(base)], "a value")
            members |= {name: _shape(getattr(base, name)) for name in vars(base) if name[0] != "_"}
    return {name: shape for name, shape in members.items() if name[0] != "_"}


def _shape(value):
    if inspect.isfunction(value) or inspect.ismethod(value):
        return "async " * inspect.iscoroutinefunction(value) + _signature(value)
    settable = getattr(value, "fset", None) or type(value).__name__ == "Value"
    return "settable" if settable else "a value"


def _signature(function):
    """Without annotations, and with `...` for a default that is not a plain value."""

    def bare(each):
        plain = each.default is each.empty or isinstance(each.default, str | int | float | None)
        return each.replace(annotation=each.empty, default=each.default if plain else ...)

    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # it is made as a built-in class is
        return "def (*args)"
    return f"def {inspect.Signature([bare(each) for each in parameters if each.name != 'self'])}"


def _commands(command, title="muster"):
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    shape = (each.name + "=..." * (not each.required) for each in arguments)
    yield title, f"def ({', '.join(shape)})"
    for option in command.params:
        if option not in arguments and not option.hidden:
            takes = "a switch" if option.is_flag else "takes a value"
            for flag in (*option.opts, *option.secondary_opts):
                yield f"{title} {flag}", takes + ", required" * option.required
    for name, each in getattr(command, "commands", {}).items():
        yield from _commands(each, f"{title} {name}")


if __name__ == "__main__":
    found, shown = current()
    breaks, additions = compare(pinned := read_pinned(), found, shown)
    print(
        *(f"Added: {each}" for each in additions), *(f"BREAK: {each}" for each in breaks), sep="\n"
    )
    if breaks and sys.argv[1:] != ["--break"]:
        sys.exit("Nothing was accepted. If the breaks are meant, run it again with --break.")
    names = sorted((pinned.keys() & found.keys()) | shown.keys())
    PINNED.write_text("".join(f"{name} :: {found[name]}\n" for name in names), "utf-8")
