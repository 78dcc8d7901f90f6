"""The turn of a background task. It is the usual loop, with other limits, and it can be taken up at any point."""

import math
from collections.abc import Awaitable, Callable

from samestream.agent.live_updates import discard_update
from samestream.agent.turn.loop import RunningTurn
from samestream.agent.visit_context import VisitContext
from samestream.core.bench.contents import is_at_step_limit
from samestream.core.bench.trims import trim_long_results
from samestream.core.entries import Entry, EntryDraft
from samestream.core.turn.cut_off_calls import open_calls_of_last_round
from samestream.core.work import task_rules
from samestream.models.model_error import ModelError


class TaskTurn(RunningTurn):
    """This answers a task's brief, and whatever steers it. `is_at_limit` says whether its steps or spend are used up.

    It keeps nothing that the ledger lacks. After a failure, an erase or a restart, a new one goes on from the bench.
    """

    def __init__(
        self, context: VisitContext, is_at_limit: Callable[[], bool], reload_models: Callable[[], Awaitable[None]]
    ) -> None:
        bench = context.live_visit.bench
        taken = [row.entry.seq for row in bench.rows if row.entry.kind == "message"]
        super().__init__(context, "", taken or [bench.queued[0].seq], task_rules.MAX_STEPS, discard_update)
        self._is_at_limit = is_at_limit
        self._reload_models = reload_models

    async def run(self) -> Entry:
        """Finish any step that was cut off, and go on. Raise `ModelError` if no model answers."""
        open_calls = open_calls_of_last_round(self.live_visit.bench)
        if open_calls:
            self._context.head.refresh()  # An erase may have taken the head, which says what tools there are.
            await self._calls.take_up(open_calls, is_last_step=self._is_at_limit())
        return await super().run()

    async def _ask_any_model(self, is_first_step: bool) -> EntryDraft:
        """Take up changes to the config first, since a task is too long to go on with a model that has left it."""
        await self._reload_models()
        return await super()._ask_any_model(is_first_step)

    def _end_without_model(self, error: ModelError) -> Entry:
        """Leave the turn open, so that the work is not lost. Only the end of its visit is final."""
        if error.cause in ("closed", "budget"):
            return super()._end_without_model(error)
        raise error

    def _is_last_step(self, step: int, /) -> bool:
        return self._is_at_limit()

    def _is_past_limit(self, step: int, /) -> bool:
        return is_at_step_limit(self.live_visit.bench)

    def _must_hear_more(self) -> bool:
        """Return whether steering has come during the last request. It would get no turn of its own."""
        return bool(self._joining_messages()) and not is_at_step_limit(self.live_visit.bench)

    def _joining_messages(self) -> list[int]:
        return [message.seq for message in self.live_visit.bench.queued if message.seq not in self.messages]

    def _update_bench(self, is_first_step: bool) -> None:
        """Also keep the requests small, since a task never sleeps and each of its steps pays for the whole bench."""
        if self._requester.last_request_tokens > self._selector.bench_target * task_rules.TRIM_ABOVE_BENCH_TARGETS:
            self._trim_older_results()
        super()._update_bench(is_first_step)

    async def _shrink_bench(self, overflowed: bool) -> bool:
        """Trim old results. If that is not enough, the planner drops the oldest rounds. No message ever goes."""
        return self._trim_older_results()

    def _trim_older_results(self) -> bool:
        trims = trim_long_results(self.live_visit.bench, self.messages, self._selector.rates)
        kept_count = math.floor(len(trims) * task_rules.KEPT_RESULTS_SHARE)
        return bool(self.live_visit.append(*trims[: len(trims) - kept_count]))
