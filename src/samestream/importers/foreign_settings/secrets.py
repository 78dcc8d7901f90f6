"""This module finds the keys and tokens in another program's settings, and names the variables that will hold them."""

import re
from typing import NamedTuple

from samestream.importers.findings import Findings

# A setting refers to a variable as ${NAME} or as ${env:NAME}.
VARIABLE_REFERENCE = re.compile(r"\$\{(?:env:)?([A-Z_][A-Z0-9_]*)\}")
# A local server needs no key, and is given a word such as "none" in its place.
PLACEHOLDER_WORD = re.compile(r"[A-Za-z_-]{1,15}")


class NamedSecret(NamedTuple):
    """This holds a secret's variable and its value, which is empty if the source only refers to the variable."""

    variable: str
    value: str


def resolve_secret(findings: Findings, setting: object, default_variable: str) -> NamedSecret | None:
    """Return the secret that a setting holds or refers to, and remember its value. Return None if it has none.

    A secret that is written out in the setting gets a variable that is named after `default_variable`.
    """
    match setting:
        case {"source": "env", "id": str(variable)}:
            secret = _from_env(findings, variable)
        case str() if setting.strip():
            reference = VARIABLE_REFERENCE.fullmatch(setting)
            if reference:
                secret = _from_env(findings, reference[1])
            else:
                secret = _in_free_variable(findings, _as_variable_name(default_variable), setting.strip())
        case _:
            return None
    findings.note_secret(secret.value)
    return secret


def is_placeholder(setting: object) -> bool:
    return isinstance(setting, str) and bool(PLACEHOLDER_WORD.fullmatch(setting))


def _from_env(findings: Findings, variable: str) -> NamedSecret:
    return NamedSecret(variable, findings.env.get(variable, ""))


def _in_free_variable(findings: Findings, name: str, value: str) -> NamedSecret:
    """Put a value in the variable NAME, or in NAME_2 and so on if an earlier table has another value there."""
    variable = name
    number = 1
    while any(table.secrets.get(variable, value) != value for table in findings.tables.values()):
        number += 1
        variable = f"{name}_{number}"
    return NamedSecret(variable, value)


def _as_variable_name(name: str) -> str:
    return re.sub(r"[^A-Z0-9]|^\d", "_", name.upper())
