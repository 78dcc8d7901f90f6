"""This module holds the routes for sending a message, following its turn, and fetching the files that come of it."""

from starlette.requests import Request

from samestream.core.api.common import Empty
from samestream.core.api.events import EVENT_STREAM
from samestream.core.api.turn import FileUpload, InterruptRequest, MessageAccepted, MessageRequest
from samestream.core.entries import Message
from samestream.core.media import attachments
from samestream.core.media.attachments import IncomingFile
from samestream.core.media.file_limits import MAX_MESSAGE_FILES_BYTES, exceed_file_limits
from samestream.core.turn import limits
from samestream.errors import ForbiddenError, MessageTooLargeError, NotFoundError
from samestream.ledger.store import Ledger
from samestream.resident.identity.open_line import OpenLine
from samestream.resident.turn.inbox import Inbox
from samestream.server.listeners import Listener
from samestream.server.parts import MessageAcceptor
from samestream.server.queries import LedgerQuery
from samestream.server.responses import Accepted
from samestream.server.route_table import RouteTable
from samestream.server.turn_streams import EventStream, TurnStreams

# JSON can spell one byte of text as six, as in \u0001. The rest is room for the other fields.
MAX_TEXT_BODY_BYTES = limits.MAX_MESSAGE_BYTES * 6 + 4096
# Base64 makes a file a third larger, and this leaves room to spare.
MAX_MESSAGE_BODY_BYTES = MAX_TEXT_BODY_BYTES + MAX_MESSAGE_FILES_BYTES * 3 // 2

routes = RouteTable("turn")


@routes.add("POST", "/v1/messages", max_body_bytes=MAX_MESSAGE_BODY_BYTES, max_tool_body_bytes=MAX_TEXT_BODY_BYTES)
async def send_message(
    body: MessageRequest,
    request: Request,
    line: OpenLine,
    listener: Listener,
    acceptor: MessageAcceptor,
    streams: TurnStreams,
) -> Accepted[MessageAccepted] | EventStream:
    """Send a message. It is on the disk before the response begins.

    A caller that sends `Accept: text/event-stream` gets the events of the turn in this same exchange.
    """
    seq = await accept_message(body, line, acceptor)
    if EVENT_STREAM in request.headers.get("accept", "").lower():
        return streams.open(seq, line, listener)
    return Accepted(MessageAccepted(seq))


@routes.add("GET", "/v1/messages/{seq}/events", query_fields=())
async def follow_turn(
    query: LedgerQuery, line: OpenLine, listener: Listener, ledger: Ledger, inbox: Inbox, streams: TurnStreams
) -> EventStream:
    """Follow the turn that takes a message, from that turn's start."""
    if query.seq in ledger.unanswered_messages():
        inbox.wake()
    elif not ledger.outcome(query.seq):
        raise NotFoundError("request.no_message", seq=query.seq)
    return streams.open(query.seq, line, listener)


@routes.add("POST", "/v1/interrupt")
async def interrupt(body: InterruptRequest, line: OpenLine, inbox: Inbox) -> Empty:
    """Stop the turn, sleep or cross-check that is running."""
    inbox.interrupt(line.id if body.own else None)
    return Empty()


@routes.add("GET", "/v1/files/{seq}", query_fields=("small",))
async def get_file(query: LedgerQuery, ledger: Ledger) -> FileUpload:
    """Fetch a file that came with a message or a reply."""
    file = _find_small_picture(ledger, query.seq) if query.small else _find_whole_file(ledger, query.seq)
    if not file:
        raise NotFoundError("request.no_file", seq=query.seq)
    return file


async def accept_message(message: MessageRequest, line: OpenLine, acceptor: MessageAcceptor) -> int:
    """Check a message's files, store it with them, and return its seq."""
    if message.files and line.paired.tool:
        raise ForbiddenError("request.tool")
    if exceed_file_limits([len(file.data) for file in message.files]):
        raise MessageTooLargeError("message.files")
    files = [IncomingFile(file.name, file.data) for file in message.files]
    is_attended = message.attended and not line.paired.widest  # A limited device cannot answer an order.
    return await acceptor.accept_from_line(line, message.text, message.key, files, is_attended)


def _find_whole_file(ledger: Ledger, seq: int) -> FileUpload | None:
    file = ledger.file(seq)
    return FileUpload(file.name, attachments.bytes_of(file)) if file else None


def _find_small_picture(ledger: Ledger, seq: int) -> FileUpload | None:
    """Return a picture as the model got it. That copy is stored in the message, which the file's entry cites."""
    entry = ledger.get(seq)
    if not entry or entry.kind != "file":
        return None
    message = ledger.get(entry.cites[0])
    if not message or not isinstance(message.body, Message):
        return None
    for file in message.body.files:
        if file.seq == seq and file.picture:
            return FileUpload(file.name, file.picture)
    return None
