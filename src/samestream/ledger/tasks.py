"""This module reads background tasks from the ledger.

A task's visit is the only kind that cites anything: it cites the task's order. So headers alone tell a task's entries
from others, also after an erase.
"""

from collections.abc import Sequence
from functools import reduce

from sqlalchemy import ColumnElement, exists, select

from samestream.core.entries import CloseReason, Closing, Entry, Visit
from samestream.core.work.task_rules import TaskProgress, progress_after
from samestream.ledger.schema import entries, visits
from samestream.ledger.store import Ledger


def is_in_task() -> ColumnElement[bool]:
    """Return the condition for the entries that were written in a task's visit."""
    opening = entries.alias().c
    return (entries.c.bench > 0) & exists().where(opening.seq == entries.c.visit, opening.cites != "[]")


def last_outside_tasks(
    ledger: Ledger, count: int, kinds: Sequence[str], *conditions: ColumnElement[bool]
) -> list[Entry]:
    """Return the newest `count` entries of these kinds that no task wrote or was told, oldest first."""
    found = []
    for kind in kinds:  # The index serves one kind at a time.
        found += ledger.where(entries.c.kind == kind, ~is_in_task(), *conditions, newest=count)
    return sorted(found, key=lambda entry: entry.seq)[-count:]


def last_turn_end(ledger: Ledger) -> Entry | None:
    """Return the reply or the failure that ended the last turn. A task's answer ends none."""
    endings = last_outside_tasks(ledger, 1, ("reply", "failure"))
    return endings[0] if endings else None


def visit_of_task(ledger: Ledger, task: int) -> int:
    """Return the visit of the task with this order, or 0 if it has not begun."""
    is_its_visit = (entries.c.kind == "visit", entries.c.seq > task, entries.c.cites == f"[{task}]")
    openings = ledger.where(*is_its_visit, oldest=1)
    return openings[0].seq if openings else 0


def entries_of_task(ledger: Ledger, visit: int, kinds: tuple[str, ...], newest: int | None = None) -> list[Entry]:
    """Return a task's entries of these kinds, or only the newest so many, oldest first."""
    found = ledger.where(entries.c.kind.in_(kinds), entries.c.seq > visit, entries.c.visit == visit, newest=newest)
    return sorted(found, key=lambda entry: entry.seq)


def progress_of(ledger: Ledger, visit: int) -> TaskProgress:
    """Fold a task's progress. A remark has the audience of all the results before it, so those need not be read."""
    counted = entries_of_task(ledger, visit, ("message", "model_request", "usage", "remark", "reply", "failure"))
    return reduce(progress_after, counted, TaskProgress())


def closings_since(ledger: Ledger, visit: int) -> list[CloseReason]:
    """Return why this visit and those after it on its lane have closed. A job's own visit gives nothing."""
    opening = ledger.get(visit)
    if not opening or not isinstance(opening.body, Visit) or opening.body.unattended:
        return []
    on_lane = select(visits.c.seq).where(visits.c.lane == opening.body.lane, visits.c.seq >= visit)
    closings = ledger.where(entries.c.kind == "closing", entries.c.seq > visit, entries.c.visit.in_(on_lane))
    return [entry.body.why for entry in closings if isinstance(entry.body, Closing)]
