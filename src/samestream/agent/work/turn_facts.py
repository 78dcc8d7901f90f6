"""This module reads from the ledger what the rules for actions must know of a turn.

It never looks at the bench, so nothing that a model drops or sleeps on can change an answer.
"""

from collections.abc import Iterable, Iterator, Sequence

from sqlalchemy import ColumnElement

from samestream.core.entries import Entry, Job, JobChange, Mark, Message, Order, Outcome, ToolCall, View
from samestream.core.work import given_addresses, untrusted_text
from samestream.core.work.given_addresses import AddressSource
from samestream.core.work.unasked_rules import Asker, TurnFacts
from samestream.ledger.schema import entries
from samestream.ledger.store import Ledger

# An address is looked for in this many of the owner's latest messages, and of the latest receipts.
RECENT_MESSAGES = 200
RECENT_RECEIPTS = 60
RECENT_ENTRIES = 20_000  # None of them lies further back than this, so that no turn reads the whole ledger.
CALLS_BEFORE_A_RESULT = 200  # These are searched for an address that the result may only echo.


def facts_for(ledger: Ledger, order: Order, address: str, view: View, first_message: int) -> TurnFacts:
    """Return the facts of the turn that began with that message, as it asks for an order that is not yet recorded."""
    root = _root_message(ledger, first_message)
    asker = _asker_of(ledger, order.origin.principal, root)
    since_root = ledger.where(entries.c.kind == "order", entries.c.seq > root)
    earlier = _sharing_limits_with(ledger, order, since_root, root)
    turn = _entries_of_turn(ledger, view.bench, first_message)

    source: AddressSource = "composed"
    if address:
        # A background task also has the addresses of the talk that began it, and those of that very request.
        start = ledger.get(order.origin.task) if order.origin.task else None
        request = ledger.get_many(start.cites[-1:]) if start else []
        said_in_turn = _owners_words([*request, *turn], asker)
        source = _source_of(ledger, address, view.bench, said_in_turn)
        if start and source == "composed":
            source = _source_of(ledger, address, start.bench, said_in_turn)
    if source == "asked_for" and any(each.shown == order.shown for each in earlier):
        source = "given"  # How often an address is fetched could carry a message too.

    return TurnFacts(
        asker=asker,
        audience=view.audience,
        is_exposed=_holds_foreign_text(ledger, turn),
        address_source=source,
        follows_a_result=root != first_message and not order.origin.task,
        done_unasked=tuple(each.unasked for each in earlier if each.unasked),
    )


def is_exposed(ledger: Ledger, bench: int, first_message: int) -> bool:
    """Return whether a page, a file or a guest's text has entered the turn that began with that message."""
    return _holds_foreign_text(ledger, _entries_of_turn(ledger, bench, first_message))


def _sharing_limits_with(ledger: Ledger, order: Order, since_root: Sequence[Entry], root: int) -> list[Order]:
    """Return the principal's earlier orders: those outside tasks, or for a task those of all its request's tasks."""
    orders = [entry.body for entry in since_root if isinstance(entry.body, Order)]
    tasks = {order.origin.task}
    if order.origin.task:
        starts = ledger.get_many({each.origin.task for each in orders})
        tasks.update(start.seq for start in starts if start.cites and _root_message(ledger, start.cites[-1]) == root)
    return [each for each in orders if each.origin.principal == order.origin.principal and each.origin.task in tasks]


def _entries_of_turn(ledger: Ledger, bench: int, first_message: int) -> list[Entry]:
    """Return the turn's messages, and all that tools and recall have brought into it."""
    is_of_interest = entries.c.kind.in_(("turn", "tool_result", "recall"))
    later = ledger.where(is_of_interest, entries.c.seq > first_message, entries.c.bench == bench)
    # The message may have waited while another turn ran.
    began_at = min((each.seq for each in later if each.kind == "turn" and first_message in each.cites), default=0)
    own = [entry for entry in later if entry.seq >= began_at]
    taken = [seq for entry in own if entry.kind == "turn" for seq in entry.cites]
    return ledger.get_many([first_message, *taken]) + own


def _holds_foreign_text(ledger: Ledger, among: Sequence[Entry]) -> bool:
    """Look through these entries, and through whatever they are copies of."""
    seen: set[int] = set()
    while among:
        if any(map(untrusted_text.has_foreign_text, among)):
            return True
        seen.update(entry.seq for entry in among)
        copied = {seq for entry in among if untrusted_text.repeats_cited(entry) for seq in entry.cites}
        among = ledger.get_many(copied - seen)
    return False


def _root_message(ledger: Ledger, message_seq: int) -> int:
    """Return the message from which a turn follows. That of a result or a brief cites an order of the turn before."""
    message = ledger.get(message_seq)
    source = message.body.source if message and isinstance(message.body, Message) else None
    if not message or not source or source.kind not in ("result", "brief"):
        return message_seq
    order = ledger.get(message.cites[0])
    if not order or not order.cites:
        return message.cites[0]
    return _root_message(ledger, order.cites[-1])


def _asker_of(ledger: Ledger, principal: str, root_message: int) -> Asker:
    if principal.startswith("job:"):
        return "approved_job" if _is_approved(ledger, root_message) else "job"
    return "owner" if principal == "owner" else "other"


def _is_approved(ledger: Ledger, job_message: int) -> bool:
    """Return whether the owner approved the text with which a job's run began. A command is its own approval.

    The message cites the job's latest terms. The entry that gave them their text cites last the order which made it.
    """
    message = ledger.get(job_message)
    terms = ledger.get(message.cites[0]) if message and message.cites else None
    wording = _entry_that_set_text(ledger, terms) if terms else None
    if not wording or not wording.cites:
        return False
    order_seq = wording.cites[-1]
    is_between = entries.c.seq.between(order_seq, wording.seq)
    marks = ledger.where(entries.c.kind == "mark", entries.c.actor == "owner", is_between)
    return any(mark.body == Mark("approved") and mark.cites[0] == order_seq for mark in marks)


def _entry_that_set_text(ledger: Ledger, terms: Entry) -> Entry:
    """Return the job, or the change of it, that last altered its text. A new time or chat app does not count."""
    if not isinstance(terms.body, JobChange):
        return terms
    job_seq = terms.cites[0]
    changes = ledger.where(entries.c.kind == "job_change", entries.c.seq.between(job_seq, terms.seq))
    versions = ledger.get_many([job_seq]) + [change for change in changes if change.cites[0] == job_seq]
    wording = terms
    for version in reversed(versions):
        if not isinstance(version.body, Job | JobChange) or version.body.text != terms.body.text:
            break
        wording = version
    return wording


def _owners_words(among: Iterable[Entry], asker: Asker = "owner") -> list[str]:
    """Return what the owner wrote in these entries, without quotes and files. An approved job's text is theirs too."""
    words = []
    for entry in among:
        if isinstance(entry.body, Message):
            is_jobs_text = entry.body.source is not None and entry.body.source.kind == "job"
            if entry.actor == "owner" or (is_jobs_text and asker == "approved_job"):
                words.append(entry.body.text)
    return words


def _source_of(ledger: Ledger, address: str, bench: int, said_in_turn: Sequence[str]) -> AddressSource:
    """Return where an address comes from. Summaries, notes, files and the output of commands are never asked."""
    if any(given_addresses.stands_in(address, text, may_lack_scheme=True) for text in said_in_turn):
        return "asked_for"
    is_owners = entries.c.actor == "owner"
    said = _owners_words(_latest(ledger, bench, RECENT_MESSAGES, entries.c.kind == "message", is_owners))
    if any(given_addresses.stands_in(address, text, may_lack_scheme=True) for text in said):
        return "given"

    for order, receipt_seq in _results_holding(ledger, address, bench):
        calls = ledger.where(entries.c.kind == "tool_call", entries.c.seq < receipt_seq, newest=CALLS_BEFORE_A_RESULT)
        sent = given_addresses.texts_composed_in(order.arguments)
        written = list(sent)
        for call in calls:
            if isinstance(call.body, ToolCall):
                written += given_addresses.texts_composed_in(call.body.arguments)
        if not given_addresses.is_echo(address, written_before=written, sent=sent):
            return "given"
    return "composed"


def _results_holding(ledger: Ledger, address: str, bench: int) -> Iterator[tuple[Order, int]]:
    """Yield each recent search or fetch that gives this address, oldest first, with the seq of its receipt."""
    for receipt in reversed(_latest(ledger, bench, RECENT_RECEIPTS, entries.c.kind == "outcome")):
        if isinstance(receipt.body, Outcome) and given_addresses.stands_in(address, receipt.body.text):
            order = ledger.get(receipt.cites[0])
            if order and isinstance(order.body, Order) and order.body.gives_links:
                yield order.body, receipt.seq


def _latest(ledger: Ledger, bench: int, count: int, *conditions: ColumnElement[bool]) -> list[Entry]:
    """Return a bench's latest entries, newest first, without those that are private or forgotten."""
    is_recent = entries.c.seq > ledger.head.seq - RECENT_ENTRIES
    found = ledger.where(*conditions, is_recent, entries.c.bench == bench, entries.c.audience == "owner", newest=count)
    forgotten = ledger.forgotten_among([entry.seq for entry in found])
    return [entry for entry in found if entry.seq not in forgotten]
