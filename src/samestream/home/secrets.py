"""API keys: where they come from, and keeping them out of all that is stored or sent."""

import os
import re
import tomllib
from collections.abc import Iterable
from functools import cache

import msgspec

from samestream.core.text import scrubbed
from samestream.errors import FileError
from samestream.home.disk import explained, read_text, write
from samestream.home.folder import Home

PASSPHRASE, PASSWORD = "SAMESTREAM_PASSPHRASE", "PGPASSWORD"  # of backups, and of the database


def looks_secret(value: str) -> bool:
    """Local servers are given words such as "anything" for a key, and those must stay words."""
    return len(value) >= (8 if any(map(str.isdigit, value)) else 16)


@cache
def _usual_names() -> list[str]:
    return [name for name in os.environ if name.endswith("_API_KEY") or name in ("HF_TOKEN", PASSPHRASE, PASSWORD)]


class Secrets:
    """The secrets file, overridden by the environment. `names` are the variables that the config points to."""

    def __init__(self, home: Home, names: Iterable[str] = ()) -> None:
        self._home = home
        try:
            self._filed = msgspec.convert(tomllib.loads(read_text(home.secrets) or ""), dict[str, str])
        except (tomllib.TOMLDecodeError, msgspec.ValidationError):
            raise FileError("file.secrets", path=home.secrets) from None  # the cause may quote a secret
        given = [os.environ.get(name, "") for name in (*names, *_usual_names())]
        given += re.findall(r"(?:://[^/@:]*:(?=[^/@]*@)|password=)([^@&\n]+)", read_text(home.place) or "")
        values = {value.strip() for value in (*self._filed.values(), *given)}
        self.hidden = sorted(filter(looks_secret, values), key=len, reverse=True)

    def get(self, name: str) -> str | None:
        return os.environ.get(name, "").strip() or self._filed.get(name, "").strip() or None

    def is_filed(self, name: str) -> bool:
        return bool(self._filed.get(name, "").strip())

    def keep(self, name: str, value: str) -> None:
        import tomlkit

        with explained(self._home.secrets):
            (filed := tomlkit.parse(read_text(self._home.secrets) or ""))[name] = value
            write(self._home.secrets, tomlkit.dumps(filed))

    def scrub(self, text: str) -> str:
        return scrubbed(text, self.hidden)
