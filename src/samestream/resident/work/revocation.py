"""This module finds whether a job, an order or a grant has lost the trust that it rests on."""

from samestream.core.entries import Body, Order
from samestream.ledger.schema import entries
from samestream.ledger.store import Ledger
from samestream.ledger.visits import is_revoked_since
from samestream.ledger.work import WorkItem


def is_revoked(ledger: Ledger, item: WorkItem[Body], lane: int) -> bool:
    """Return whether the lane's trust has been revoked since the item was last marked, or else since it was made."""
    since = max(item.seq, item.mark_entry.seq if item.mark_entry else 0)
    return is_revoked_since(ledger, since, lane)


def has_lost_trust(ledger: Ledger, order: WorkItem[Order]) -> bool:
    """Return whether the lane or the device from which an order was asked for has been revoked."""
    origin = order.body.origin
    if origin.device and ledger.where(entries.c.kind == "unpairing", entries.c.cites == f"[{origin.device}]"):
        return True
    return is_revoked(ledger, order, origin.lane)
