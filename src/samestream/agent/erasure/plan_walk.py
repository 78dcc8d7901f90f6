"""The walk that shows a plan the parts of the ledger that it bears on, so that its cost follows what is removed."""

import heapq
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice

from samestream.core.entries import Entry
from samestream.core.erasure.plan import MARK_KINDS, ErasurePlan
from samestream.ledger import erasure_queries
from samestream.ledger.schema import UNBOUNDED, entries
from samestream.ledger.store import Ledger


class PlanWalk:
    """This reads whole turns, in order, and leaves out those that have nothing to do with the plan.

    A turn is read if it has one of the `seeds`, if it cites what goes, or if something that goes was on a bench
    meanwhile. Once lines of notes go, each later change to a note is glanced at too, since a pasted line cites nothing.
    `check_wanted` is called all along, and raises if the plan is no longer needed.
    """

    def __init__(
        self, ledger: Ledger, plan: ErasurePlan, seeds: Collection[int], check_wanted: Callable[[], None]
    ) -> None:
        self._ledger = ledger
        self._plan = plan
        self._seeds = seeds
        self._check_wanted = check_wanted
        self._position = 0  # The entries up to this one have been added or left out.
        self._wanted = sorted(seeds)  # This is a heap.
        self._read_all_upto = 0
        self._followed: set[int] = set()  # What cites these entries is wanted already.
        self._gone_count = 0
        self._gaps: list[tuple[int, int]] = []  # The entries between each pair, and the second, were left out.
        self._gaps_filled_by_task: dict[int, int] = {}  # By a task's visit, this counts the gaps that it has had.
        self._is_task_by_visit: dict[int, bool] = {}
        self._glanced_kinds: tuple[str, ...] = ()
        self._glanced: Iterator[Entry] = iter(())
        self._next_glanced: Entry | None = None

    def run(self) -> None:
        """Add all that matters to the plan, and close it."""
        while (wanted := self._next_wanted()) != UNBOUNDED:
            start = erasure_queries.end_of_turn_before(self._ledger, wanted)
            if start > self._position:
                self._gaps.append((self._position, start))
                self._position = start
            self._read_all_upto = max(self._read_all_upto, wanted)
            if not self._read_turns():
                break
        self._plan.close()

    def _read_turns(self) -> bool:
        """Add entries until a turn ends after which some may be left out. Return False at the end of the ledger."""
        for entry in erasure_queries.entries_after(self._ledger, self._position):
            self._check_wanted()
            is_in_task = self._is_in_task(entry)
            if is_in_task:
                self._fill_gaps_of_task(entry.visit)
            self._add(entry)
            self._position = entry.seq
            if entry.kind == "reply" and not is_in_task and entry.seq >= self._read_all_upto:
                self._follow_what_goes()
                if entry.seq >= self._read_all_upto and self._plan.is_between_turns:
                    return True
        return False

    def _add(self, entry: Entry) -> None:
        if entry.kind == "file" and (entry.seq in self._seeds or not self._plan.gone.keys().isdisjoint(entry.cites)):
            entry = self._ledger.get(entry.seq) or entry
        self._plan.add(entry)

    def _follow_what_goes(self) -> None:
        newly_gone = list(islice(reversed(self._plan.gone), len(self._plan.gone) - self._gone_count))
        self._gone_count = len(self._plan.gone)
        seqs = [seq for seq in {*newly_gone, *self._plan.summaries.followed_seqs} if seq not in self._followed]
        self._followed.update(seqs)
        for seq in erasure_queries.citing(self._ledger, seqs):
            heapq.heappush(self._wanted, seq)
        self._read_all_upto = max(self._read_all_upto, erasure_queries.in_view_until(self._ledger, seqs))

    def _next_wanted(self) -> int:
        """Return the next entry whose turn must be read, or UNBOUNDED if there is none."""
        while self._wanted and self._wanted[0] <= self._position:
            heapq.heappop(self._wanted)
        wanted = self._wanted[0] if self._wanted else UNBOUNDED
        for entry in self._glance_before(wanted):
            self._check_wanted()
            if entry.kind in MARK_KINDS:
                self._plan.lines.replaced.add_mark(entry)
            elif self._plan.may_take(entry):
                return entry.seq
        return wanted

    def _glance_before(self, end: int) -> Iterable[Entry]:
        """Yield the next entries of the kinds that may have to go though they cite nothing that does."""
        kinds = self._plan.kinds_to_glance_at
        if kinds != self._glanced_kinds:
            self._glanced_kinds = kinds
            by_kind = [erasure_queries.entries_of_kind(self._ledger, kind, self._position) for kind in kinds]
            self._glanced = heapq.merge(*by_kind, key=lambda entry: entry.seq)
            self._next_glanced = next(self._glanced, None)
        while (entry := self._next_glanced) and entry.seq < end:
            self._next_glanced = next(self._glanced, None)
            if entry.seq > self._position:
                yield entry

    def _is_in_task(self, entry: Entry) -> bool:
        if not entry.bench or entry.bench != entry.visit:
            return False
        if entry.visit not in self._is_task_by_visit:
            opening = self._ledger.get(entry.visit)
            self._is_task_by_visit[entry.visit] = bool(opening and opening.cites)
        return self._is_task_by_visit[entry.visit]

    def _fill_gaps_of_task(self, visit: int) -> None:
        """Add the entries of a task that were left out, since its turn runs on through the turns of others."""
        for after, last in self._gaps[self._gaps_filled_by_task.get(visit, 0) :]:
            if last > visit:
                is_in_gap = entries.c.seq.between(max(after, visit) + 1, last)
                for entry in self._ledger.where(is_in_gap, entries.c.visit == visit, entries.c.kind != "file"):
                    self._plan.add(entry)
        self._gaps_filled_by_task[visit] = len(self._gaps)
