"""This module finds what was said and done together with an entry, or because of it. It goes by citations alone."""

from collections.abc import Collection, Sequence

from samestream.core.entries import Entry
from samestream.ledger import citations
from samestream.ledger.schema import entries
from samestream.ledger.store import Ledger, seq_pages

ENDING_KINDS = ("reply", "failure")
LOOKUP_KINDS = ("tool_result", "recall")
TRAFFIC_KINDS = ("remark", "tool_call", *LOOKUP_KINDS)
TALK_KINDS = ("message", "file", *TRAFFIC_KINDS, *ENDING_KINDS, "opinion", "sleep", "bulletin")
# An entry of these kinds repeats the words of one that it cites. Such a message is a brief, or brings a result.
WORK_KINDS = ("order", "job", "job_change", "reason", "outcome", "bulletin", "message")


def lookups_of(ledger: Ledger, seqs: Collection[int]) -> list[Entry]:
    """Return the results and recalls that have shown a model one of these entries, oldest first."""
    return _citing(ledger, seqs, LOOKUP_KINDS)


def signs_from(ledger: Ledger, seqs: Collection[int]) -> list[int]:
    """Return the signs of symbols that quote one of these entries, and are not forgotten."""
    signs = [sign.seq for sign in _citing(ledger, seqs, ("sign",))]
    return sorted(set(signs) - ledger.forgotten_among(signs))


def work_from(ledger: Ledger, seqs: Collection[int]) -> list[Entry]:
    """Return the orders, jobs, results and resident's messages that come directly of these entries."""
    return _citing(ledger, seqs, WORK_KINDS)


def ending_of_turn(ledger: Ledger, entry: Entry) -> Entry | None:
    """Return the reply or the failure that ends the turn of a message or of a step, or None while that goes on."""
    if entry.kind == "message":
        return ledger.outcome(entry.seq)
    is_later_in_visit = (entries.c.seq >= entry.seq, entries.c.visit == entry.visit)
    firsts = [ledger.where(entries.c.kind == kind, *is_later_in_visit, oldest=1) for kind in ENDING_KINDS]
    return min((found[0] for found in firsts if found), key=lambda ending: ending.seq, default=None)


def messages_answered_by(ledger: Ledger, ending: Entry) -> list[Entry]:
    return [entry for entry in ledger.get_many(ending.cites) if entry.kind == "message"]


def answer_ended_by(ledger: Ledger, ending: Entry) -> list[Entry]:
    """Return the agent's side of a turn: its steps and its ending."""
    first_seq = min((message.seq for message in messages_answered_by(ledger, ending)), default=ending.seq)
    is_in_span = (entries.c.seq.between(first_seq, ending.seq), entries.c.visit == ending.visit)
    found = ledger.where(entries.c.kind.in_((*TRAFFIC_KINDS, *ENDING_KINDS)), *is_in_span)
    # A message can come while the turn before it still runs.
    began_after = max((entry.seq for entry in found[:-1] if entry.kind in ENDING_KINDS), default=0)
    return [entry for entry in found if entry.seq > began_after and entry.bench == ending.bench]


def files_of(ledger: Ledger, carriers: Sequence[Entry]) -> list[Entry]:
    """Return the files that came with those of the entries that are messages or replies."""
    return ledger.get_many(file.seq for entry in carriers for file in getattr(entry.body, "files", ()) if file.seq)


def talk_on_bench(ledger: Ledger, bench: int, first_seq: int) -> list[Entry]:
    """Return all that was said and done on a bench from an entry on."""
    return ledger.where(entries.c.kind.in_(TALK_KINDS), entries.c.seq >= first_seq, entries.c.bench == bench)


def _citing(ledger: Ledger, seqs: Collection[int], kinds: Sequence[str]) -> list[Entry]:
    """Return the entries of these kinds that cite one of `seqs`, oldest first."""
    with ledger.database.reading() as connection:
        citing = {seq for page in seq_pages(sorted(seqs)) for seq in citations.citing(connection, page)}
    # Appending nothing to the kind keeps the database from going through all the entries of that kind.
    is_wanted = (entries.c.kind + "").in_(kinds)
    return [entry for page in seq_pages(sorted(citing)) for entry in ledger.where(entries.c.seq.in_(page), is_wanted)]
