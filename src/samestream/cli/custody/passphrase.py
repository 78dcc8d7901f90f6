import click

from samestream.cli.terminal.confirmations import need_terminal
from samestream.home.folder import Home
from samestream.home.secrets import PASSPHRASE, Secrets
from samestream.i18n import tell


def ask_passphrase(home: Home, *, new: bool) -> str:
    if found := Secrets(home).get(PASSPHRASE):
        return found
    need_terminal("backup.need_passphrase")
    while not found:
        found = click.prompt(tell("backup.ask_passphrase"), hide_input=True, confirmation_prompt=new, err=True).strip()
    return str(found)
