"""Settling: making notes of the turns since the last time, while they stay on the bench."""

from collections.abc import Sequence
from functools import partial

from samestream.agent.live_updates import Emit
from samestream.agent.live_visit import LiveVisit
from samestream.agent.models.model_selector import ModelSelector
from samestream.agent.sleep.answer_recorder import AnswerRecorder
from samestream.agent.sleep.questions import SleepSubject
from samestream.agent.sleep.sleep_requester import SleepRequester, SleepResult
from samestream.agent.trust.visit_reach import VisitReach
from samestream.core.bench import drops
from samestream.core.entries import Audience, EntryDraft, Message, Purpose, Setback, Settle
from samestream.core.fold import Row
from samestream.core.sleep.answers import SleepAnswer
from samestream.core.sleep.sentence_picks import is_simple_model
from samestream.core.sleep.triggers import is_private_mark
from samestream.core.trust import audiences
from samestream.ledger import benches
from samestream.ledger.store import Ledger


class Settler:
    """This asks a model what is worth noting in the unsettled rows, and records how far the bench is settled."""

    def __init__(
        self,
        live_visit: LiveVisit,
        ledger: Ledger,
        selector: ModelSelector,
        reach: VisitReach,
        sleep_requester: SleepRequester,
        answer_recorder: AnswerRecorder,
    ) -> None:
        self._live_visit = live_visit
        self._ledger = ledger
        self._selector = selector
        self._reach = reach
        self._sleep_requester = sleep_requester
        self._answer_recorder = answer_recorder

    @property
    def is_due(self) -> bool:
        """Whether anything has been said that a settle could make notes of."""
        live_visit = self._live_visit
        if live_visit.state.phase != "ACTIVE" or not live_visit.contract.permissions.emit_snapshots:
            return False
        if not self._sees_whole_bench:
            return False
        unsettled = self.unsettled_among(live_visit.bench.rows)
        return any(row.entry.kind == "message" or is_private_mark(row) for row in unsettled)

    async def settle(self, emit: Emit) -> None:
        if self.is_due:
            await self._review("settle", emit)

    async def sum_up(self, emit: Emit) -> SleepAnswer | None:
        """Settle, and also ask for a snapshot. Return None if no model gave one."""
        return await self._review("snapshot", emit)

    async def mark_settled(self, result: SleepResult | None, rows: list[Row], emit: Emit) -> None:
        """Settle the private turns among rows of which notes have been made, and mark all the rows as settled."""
        unsettled = self.unsettled_among(rows)
        # Private turns have left the bench, so each audience gets a request of its own to a model that may hear it.
        for audience, messages in self._private_messages(unsettled).items():
            work = partial(self._settle_private, audience, messages, emit)
            await self._sleep_requester.attempt("settle", audience, work, emit)

        if self._sees_whole_bench and (result or any(is_private_mark(row) for row in unsettled)):
            upto = max(rows[-1].place, self._settled_upto)
            cites = (result.request,) if result else ()
            self._live_visit.commit(EntryDraft(Settle(upto), cites=cites))

    def unsettled_among(self, rows: Sequence[Row]) -> list[Row]:
        settled = self._settled_upto
        return [row for row in rows if row.place > settled]

    async def _review(self, purpose: Purpose, emit: Emit) -> SleepAnswer | None:
        """Ask any model that may hear the bench, record what it found, and return its answer."""
        audience = self._live_visit.view.audience
        outcome = await self._sleep_requester.attempt(purpose, audience, partial(self._ask, purpose, emit), emit)
        if isinstance(outcome, Setback):
            return None
        result, rows = outcome
        if not rows:
            return None
        await self.mark_settled(result, rows, emit)
        if result and result.is_garbled:
            self._live_visit.append(EntryDraft(Setback(purpose, "garbled"), audience=audience))
            return None
        return result.answer if result else None

    async def _ask(self, purpose: Purpose, emit: Emit) -> tuple[SleepResult | None, list[Row]]:
        """Make the notes. Return the model's answer, if one was worth asking for, and the rows that it covers."""
        shown, is_whole = self._turns_to_show(purpose)
        rows = [row for turn in shown for row in turn]
        is_small_snapshot = purpose != "settle" and is_simple_model(self._selector.target)
        new = rows if is_small_snapshot else self.unsettled_among(rows)
        rows_at_issue = new if purpose == "settle" else rows
        if not self._sleep_requester.is_worth_asking(rows_at_issue):
            return None, rows
        subject = SleepSubject(purpose, rows, new, first=0 if is_whole else rows[0].place)
        result = await self._sleep_requester.ask(subject, self._live_visit.view.audience, emit)
        self._answer_recorder.record(result)
        return result, rows

    def _turns_to_show(self, purpose: Purpose) -> tuple[Sequence[list[Row]], bool]:
        """Return the turns, and whether they are the whole bench, whose prefix the request can then share."""
        turns_that_fit = self._sleep_requester.turns_that_fit
        turns = drops.finished_turns(self._live_visit.bench, ())
        all_fit = len(turns_that_fit(turns)) == len(turns)
        if all_fit and (purpose == "snapshot" or self._sleep_requester.is_cache_warm()):
            return turns, True
        if purpose == "snapshot":
            newest_first = turns_that_fit(turns[::-1])
            return newest_first[::-1], False

        settled = self._settled_upto
        unsettled_turns = []
        for turn in turns:
            unsettled_rows = [row for row in turn if row.place > settled]
            if unsettled_rows:
                unsettled_turns.append(unsettled_rows)
        return turns_that_fit(unsettled_turns), False

    def _private_messages(self, rows: Sequence[Row]) -> dict[Audience, list[Row]]:
        """Return the messages of the private turns that left marks among these rows, by their turns' audiences."""
        by_audience: dict[Audience, list[Row]] = {}
        if not self._live_visit.contract.permissions.emit_snapshots:
            return by_audience
        for mark in filter(is_private_mark, rows):
            turn = self._ledger.get_many(set(mark.entry.cites) - self._ledger.forgotten_among(mark.entry.cites))
            audience = audiences.narrowest(self._live_visit.view.audience, [entry.audience for entry in turn])
            # The turn may have been that of another visit, which could hear more than this one.
            if audiences.hears(self._reach.granted().audience, audience):
                messages = [Row(entry.seq, entry) for entry in turn if isinstance(entry.body, Message)]
                by_audience.setdefault(audience, []).extend(messages)
        return by_audience

    async def _settle_private(self, audience: Audience, messages: list[Row], emit: Emit) -> None:
        """Make notes of private messages, which the question quotes because they are not on the bench."""
        one_row_turns = [[row] for row in messages]
        shown = [turn[0] for turn in self._sleep_requester.turns_that_fit(one_row_turns)]
        if self._sleep_requester.is_worth_asking(shown):
            subject = SleepSubject("settle", rows=shown, new=shown, first=self._ledger.tip.seq + 1, apart=True)
            result = await self._sleep_requester.ask(subject, audience, emit)
            self._answer_recorder.record(result)

    @property
    def _settled_upto(self) -> int:
        return benches.settled_upto(self._ledger, self._live_visit.view)

    @property
    def _sees_whole_bench(self) -> bool:
        """Whether this visit can say how far its bench is settled. A line's visit sees only the main bench's end."""
        return bool(self._live_visit.view.bench) or not self._live_visit.lane
