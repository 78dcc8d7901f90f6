"""Sending files from the terminal, and saving those that came."""

import os
import sys
from pathlib import Path

import click

from samestream.cli.terminal.connection import connected
from samestream.cli.terminal.options import SEQ
from samestream.cli.terminal.output import note
from samestream.core.api import turn
from samestream.core.media import attachments
from samestream.errors import SamestreamError
from samestream.i18n import tell


@click.command()
@click.argument("seq", type=SEQ, metavar="NUMBER")
@click.argument("path", type=click.Path(path_type=Path), default=".")
def save(seq: int, path: Path) -> None:
    """Save a file that came with a message or a reply. PATH is a new file, a folder, or - for stdout."""
    with connected() as connection:
        file = connection.call("GET", f"/v1/files/{seq}", turn.FileUpload)
    if str(path) == "-":
        sys.stdout.buffer.write(file.data)
        return
    path = path.expanduser()
    path = path / attachments.plain_name(file.name) if path.is_dir() else path
    if os.path.lexists(path):
        raise SamestreamError("attached.exists", path=path)
    with path.open("xb") as out:
        out.write(file.data)
    note(tell("setup.saved", path=path))
