"""The commands. Whatever is slow to import is imported by the command that needs it."""

import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import quote

import click
from msgspec.structs import replace

from samestream import words
from samestream.cli import (
    files,
    keeping,
    memory,
    moving,
    nodes,
    output,
    phones,
    removing,
    service,
    symbols,
    trust,
    work,
)
from samestream.cli.deciding import need_terminal
from samestream.cli.options import SEQ, as_json, chat_line, connected, with_trust
from samestream.cli.output import note
from samestream.client import launch
from samestream.client.connection import Connection, check_message, dial
from samestream.core import api, limits
from samestream.home.config import CHANNELS, load_config
from samestream.home.folder import Home
from samestream.words import SamestreamError, tell

# These work on the resident's machine.
AT_HOME = ("serve", "start", "stop", "setup", "verify", "recover", "service", "backup", "export")

ASIDE = (
    "node.standby",
    "node.behind",
    "node.old_key",
    "node.away",
    "ledger.away",
)  # why a node that runs does not hold the lease


@click.group(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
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
        from samestream.cli.chat import Chat

        need_terminal("terminal.needed")
        home = Home()
        if not (
            home.is_running() or home.remote.exists() or home.persona_key.exists() or load_config(home.config).models
        ):
            context.invoke(setup)
        with dial(home, trust) as connection:
            chat_line.set(connection)
            Chat(connection, commands, run).run()
            _hang_up(connection, settle=True)


for command in (memory.sleep, memory.recall, memory.memory, memory.import_, removing.forget, removing.erase):
    commands.add_command(command)
for command in (
    trust.trust,
    trust.model,
    trust.crosscheck,
    phones.pair,
    phones.join,
    phones.web,
    phones.mcp,
    phones.devices,
    files.save,
    symbols.symbols,
    symbols.glance,
    *work.COMMANDS,
    service.service,
    *keeping.COMMANDS,
    moving.move,
    nodes.nodes,
):
    commands.add_command(command)


@commands.command()
@click.argument("text")
@click.option("--attach", multiple=True, metavar="FILE", help="Send a picture, a text, a PDF or a recording with it.")
@with_trust
@as_json
def say(text: str, attach: tuple[str, ...], trust: str | None, as_json: bool) -> None:
    """Send one message and print the reply. A TEXT of - is read from stdin."""
    if text == "-":
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="surrogateescape", newline=None)  # type: ignore[union-attr]
        text = sys.stdin.read(limits.MESSAGE_BYTES + 2).removesuffix("\n")
    check_message(text, uploads := files.uploads(attach))
    with dial(Home(), trust) as connection:
        connection.finder.on_wait = lambda: note(tell("remote.waiting"))
        events = connection.events(connection.send(text, files=uploads))
        try:
            done = output.follow(events, preview=sys.stdout.isatty() and not as_json)
        except KeyboardInterrupt:
            connection.interrupt(own=True)
            note(tell("turn.left"))
            raise
        if as_json:
            output.print_json(
                {"reply": done.text, "seq": done.seq, "stop": done.stop, "receipt": done.receipt, "files": done.files}
            )
        elif not sys.stdout.isatty():
            print(done.text)
        sys.stdout.flush()
        _hang_up(connection)


@commands.command()
def serve() -> None:
    """Run the resident in the foreground."""
    from samestream.server.serve import serve

    serve(Home(), lambda url: note(tell("resident.listening", url=url)))


@commands.command()
def start() -> None:
    """Start the resident in the background."""
    launch.find(Home(), start=True)
    try:
        with Connection(Home(), start=False) as connection:
            found = connection.call("GET", "/v1/status", api.Status)
    except SamestreamError as error:
        if error.code == "resident.stopped":  # the one that was found was dying
            return click.get_current_context().invoke(start)  # type: ignore[no-any-return]
        if error.code != "node.standby":
            raise
        return note(str(error))
    note(" ".join(filter(None, [tell("resident.listening", url=found.url), found.told])))


@commands.command()
def stop() -> None:
    """Stop the resident. A turn under way is finished at the next start."""
    note(tell("resident.was_stopped" if launch.stop(Home()) else "resident.stopped"))


@commands.command()
@as_json
def status(as_json: bool) -> None:
    """Show who is in control. It starts nothing."""
    try:
        with connected() if chat_line.get() else Connection(Home(), start=False) as connection:
            found = connection.call("GET", "/v1/status", api.Status)
    except SamestreamError as error:
        if error.code not in ("resident.stopped", *ASIDE) or Home().remote.exists():
            raise
        from samestream.resident import offline

        found = api.Status() if error.code.endswith(".away") else offline.status(Home())
        if error.code in ASIDE and (address := launch.find(Home(), start=False)):
            facts = {"node": load_config(Home().config).server.node, "pid": address.pid, "url": address.url}
            found = replace(found, state="RECOVERY_ONLY", told=str(error), **facts)
    if as_json:
        output.print_json(found)
    else:
        output.print_status(found, trust.brief(found.trust) if found.trust else None)


@commands.command()
@click.option("--since", type=SEQ, default=0, metavar="SEQ", help="Only the entries after this one.")
@as_json
def log(since: int, as_json: bool) -> None:
    """Show the history. With --json, every entry of the ledger."""
    show = output.print_json if as_json else output.print_entry
    try:
        with connected() as connection:
            while page := connection.call("GET", f"/v1/entries?since={since}", list[api.Logged]):
                for entry in page:
                    show(entry)
                since = page[-1].seq
    except SamestreamError:  # the history is still the owner's to read; the error follows it
        from samestream.resident import offline

        with suppress(SamestreamError):
            for entry in () if Home().remote.exists() else offline.history(Home(), since):
                show(entry)
        raise


@commands.command()
@click.option("--at", type=SEQ, metavar="SEQ", help="The request that this entry records, or that this reply came of.")
@as_json
def context(at: int | None, as_json: bool) -> None:
    """Show what the model sees."""
    with connected() as connection:
        found = connection.call("GET", "/v1/context" + ("" if at is None else f"?at={at}"), api.Context)
    if not found.exact:
        note(tell("notice.inexact"))
    (output.print_json if as_json else output.print_context)(found)


@commands.command()
@click.option("--since", default="", metavar="DAY", help="Only from this day, month or year on.")
@as_json
def usage(since: str, as_json: bool) -> None:
    """Show the requests, their tokens and their cost, by day, model and purpose."""
    with Connection(Home()) as connection:
        found = connection.call("GET", f"/v1/usage?since={quote(since[:100], errors='replace')}", list[api.Used])
    if as_json:
        for each in found:
            output.print_json(each)
    else:
        output.print_usage(found)


@commands.command()
def verify() -> None:
    """Check the ledger's chain, signatures and projections."""
    from samestream.resident import offline

    entries, seals = offline.verify(Home())
    print(tell("doctor.ledger", entries=entries, seals=seals))


@commands.command()
@click.argument("channel", type=click.Choice([*CHANNELS, "voice"], case_sensitive=False), required=False)
@click.pass_context
def setup(context: click.Context, channel: str | None = None) -> None:
    """Choose a model, connect a chat app, or choose what transcribes voice notes."""
    from samestream.cli.setup import set_up
    from samestream.cli.setup_more import choose_voice, connect_app

    need_terminal("setup.needs_terminal")
    if not channel:
        return set_up(Home())
    if channel == "voice":
        return choose_voice(Home())
    if connect_app(Home(), channel):
        context.invoke(phones.pair, channel=channel)


@commands.command()
def doctor() -> None:
    """Say what is wrong, and how to fix it."""
    from samestream.cli.doctor import examine

    if not examine(Home()):
        raise click.exceptions.Exit(1)


def _hang_up(connection: Connection, settle: bool = False) -> None:
    for notice in connection.close(settle=settle):
        note(notice.message)


def run(arguments: Sequence[str]) -> int:
    try:
        return int(commands.main(arguments, "samestream", standalone_mode=False) or 0)
    except SamestreamError as error:
        note(str(error), colour="red")
        return (
            2
            if error.code.startswith(("message.", "contract.", "remote.address", "remote.code"))
            and error.code != "message.queue_full"
            else 1
        )
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except click.Abort:
        return 1
    except OSError as error:
        note(tell("file.trouble", path=error.filename or "stdout", why=error.strerror), colour="red")
        return 1


def main() -> None:
    with suppress(SamestreamError):  # the command that needs the config says what is wrong with it
        words.language.set(load_config(Home().config).language or words.language.get())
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
