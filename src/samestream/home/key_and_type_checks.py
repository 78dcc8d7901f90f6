"""This module checks what was read from a file against a struct, with errors that name the key and the fix.

msgspec could do the checking, but its errors leave out the names of tables. No error here quotes a value, because the
value may be an API key that was pasted into the wrong place.
"""

import math
import re
from difflib import get_close_matches
from typing import Annotated, Any

from msgspec import Meta, inspect

from samestream.i18n import Phrase

# A key of this type names an environment variable.
Variable = Annotated[str, Meta(pattern=r"\A[A-Z_][A-Z0-9_]*\Z")]

# An unknown key is taken for a misspelling of a known one that is at least this similar.
MIN_SIMILARITY = 0.7


class InvalidValue(Exception):
    """The value of one key is wrong. Whoever reads the file turns this into an error that also names the file."""

    def __init__(self, key: str, code: str, /, **facts: object) -> None:
        self.key = key
        self.fix = Phrase(code, **facts)


def validate(value: Any, expected: inspect.Type, key: str, table_code: str = "config.table") -> Any:
    """Return the value with its texts trimmed and its choices in lower case, or raise `InvalidValue`.

    `key` is the dotted path to the value, and is empty for a whole file. `table_code` names the phrase that asks for a
    table, since TOML and YAML write one differently.
    """
    if isinstance(expected, inspect.UnionType):
        expected = _choose_option(expected, value)
    match expected, value:
        case inspect.StructType(fields=fields), dict():
            return _validate_table(value, fields, key, table_code)
        case inspect.DictType(value_type=value_type), dict():
            return {name: validate(item, value_type, f"{key}.{name}") for name, item in value.items()}
        case inspect.ListType(item_type=item_type), list():
            return [validate(item, item_type, key) for item in value]
        case inspect.StrType(max_length=int(max_length)), str() if len(value) > max_length:
            raise InvalidValue(key, "config.long", limit=max_length)
        case inspect.LiteralType(values=choices), str() if value.lower() in choices:
            return value.lower()
        case inspect.BoolType(), bool():
            return value
        # A text that has no pattern must still not be blank.
        case inspect.StrType(pattern=pattern), str() if re.match(pattern or ".", value.strip()):
            return value.strip()
        case (inspect.IntType(), int()) | (inspect.FloatType(), int() | float()) if _is_in_range(value, expected):
            return value
    raise _mismatch_error(expected, key, table_code)


def _choose_option(union: inspect.UnionType, value: Any) -> inspect.Type:
    """Return the member of a union to check the value against.

    None is never an option, since a key that has no value is left out. A union of two other types, such as an id that
    is a number or a text, has the text last.
    """
    options = [option for option in union.types if not isinstance(option, inspect.NoneType)]
    return options[-1] if isinstance(value, str) else options[0]


def _validate_table(
    table: dict[str, Any], fields: tuple[inspect.Field, ...], key: str, table_code: str
) -> dict[str, Any]:
    """Refuse unknown keys and then missing ones, and check the value of each of the others."""
    types = {field.name: field.type for field in fields}
    prefix = f"{key}." if key else ""
    unknown_names = table.keys() - types.keys()
    if unknown_names:
        raise _unknown_key_error(prefix, next(iter(unknown_names)), list(types))
    for field in fields:
        if field.required and field.name not in table:
            raise InvalidValue(prefix + field.name, "config.missing")
    return {name: validate(value, types[name], prefix + name, table_code) for name, value in table.items()}


def _is_in_range(value: float, number_type: Any) -> bool:
    """Say whether a number is within the bounds of its type. Each type has a lower bound, and may have an upper one."""
    # Python counts True and False as integers.
    if isinstance(value, bool):
        return False
    is_high_enough = value >= number_type.ge if number_type.gt is None else value > number_type.gt
    if not is_high_enough:
        return False
    if number_type.le is not None:
        return bool(value <= number_type.le)
    # With no upper bound, a number must still fit in 64 bits. Infinity is how one writes "no limit".
    return value < 2**63 or value == math.inf


def _unknown_key_error(prefix: str, name: str, known_names: list[str]) -> InvalidValue:
    """Suggest the key that was probably meant, or else list all that there are."""
    if name.lower() == "api_key":
        return InvalidValue(prefix + name, "config.key_here")
    similar_names = get_close_matches(name.lower(), known_names, n=1, cutoff=MIN_SIMILARITY)
    return InvalidValue(prefix + name, "config.unknown", known=", ".join(similar_names or known_names))


def _mismatch_error(expected: inspect.Type, key: str, table_code: str) -> InvalidValue:
    """Return an error that says what kind of value the key takes."""
    match expected:
        case inspect.LiteralType():
            return InvalidValue(key, "config.choice", choices=", ".join(f'"{choice}"' for choice in expected.values))
        case inspect.ListType():
            return InvalidValue(key, "config.list")
        case inspect.BoolType():
            return InvalidValue(key, "config.boolean")
        case inspect.StrType():
            # `Variable` is the only text that has a pattern.
            return InvalidValue(key, "config.variable" if expected.pattern else "config.text")
        case inspect.IntType():
            return InvalidValue(key, "config.whole", bounds=_format_bounds(expected))
        case inspect.FloatType():
            return InvalidValue(key, "config.number", bounds=_format_bounds(expected))
    return InvalidValue(key, table_code, key=key)


def _format_bounds(number_type: inspect.IntType | inspect.FloatType) -> str:
    lower = f">= {number_type.ge}" if number_type.gt is None else f"> {number_type.gt}"
    if number_type.le is None:
        return lower
    return f"{lower}, <= {number_type.le:.0f}"
