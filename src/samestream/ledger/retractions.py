"""This module reads what the owner has taken back: their requests, what is private since, and what can be restored."""

from collections.abc import Collection, Iterable

from msgspec.structs import replace

from samestream.core.entries import Entry, Forget, Restoration, Seclusion
from samestream.core.memory import versions
from samestream.core.trust import audiences
from samestream.ledger.schema import UNBOUNDED, entries
from samestream.ledger.store import Ledger

MAX_RETRACTIONS_SEARCHED = 100


def retractions_in_turn(ledger: Ledger, messages: Collection[int]) -> list[Entry]:
    """Return the retractions of the turn that answers these messages, oldest first."""
    is_later = entries.c.seq > min(messages)
    later = ledger.where(entries.c.kind == "retraction", is_later, oldest=MAX_RETRACTIONS_SEARCHED)
    return [entry for entry in later if entry.cites[0] in messages]


def is_carried_out(ledger: Ledger, retraction: Entry, before: int = UNBOUNDED) -> bool:
    """Return whether the resident has dealt with a retraction, which it records in a bulletin."""
    bulletins = ledger.where(entries.c.kind == "bulletin", entries.c.seq.between(retraction.seq, before))
    return any(retraction.seq in bulletin.cites for bulletin in bulletins)


def as_heard(ledger: Ledger, listed: Iterable[Entry]) -> list[Entry]:
    """Return the entries with the audiences that they have now. A header keeps the one that it was written with."""
    listed = list(listed)
    if not listed:
        return []
    is_later = entries.c.seq > min(entry.seq for entry in listed)
    audience_by_seq = {entry.seq: entry.audience for entry in listed}
    for seclusion in ledger.where(entries.c.kind == "seclusion", is_later):
        for seq in audience_by_seq.keys() & seclusion.cites:
            audience_by_seq[seq] = audiences.narrowed_to(audience_by_seq[seq], audiences.limit_of(seclusion))
    return [replace(entry, audience=audience_by_seq[entry.seq]) for entry in listed]


def is_made_private(ledger: Ledger, entry: Entry) -> bool:
    """Return whether an entry was written for a wider audience, and has been made private since."""
    return as_heard(ledger, [entry])[0].audience != entry.audience


def standing_forgets(ledger: Ledger) -> list[list[Entry]]:
    """Return the forgets that have not been undone, oldest first. A large one is a run of several entries."""
    undone = {entry.body.forget for entry in ledger.all_of_kind(Restoration) if isinstance(entry.body, Restoration)}
    runs: list[list[Entry]] = []
    for entry in ledger.all_of_kind(Forget):
        previous = runs[-1][-1] if runs else None
        if previous and previous.seq + 1 == entry.seq and (previous.at, previous.actor) == (entry.at, entry.actor):
            runs[-1].append(entry)
        else:
            runs.append([entry])
    return [run for run in runs if run[0].seq not in undone]


def marks_since(ledger: Ledger, since: int) -> list[Entry]:
    """Return the owner's standing forgets, seclusions and erases that came after the entry `since`, oldest first."""
    marks = ledger.where(entries.c.kind.in_(("seclusion", "erase")), entries.c.seq > since)
    marks += [mark for run in standing_forgets(ledger) for mark in run if mark.seq > since]
    return sorted((mark for mark in marks if mark.actor == "owner"), key=lambda mark: mark.seq)


def has_owners_removal_after(ledger: Ledger, seq: int) -> bool:
    """Return whether the owner has taken something back since, as they also do by making a note narrower."""
    is_later_and_owners = (entries.c.seq > seq, entries.c.actor == "owner")
    if ledger.latest_seq([Seclusion]) > seq:
        return True
    removals = ("erase", "forget")
    return any(ledger.seqs_where(entries.c.kind == kind, *is_later_and_owners, newest=1) for kind in removals)


def forgotten_off_the_record(ledger: Ledger, since: int) -> list[Entry]:
    """Return what was said after the entry `since` and forgotten as off the record, as far as it is not yet erased."""
    seqs: list[int] = []
    for entry in ledger.where(entries.c.kind == "forget", entries.c.seq > since):
        if isinstance(entry.body, Forget) and entry.body.off_record:
            seqs.extend(entry.cites)
    if not seqs:
        return []
    # If that left nothing of a note, the version that deleted it still holds its name.
    later_versions = ledger.where(entries.c.kind == "memory_commit", entries.c.seq > min(seqs))
    deletions = [version for version in later_versions if versions.text_of(version) is None]
    seqs += [deletion.seq for deletion in deletions if deletion.cites and deletion.cites[-1] in seqs]
    return [entry for entry in ledger.get_many(seqs) if entry.body]
