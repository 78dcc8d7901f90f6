"""A contract by a preset's name, or from a YAML file. Whatever is wrong with it is an error: nothing is guessed."""

import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, inspect

from samestream.core.entries import Contract
from samestream.core.text import paired
from samestream.core.trust import contracts
from samestream.errors import ContractError
from samestream.home.disk import explained, read_text
from samestream.home.validation import InvalidValue, checked

LARGEST = 16_000  # bytes
BRACKETS = 50  # the parser takes seconds over thousands
WORDS = {"true": True, "yes": True, "false": False, "no": False, "": None, "null": None, "~": None}


class _File(Struct):
    trust_contract: Contract


def load_contract(given: str | os.PathLike[str], folder: Path) -> Contract:
    """A relative path is taken from `folder`."""
    if isinstance(given, str) and (scope := contracts.scope_named(given)):
        return contracts.PRESETS[scope]
    path = folder / given
    with suppress(ValueError):  # no user has such a name
        path = folder / os.path.expanduser(given)
    if not os.path.isfile(path):
        raise ContractError("contract.unknown", given=str(given)[:200], path=path)
    with explained(path):
        if path.stat().st_size > LARGEST:
            raise ContractError("contract.too_large", path=path, limit=LARGEST)
    return _parsed(read_text(path) or "", path)


def demand_lawful(contract: Contract, where: object) -> None:
    if key := contracts.excess(contract):
        raise ContractError("contract.excess", path=where, key=key, scope=contract.scope)


@lru_cache(4)
def _parsed(text: str, path: Path) -> Contract:
    import yaml  # slow to import, and seldom needed

    try:
        if text.count("[") + text.count("{") > BRACKETS:
            raise InvalidValue("[ {", "contract.brackets", limit=BRACKETS)
        if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text, yaml.BaseLoader)):
            raise InvalidValue("*", "contract.alias")
        given = _filled(_value(yaml.compose(text, yaml.BaseLoader)))
        contract = msgspec.convert(checked(given, inspect.type_info(_File), "", "contract.table"), _File).trust_contract
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)
        why = getattr(error, "problem", None) or type(error).__name__
        raise ContractError("contract.syntax", path=path, line=mark.line + 1 if mark else 1, why=why) from None
    except InvalidValue as wrong:
        raise ContractError("contract.wrong", path=path, key=wrong.key, fix=wrong.fix) from None
    demand_lawful(contract, path)
    return contract


def _value(node: Any) -> Any:
    """Not by YAML's own rules, under which 045 is 37 and the last of two like keys silently wins."""
    if not node or node.id == "sequence":
        return node and list(map(_value, node.value))
    if node.id == "mapping":
        names = [str(key.value).lower() for key, _ in node.value]
        for name in [name for name in names if names.count(name) > 1]:
            raise InvalidValue(name, "contract.twice")
        return {name: _value(value) for name, (_, value) in zip(names, node.value, strict=True)}
    text = paired(node.value)
    if not node.style and re.fullmatch(r"[-+]?[0-9]*\.?[0-9]+(e[-+]?[0-9]+)?", text):
        return float(text) if "." in text or "e" in text else int(text)
    return text if node.style else WORDS.get(text.lower(), text)


def _filled(given: Any) -> Any:
    """What is left out is as in the scope's preset. A key with no value is not left out, and is refused."""
    if not isinstance(given, dict) or not isinstance(terms := given.get("trust_contract"), dict):
        raise InvalidValue("trust_contract", "contract.top")
    if not (scope := contracts.scope_named(str(terms.get("scope")))):
        raise InvalidValue("trust_contract.scope", "config.choice", choices=", ".join(contracts.PRESETS))
    preset = msgspec.to_builtins(contracts.PRESETS[scope])
    if isinstance(permissions := terms.get("permissions", {}), dict):
        permissions = preset["permissions"] | permissions
        if "recall_private_notes" not in terms.get("permissions", {}):
            permissions["recall_private_notes"] &= permissions["recall_past_projects"] is True
    return given | {"trust_contract": preset | terms | {"scope": scope, "permissions": permissions}}
