"""This module holds `samestream save`, which writes a file from the ledger to the disk."""

import os
import sys
from pathlib import Path

import click

from samestream.cli.terminal.connection import call_resident
from samestream.cli.terminal.options import number_argument
from samestream.cli.terminal.output import print_notice
from samestream.core.api.turn import FileUpload
from samestream.core.media.attachments import safe_file_name
from samestream.errors import SamestreamError
from samestream.i18n import tell


@click.command()
@number_argument
@click.argument("path", type=click.Path(path_type=Path), default=".")
def save(seq: int, path: Path) -> None:
    """Save a file that came with a message or a reply. PATH is a new file, a folder, or - for stdout."""
    attachment = call_resident("GET", f"/v1/files/{seq}", FileUpload)
    if str(path) == "-":
        sys.stdout.buffer.write(attachment.data)
        return

    path = path.expanduser()
    if path.is_dir():
        # Someone else may have chosen the name, so it must not be able to lead out of the folder.
        path = path / safe_file_name(attachment.name)
    # Unlike `exists`, `lexists` also sees a link that leads nowhere.
    if os.path.lexists(path):
        raise SamestreamError("attached.exists", path=path)
    with path.open("xb") as file:
        file.write(attachment.data)
    print_notice(tell("setup.saved", path=path))
