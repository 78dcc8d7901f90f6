"""This module tells the owner, once, that the persona needs a copy on another disk."""

import sys
from contextlib import suppress

from samestream.cli.terminal.confirmations import has_terminal
from samestream.cli.terminal.output import print_notice
from samestream.errors import SamestreamError
from samestream.home.config_file import load_config
from samestream.home.folder import Home
from samestream.i18n import tell


def advise_backups_once(home: Home) -> None:
    """Say it at the home's own terminal only, so that no script reads it and no model is shown it."""
    if not (has_terminal() and sys.stderr.isatty() and home.has_persona):
        return
    # It has been said already, or else `doctor` still says it.
    with suppress(OSError, SamestreamError):
        if not home.backup_advice_marker.exists() and not load_config(home.config).backup:
            home.backup_advice_marker.touch(mode=0o600, exist_ok=False)
            print_notice(tell("backup.needed"), colour="yellow")
