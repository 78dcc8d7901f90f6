"""What a release freezes, read from the code. `release_fixture.py` records it, and `test_release.py` compares."""

import inspect
import json
import re
from unittest.mock import MagicMock

import click
import msgspec
from msgspec import inspect as types

import samestream
from samestream.cli.app import commands
from samestream.core.entries import AnyBody, Contract, Header
from samestream.custody.bundle import FORMAT
from samestream.home.config import Config
from samestream.ledger.schema import REVISION
from samestream.server.app import application
from support.paths import DOCS


def stored_types():
    """Each field's JSON schema, which leaves out the docstrings."""
    found = {}
    for name, schema in sorted(msgspec.json.schema_components([AnyBody, Header])[1].items()):
        required = schema.get("required", ())
        for field, kind in schema["properties"].items():
            found[f"{name}.{field}"] = kind | ({"required": True} if field in required else {})
    return {"revision": REVISION, "format": FORMAT, "fields": json.loads(msgspec.json.encode(found))}


def lost(then, now):
    """The stored fields that are gone or have changed other than by a new value, and new ones with no default."""

    def holds(old, new):
        if isinstance(old, dict) and isinstance(new, dict):
            grown = {"enum", "anyOf"}.intersection(old)
            same = old.keys() == new.keys() and all(holds(old[key], new[key]) for key in old.keys() - grown)
            return same and all(any(holds(x, y) for y in new[key]) for key in grown for x in old[key])
        return old == new

    owners = {name.partition(".")[0] for name in then}
    added = [name for name in now if name not in then and name.partition(".")[0] in owners]
    return [name for name in then if not holds(then[name], now.get(name))] + [
        name for name in added if "required" in now[name] or name.startswith("Header.")
    ]


def surface():
    """One fact a line. A later release may add lines, but none with `requires` about a thing that was there."""
    exports = [line for name in samestream.__all__ for line in _export(name, getattr(samestream, name))]
    keys = _typed("config", types.type_info(Config), " ")
    terms = _typed("contract", types.type_info(Contract), " ")
    terms = [line for line in terms if " requires " not in line]  # a file's preset fills in what it leaves out
    return {*exports, *_command("command samestream", commands), *keys, *terms, *_routes()}


def broken(then, now):
    """The facts by which something that was written against `then` could fail."""
    demands = {line for line in now - then if " requires " in line and line.partition(" requires ")[0] in then}
    return sorted({f"gone: {x}" for x in then - now if " requires " not in x} | {f"new: {x}" for x in demands})


def _routes():
    """Those that are served, and that the API's page has in its table."""
    page = (DOCS / "api.md").read_text(encoding="utf-8")
    public = set(re.findall(r"/v1/[\w/]+", " ".join(re.findall(r"(?m)^\| `[A-Z]+ /v1/[^|]*", page))))
    for route in application(MagicMock(), None, None)._app.routes:
        if (path := re.sub(r"{(\w+)}", lambda found: found[1].upper(), route.path)) in public:
            yield from (f"route {method} {path}" for method in route.methods - {"HEAD"})


def _export(name, thing):
    yield (path := f"python {name}")
    if not inspect.isclass(thing):
        yield from _signature(path, thing)
        return
    yield from (
        f"{path} derives from {x.__name__}"
        for x in thing.__mro__[1:]
        if x.__name__ in (*samestream.__all__, "Exception")
    )
    fields = getattr(types.type_info(thing), "fields", ())
    for field in fields:
        yield from _typed(f"{path}.{field.name}", field.type)
    example = thing("request.no_place") if issubclass(thing, Exception) else None
    yield from [f"{path}.code"] * hasattr(example, "code")
    for member, value in vars(thing).items():
        if member in ("__enter__", "__exit__") or not (member.startswith("_") or fields or example):
            yield f"{path}.{member}"
            yield from _signature(f"{path}.{member}", value) if callable(value) and member[0] != "_" else ()


def _signature(path, function):
    given = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    for place, each in enumerate(given, 1):
        yield from [f"{path} takes {each.name} by name"] * (each.kind != each.POSITIONAL_ONLY)
        yield from [f"{path} takes {each.name} as argument {place}"] * (each.kind != each.KEYWORD_ONLY)
        is_required = each.default is each.empty
        yield f"{path} requires {each.name}" if is_required else f"{path} has {each.name}={each.default!r} by default"


def _command(path, command):
    yield path
    for place, each in enumerate([each for each in command.params if isinstance(each, click.Argument)], 1):
        yield f"{path} takes argument {place}"
        yield from [f"{path} takes argument {place} many times"] * (each.nargs == -1)
        yield from [f"{path} requires argument {place}"] * each.required
        yield from (f"{path} takes argument {place} = {choice}" for choice in getattr(each.type, "choices", ()))
    for each in [each for each in command.params if isinstance(each, click.Option) and not each.hidden]:
        for flag in each.opts + each.secondary_opts:
            yield f"{path} takes {flag}" + " VALUE" * (not each.is_flag)
            yield from [f"{path} takes {flag} many times"] * each.multiple
            yield from [f"{path} requires {flag}"] * each.required
            yield from (f"{path} takes {flag} = {choice}" for choice in getattr(each.type, "choices", ()))
    for name, inner in getattr(command, "commands", {}).items():
        yield from () if inner.hidden else _command(f"{path} {name}", inner)


def _typed(path, kind, joint="."):
    match kind:
        case types.StructType(cls=cls) if cls.__name__ in samestream.__all__:
            yield f"{path}: {cls.__name__}"
        case types.StructType():
            yield path
            for field in kind.fields:
                yield from [f"{path} requires {field.encode_name}"] * field.required
                yield from _typed(f"{path}{joint}{field.encode_name}", field.type)
        case types.UnionType():
            for each in kind.types:
                is_unsayable = isinstance(each, types.NoneType) and path.startswith("config")  # TOML has no null
                yield from () if is_unsayable else _typed(path, each)
        case types.DictType():
            yield from _typed(f"{path}.NAME", kind.value_type)
        case types.CollectionType():
            yield from _typed(f"{path}[]", kind.item_type)
        case types.LiteralType():
            yield from (f"{path} = {json.dumps(value)}" for value in kind.values)
        case types.Metadata():
            yield from _typed(path, kind.type)
        case _:
            yield f"{path}: {type(kind).__name__.removesuffix('Type').lower()}"
