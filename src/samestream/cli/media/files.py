"""Sending files from the terminal, and saving those that came."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from samestream.cli.terminal.options import SEQ, connected
from samestream.cli.terminal.output import note
from samestream.core import limits
from samestream.core.api import turn
from samestream.core.media import attachments
from samestream.errors import MessageError, MessageTooLargeError, SamestreamError
from samestream.i18n import tell


def uploads(paths: Sequence[str], before: Sequence[turn.FileUpload] = ()) -> list[turn.FileUpload]:
    found = list(before)
    for path in map(os.path.expanduser, paths):
        try:
            with open(path, "rb") as file:
                found.append(turn.FileUpload(attachments.plain_name(path), file.read(limits.FILES_BYTES + 1)))
        except OSError as error:
            raise MessageError("message.unreadable", path=path, why=error.strerror) from error
        if limits.are_too_much([len(each.data) for each in found]):
            raise MessageTooLargeError("message.files")
    return found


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
