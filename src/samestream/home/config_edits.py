"""This module changes config.toml as its owner would, keeping its comments, its mode and its line endings."""

from collections.abc import Iterator
from contextlib import contextmanager

import tomlkit

from samestream.home.disk import explained, read_text, save
from samestream.home.folder import Home


@contextmanager
def editing_config(home: Home) -> Iterator[tomlkit.TOMLDocument]:
    """Yield the config as a document to edit, and save it unless the block raises."""
    document = tomlkit.parse(read_text(home.config) or "")
    yield document
    with explained(home.config):
        save(home.config, tomlkit.dumps(document))
