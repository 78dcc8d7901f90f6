"""Changing config.toml as its owner would: the comments, the file's mode and its line endings stay."""

from collections.abc import Iterator
from contextlib import contextmanager

import tomlkit

from samestream.home.disk import explained, read_text, save
from samestream.home.folder import Home


@contextmanager
def editing_config(home: Home) -> Iterator[tomlkit.TOMLDocument]:
    yield (document := tomlkit.parse(read_text(home.config) or ""))
    with explained(home.config):
        save(home.config, tomlkit.dumps(document))
