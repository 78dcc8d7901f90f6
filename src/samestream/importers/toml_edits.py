"""This module adds an import's tables to the text of config.toml, and takes them out again.

It edits the text rather than a parsed document, so that the owner's comments stay where they are. Nothing here writes
the file. Each function raises `SamestreamError` if its result would not be a valid config.
"""

import re
from collections.abc import Mapping

import tomlkit

from samestream.home.config_file import parse_config
from samestream.home.disk import read_text
from samestream.home.folder import Home

# This matches a line that is neither blank nor a comment.
SETTING_LINE = re.compile(r"(?m)^[ \t]*[^#\s].*\n?")


def config_with_tables(home: Home, tables: Mapping[str, Mapping[str, object]]) -> str:
    """Return the config's text with the tables added. They go at its end, so that no existing table is split."""
    text = read_text(home.config) or ""
    for name, keys in tables.items():
        if text:
            text = text.removesuffix("\n") + "\n\n"
        section, _, key = name.partition(".")
        text += tomlkit.dumps({section: {key: keys}})
    parse_config(text, home.config)
    return text


def config_without_table(home: Home, name: str) -> str:
    """Return the config's text without a table and its `env` table.

    Their comments stay, because those at the end of a table are most often about the next one.
    """
    blank_line = r"(?:^\n)?"
    header = rf"^\[{re.escape(name)}(?:\.env)?\].*\n?"
    lines_until_next_header = r"(?P<body>(?:(?!\n?[ \t]*\[).*\n?)*)"
    table = re.compile(blank_line + header + lines_until_next_header, re.MULTILINE)
    text = table.sub(lambda match: SETTING_LINE.sub("", match["body"]), read_text(home.config) or "")
    parse_config(text, home.config)
    return text
