"""This module finds whether a job, an order or a grant has lost the trust that it rests on."""

from samestream.core.entries import Body
from samestream.ledger.store import Ledger
from samestream.ledger.visits import is_revoked_since
from samestream.ledger.work import WorkItem


def is_revoked(ledger: Ledger, item: WorkItem[Body], lane: int) -> bool:
    """Return whether the lane's trust has been revoked since the item was last marked, or else since it was made."""
    since = max(item.seq, item.mark_entry.seq if item.mark_entry else 0)
    return is_revoked_since(ledger, since, lane)
