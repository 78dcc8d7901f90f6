"""This module finds API keys and other secrets, and keeps them out of everything that is stored or sent."""

import os
import re
import tomllib
from collections.abc import Iterable
from functools import cache

import msgspec

from samestream.core.secrets.placeholders import KNOWN_PLACEHOLDER
from samestream.errors import FileError
from samestream.home.disk import explain_file_errors, read_text, write
from samestream.home.folder import Home
from samestream.home.keys import hide_keys

# These variables hold the passphrase of backups and the password of the PostgreSQL database.
PASSPHRASE_VARIABLE = "SAMESTREAM_PASSPHRASE"
DATABASE_PASSWORD_VARIABLE = "PGPASSWORD"

MIN_SECRET_CHARS = 16
MIN_SECRET_CHARS_WITH_DIGIT = 8

# A database's URL has its password either in "://user:PASSWORD@host" or in "password=PASSWORD".
_PASSWORD_IN_URL = r"(?:://[^/@:]*:(?=[^/@]*@)|password=)([^@&\n]+)"


class Secrets:
    """This holds the values of secrets.toml.

    A variable in the environment overrides the one of that name in the file.
    """

    def __init__(self, home: Home, names: Iterable[str] = ()) -> None:
        """Read the file. `names` are the variables that the config points to, whose values are redacted too."""
        self._home = home
        self._in_file = _read_secrets_file(home)
        in_environment = [os.environ.get(name, "") for name in (*names, *_well_known_variables())]
        in_ledger_url = re.findall(_PASSWORD_IN_URL, read_text(home.ledger_url_file) or "")
        values = {value.strip() for value in (*self._in_file.values(), *in_environment, *in_ledger_url)}
        # These are all the values that `redact_known` replaces, longest first.
        self.known_values = sorted(filter(looks_secret, values), key=len, reverse=True)

    @property
    def names(self) -> set[str]:
        """The variables that have a value, in the file or in the environment."""
        return {name for name in (*self._in_file, *os.environ) if self.get(name)}

    def get(self, name: str) -> str | None:
        """Return the value of a variable, or None if it is missing or blank."""
        return os.environ.get(name, "").strip() or self._in_file.get(name, "").strip() or None

    def is_in_file(self, name: str) -> bool:
        """Say whether secrets.toml has a value for the variable, whatever the environment has."""
        return bool(self._in_file.get(name, "").strip())

    def save(self, name: str, value: str) -> None:
        """Write a value to secrets.toml, keeping the file's comments. This object goes on with the old values."""
        import tomlkit  # Few commands need it, so start-up does not load it.

        with explain_file_errors(self._home.secrets):
            document = tomlkit.parse(read_text(self._home.secrets) or "")
            document[name] = value
            write(self._home.secrets, tomlkit.dumps(document))

    def redact(self, text: str) -> str:
        """Return the text with a placeholder in place of each known secret, and of each key that is recognised."""
        return hide_keys(self.redact_known(text))

    def redact_answer(self, text: str) -> str:
        """Redact what a model wrote. It is shown no password, so one in its example or its code is made up."""
        return hide_keys(self.redact_known(text), by_context=False)

    def redact_shown(self, shown: str, arguments: str) -> str:
        """Redact what the owner is shown of an order. What its stored arguments hold must not be hidden from them."""
        return self.redact_answer(shown) if hide_keys(arguments) != arguments else self.redact(shown)

    def redact_known(self, text: str) -> str:
        """Return the text with a placeholder in place of each known secret."""
        return redact_secrets(text, self.known_values)


def looks_secret(value: str) -> bool:
    """Say whether a value is long enough to be redacted as a secret.

    People give local servers a word such as "anything" for a key. That word must not vanish from their messages.
    """
    has_digit = any(character.isdigit() for character in value)
    if has_digit:
        return len(value) >= MIN_SECRET_CHARS_WITH_DIGIT
    return len(value) >= MIN_SECRET_CHARS


def _read_secrets_file(home: Home) -> dict[str, str]:
    try:
        table = tomllib.loads(read_text(home.secrets) or "")
        return msgspec.convert(table, dict[str, str])
    except (tomllib.TOMLDecodeError, msgspec.ValidationError):
        # The parser's error is dropped, because it may quote a secret.
        raise FileError("file.secrets", path=home.secrets) from None


@cache
def _well_known_variables() -> list[str]:
    """Return the variables of the environment that hold secrets even if the config does not name them."""
    return [
        name
        for name in os.environ
        if name.endswith("_API_KEY") or name in ("HF_TOKEN", PASSPHRASE_VARIABLE, DATABASE_PASSWORD_VARIABLE)
    ]


def redact_secrets(text: str, secrets: Iterable[str]) -> str:
    """Return the text with a placeholder for each secret. The longest goes first, in case it contains another."""
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, KNOWN_PLACEHOLDER)
    return text
