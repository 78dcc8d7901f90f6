"""Checking what was read from a file against a struct, with errors that name the key and the fix."""

import math
import re
from difflib import get_close_matches
from typing import Annotated, Any

from msgspec import Meta, inspect

from samestream.i18n import Phrase

Variable = Annotated[str, Meta(pattern=r"\A[A-Z_][A-Z0-9_]*\Z")]


class InvalidValue(Exception):
    def __init__(self, key: str, code: str, /, **facts: object) -> None:
        self.key, self.fix = key, Phrase(code, **facts)


def checked(value: Any, kind: inspect.Type, key: str, table: str = "config.table") -> Any:
    """msgspec's own errors leave out table names, so this walks the schema. No value is quoted: it may be a key."""
    if isinstance(kind, inspect.UnionType):
        options = [option for option in kind.types if not isinstance(option, inspect.NoneType)]
        kind = options[-1 if isinstance(value, str) else 0]  # an id is a number or a text
    match kind, value:
        case inspect.StructType(fields=fields), dict():
            known, under = {field.name: field.type for field in fields}, f"{key}." if key else ""
            for name in value.keys() - known.keys():
                if name.lower() == "api_key":
                    raise InvalidValue(under + name, "config.key_here")
                close = get_close_matches(name.lower(), known, n=1, cutoff=0.7)
                raise InvalidValue(under + name, "config.unknown", known=", ".join(close or known))
            for name in [field.name for field in fields if field.required and field.name not in value]:
                raise InvalidValue(under + name, "config.missing")
            return {name: checked(part, known[name], under + name, table) for name, part in value.items()}
        case inspect.DictType(value_type=each), dict():
            return {name: checked(part, each, f"{key}.{name}") for name, part in value.items()}
        case inspect.ListType(item_type=each), list():
            return [checked(part, each, key) for part in value]
        case inspect.StrType(max_length=int(longest)), str() if len(value) > longest:
            raise InvalidValue(key, "config.long", limit=longest)
        case inspect.LiteralType(values=choices), str() if value.lower() in choices:
            return value.lower()
        case inspect.BoolType(), bool():
            return value
        case inspect.StrType(), str() if re.match(kind.pattern or ".", value.strip()):
            return value.strip()
        case (inspect.IntType(), int()) | (inspect.FloatType(), int() | float()) if _in_range(value, kind):
            return value
    raise _expected(kind, key, table)


def _in_range(value: float, kind: Any) -> bool:
    low = value > kind.gt if kind.gt is not None else value >= kind.ge
    return (
        not isinstance(value, bool)
        and low
        and (value < 2**63 or value == math.inf if kind.le is None else value <= kind.le)
    )


def _expected(kind: inspect.Type, key: str, table: str) -> InvalidValue:
    match kind:
        case inspect.LiteralType():
            return InvalidValue(key, "config.choice", choices=", ".join(f'"{choice}"' for choice in kind.values))
        case inspect.ListType():
            return InvalidValue(key, "config.list")
        case inspect.BoolType():
            return InvalidValue(key, "config.boolean")
        case inspect.StrType():
            return InvalidValue(key, "config.variable" if kind.pattern else "config.text")
        case inspect.IntType() | inspect.FloatType():
            low = f"> {kind.gt}" if kind.gt is not None else f">= {kind.ge}"
            bounds = low if kind.le is None else f"{low}, <= {kind.le:.0f}"
            return InvalidValue(
                key, "config.whole" if isinstance(kind, inspect.IntType) else "config.number", bounds=bounds
            )
    return InvalidValue(key, table, key=key)
