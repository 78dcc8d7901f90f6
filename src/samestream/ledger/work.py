"""The jobs, orders and grants, each with its latest mark. The open ones are kept at hand."""

from collections.abc import Iterator
from typing import Generic, NamedTuple, TypeVar

from sqlalchemy import ColumnElement, select

from samestream.core.entries import Body, Entry, Grant, Job, Mark, Order, Outcome, Want
from samestream.ledger.schema import agenda
from samestream.ledger.store import Ledger

B = TypeVar("B", bound=Body, covariant=True)

KINDS = ("job", "grant", "order", "mark", "outcome", "erase", "forget")  # that can change it
SHOWN = 50

_a = agenda.c


class WorkItem(NamedTuple, Generic[B]):
    entry: Entry
    body: B
    marked: Entry | None
    outcome: Entry | None

    @property
    def seq(self) -> int:
        return self.entry.seq

    @property
    def mark(self) -> Mark:
        return self.marked.body if self.marked and isinstance(self.marked.body, Mark) else Mark("active")

    @property
    def receipt(self) -> Outcome | None:
        if not self.outcome:
            return None
        return self.outcome.body if isinstance(self.outcome.body, Outcome) else Outcome("unknown")

    @property
    def state(self) -> str:
        """Of an order."""
        if self.receipt and self.mark.state != "undone":
            return self.receipt.ending
        return {"active": "waiting", "begun": "running"}.get(self.mark.state, self.mark.state)


class WorkItems:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._open: list[WorkItem[Body]] | None = None

    def __bool__(self) -> bool:
        return any(self.open(Body))

    def open(self, kind: type[B]) -> list[WorkItem[B]]:
        """Oldest first."""
        if self._open is None:
            self._open = self._items(Body, _a.open.is_(True))[::-1]
        return list(_of(self._open, kind))

    def get(self, kind: type[B], seq: int) -> WorkItem[B] | None:
        return next(iter(self._items(kind, _a.seq == seq)), None)

    def ended(self) -> list[WorkItem[Order]]:
        """The latest orders, newest first."""
        return self._items(Order, _a.open.is_(False), _a.kind.in_(("order", "task")), most=SHOWN)

    def tasks(self) -> list[WorkItem[Order]]:
        return self._items(Order, _a.kind == "task", most=SHOWN)

    def since(self, seq: int) -> list[WorkItem[Order]]:
        return self._items(Order, _a.seq > seq)

    def granted(self, principal: str, now: int) -> dict[int, tuple[Want, ...]]:
        own = {g.seq: (g.body.want,) for g in self.open(Grant) if g.body.principal == principal and now < g.body.until}
        jobs = [job for job in self.open(Job) if principal == f"job:{job.seq}" and now < job.mark.until]
        return own | {job.seq: job.body.wants for job in jobs if job.mark.state in ("active", "running")}

    def hear(self, entry: Entry) -> None:
        if entry.kind in KINDS:
            self._open = None

    def _items(self, kind: type[B], *conditions: ColumnElement[bool], most: int | None = None) -> list[WorkItem[B]]:
        query = select(_a.seq, _a.mark, _a.outcome).where(*conditions).order_by(_a.seq.desc()).limit(most)
        with self._ledger.database.reading() as connection:
            rows = connection.execute(query).all()
        found = {entry.seq: entry for entry in self._ledger.some(seq for row in rows for seq in row if seq)}
        return [
            WorkItem(entry, entry.body, found.get(mark), found.get(outcome))
            for seq, mark, outcome in rows
            if isinstance((entry := found[seq]).body, kind)
        ]


def _of(items: list[WorkItem[Body]], kind: type[B]) -> Iterator[WorkItem[B]]:
    return (WorkItem(each.entry, each.body, each.marked, each.outcome) for each in items if isinstance(each.body, kind))
