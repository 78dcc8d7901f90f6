"""The program. Whatever is slow to import is imported by the command that needs it."""

import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress

import click

from samestream import i18n
from samestream.cli.command_table import LazyCommands
from samestream.cli.terminal.confirmations import need_terminal
from samestream.cli.terminal.connection import chat_line
from samestream.cli.terminal.options import with_trust
from samestream.cli.terminal.output import note
from samestream.client.connection import Connection, dial
from samestream.errors import SamestreamError
from samestream.home.config_file import load_config
from samestream.home.folder import Home
from samestream.i18n import tell

# These work on the resident's machine.
AT_HOME = ("serve", "start", "stop", "setup", "verify", "recover", "service", "backup", "export")


@click.group(
    commands=LazyCommands(), invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="samestream")
@with_trust
@click.pass_context
def commands(context: click.Context, trust: str | None) -> None:
    """A personal AI agent that never starts a new chat.

    With no command, chat in the terminal. The persona lives in $SAMESTREAM_HOME, by default ~/.samestream.
    """
    if context.invoked_subcommand and trust is not None:
        raise click.UsageError(tell("trust.misplaced"))
    if context.invoked_subcommand in AT_HOME and Home().remote.exists() and not Home().has_life:
        raise SamestreamError("remote.there", path=Home().remote)
    if (chat := os.environ.get("SAMESTREAM_CHAT", "")).isdecimal():  # the resident runs this for a chat app
        chat_line.set(Connection(Home(), start=False, chat=int(chat)))
    if context.invoked_subcommand is None:
        from samestream.cli.chat import say
        from samestream.cli.chat.chat_loop import TerminalChat

        need_terminal("terminal.needed")
        home = Home()
        if not (
            home.is_running() or home.remote.exists() or home.persona_key.exists() or load_config(home.config).models
        ):
            context.invoke(commands.commands["setup"])
        with dial(home, trust) as connection:
            chat_line.set(connection)
            TerminalChat(connection, commands, run).run()
            say.hang_up(connection, settle=True)


def run(arguments: Sequence[str]) -> int:
    try:
        return int(commands.main(arguments, "samestream", standalone_mode=False) or 0)
    except SamestreamError as error:
        note(str(error), colour="red")
        return error.exit_status
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except click.Abort:
        return 1
    except OSError as error:
        note(
            tell(
                "file.trouble" if error.filename else "file.unnamed", path=error.filename, why=error.strerror or error
            ),
            colour="red",
        )
        return 1


def main() -> None:
    with suppress(SamestreamError):  # the command that needs the config says what is wrong with it
        i18n.language.set(load_config(Home().config).language or i18n.language.get())
    if signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:  # so that a visit of its own closes with the terminal
        signal.signal(signal.SIGHUP, lambda *_: sys.exit(1))
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    status = run(sys.argv[1:])
    if line := chat_line.get():
        line.close()
    try:
        sys.stdout.flush()
    except OSError:
        os._exit(1)
    sys.exit(status)
