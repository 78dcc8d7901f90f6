"""This module holds the history of a run of faults.py, and its checker. Times are seconds on the boot clock."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from math import inf
from typing import NamedTuple


class Commit(NamedTuple):
    """A commit is a change of holder (`seq` 0) or an entry, as a trigger in the database saw it."""

    at: float
    node: str
    session: int
    seq: int
    lapsed: bool  # The lease had run out before the transaction began.


class Call(NamedTuple):
    """A call is a message, as its client saw it."""

    text: str
    began: float
    ended: float
    seq: int = 0  # This is 0 unless it was acknowledged.
    node: str = ""
    reply: int = 0  # This is the seq of the reply, if the client waited for one.
    error: str = ""  # A client that follows the persona gave up with this error.


class Fault(NamedTuple):
    """A fault is one thing that the run broke on purpose."""

    kind: str
    node: str  # This is empty if it hit the database.
    on_holder: bool
    at: float


class History(NamedTuple):
    """A history holds all that the checker needs of a run."""

    lease: float
    faults: list[Fault]
    outages: list[tuple[float, float]]  # The database was down between each pair of times.
    commits: list[Commit]  # These are in the database's order.
    calls: list[Call]
    messages: dict[int, str]  # These are the final ledger's messages, by seq.
    endings: dict[int, tuple[str, tuple[int, ...]]]  # These are its replies and failures, with their cites.
    unsound: str  # This is what `verify` has against the final ledger.
    complaints: list[str]  # These are lines of the nodes' logs, and nodes that ended unasked.
    ended: float


def check(history: History) -> dict[str, list[str]]:
    """Return each promise with its breaches."""
    slow = [f"{fault}: {took:.2f} s" for fault, took in takeovers(history) if took > 2 * history.lease]
    return {
        "no write after another node took the lease": list(_writes_by_non_holders(history.commits)),
        "no write after the lease ran out": [str(commit) for commit in history.commits if commit.seq and commit.lapsed],
        "no acknowledged message lost": [
            str(call) for call in history.calls if call.seq and history.messages.get(call.seq) != call.text
        ],
        "no message stored twice": [text for text, n in Counter(history.messages.values()).items() if n > 1],
        "each answered once": list(_not_answered_once(history)),
        "the chain verifies": [history.unsound] if history.unsound else [],
        "no client gives up": [str(call) for call in history.calls if call.error],
        "no node logs an error or ends": history.complaints,
        "takeover within two lease periods": slow,
    }


def takeovers(history: History) -> list[tuple[Fault, float]]:
    """Return each fault with the longest time without a new entry that ends after it and before the next fault."""
    write_times = [commit.at for commit in history.commits if commit.seq]
    gaps = list(pairwise([*write_times, history.ended]))
    fault_times = [fault.at for fault in history.faults]
    spans = pairwise([*fault_times, inf])
    longest_gaps = []
    for fault, (since, until) in zip(history.faults, spans, strict=True):
        lengths = [uptime(history, start, end) for start, end in gaps if since < end <= until]
        longest_gaps.append((fault, max(lengths, default=0)))
    return longest_gaps


def uptime(history: History, since: float, until: float) -> float:
    """Return the time between `since` and `until` in which the database was up."""
    overlaps = [min(until, up) - max(since, down) for down, up in history.outages]
    return until - since - sum(overlap for overlap in overlaps if overlap > 0)


def _writes_by_non_holders(commits: list[Commit]) -> Iterator[str]:
    """Yield each entry that came from another database session than the holder's.

    The primary key lets no two entries have one seq, so this is how a second writer shows.
    """
    holder = None
    for commit in commits:
        if not commit.seq:
            holder = commit
        elif not holder or (commit.node, commit.session) != (holder.node, holder.session):
            yield f"{commit} after {holder}"


def _not_answered_once(history: History) -> Iterator[str]:
    """Yield each message that did not end in exactly one reply, and each call that got the wrong reply."""
    endings = defaultdict(list)
    for seq, (kind, cites) in history.endings.items():
        for cited in cites:
            endings[cited].append((kind, seq))
    for seq in history.messages:
        if [kind for kind, _ in endings[seq]] != ["reply"]:
            yield f"message {seq}: {endings[seq]}"
    yield from (str(call) for call in history.calls if call.reply and ("reply", call.reply) not in endings[call.seq])
