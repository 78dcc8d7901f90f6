"""This module holds `samestream import`. Its work is done in `import_steps.py` and `import_undo.py`."""

import re
import sys

import click

from samestream.cli.terminal.options import yes_option
from samestream.home.folder import Home
from samestream.i18n import tell

# The number may have the # with which `samestream log` prints it. Eighteen digits always fit a seq.
IMPORT_NUMBER = re.compile(r"#?[0-9]{1,18}")


@click.command("import")
@click.argument("path", metavar="PATH | --undo [SEQ]", required=False)
@click.option("--secrets", is_flag=True, help="Copy its keys and tokens into secrets.toml without asking.")
@click.option("--undo", is_flag=True, help="Take back import SEQ, or the last.")
@yes_option
def import_or_undo(path: str | None, secrets: bool, undo: bool, yes: bool) -> None:
    """Move in from another agent. It shows what it found first.

    PATH is the home of OpenClaw, Hermes, nanobot, kin or DSH, or a ChatGPT or Claude export, zipped or not. JSON Lines
    of {id, at, speaker, text} are added without a question, and a PATH of - reads them from stdin.
    """
    from samestream.cli.imports.import_steps import import_source
    from samestream.cli.imports.import_undo import undo_import

    if undo:
        if secrets:
            raise click.UsageError(tell("import.need_path"))
        undo_import(Home(), _parse_import_number(path), yes=yes)
        return

    if not path:
        raise click.UsageError(tell("import.need_path"))
    if path == "-" and sys.stdin.isatty():
        raise click.UsageError(tell("import.no_pipe"))
    import_source(Home(), path, yes=yes, copy_secrets=secrets)


def _parse_import_number(argument: str | None) -> int | None:
    if not argument:
        return None
    if not IMPORT_NUMBER.fullmatch(argument):
        raise click.UsageError(tell("import.need_path"))
    return int(argument.lstrip("#"))
