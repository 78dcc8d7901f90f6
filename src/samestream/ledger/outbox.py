"""What is still to be sent to a chat app."""

from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, literal, select, update

from samestream.core.entries import Delivery, Entry
from samestream.ledger import prepared_statements
from samestream.ledger.schema import Seq, inbox, outbox

_o = outbox.c
_owed = select(bindparam("ending", type_=Seq), inbox.c.chat, inbox.c.seq, literal(0), literal(0))
_owed = _owed.where(inbox.c.seq == bindparam("message"), inbox.c.chat.is_not(None))
_post = insert(outbox).from_select(list(outbox.c), _owed)


class PendingDelivery(NamedTuple):
    seq: int  # a reply, a failure, a bulletin or an order
    chat: int
    message: int  # the last that it answers, if it was said in that chat
    part: int  # the next to be sent
    doubts: int  # the sends of that part that may have arrived


def add(connection: Connection, entry: Entry) -> None:
    if entry.kind == "posting":
        connection.execute(insert(outbox).values((*entry.cites, 0, 0, 0)))
    elif not isinstance(body := entry.body, Delivery):
        prepared_statements.run(connection, _post, {"ending": entry.seq, "message": entry.cites[-1]})
    elif body.last:
        connection.execute(delete(outbox).where(_o.seq == entry.cites[0]))
    else:
        doubts = {"begun": _o.doubts + 1, "repeated": _o.doubts + 1, "unsent": _o.doubts - 1}.get(body.state)
        values = {"part": body.part + 1, "doubts": 0} if doubts is None else {"doubts": doubts}
        connection.execute(update(outbox).where(_o.seq == entry.cites[0]).values(values))


def chats(connection: Connection) -> list[int]:
    return list(connection.scalars(select(_o.chat).distinct()))


def oldest(connection: Connection, chat: int) -> PendingDelivery | None:
    row = connection.execute(select(outbox).where(_o.chat == chat).order_by(_o.seq).limit(1)).first()
    return PendingDelivery._make(row) if row else None


def owes(connection: Connection, ending: int) -> bool:
    return connection.scalar(select(_o.seq).where(_o.seq == ending)) is not None
