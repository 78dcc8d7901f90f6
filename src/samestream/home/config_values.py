"""This module writes out the config's values as lines of `dotted.key = value`, without any that could be a secret."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias
from urllib.parse import urlsplit

import msgspec

from samestream.home.config import Config

KeyPath: TypeAlias = tuple[str, ...]

HIDDEN = "[hidden]"
# These keys hold a program and its arguments, among which people put tokens.
_COMMAND_KEYS = ("command", "check", "undo")


def describe_config(config: Config) -> list[str]:
    """Return a line for each key that has a value."""
    values = flatten(msgspec.to_builtins(config))
    return [
        format_line(path, without_secrets(path, value)) for path, value in values.items() if value not in (None, {})
    ]


def describe_changes(old_tables: Mapping[str, Any], new_tables: Mapping[str, Any]) -> list[str]:
    """Return a diff of the values. The new ones are shown whole, since they are what the owner approves."""
    old = flatten(old_tables)
    new = flatten(new_tables)
    lines = []
    for path in changed_keys(old_tables, new_tables):
        if path in old:
            lines.append(f"- {format_line(path, without_secrets(path, old[path]))}")
        if path in new:
            lines.append(f"+ {format_line(path, new[path])}")
    return lines


def changed_keys(old_tables: Mapping[str, Any], new_tables: Mapping[str, Any]) -> list[KeyPath]:
    """Return the keys whose values differ. A table counts only if it comes or goes with nothing in it."""
    old = flatten(old_tables)
    new = flatten(new_tables)
    changed = [path for path in old | new if old.get(path) != new.get(path)]
    return [path for path in changed if not any(other != path and other[: len(path)] == path for other in changed)]


def flatten(tables: Mapping[str, Any]) -> dict[KeyPath, Any]:
    """Return each value by the path to it. An empty table is a value."""
    return dict(_walk(tables, ()))


def format_line(path: KeyPath, value: Any) -> str:
    names = [name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else json.dumps(name, ensure_ascii=False) for name in path]
    return f"{'.'.join(names)} = {json.dumps(value, ensure_ascii=False)}"


def without_secrets(path: KeyPath, value: Any) -> Any:
    """Return a valid config's value without the parts in which owners keep secrets that no `_env` key names."""
    if path[0] == "mcp" and path[2:3] == ("env",) and value != {}:
        return HIDDEN
    if path[-1] in _COMMAND_KEYS and isinstance(value, list) and value:
        program = HIDDEN if re.search(r"[\s=]", value[0]) else value[0]
        return [program, HIDDEN] if value[1:] else [program]
    if path[-1] == "url" and isinstance(value, str):
        return _scheme_and_host(value)
    return value


def _scheme_and_host(url: str) -> str:
    # A password that is not escaped can make a part of itself look like the host.
    if "@" in url:
        return f"{url.partition(':')[0]}://{HIDDEN}"
    try:
        parts = urlsplit(url)
    except ValueError:  # What cannot be taken apart is hidden whole.
        return HIDDEN
    return f"{parts.scheme}://{parts.netloc}/{HIDDEN}"


def _walk(table: Mapping[str, Any], path: KeyPath) -> Iterator[tuple[KeyPath, Any]]:
    for name, value in table.items():
        if isinstance(value, Mapping) and value:
            yield from _walk(value, (*path, name))
        else:
            yield (*path, name), value
