"""This module works out what config.toml would be with some keys changed. All its other bytes stay as they are."""

import codecs
import tomllib
from collections.abc import Mapping, MutableMapping
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any, NamedTuple

from samestream.errors import RequestError, SamestreamError
from samestream.home import config_values
from samestream.home.config import Config
from samestream.home.config_file import parse_config
from samestream.home.config_values import KeyPath
from samestream.home.contract_files import load_contract

MAX_CHANGES = 50
MAX_KEY_CHARS = 200
# The resident reads these tables only when it starts.
RESTART_TABLES = ("server", "ledger")


class ConfigProposal(NamedTuple):
    """This holds a config that has been checked, and how it differs from the present one."""

    content: bytes
    config: Config
    diff: list[str]


def propose(old_content: bytes, changes: Mapping[str, Any], path: Path) -> ConfigProposal:
    """Return the file with each dotted key set to its value, or removed for None. Refuse what would not be valid."""
    try:
        old_text = old_content.decode("utf-8-sig")
        # The values of a faulty file are never shown, as one may be a key that was pasted into the wrong place.
        parse_config(old_text, path)
    except (UnicodeDecodeError, SamestreamError) as error:
        why = error if isinstance(error, SamestreamError) else "UTF-8"
        raise RequestError("request.config_faulty", why=why) from error

    values = _read_changes(changes)
    old_tables = tomllib.loads(old_text)
    new_tables = tomllib.loads(old_text)
    _apply(new_tables, values)
    changed_keys = config_values.changed_keys(old_tables, new_tables)
    if not changed_keys:
        raise RequestError("request.config_same")
    if ("ledger", "url") in changed_keys:
        raise RequestError("request.config_ledger")

    new_text = _edit(old_text, values, new_tables)
    try:
        config = parse_config(new_text, path)
        if ("trust", "default") in changed_keys:
            load_contract(config.trust.default, path.parent)
    except SamestreamError as error:
        raise RequestError("request.config_invalid", why=error) from error
    byte_order_mark = codecs.BOM_UTF8 if old_content.startswith(codecs.BOM_UTF8) else b""
    diff = config_values.describe_changes(old_tables, tomllib.loads(new_text))
    return ConfigProposal(byte_order_mark + new_text.encode(), config, diff)


def needs_restart(old_content: bytes, new_content: bytes) -> bool:
    """Say whether two valid files differ in what the resident reads only when it starts."""
    old, new = (tomllib.loads(content.decode("utf-8-sig")) for content in (old_content, new_content))
    return any(old.get(table) != new.get(table) for table in RESTART_TABLES)


def _read_changes(changes: Mapping[str, Any]) -> dict[KeyPath, Any]:
    """Return each new value by its path. A table that is given adds its keys to those that are there."""
    values = {(*_read_key(path[0]), *path[1:]): value for path, value in config_values.flatten(changes).items()}
    if len(values) > MAX_CHANGES:
        raise RequestError("request.config_many", limit=MAX_CHANGES)
    for path, value in values.items():
        # A model that copies a value back from what it was shown would overwrite the secret.
        if any(mark in str(value) for mark in (config_values.HIDDEN, "[secret]", "[secret: ")):
            raise RequestError("request.config_secret", key=".".join(path)[:MAX_KEY_CHARS])
    return values


def _read_key(key: str) -> KeyPath:
    """Split a dotted key as TOML does, so that a name in quotes may hold a dot."""
    try:
        if len(key) > MAX_KEY_CHARS or not key.isprintable() or "=" in key:
            raise ValueError(key)
        (path,) = config_values.flatten(tomllib.loads(f"{key} = 0"))
    except ValueError as error:
        raise RequestError("request.config_key", key=key[:MAX_KEY_CHARS]) from error
    return path


def _apply(tables: MutableMapping[str, Any], values: Mapping[KeyPath, Any]) -> None:
    """Make the changes, alike in plain tables and in a document that keeps its layout."""
    for path, value in values.items():
        table = tables
        names = list(path)
        while len(names) > 1 and isinstance(table.get(names[0]), MutableMapping):
            table = table[names.pop(0)]
        name, *inner_names = names
        if value is None:
            if not inner_names and name in table:
                del table[name]
        elif value != {} or inner_names or not isinstance(table.get(name), MutableMapping):
            nested_value = value
            for inner_name in reversed(inner_names):
                nested_value = {inner_name: nested_value}
            table[name] = nested_value


def _edit(old_text: str, values: Mapping[KeyPath, Any], expected: Mapping[str, Any]) -> str:
    """Return the text with the changes made. Refuse unless it then holds just the values that the owner is shown."""
    import tomlkit  # Start-up does not load it.

    try:
        document = tomlkit.parse(old_text.replace("\r\n", "\n"))
        _apply(document, values)
        new_text = _with_old_bytes(old_text, tomlkit.dumps(document))
        new_values = config_values.flatten(tomllib.loads(new_text))
    except (ValueError, TypeError, tomlkit.exceptions.TOMLKitError) as error:
        raise RequestError("request.config_layout") from error
    # A table with no heading of its own goes with its last key, which changes nothing.
    expected_values = config_values.flatten(expected)
    if any(expected_values.get(path, {}) != new_values.get(path, {}) for path in expected_values | new_values):
        raise RequestError("request.config_layout")
    return new_text


def _with_old_bytes(old_text: str, new_text: str) -> str:
    """Give each unchanged line its old ending, and put back the comment lines that went with a removed table."""
    old_lines = _split_lines(old_text)
    new_lines = _split_lines(new_text)
    line_end = "\r\n" if old_lines and old_lines[0].endswith("\r\n") else "\n"
    matcher = SequenceMatcher(None, [line.replace("\r\n", "\n") for line in old_lines], new_lines, autojunk=False)
    lines = []
    for operation, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if operation == "equal":
            lines += old_lines[old_start:old_end]
            continue
        added = [line.replace("\n", line_end) for line in new_lines[new_start:new_end]]
        comments = [line for line in old_lines[old_start:old_end] if line.lstrip().startswith("#")]
        lines += [comment for comment in comments if not any(comment.strip() == line.strip() for line in new_lines)]
        lines += added
    # What was the last line may have had no ending.
    return "".join([*(line if line.endswith("\n") else line + line_end for line in lines[:-1]), *lines[-1:]])


def _split_lines(text: str) -> list[str]:
    """Split a text after each line feed, and at none of the other characters that Python takes for a break."""
    *whole_lines, rest = text.split("\n")
    return [*(f"{line}\n" for line in whole_lines), *filter(None, [rest])]
