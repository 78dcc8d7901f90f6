"""This module makes the one line that shows the owner an action about which they were not asked."""

from samestream.core.entries import Order
from samestream.core.text import clip_text
from samestream.i18n import Phrase
from samestream.ledger.work import WorkItem

MAX_ACTION_CHARS = 120
RECEIPT_CODES = ("notice.ran", "notice.ran_undoable")


def receipt_notice(order: WorkItem[Order]) -> Phrase:
    """Return the receipt's number, how the action ended and what it was. Undo is named only if files have changed."""
    has_changed_files = bool(order.receipt and (order.receipt.changed or order.receipt.undo_record))
    return Phrase(
        "notice.ran_undoable" if has_changed_files else "notice.ran",
        seq=order.seq,
        state=Phrase(f"state.{order.state}"),
        action=clip_text(" ".join(order.body.shown.split()), MAX_ACTION_CHARS),
    )
