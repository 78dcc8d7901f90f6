"""Importing, undoing an import, and distilling. All of a source is checked before any of it is sent."""

import re
import sys

import click

from samestream.cli.terminal.confirmations import yes
from samestream.home.folder import Home
from samestream.i18n import tell


@click.command("import")
@click.argument("path", metavar="PATH | --undo [SEQ]", required=False)
@click.option("--secrets", is_flag=True, help="Copy its keys and tokens into secrets.toml without asking.")
@click.option("--undo", is_flag=True, help="Take back import SEQ, or the last.")
@yes
def import_(path: str | None, secrets: bool, undo: bool, yes: bool) -> None:
    """Move in from another agent. It shows what it found first.

    PATH is the home of OpenClaw, Hermes, nanobot, kin or DSH, or a ChatGPT or Claude export, zipped or not. JSON Lines
    of {id, at, speaker, text} are added without a question, and a PATH of - reads them from stdin.
    """
    from samestream.cli.imports import import_steps, import_undo

    if undo and not secrets and re.fullmatch(r"(#?[0-9]{1,18})?", path or ""):
        return import_undo.undo(Home(), int(path.lstrip("#")) if path else None, yes)
    if undo or not path:
        raise click.UsageError(tell("import.need_path"))
    if path == "-" and sys.stdin.isatty():
        raise click.UsageError(tell("import.no_pipe"))
    import_steps.bring_in(Home(), path, yes, secrets)
