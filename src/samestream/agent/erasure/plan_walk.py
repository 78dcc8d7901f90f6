"""The walk that shows a plan the parts of the ledger that it bears on, so that its cost follows what is removed."""

import heapq
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice

from samestream.core.entries import Entry
from samestream.core.erasure.plan import MARK_KINDS, ErasurePlan
from samestream.core.erasure.side_turns import ENDING_KINDS
from samestream.ledger import erasure_queries
from samestream.ledger.schema import UNBOUNDED, entries
from samestream.ledger.store import Ledger

OPENING_KINDS = ("turn", "errand", "candidate")  # Entries that must be seen together begin with one of these.
SIDE_TURN_ENDINGS = (*ENDING_KINDS, "opinion", "failure")
# Outside a turn, nothing that follows an entry of these kinds belongs with what came before it.
STANDALONE_KINDS = ("reply", "sleep", "instructions", "imported", "bulletin")
MIN_SKIPPED_ENTRIES = 20  # To read fewer than these costs less than to skip them.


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
        self._in_view_upto = 0  # Something that goes was on a bench up to this entry.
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
            after = max(self._position, erasure_queries.end_of_turn_before(self._ledger, wanted))
            start = min(wanted, self._next_opening(after)) - 1
            if start > self._position:
                self._gaps.append((self._position, start))
                self._position = start
            heapq.heappush(self._wanted, wanted)
            if not self._read_turns():
                break
        self._plan.close()

    def _read_turns(self) -> bool:
        """Add entries until a place comes after which some may be left out. Return False at the end of the ledger."""
        is_in_turn = False
        is_in_side_turn = False
        for entry in erasure_queries.entries_after(self._ledger, self._position):
            self._check_wanted()
            is_in_task = self._is_in_task(entry)
            if is_in_task:
                self._fill_gaps_of_task(entry.visit)
            self._add(entry)
            self._position = entry.seq
            if is_in_task:
                continue

            is_in_turn = (is_in_turn or entry.kind == "turn") and entry.kind not in ("reply", "failure")
            is_in_side_turn = (is_in_side_turn or entry.kind == "errand") and entry.kind not in SIDE_TURN_ENDINGS
            if not (is_in_turn or is_in_side_turn) and self._may_skip_after(entry):
                return True
        return False

    def _may_skip_after(self, entry: Entry) -> bool:
        """Return whether the walk may jump ahead from an entry that is in no turn."""
        is_hand_edit = entry.kind == "memory_commit" and entry.actor == "owner"
        if entry.kind not in STANDALONE_KINDS and not is_hand_edit:
            return False
        # While something that goes is in view, the next turn is wanted too, and reading on is the cheapest way to it.
        is_read_on = entry.kind in ("reply", "sleep", "instructions")
        if self._first_wanted() <= entry.seq + MIN_SKIPPED_ENTRIES or (is_read_on and entry.seq < self._in_view_upto):
            return False
        self._follow_what_goes()
        return self._plan.is_between_turns and not (is_read_on and entry.seq < self._in_view_upto)

    def _next_opening(self, after: int) -> int:
        return erasure_queries.first_of_kinds(self._ledger, OPENING_KINDS, after)

    def _first_wanted(self) -> int:
        while self._wanted and self._wanted[0] <= self._position:
            heapq.heappop(self._wanted)
        return self._wanted[0] if self._wanted else UNBOUNDED

    def _add(self, entry: Entry) -> None:
        if entry.kind == "file" and (entry.seq in self._seeds or not self._plan.gone.keys().isdisjoint(entry.cites)):
            entry = self._ledger.get(entry.seq) or entry
        self._plan.add(entry)

    def _follow_what_goes(self) -> None:
        newly_gone = list(islice(reversed(self._plan.gone), len(self._plan.gone) - self._gone_count))
        self._gone_count = len(self._plan.gone)
        seqs = [seq for seq in {*newly_gone, *self._plan.summaries.followed_seqs} if seq not in self._followed]
        if not seqs:
            return
        self._followed.update(seqs)
        for seq in erasure_queries.citing(self._ledger, seqs):
            heapq.heappush(self._wanted, seq)
        self._in_view_upto = max(self._in_view_upto, erasure_queries.in_view_until(self._ledger, seqs))

    def _next_wanted(self) -> int:
        """Return the next entry whose turn must be read, or UNBOUNDED if there is none."""
        wanted = self._first_wanted()
        if self._position < self._in_view_upto:
            wanted = min(wanted, self._next_opening(self._position), self._in_view_upto)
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
