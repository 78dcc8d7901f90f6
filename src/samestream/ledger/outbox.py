"""This module keeps and reads the `outbox` table, which lists what is still to be sent to a chat app."""

from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, literal, select, update

from samestream.core.entries import Delivery, Entry
from samestream.ledger import prepared_statements
from samestream.ledger.schema import Seq, inbox, outbox

# This inserts nothing if the message did not come from a chat app.
_QUEUE_ANSWER = insert(outbox).from_select(
    list(outbox.c),
    select(bindparam("answer", type_=Seq), inbox.c.chat, inbox.c.seq, literal(0), literal(0)).where(
        inbox.c.seq == bindparam("message"), inbox.c.chat.is_not(None)
    ),
)


class PendingDelivery(NamedTuple):
    """A pending delivery is an entry that a chat has not yet received in full."""

    seq: int  # The entry is a reply, a failure, a bulletin or an order.
    chat: int
    message: int  # This is the last message that the entry answers, if that was said in this chat, or else 0.
    part: int  # This is the next part to be sent.
    doubts: int  # This many sends of that part may have arrived.


def add(connection: Connection, entry: Entry) -> None:
    """Update the outbox for a posting, a delivery, a reply or a failure."""
    if entry.kind == "posting":
        # A posting cites the entry and then the chat. Its message, part and doubts are all 0.
        connection.execute(insert(outbox).values((*entry.cites, 0, 0, 0)))
    elif isinstance(entry.body, Delivery):
        _record_delivery(connection, entry.cites[0], entry.body)
    else:
        prepared_statements.run(connection, _QUEUE_ANSWER, {"answer": entry.seq, "message": entry.cites[-1]})


def chats_with_pending(connection: Connection) -> list[int]:
    """Return the chats that have anything waiting to be sent."""
    return list(connection.scalars(select(outbox.c.chat).distinct()))


def oldest(connection: Connection, chat: int) -> PendingDelivery | None:
    """Return what is to be sent to a chat next."""
    query = select(outbox).where(outbox.c.chat == chat).order_by(outbox.c.seq).limit(1)
    row = connection.execute(query).first()
    return PendingDelivery._make(row) if row else None


def is_pending(connection: Connection, seq: int) -> bool:
    """Tell whether an entry is still to be sent."""
    return connection.scalar(select(outbox.c.seq).where(outbox.c.seq == seq)) is not None


def _record_delivery(connection: Connection, seq: int, delivery: Delivery) -> None:
    """Note how the sending of one part went. A send is in doubt from when it begins until its result is known."""
    if delivery.last:
        connection.execute(delete(outbox).where(outbox.c.seq == seq))
        return
    update_row = update(outbox).where(outbox.c.seq == seq)
    if delivery.state in ("begun", "repeated"):
        connection.execute(update_row.values(doubts=outbox.c.doubts + 1))
    elif delivery.state == "unsent":
        connection.execute(update_row.values(doubts=outbox.c.doubts - 1))
    else:
        connection.execute(update_row.values(part=delivery.part + 1, doubts=0))
