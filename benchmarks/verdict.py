"""The history of a run of faults.py, and the checker over it. Times are seconds on the machine's boot clock."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from math import inf
from typing import NamedTuple


class Commit(NamedTuple):
    """A change of holder (`seq` 0) or an entry, as a trigger in the database saw it."""

    at: float
    node: str
    session: int
    seq: int
    lapsed: bool  # the lease had run out before the transaction began


class Call(NamedTuple):
    """A message, as its client saw it."""

    text: str
    began: float
    ended: float
    seq: int = 0  # if it was acknowledged
    node: str = ""
    reply: int = 0  # if the client waited for one
    error: str = ""  # with which a client that follows the persona gave up


class Fault(NamedTuple):
    kind: str
    node: str  # none if it hit the database
    on_holder: bool
    at: float


class History(NamedTuple):
    lease: float
    faults: list[Fault]
    outages: list[tuple[float, float]]  # of the database
    commits: list[Commit]  # in the database's order
    calls: list[Call]
    messages: dict[int, str]  # the final ledger's, by seq
    endings: dict[int, tuple[str, tuple[int, ...]]]  # its replies and failures, with what they cite
    unsound: str  # what `verify` has against it
    complaints: list[str]  # lines of the nodes' logs, and nodes that ended unasked
    ended: float


def check(history: History) -> dict[str, list[str]]:
    """Each promise, with its breaches."""
    slow = [f"{fault}: {took:.2f} s" for fault, took in takeovers(history) if took > 2 * history.lease]
    return {
        "no write after another node took the lease": list(_usurpers(history.commits)),
        "no write after the lease ran out": [str(each) for each in history.commits if each.seq and each.lapsed],
        "no acknowledged message lost": [
            str(call) for call in history.calls if call.seq and history.messages.get(call.seq) != call.text
        ],
        "no message stored twice": [text for text, n in Counter(history.messages.values()).items() if n > 1],
        "each answered once": list(_misanswered(history)),
        "the chain verifies": [history.unsound] if history.unsound else [],
        "no client gives up": [str(call) for call in history.calls if call.error],
        "no node logs an error or ends": history.complaints,
        "takeover within two lease periods": slow,
    }


def takeovers(history: History) -> list[tuple[Fault, float]]:
    """For each fault, the longest time without a new entry that ends after it and before the next."""
    gaps = list(pairwise([*(each.at for each in history.commits if each.seq), history.ended]))
    spans = pairwise([*(fault.at for fault in history.faults), inf])
    return [
        (fault, max((uptime(history, a, b) for a, b in gaps if since < b <= until), default=0))
        for fault, (since, until) in zip(history.faults, spans, strict=True)
    ]


def uptime(history: History, since: float, until: float) -> float:
    """The time between them in which the database was up."""
    return until - since - sum(max(min(until, up) - max(since, down), 0) for down, up in history.outages)


def _usurpers(commits: list[Commit]) -> Iterator[str]:
    """The primary key lets no two entries have one seq, so a second writer shows as an entry from the wrong session."""
    holder = None
    for each in commits:
        if not each.seq:
            holder = each
        elif not holder or (each.node, each.session) != (holder.node, holder.session):
            yield f"{each} after {holder}"


def _misanswered(history: History) -> Iterator[str]:
    endings = defaultdict(list)
    for seq, (kind, cites) in history.endings.items():
        for cited in cites:
            endings[cited].append((kind, seq))
    for seq in history.messages:
        if [kind for kind, _ in endings[seq]] != ["reply"]:
            yield f"message {seq}: {endings[seq]}"
    yield from (str(call) for call in history.calls if call.reply and ("reply", call.reply) not in endings[call.seq])
