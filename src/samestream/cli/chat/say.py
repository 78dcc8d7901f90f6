"""`say`: one message and its reply."""

import sys
from contextlib import suppress

import click

from samestream.cli.media.attachments import uploads
from samestream.cli.terminal import output, progress
from samestream.cli.terminal.options import as_json, with_trust
from samestream.cli.terminal.output import note
from samestream.client.connection import Connection, check_message, dial
from samestream.core import limits
from samestream.core.api.work import WorkUpdates
from samestream.errors import SamestreamError
from samestream.home.folder import Home
from samestream.i18n import tell


@click.command()
@click.argument("text")
@click.option("--attach", multiple=True, metavar="FILE", help="Send a picture, a text, a PDF or a recording with it.")
@with_trust
@as_json
def say(text: str, attach: tuple[str, ...], trust: str | None, as_json: bool) -> None:
    """Send one message and print the reply. A TEXT of - is read from stdin."""
    if text == "-":
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="surrogateescape", newline=None)  # type: ignore[union-attr]
        text = sys.stdin.read(limits.MESSAGE_BYTES + 2).removesuffix("\n")
    check_message(text, files := uploads(attach))
    with dial(Home(), trust) as connection:
        connection.finder.on_wait = lambda: note(tell("remote.waiting"))
        events = connection.events(seq := connection.send(text, files=files))
        try:
            done = progress.follow(events, preview=sys.stdout.isatty() and not as_json)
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
        _catch_up(connection, seq)
        hang_up(connection)


def _catch_up(connection: Connection, message: int) -> None:
    """Reminders and results that came since the owner last spoke, when no chat may have been open."""
    with suppress(SamestreamError):
        if not connection.widest and connection.way.is_open():
            for text in connection.call("GET", f"/v1/tidings?before={message}", WorkUpdates, patient=False).told:
                note(text, colour="cyan")


def hang_up(connection: Connection, settle: bool = False) -> None:
    for notice in connection.close(settle=settle):
        note(notice.message)
