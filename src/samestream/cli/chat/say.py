"""This module holds `samestream say`, which sends one message and prints its reply."""

import sys
from collections.abc import Iterable
from contextlib import suppress

import click

from samestream.cli.custody.backup_advice import advise_backups_once
from samestream.cli.media.attachments import read_attachments
from samestream.cli.terminal.confirmations import has_terminal
from samestream.cli.terminal.connection import hang_up
from samestream.cli.terminal.options import json_option, trust_option
from samestream.cli.terminal.output import print_json, print_notice
from samestream.cli.terminal.progress import follow_turn
from samestream.client.connection import Connection, check_message, open_connection
from samestream.core.api.events import DoneEvent, TurnEvent
from samestream.core.api.work import WorkUpdates
from samestream.core.turn import limits
from samestream.errors import SamestreamError
from samestream.home.folder import Home
from samestream.i18n import tell


@click.command()
@click.argument("text")
@click.option(
    "--attach", multiple=True, metavar="FILE", help="Send a picture, a document, a recording or any other file with it."
)
@trust_option
@json_option
def say(text: str, attach: tuple[str, ...], trust: str | None, as_json: bool) -> None:
    """Send one message and print the reply. A TEXT of - is read from stdin."""
    if text == "-":
        text = _read_message_from_stdin()
    attachments = read_attachments(attach)
    # Checking first means that a bad message starts no resident and opens no visit.
    check_message(text, attachments)

    with open_connection(Home(), trust) as connection:
        connection.finder.on_wait = lambda: print_notice(tell("remote.waiting"))
        is_attended = has_terminal() and not as_json and not connection.widest_contract
        message_seq = connection.send(text, files=attachments, attended=is_attended)
        events = connection.events(message_seq)
        if is_attended:
            _print_reply_and_ask(connection, events)
        else:
            _print_reply(connection, events, as_json=as_json)
        _print_missed_updates(connection, message_seq)
        hang_up(connection)
    if is_attended:
        advise_backups_once(Home())


def _read_message_from_stdin() -> str:
    """Read the message, but no more than it takes to tell that it is too long."""
    # Bytes that are not UTF-8 are kept, so that `check_message` can refuse them with a clear reason.
    sys.stdin.reconfigure(encoding="utf-8-sig", errors="surrogateescape", newline=None)  # type: ignore[union-attr]
    # One extra character is for the final newline, and one is to exceed the limit.
    return sys.stdin.read(limits.MAX_MESSAGE_BYTES + 2).removesuffix("\n")


def _print_reply_and_ask(connection: Connection, events: Iterable[TurnEvent]) -> None:
    """Print the reply, and put the turn's questions to the owner."""
    from samestream.cli.chat.say_questions import SayQuestions

    questions = SayQuestions(connection)
    _print_reply(connection, questions.answering(events), as_json=False)
    questions.ask_what_is_left()


def _print_reply(connection: Connection, events: Iterable[TurnEvent], *, as_json: bool) -> None:
    """Wait for the turn and print its reply. A terminal gets it as it streams, and a pipe gets it whole."""
    on_terminal = sys.stdout.isatty()
    try:
        done = follow_turn(events, print_reply=on_terminal and not as_json)
    except KeyboardInterrupt:
        connection.interrupt(own=True)
        print_notice(tell("turn.left"))
        raise
    if as_json:
        print_json(_reply_as_dict(done))
    elif not on_terminal:
        print(done.text)
    sys.stdout.flush()


def _reply_as_dict(done: DoneEvent) -> dict[str, object]:
    return {"reply": done.text, "seq": done.seq, "stop": done.stop, "receipt": done.receipt, "files": done.files}


def _print_missed_updates(connection: Connection, message_seq: int) -> None:
    """Print the reminders and results that came since the owner last spoke, when no chat may have been open."""
    # The reply is already printed, so a failure here must not fail the command. The history has these too.
    with suppress(SamestreamError):
        # A limited device may not read them, and a resident that has stopped is not started again for them.
        if connection.widest_contract or not connection.transport.is_available():
            return
        updates = connection.call("GET", f"/v1/tidings?before={message_seq}", WorkUpdates, patient=False)
        for update in updates.told:
            print_notice(update.text, colour="cyan")
            for seq, name in update.files.items():
                print_notice(tell("attached.came", name=name, save=f"samestream save {seq}"))
