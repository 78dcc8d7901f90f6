"""This module reads jobs, orders and grants from the ledger, each with its latest mark and its outcome."""

from typing import Generic, NamedTuple, TypeVar

from msgspec.structs import replace
from sqlalchemy import ColumnElement, select

from samestream.core.entries import Body, Entry, Grant, Job, JobChange, Mark, Order, Outcome, Reason, Want
from samestream.core.trust import audiences
from samestream.core.work import job_rules
from samestream.ledger.retractions import as_heard
from samestream.ledger.schema import agenda
from samestream.ledger.store import Ledger

BodyT = TypeVar("BodyT", bound=Body, covariant=True)

# Entries of these kinds can change an item.
WORK_KINDS = ("job", "job_change", "grant", "order", "mark", "outcome", "erase", "forget", "seclusion")
MAX_LISTED_ORDERS = 50


class WorkItem(NamedTuple, Generic[BodyT]):
    """A work item is a job, an order or a grant, with the entries that say what has become of it.

    The entries have their present audiences, so whatever follows from an item that was made private is private too.
    """

    entry: Entry
    body: BodyT  # This is the entry's body, with its exact type. That of a job has its present terms and grants.
    mark_entry: Entry | None  # This is the item's latest mark.
    outcome: Entry | None
    change: Entry | None = None  # This is a job's latest change.

    @property
    def seq(self) -> int:
        return self.entry.seq

    @property
    def wording(self) -> Entry:
        """Return the entry that has the item's present text. Whatever repeats that text must cite it."""
        return self.change or self.entry

    @property
    def mark(self) -> Mark:
        """Return the latest mark. An item without one is active."""
        if self.mark_entry and isinstance(self.mark_entry.body, Mark):
            return self.mark_entry.body
        return Mark("active")

    @property
    def needed_no_answer(self) -> bool:
        """Tell whether an order was let through by the rules or by a grant, which its mark then cites."""
        is_granted = self.mark_entry is not None and len(self.mark_entry.cites) > 1
        return is_granted or (isinstance(self.body, Order) and self.body.unasked is not None)

    @property
    def receipt(self) -> Outcome | None:
        """Return how an order ended, if it has. The ending is unknown if the outcome was erased."""
        if not self.outcome:
            return None
        if isinstance(self.outcome.body, Outcome):
            return self.outcome.body
        return Outcome("unknown")

    @property
    def state(self) -> str:
        """Return an order's state as the owner is shown it."""
        receipt = self.receipt
        mark_state = self.mark.state
        if receipt and mark_state != "undone":
            return receipt.ending
        if mark_state == "active":
            return "waiting"
        if mark_state == "begun":
            return "running"
        return mark_state


def reason_for_declining(ledger: Ledger, order: WorkItem[Order]) -> str:
    """Return the reason that the owner gave for declining a turn's order. It is stored just after the mark."""
    entry = ledger.get(order.mark_entry.seq + 1) if order.mark_entry else None
    if not entry or not isinstance(entry.body, Reason) or ledger.forgotten_among([entry.seq]):
        return ""
    return entry.body.text


class WorkItems:
    """This class reads work items. It caches the open ones, so `hear` must be told of each new entry."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._open_items: list[WorkItem[Body]] | None = None

    def __bool__(self) -> bool:
        """Tell whether any item is open."""
        return bool(self.open(Body))

    def open(self, kind: type[BodyT]) -> list[WorkItem[BodyT]]:
        """Return the open items of a kind, oldest first."""
        if self._open_items is None:
            self._open_items = self._read(Body, agenda.c.open.is_(True))[::-1]
        # Each item is built again so that the type checker knows the type of its body.
        return [
            WorkItem(item.entry, item.body, item.mark_entry, item.outcome, item.change)
            for item in self._open_items
            if isinstance(item.body, kind)
        ]

    def get(self, kind: type[BodyT], seq: int) -> WorkItem[BodyT] | None:
        items = self._read(kind, agenda.c.seq == seq)
        return items[0] if items else None

    def ended(self) -> list[WorkItem[Order]]:
        """Return the latest orders that have ended, tasks included, newest first."""
        return self._read(
            Order, agenda.c.open.is_(False), agenda.c.kind.in_(("order", "task")), limit=MAX_LISTED_ORDERS
        )

    def tasks(self) -> list[WorkItem[Order]]:
        """Return the latest tasks, open or ended, newest first."""
        return self._read(Order, agenda.c.kind == "task", limit=MAX_LISTED_ORDERS)

    def since(self, seq: int) -> list[WorkItem[Order]]:
        """Return all orders after an entry, newest first."""
        return self._read(Order, agenda.c.seq > seq)

    def granted_wants(self, principal: str, now: int) -> dict[int, tuple[Want, ...]]:
        """Return what a principal may do without asking, by the seq of the grant or the job that allows it."""
        wants_by_seq: dict[int, tuple[Want, ...]] = {}
        for grant in self.open(Grant):
            if grant.body.principal == principal and now < grant.body.until:
                wants_by_seq[grant.seq] = (grant.body.want,)
        for job in self.open(Job):
            if principal == f"job:{job.seq}" and now < job.mark.until and job.mark.state in ("active", "running"):
                wants_by_seq[job.seq] = job.body.wants
        return wants_by_seq

    def hear(self, entry: Entry) -> None:
        """Drop the cache if a new entry may have changed an item."""
        if entry.kind in WORK_KINDS:
            self._open_items = None

    def _read(
        self, kind: type[BodyT], *conditions: ColumnElement[bool], limit: int | None = None
    ) -> list[WorkItem[BodyT]]:
        """Return the items of a kind whose rows meet the conditions, newest first."""
        query = select(agenda.c.seq, agenda.c.mark, agenda.c.outcome).where(*conditions)
        with self._ledger.database.reading() as connection:
            rows = connection.execute(query.order_by(agenda.c.seq.desc()).limit(limit)).all()

        needed_seqs: list[int] = []
        for row in rows:
            needed_seqs.extend(seq for seq in row if seq)
        entry_by_seq = {entry.seq: entry for entry in as_heard(self._ledger, self._ledger.get_many(needed_seqs))}

        items: list[WorkItem[BodyT]] = []
        for seq, mark_seq, outcome_seq in rows:
            entry = entry_by_seq[seq]
            body = entry.body
            outcome = entry_by_seq.get(outcome_seq)
            change = None
            if isinstance(body, Job) and outcome and isinstance(outcome.body, JobChange):
                body = job_rules.with_change(body, outcome.body)
                change = outcome
                entry = replace(entry, audience=audiences.narrowest(entry.audience, [change.audience]))
                outcome = None
            mark_entry = entry_by_seq.get(mark_seq)
            if isinstance(body, Job) and mark_entry and isinstance(mark_entry.body, Mark):
                body = job_rules.without_revoked_grants(body, mark_entry.body)
            if isinstance(body, kind):
                items.append(WorkItem(entry, body, mark_entry, outcome, change))
        return items
