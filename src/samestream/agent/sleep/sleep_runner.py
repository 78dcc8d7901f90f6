"""Sleep, settle and summing up a visit: when each is due, what it is shown, and what its answer may change."""

from collections.abc import Collection, Sequence

from samestream.agent.bench import head
from samestream.agent.models.requester import Emit, ModelRequester
from samestream.agent.sleep.sleep_requester import SleepRequester, SleepResult, SleepSubject
from samestream.core.bench import drops
from samestream.core.bench.transcript import SUMMARY
from samestream.core.entries import EntryDraft, Purpose, Settle, Sleep, SleepReason
from samestream.core.fold import Row
from samestream.core.sleep import answers
from samestream.core.sleep.answers import SleepAnswer
from samestream.ledger import benches
from samestream.models.wire import ModelError

ENOUGH = 0.75  # of the target: if trimming gets the bench down to this, there is no sleep


class SleepRunner:
    """It lives as long as its visit."""

    def __init__(self, requester: ModelRequester) -> None:
        self.requester, self._context, self._live_visit, self._sleep_requester = (
            requester,
            requester.context,
            requester.context.live_visit,
            SleepRequester(requester),
        )
        self.wished = False  # the agent has asked to sleep
        self._failures = 0
        self._not_before = 0, 0  # after a failure, the next try waits for a later rewrite or a larger bench

    @property
    def may_be_due(self) -> bool:
        return self.wished or self._in_a_rut or self.requester.last_size > self._context.bench_target

    @property
    def unsettled(self) -> bool:
        if not (
            self._live_visit.state.phase == "ACTIVE"
            and self._context.contract.permissions.emit_snapshots
            and self._leads
        ):
            return False
        new = self._new(self._live_visit.bench.rows)
        return any(r.entry.kind == "message" or answers.is_private_mark(r) for r in new)

    async def between_turns(self, emit: Emit) -> None:
        wished, self.wished, target = self.wished, False, self._context.bench_target
        if not self._live_visit.state.is_open:
            return
        if wished or self._in_a_rut:
            await self.sleep("agent" if wished else "rut", (), emit)
            return
        size, rates = self.requester.bench_tokens(), self._context.rates
        if self.trim((), needed=size - target * ENOUGH):
            return
        older = sum(map(rates.of_rows, answers.older(drops.finished(self._live_visit.bench, ()), rates, target)))
        worth = older >= max(target / 4, size / 8)  # or else the head is what is large
        if (
            worth
            and (self._live_visit.bench.rewritten, size) >= self._not_before
            and not await self.sleep("target", (), emit)
        ):
            self._not_before = self._live_visit.bench.rewritten, size + target // 8
            if self._failures >= answers.FAILURES or not self._failures:  # with none, no turn fits a sleep's request
                drop = drops.make_room(self._live_visit.bench, (), rates, min(size - target / 2, older))
                self._live_visit.append(*filter(None, [drop]))

    def trim(self, messages: Collection[int], needed: float = 0) -> bool:
        """Unless that frees too little to spare a sleep, whose request would then find the cache broken."""
        trims = drops.trims(self._live_visit.bench, messages, self._context.rates)
        results = {trim.cites[1] for trim in trims}
        freed = self._context.rates.of_rows(row for row in self._live_visit.bench.rows if row.entry.seq in results)
        return freed >= needed and bool(self._live_visit.append(*trims))

    async def make_room(self, messages: Collection[int], overflowed: bool, emit: Emit) -> bool:
        """In the middle of a turn. Gives whether the bench has changed."""
        trimmed = self.trim(messages)
        if self._failures >= answers.FAILURES and not overflowed:
            return trimmed
        return await self.sleep("overflow" if overflowed else "target", messages, emit) or trimmed

    async def sleep(self, why: SleepReason, messages: Collection[int], emit: Emit) -> bool:
        """Replace the older finished turns by a summary. Gives whether it did."""
        context, audience = self._context, self._live_visit.view.audience

        async def work() -> tuple[SleepResult, list[Row], list[Row]] | None:
            turns, rates, target = drops.finished(self._live_visit.bench, messages), context.rates, context.bench_target
            shown = self._fitting(turns, halved=why == "overflow")
            going = turns if why == "rut" else answers.older(turns, rates, target)
            old, rows = ([row for turn in each for row in turn] for each in (going[: len(shown)], shown))
            if not any(row.entry.kind in ("message", "reply", "tool_call") for row in old):
                return None
            words = max(min(rates.of_rows(old) // 4, target // 12, 600), 15)
            dreamt = await self._sleep_requester.dream(
                SleepSubject("sleep", rows, self._new(rows), 0, words), audience, emit
            )
            if not dreamt.dream.summary:
                raise ModelError("empty")
            if rates.of_text(SUMMARY.format(dreamt.dream.summary)) >= min(rates.of_rows(old), max(target // 2, 200)):
                raise ModelError("no_gain")
            return dreamt, old, rows

        found = await self._sleep_requester.attempt("sleep", audience, work, emit)
        if not found or isinstance(found, ModelError):
            self._failures += bool(found)
            return False
        dreamt, old, rows = found
        await self._settle(dreamt, rows, emit)
        cites = (dreamt.request, *sorted(row.entry.seq for row in old))
        self._live_visit.append(
            EntryDraft(Sleep(old[0].place, dreamt.dream.summary, why), "agent", cites, dreamt.audience)
        )
        head.rewrite(context)
        self._failures = self.requester.last_size = 0
        return True

    async def settle(self, emit: Emit) -> None:
        """Propose notes from the turns since the last time. They stay on the bench."""
        if self.unsettled:
            await self._review("settle", emit)

    async def sum_up(self, emit: Emit) -> SleepAnswer | None:
        """A settle that also asks for a snapshot. None if no model gave one."""
        return await self._review("snapshot", emit)

    async def _review(self, purpose: Purpose, emit: Emit) -> SleepAnswer | None:
        async def work() -> tuple[SleepResult | None, list[Row]]:
            turns = drops.finished(self._live_visit.bench, ())
            if len(self._fitting(turns)) == len(turns) and (purpose == "snapshot" or self._sleep_requester.is_warm()):
                shown, whole = turns, True
            elif purpose == "snapshot":
                shown, whole = list(self._fitting(turns[::-1]))[::-1], False
            else:
                settled = self._settled
                unsettled = [new for turn in turns if (new := [row for row in turn if row.place > settled])]
                shown, whole = list(self._fitting(unsettled)), False
            rows = [row for turn in shown for row in turn]
            new = self._new(rows) if purpose == "settle" or not answers.is_simple(self._context.model.target) else rows
            if not answers.is_worth_asking(purpose, self._context.model.target, new if purpose == "settle" else rows):
                return None, rows
            subject = SleepSubject(purpose, rows, new, 0 if whole else rows[0].place)
            return await self._sleep_requester.dream(subject, self._live_visit.view.audience, emit), rows

        found = await self._sleep_requester.attempt(purpose, self._live_visit.view.audience, work, emit)
        if isinstance(found, ModelError) or not found[1]:
            return None
        await self._settle(*found, emit)
        return found[0].dream if found[0] else None

    async def _settle(self, dreamt: SleepResult | None, rows: list[Row], emit: Emit) -> None:
        new = self._new(rows)
        await self._sleep_requester.settle_apart(new, emit)
        if dreamt:
            self._sleep_requester.note(dreamt, new)
        if self._leads and (dreamt or any(map(answers.is_private_mark, new))):
            upto = max(rows[-1].place, self._settled)
            self._live_visit.commit(EntryDraft(Settle(upto), cites=(dreamt.request,) if dreamt else ()))

    def _fitting(self, turns: Sequence[list[Row]], halved: bool = False) -> Sequence[list[Row]]:
        """The first turns that leave room for the question. After an overflow the window is in doubt."""
        rates, free = self._context.rates, self._sleep_requester.room_for_rows()
        return answers.fitting(turns, rates, min(free, sum(map(rates.of_rows, turns)) / 2) if halved else free)

    def _new(self, rows: Sequence[Row]) -> list[Row]:
        settled = self._settled
        return [row for row in rows if row.place > settled]

    @property
    def _settled(self) -> int:
        return benches.settled(self._context.ledger, self._live_visit.view)

    @property
    def _leads(self) -> bool:
        """A line's own visit sees only the end of the main bench, so it cannot say how far that is settled."""
        return bool(self._live_visit.view.bench) or not self._live_visit.state.terms.lane

    @property
    def _in_a_rut(self) -> bool:
        stuck = answers.in_a_rut(self._context.model.target, self._live_visit.bench.rows)
        return stuck and self._failures < answers.FAILURES and not self._context.is_cramped
