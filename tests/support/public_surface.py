"""Reads from the code what a release freezes. `release_fixture.py` records it, and `test_release.py` compares."""

import inspect
import json
import re

import click
import msgspec
from msgspec import inspect as types

import samestream
from samestream.cli.app import commands
from samestream.core.entries import AnyBody, Contract, Header
from samestream.custody.backup_format import FORMAT
from samestream.home.config import Config
from samestream.ledger.schema import REVISION
from samestream.server.app import ROUTES
from samestream.server.route_table import Access


def stored_types():
    """Return the JSON schema of each stored field. Docstrings are no part of it."""
    found = {}
    for name, schema in sorted(msgspec.json.schema_components([AnyBody, Header])[1].items()):
        required = schema.get("required", ())
        for field, kind in schema["properties"].items():
            found[f"{name}.{field}"] = kind | ({"required": True} if field in required else {})
    return {"revision": REVISION, "format": FORMAT, "fields": json.loads(msgspec.json.encode(found))}


def lost(then, now):
    """Return the stored fields that would keep an old ledger from being read.

    Those are the fields that are gone or have changed other than by a new value, and new ones with no default.
    """

    def holds(old, new):
        """Tell whether the new schema accepts all that the old one did."""
        if isinstance(old, dict) and isinstance(new, dict):
            grown = {"enum", "anyOf"}.intersection(old)
            same = old.keys() == new.keys() and all(holds(old[key], new[key]) for key in old.keys() - grown)
            return same and all(any(holds(x, y) for y in new[key]) for key in grown for x in old[key])
        return old == new

    owners = {name.partition(".")[0] for name in then}
    added = [name for name in now if name not in then and name.partition(".")[0] in owners]
    changed = [name for name in then if not holds(then[name], now.get(name))]
    demanded = [name for name in added if "required" in now[name] or name.startswith("Header.")]
    return changed + demanded


def surface():
    """Return the public surface, as one fact a line.

    A later release may add lines, but none with `requires` about a thing that was there.
    """
    exports = [line for name in samestream.__all__ for line in _export(name, getattr(samestream, name))]
    keys = _typed("config", types.type_info(Config), " ")
    terms = _typed("contract", types.type_info(Contract), " ")
    terms = [line for line in terms if " requires " not in line]  # a file's preset fills in what it leaves out
    return {*exports, *_command("command samestream", commands), *keys, *terms, *_routes()}


def broken(then, now):
    """Return the facts by which something that was written against `then` could fail."""
    demands = {line for line in now - then if " requires " in line and line.partition(" requires ")[0] in then}
    return sorted({f"gone: {x}" for x in then - now if " requires " not in x} | {f"new: {x}" for x in demands})


def _routes():
    """Yield the routes that are declared public. Those of limited devices are facts of their own."""
    for route in ROUTES:
        if route.is_public:
            path = re.sub(r"{(\w+)(:\w+)?}", lambda found: found[1].upper(), route.path)
            caller = " for a limited device" if route.access is Access.LIMITED else ""
            yield f"route {route.method} {path}{caller}"


def _export(name, thing):
    """Yield the facts of one name that the package exports."""
    path = f"python {name}"
    yield path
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
    if hasattr(example, "code"):
        yield f"{path}.code"
    for member, value in vars(thing).items():
        if member in ("__enter__", "__exit__") or not (member.startswith("_") or fields or example):
            yield f"{path}.{member}"
            if callable(value) and not member.startswith("_"):
                yield from _signature(f"{path}.{member}", value)


def _signature(path, function):
    """Yield the ways in which a function takes each of its parameters."""
    given = [parameter for parameter in inspect.signature(function).parameters.values() if parameter.name != "self"]
    for place, parameter in enumerate(given, 1):
        if parameter.kind != parameter.POSITIONAL_ONLY:
            yield f"{path} takes {parameter.name} by name"
        if parameter.kind != parameter.KEYWORD_ONLY:
            yield f"{path} takes {parameter.name} as argument {place}"
        if parameter.default is parameter.empty:
            yield f"{path} requires {parameter.name}"
        else:
            yield f"{path} has {parameter.name}={parameter.default!r} by default"


def _command(path, command):
    """Yield the arguments and options of a command, and of those beneath it."""
    yield path
    arguments = [parameter for parameter in command.params if isinstance(parameter, click.Argument)]
    for place, argument in enumerate(arguments, 1):
        yield f"{path} takes argument {place}"
        if argument.nargs == -1:
            yield f"{path} takes argument {place} many times"
        if argument.required:
            yield f"{path} requires argument {place}"
        for choice in getattr(argument.type, "choices", ()):
            yield f"{path} takes argument {place} = {choice}"
    options = [
        parameter for parameter in command.params if isinstance(parameter, click.Option) and not parameter.hidden
    ]
    for option in options:
        for flag in option.opts + option.secondary_opts:
            yield f"{path} takes {flag}" if option.is_flag else f"{path} takes {flag} VALUE"
            if option.multiple:
                yield f"{path} takes {flag} many times"
            if option.required:
                yield f"{path} requires {flag}"
            for choice in getattr(option.type, "choices", ()):
                yield f"{path} takes {flag} = {choice}"
    for name, inner in getattr(command, "commands", {}).items():
        if not inner.hidden:
            yield from _command(f"{path} {name}", inner)


def _typed(path, kind, joint="."):
    """Yield the fields, types and allowed values beneath a msgspec type."""
    match kind:
        case types.StructType(cls=cls) if cls.__name__ in samestream.__all__:
            yield f"{path}: {cls.__name__}"
        case types.StructType():
            yield path
            for field in kind.fields:
                if field.required:
                    yield f"{path} requires {field.encode_name}"
                yield from _typed(f"{path}{joint}{field.encode_name}", field.type)
        case types.UnionType():
            for member in kind.types:
                # TOML has no null, so a config cannot say it.
                is_unsayable = isinstance(member, types.NoneType) and path.startswith("config")
                if not is_unsayable:
                    yield from _typed(path, member)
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
