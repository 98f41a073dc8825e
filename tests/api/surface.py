"""What scripts and plugins depend on, read from the source and compared with `surface.txt`.

    python -m tests.api.surface            accepts additions, and names any break
    python -m tests.api.surface --break    accepts breaks too

It covers `live_objects`, its test kit, the command line, and as much of the built-in types as the
tables in docs/scripts.md promise.
"""

import ast
import inspect
import re
import sys
from functools import cache
from pathlib import Path

import typer

import live_objects
from app.cli import build
from live_objects import testing
from live_objects._front_end import Plugins

PINNED = Path(__file__).with_name("surface.txt")
PAGE = Path(__file__).parents[2] / "docs/scripts.md"
_MADE_BY_MUSTER = {
    *("Attributes", "Blobs", "LiveObject", "Notices", "Presence", "Sharing", "Team"),
    *("Change", "Finding", "Hit", "Invite", "Link", "Member", "ObjectInfo", "Packet", "Peer"),
    *("Placement", "Record", "Site", "SiteLink", "Step", "TeamInfo", "TeamStatus", "Version"),
}
_FUNCTIONS = ast.FunctionDef, ast.AsyncFunctionDef


def current(page=None):
    """Each public name, and what it is."""
    rows = _table_rows(page or PAGE.read_text("utf-8"))
    found = dict(_commands(typer.main.get_command(build(["add", "preview", "feed", "stream"]))))
    for module in (live_objects, testing):
        for name in module.__all__:
            found.update(_describe(f"{module.__name__}.{name}", getattr(module, name)))
    for of, *keys in _json_rows():
        found.update({f"--json {of}: {key}": "a key" for key in keys})
    plugins = Plugins({})
    for kind in plugins.types():
        if kind.__module__.startswith("plugins."):
            found.update(_built_in(kind, plugins, rows))
    return found


def json_keys(of):
    """What docs/commands.md lists, for tests to compare with what is printed."""
    return next(set(keys) for name, *keys in _json_rows() if name == of)


def _json_rows():
    page = PAGE.with_name("commands.md").read_text("utf-8")
    table = page.partition("## JSON")[2].split("\n\n")[2]
    return [re.findall("`(.*?)`", line) for line in table.splitlines()[2:]]


def compare(pinned, found):
    """The breaks, and the additions."""
    breaks, additions = [], [f"{name} :: {found[name]}" for name in sorted(found.keys() - pinned)]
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
    """Whether a function has only gained optional parameters, after those that it had."""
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
    return ast.dump(old) == ast.dump(new)


def _table_rows(page):
    """The names in each row of the tables of promised members."""
    lines = page.partition("## What is promised")[2].splitlines()
    return [re.findall(r"`(\w+)`", line) for line in lines if line.startswith("| `")]


def _built_in(kind, plugins, rows):
    title, package = f"type {kind.type}", sys.modules[kind.__module__.rpartition(".")[0]]
    yield title, "a type"
    for writer in plugins.writers(kind.type):
        yield f"{title} --format {writer.format}", "a format"
    yield from ((f"{title} offers {port}", "a port") for port in kind._offers)
    yield from ((f"{title} accepts {port}", "a port") for port in kind.accepts)
    for name in getattr(package, "__all__", ()):
        value, exported = getattr(package, name), f"{package.__name__}.{name}"
        yield from (
            _describe(exported, value) if inspect.isfunction(value) else [(exported, "a name")]
        )
    for first, *names in rows:
        if first == kind.type:
            yield from _promised(title, kind, names)
        elif first[0].isupper() and names[0] == kind.type:
            value = _class_named(first, package)
            yield from _promised(f"{package.__name__}: {first}", value, names[1:])


def _promised(title, cls, names):
    members = dict(_members(cls, "plugins."))
    for name in names:
        assert name in members, f"docs/scripts.md promises {title}.{name}, which is not there"
        yield from ((f"{title}.{n}", members[n]) for n in (name, f"{name}=") if n in members)


def _class_named(name, package):
    """As its package or model knows it, or else the module that a model's own classes come from."""
    near = [package, *(sys.modules[kind.__module__] for kind in package.plugin.types)]
    near += [inspect.getmodule(v) for m in near for v in vars(m).values() if inspect.isclass(v)]
    for found in (getattr(module, name, None) for module in near):
        if inspect.isclass(found) and found.__module__.startswith(f"{package.__name__}."):
            return found
    raise AssertionError(f"docs/scripts.md promises {name}, which {package.__name__} lacks")


def _describe(title, value):
    if inspect.isfunction(value):
        yield title, _signature(_definition(inspect.unwrap(value)))
    elif inspect.isclass(value):
        public = [base for base in value.__mro__[1:-1] if _is_public(base)]
        bases = [b.__name__ for b in public if not any(b in c.__mro__[1:] for c in public)]
        yield title, f"class({', '.join(bases)})"
        for name, text in _members(value, "live_objects."):
            if name != "__init__" or not any(c.__name__ in _MADE_BY_MUSTER for c in value.__mro__):
                yield f"{title}.{name}", text
    else:
        yield title, repr(value)


def _is_public(cls):
    ours = cls.__module__.startswith("live_objects")
    return cls.__name__ in live_objects.__all__ if ours else cls.__module__ != "typing"


def _members(cls, package):
    """Its own, and those that it inherits from private classes."""
    members = {}
    for base in reversed(cls.__mro__):
        private = not base.__module__.startswith("live_objects") or not _is_public(base)
        if base.__module__.startswith(package) and (base is cls or private):
            members.update(_declared(base))
    return [(name, text) for name, text in members.items() if not re.match("_[^_]", name)]


def _declared(cls):
    members, fields = {}, []
    is_record = any(hasattr(cls, f"_{n}") for n in ("fields", "_dataclass_fields__"))
    for node in _definition(cls).body:
        match node:
            case ast.AnnAssign(annotation=ast.Name(id="KW_ONLY")):
                fields.append("*")
            case ast.AnnAssign(target=ast.Name(id=name)):
                members[name] = ast.unparse(node.annotation)
                if is_record and not name.startswith("_"):
                    fields.append(name + ("=..." if node.value else ""))
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Call(func=ast.Name(id=made))):
                members[name] = made
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                marks = {ast.unparse(each).rpartition(".")[2] for each in node.decorator_list}
                if "setter" in marks:
                    members[f"{node.name}="] = "settable"
                elif marks & {"property", "cached_property"}:
                    members[node.name] = ast.unparse(node.returns)
                elif node.name not in ("__repr__", "__post_init__", "__set__", "__set_name__"):
                    members[node.name] = _signature(node)
                if node.name in ("__init__", "opened"):
                    members = dict.fromkeys(_attributes(node), "an attribute") | members
    if fields and cls.__module__.startswith("live_objects"):
        named_only = getattr(getattr(cls, "__init__", None), "__code__", None)
        stars = ["*"] * bool(named_only and named_only.co_argcount == 1)
        members["__init__"] = f"def ({', '.join([*stars, *fields])})"
    return members


def _attributes(function):
    for node in ast.walk(function):
        match node:
            case ast.Attribute(value=ast.Name(id="self"), ctx=ast.Store()):
                yield node.attr


def _signature(node):
    arguments = re.sub(r"^(self|cls)(, /)?(, |$)", "", ast.unparse(node.args))
    returns = f" -> {ast.unparse(node.returns)}" if node.returns else ""
    return f"{'async ' * isinstance(node, ast.AsyncFunctionDef)}def ({arguments}){returns}"


def _definition(value):
    tree = _tree(sys.modules[value.__module__].__file__)
    kinds = (ast.ClassDef, *_FUNCTIONS)
    return [n for n in tree.body if isinstance(n, kinds) and n.name == value.__name__][-1]


@cache
def _tree(path):
    return ast.parse(Path(path).read_text("utf-8"))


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
    found = current()
    pinned = read_pinned() if PINNED.exists() else {}
    breaks, additions = compare(pinned, found)
    print(
        *(f"Added: {each}" for each in additions), *(f"BREAK: {each}" for each in breaks), sep="\n"
    )
    if breaks and sys.argv[1:] != ["--break"]:
        sys.exit("Nothing was accepted. If the breaks are meant, run it again with --break.")
    PINNED.write_text("".join(f"{name} :: {found[name]}\n" for name in sorted(found)), "utf-8")
