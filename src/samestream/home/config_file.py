"""This module reads config.toml, with errors that name the file, the key and the fix."""

import re
import tomllib
import zoneinfo
from difflib import get_close_matches
from functools import cache
from pathlib import Path

import msgspec
from msgspec import inspect

from samestream.errors import SamestreamError
from samestream.home.config import Config
from samestream.home.config_checks import check_config
from samestream.home.disk import read_text
from samestream.home.key_and_type_checks import InvalidValue, validate

# This finds all of `[trust]`, and the keys elsewhere that keep something from a cloud model.
_PRIVACY_PATTERN = r"^\W*trust\b|local_only|local=false"


def load_config(path: Path) -> Config:
    """Read and check the config. If there is no such file, every key has its default."""
    return parse_config(read_text(path) or "", path)


def parse_config(text: str, path: Path) -> Config:
    """Return the config that a file's text describes. The path is only for errors."""
    try:
        tables = validate(tomllib.loads(text), _config_type(), key="")
        config = msgspec.convert(tables, Config)
        check_config(config)
        if not config.timezone:
            return config
        return msgspec.structs.replace(config, timezone=_find_zone_name(config.timezone))
    except (ValueError, RecursionError) as error:
        # Besides TOML's own errors, these come from a number too long to read or from nesting that is too deep.
        raise SamestreamError("config.syntax", path=path, why=error) from error
    except InvalidValue as error:
        raise SamestreamError("config.wrong", path=path, key=error.key, fix=error.fix) from None


def may_narrow_trust(broken_text: str, good_text: str) -> bool:
    """Say whether a config that cannot be used has a line on trust or privacy that the last good one lacks.

    The resident usually goes on with the last good config. It must not if the owner may have meant to allow less.
    """
    return not _privacy_lines(broken_text) <= _privacy_lines(good_text)


def _privacy_lines(text: str) -> set[tuple[str, str]]:
    """Return each line on trust or privacy, with the heading of its table.

    The text may not be valid TOML, so it is read line by line. Comments, spaces and case are ignored.
    """
    lines = set()
    heading = ""
    for raw_line in text.splitlines():
        uncommented = raw_line.partition("#")[0]
        line = "".join(uncommented.split()).lower()
        if line.startswith("["):
            heading = line
        if line and re.search(_PRIVACY_PATTERN, f"{heading} {line}".strip()):
            lines.add((heading, line))
    return lines


@cache
def _config_type() -> inspect.Type:
    return inspect.type_info(Config)


def _find_zone_name(name: str) -> str:
    """Return the exact name of a time zone that was written in any case. Refuse an unknown one with a suggestion."""
    try:
        return zoneinfo.ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        # Listing all zones is slow, so it is done only when the name is not exact.
        zones_by_lower_name = {zone.lower(): zone for zone in zoneinfo.available_timezones()}
    if name.lower() in zones_by_lower_name:
        return zones_by_lower_name[name.lower()]
    similar_names = get_close_matches(name.lower(), zones_by_lower_name, n=1)
    example = zones_by_lower_name[similar_names[0]] if similar_names else "Europe/Berlin"
    raise InvalidValue("timezone", "config.timezone", example=example)
