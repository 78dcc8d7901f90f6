"""This is the entry point of the `samestream` command. It runs one command, or with none, the chat."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress

import click

from samestream import i18n
from samestream.cli.command_table import LazyCommands
from samestream.cli.terminal.confirmations import require_terminal
from samestream.cli.terminal.connection import chat_connection, hang_up
from samestream.cli.terminal.options import trust_option
from samestream.cli.terminal.output import print_notice
from samestream.client.connection import Connection, open_connection
from samestream.client.transports import IfOutdated
from samestream.errors import SamestreamError
from samestream.home.config_file import load_config
from samestream.home.folder import Home
from samestream.i18n import tell

# These commands act on the persona's own files or process, so they are refused on a machine that is only paired.
LOCAL_COMMANDS = ("serve", "start", "stop", "setup", "verify", "recover", "service", "backup", "export")


@click.group(
    commands=LazyCommands(),
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="samestream")
@trust_option
@click.pass_context
def commands(context: click.Context, trust: str | None) -> None:
    """A personal AI agent that never starts a new chat.

    With no command, chat in the terminal. The persona lives in $SAMESTREAM_HOME, by default ~/.samestream.
    """
    command_name = context.invoked_subcommand
    if command_name and trust is not None:
        raise click.UsageError(tell("trust.misplaced"))
    if command_name in LOCAL_COMMANDS:
        _require_local_persona(Home())

    # When the owner types a command in a chat app, the resident runs this program with the chat's number set.
    chat_number = os.environ.get("SAMESTREAM_CHAT", "")
    if chat_number.isdecimal():
        # A resident of an earlier version is replaced once its work has ended, which may wait for an order's answer.
        if_outdated: IfOutdated = "use" if command_name == "orders" else "replace_later"
        chat_connection.set(Connection(Home(), start=False, chat=int(chat_number), if_outdated=if_outdated))

    if command_name is None:
        _open_chat(context, trust)


def main() -> None:
    """Run the command that is on the command line, and exit with its status."""
    # A broken config must not stop every command. One that needs the config reports what is wrong with it.
    with suppress(SamestreamError):
        configured_language = load_config(Home().config).language
        if configured_language:
            i18n.current_language.set(configured_language)

    # Closing the terminal must unwind the stack, so that a visit which this process opened is closed too.
    # Under nohup the signal is ignored, and that is left as it is.
    if signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, lambda *_: sys.exit(1))
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]

    exit_status = run(sys.argv[1:])

    connection = chat_connection.get()
    if connection:
        connection.close()
    try:
        sys.stdout.flush()
    except OSError:
        # The pipe is closed or the disk is full. An ordinary exit would flush again, and print that error.
        os._exit(1)
    # The process is about to end, so its last collection need not walk all that it has loaded.
    gc.freeze()
    sys.exit(exit_status)


def run(arguments: Sequence[str]) -> int:
    """Run one command, print any error that it raises, and return its exit status.

    It never exits the process, because the chat runs its slash commands through it.
    """
    try:
        exit_status = commands.main(arguments, prog_name="samestream", standalone_mode=False)
        return int(exit_status or 0)
    except SamestreamError as error:
        print_notice(str(error), colour="red")
        return error.exit_status
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except click.Abort:
        # The user has broken off the command, and needs no message about that.
        return 1
    except OSError as error:
        phrase_code = "file.trouble" if error.filename else "file.unnamed"
        print_notice(tell(phrase_code, path=error.filename, why=error.strerror or error), colour="red")
        return 1


def _require_local_persona(home: Home) -> None:
    if home.remote_addresses.exists() and not home.has_persona:
        raise SamestreamError("remote.there", path=home.remote_addresses)


def _open_chat(context: click.Context, trust: str | None) -> None:
    """Chat until the owner leaves. On a new home, run `setup` first."""
    from samestream.cli.chat.chat_loop import TerminalChat
    from samestream.cli.custody.backup_advice import advise_backups_once
    from samestream.cli.setup.setup_command import setup

    require_terminal("terminal.needed")
    home = Home()
    if not _is_set_up(home):
        context.invoke(setup)
    with open_connection(home, trust) as connection:
        chat_connection.set(connection)
        TerminalChat(connection, command_names=commands.commands, run_command=run).run()
        hang_up(connection, settle=True)
    advise_backups_once(home)


def _is_set_up(home: Home) -> bool:
    """Return whether the home has a persona, is paired with one, or at least names a model."""
    if home.is_running() or home.remote_addresses.exists() or home.persona_key.exists():
        return True
    return bool(load_config(home.config).models)
