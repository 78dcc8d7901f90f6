"""This module loads a trust contract by the name of a preset, or from a YAML file.

A contract limits what a model may see, so anything that is wrong with its file is an error. Nothing is guessed.
"""

import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, inspect

from samestream.core.entries import Contract
from samestream.core.text import join_surrogates
from samestream.core.trust import contracts
from samestream.errors import ContractError
from samestream.home.disk import explain_file_errors, read_text
from samestream.home.key_and_type_checks import InvalidValue, validate

MAX_FILE_BYTES = 16_000
# The YAML parser takes seconds over thousands of nested brackets.
MAX_BRACKETS = 50

# Without quotes, these words are booleans or nulls, and what matches the pattern is a number.
KEYWORDS = {"true": True, "yes": True, "false": False, "no": False, "": None, "null": None, "~": None}
NUMBER_PATTERN = r"[-+]?[0-9]*\.?[0-9]+(e[-+]?[0-9]+)?"


class _ContractFile(Struct):
    """This describes the top level of a contract's file."""

    trust_contract: Contract


def load_contract(name_or_path: str | os.PathLike[str], folder: Path) -> Contract:
    """Return the preset of this name, or else the contract in this file. A relative path starts at `folder`."""
    if isinstance(name_or_path, str):
        scope = contracts.scope_named(name_or_path)
        if scope:
            return contracts.PRESETS[scope]
    path = folder / name_or_path
    # What follows a "~" may be impossible as a user's name. The path is then taken as it was written.
    with suppress(ValueError):
        path = folder / os.path.expanduser(name_or_path)
    if not os.path.isfile(path):
        raise ContractError("contract.unknown", given=str(name_or_path)[:200], path=path)
    with explain_file_errors(path):
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ContractError("contract.too_large", path=path, limit=MAX_FILE_BYTES)
    return _parse_contract(read_text(path) or "", path)


def require_within_scope(contract: Contract, where: object) -> None:
    """Refuse a contract that asks for more than its scope can have. The error says that it came from `where`."""
    excess_key = contracts.key_beyond_scope(contract)
    if excess_key:
        raise ContractError("contract.excess", path=where, key=excess_key, scope=contract.scope)


@lru_cache(maxsize=4)
def _parse_contract(text: str, path: Path) -> Contract:
    """Return the contract that a file's text describes. The path is only for errors."""
    import yaml  # It is slow to import, and seldom needed.

    try:
        if text.count("[") + text.count("{") > MAX_BRACKETS:
            raise InvalidValue("[ {", "contract.brackets", limit=MAX_BRACKETS)
        if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text, yaml.BaseLoader)):
            raise InvalidValue("*", "contract.alias")
        document = _read_node(yaml.compose(text, yaml.BaseLoader))
        document = _fill_from_preset(document)
        document = validate(document, inspect.type_info(_ContractFile), key="", table_code="contract.table")
        contract = msgspec.convert(document, _ContractFile).trust_contract
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        # Only some of YAML's errors know their place, and they count lines from 0.
        mark = getattr(error, "problem_mark", None)
        line = mark.line + 1 if mark else 1
        problem = getattr(error, "problem", None) or type(error).__name__
        raise ContractError("contract.syntax", path=path, line=line, why=problem) from None
    except InvalidValue as error:
        raise ContractError("contract.wrong", path=path, key=error.key, fix=error.fix) from None
    require_within_scope(contract, path)
    return contract


def _read_node(node: Any) -> Any:
    """Turn a node of the YAML tree into plain values.

    YAML's own rules are not used, because under them 045 is 37, and the last of two equal keys silently wins.
    """
    if node is None:
        return None
    if node.id == "sequence":
        return list(map(_read_node, node.value))
    if node.id == "mapping":
        return _read_mapping(node.value)
    return _read_scalar(join_surrogates(node.value), is_plain=not node.style)


def _read_mapping(pairs: list[tuple[Any, Any]]) -> dict[str, Any]:
    """Return the values by their keys in lower case. Refuse a key that is there twice."""
    names = [str(key_node.value).lower() for key_node, _ in pairs]
    for name in names:
        if names.count(name) > 1:
            raise InvalidValue(name, "contract.twice")
    mapping = {}
    for name, (_, value_node) in zip(names, pairs, strict=True):
        mapping[name] = _read_node(value_node)
    return mapping


def _read_scalar(text: str, *, is_plain: bool) -> str | float | None:
    """Return what a scalar means. One in quotes or in a block is not plain, and is always a text."""
    if not is_plain:
        return text
    if not re.fullmatch(NUMBER_PATTERN, text):
        return KEYWORDS.get(text.lower(), text)
    if "." in text or "e" in text:
        return float(text)
    return int(text)


def _fill_from_preset(document: Any) -> Any:
    """Give each term that the file leaves out the value that it has in the scope's preset.

    A key that is there with no value is not left out, so validation goes on to refuse it.
    """
    terms = document.get("trust_contract") if isinstance(document, dict) else None
    if not isinstance(terms, dict):
        raise InvalidValue("trust_contract", "contract.top")
    scope = contracts.scope_named(str(terms.get("scope")))
    if not scope:
        raise InvalidValue("trust_contract.scope", "config.choice", choices=", ".join(contracts.PRESETS))
    preset = msgspec.to_builtins(contracts.PRESETS[scope])
    permissions = terms.get("permissions", {})
    if isinstance(permissions, dict):
        permissions = _fill_permissions(permissions, preset["permissions"])
    return document | {"trust_contract": preset | terms | {"scope": scope, "permissions": permissions}}


def _fill_permissions(from_file: dict[str, Any], from_preset: dict[str, bool]) -> dict[str, Any]:
    """Merge the two. A file that withholds the past does not get private notes merely from its preset."""
    permissions = from_preset | from_file
    if "recall_private_notes" not in from_file and permissions["recall_past_projects"] is not True:
        permissions["recall_private_notes"] = False
    return permissions
