"""This module changes config.toml as its owner would, keeping its comments, its mode and its line endings."""

from collections.abc import Iterator
from contextlib import contextmanager

import tomlkit

from samestream.home.disk import explain_file_errors, read_text, save_keeping_format
from samestream.home.folder import Home


@contextmanager
def edit_config(home: Home) -> Iterator[tomlkit.TOMLDocument]:
    """Yield the config as a document to edit, and save it unless the block raises."""
    document = tomlkit.parse(read_text(home.config) or "")
    yield document
    with explain_file_errors(home.config):
        save_keeping_format(home.config, tomlkit.dumps(document))
