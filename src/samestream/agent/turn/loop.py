"""The turn loop: ask the model, run the tools that it calls, and repeat until it replies.

The loop keeps no history of its own. Each step appends entries to the ledger, and the next request is made from the
bench, which is the fold of those entries (see `core/fold.py`).
"""

import asyncio
from collections.abc import Sequence
from functools import partial
from itertools import count

from samestream.agent.live_updates import Emit
from samestream.agent.media.reply_files import may_link_files
from samestream.agent.models.candidate_loop import with_any_model
from samestream.agent.tools.calls import draft_round
from samestream.agent.visit_context import VisitContext
from samestream.core.bench import drops
from samestream.core.bench.contents import answer_audience_of
from samestream.core.entries import Attached, Entry, EntryDraft, FailureCause, Message, Turn
from samestream.core.media import attachments
from samestream.core.media.vision_turns import needs_vision
from samestream.core.turn.turn_order import messages_joining_turn
from samestream.core.work.order_rules import ACTION_WAIT_SECONDS
from samestream.i18n import Phrase
from samestream.models.answer import Answer
from samestream.models.model_error import ModelError
from samestream.work import folder_lock


class RunningTurn:
    """This is one turn in progress. It answers `messages`, the seqs of messages that came in on one line."""

    def __init__(self, context: VisitContext, line: str, messages: list[int], max_steps: int, emit: Emit) -> None:
        self.live_visit = context.live_visit
        self.line = line
        # This list grows when more messages arrive during the turn. `TurnEnd` shares it, so change it in place.
        self.messages = messages

        self._context = context
        self._selector = context.selector
        self._requester = context.requester
        self._sleep_runner = context.sleep_runner
        self._settings = context.settings
        self._emit = emit
        self._end = context.turn_end(messages, on_unsent=partial(self._warn_of_files, code="attached.unsent"))

        self._calls = context.step_calls(messages, emit)
        self._max_steps = max_steps

        self._has_slept = False
        self._messages_on_bench: list[Message] = []
        self._warnings_given: set[str] = set()
        # An early interruption must not find a part of the last turn's answer.
        self._requester.answer = Answer()

    async def run(self) -> Entry:
        """Run the turn, and return the entry that ends it: a reply or a failure."""
        for step in count(1):
            is_first_step = step == 1
            self._update_bench(is_first_step)
            if is_first_step and await self._context.summaries.complete(self._emit):
                self._context.corrections.apply()

            try:
                usage = await self._ask_any_model(is_first_step)
            except ModelError as error:
                return self._end_without_model(error)

            answer = self._requester.take_answer()
            if not answer.wants_tools:
                if not self._must_hear_more():
                    return await self._reply(answer, usage)
                self.live_visit.append(usage)
                continue
            if self._is_past_limit(step):
                return self._end.sum_up(answer, usage)

            calls = self._record_calls(answer, usage)
            await self._calls.run(calls, is_last_step=self._is_last_step(step))
        raise AssertionError("the limit of steps ends the turn")

    def fail(self, cause: FailureCause, detail: str = "") -> Entry:
        """End the turn without a reply."""
        return self._end.fail(cause, detail)

    def end_interrupted(self) -> Entry:
        """End a turn whose `run` was cancelled, and keep what the model had said so far."""
        return self._end.interrupt(self._requester.answer.text)

    async def _reply(self, answer: Answer, usage: EntryDraft) -> Entry:
        """End with the answer. The files that it links to cannot be read while a background task's command runs."""
        if self.live_visit.task or not (may_link_files(answer.text) and self._context.is_task_changing_files):
            return self._end.reply(answer, usage)
        try:
            async with folder_lock.holding_files_within(ACTION_WAIT_SECONDS):
                return self._end.reply(answer, usage)
        except asyncio.CancelledError:
            self.live_visit.append(usage)
            self._requester.answer = answer  # An interruption keeps its text.
            raise

    # A background task's turn differs in the next five methods. See `task_turn.py`.

    def _end_without_model(self, error: ModelError) -> Entry:
        return self._end.fail(error.cause, self._describe(error), error.is_flagged)

    def _is_last_step(self, step: int, /) -> bool:
        return step == self._max_steps

    def _is_past_limit(self, step: int, /) -> bool:
        return step > self._max_steps

    def _must_hear_more(self) -> bool:
        """Return whether to ask again instead of replying. A message that has come meanwhile gets its own turn."""
        return False

    def _joining_messages(self) -> list[int]:
        return messages_joining_turn(self._queued_on_line(), self._selector.rates, self._selector.target.window)

    def _update_bench(self, is_first_step: bool) -> None:
        """Add hand edits, what the visit carries over, newly queued messages and corrections to the bench."""
        for problem in self._context.head.refresh():
            self._warn(problem)
        self._context.carry_over.carry_in()
        self._take_messages(is_first_step)
        self._context.corrections.apply()

    def _take_messages(self, is_first_step: bool) -> None:
        """Move messages from the queue to the bench, by citing them in a `Turn` entry.

        The first step takes the messages that began the turn. Every step also takes those that have arrived since, as
        far as they fit, so that the speaker can steer a turn while it runs.
        """
        new_seqs = self._joining_messages()
        seqs_to_take = (*self.messages, *new_seqs) if is_first_step else tuple(new_seqs)
        if not seqs_to_take:
            return
        self.live_visit.stage(EntryDraft(Turn(), cites=seqs_to_take))
        self.messages.extend(new_seqs)

        turn_rows = drops.current_turn_rows(self.live_visit.bench, self.messages)
        message_entries = [row.entry for row in turn_rows if row.entry.kind == "message"]
        self._messages_on_bench = [entry.body for entry in message_entries if isinstance(entry.body, Message)]
        self._context.symbols.on_messages(message_entries)

    def _queued_on_line(self) -> list[Entry]:
        """Return the messages that this line has sent in this visit and that the turn has not yet taken."""
        state = self.live_visit.state
        queued = []
        for entry in self.live_visit.bench.queued:
            if entry.visit != state.view.visit or entry.seq in self.messages:
                continue
            if entry.seq == state.farewell_seq:
                continue  # The phrase that closes a visit is answered by the resident, not by a model.
            if isinstance(entry.body, Message) and entry.body.line == self.line:
                queued.append(entry)
        return queued

    async def _ask_any_model(self, is_first_step: bool) -> EntryDraft:
        """Ask the models that may see this bench, best first, until one answers. Return that request's usage."""
        bench = self.live_visit.bench
        candidates = self._selector.candidates("chat", answer_audience_of(bench), sight=needs_vision(bench))
        return await with_any_model(self._selector, candidates, partial(self._ask, is_first_step), self._emit)

    async def _ask(self, is_first_step: bool) -> EntryDraft:
        """Ask the selected model. This runs again after a failover, as models differ in what they can read and do."""
        for message in self._messages_on_bench:
            self._warn_of_files(message.files, "attached.unread")

        if is_first_step and not self._selector.target.tools:
            # A model without tools cannot call `recall`, so the resident searches for it.
            if self._context.memory_files.may_miss_edits:
                await self._context.memory_files.catch_up(if_quick=True)
            recalled = await self._context.lookups.recall_unasked(self.messages)
            if recalled:
                self.live_visit.stage(recalled)

        return await self._requester.ask(self.messages, self._emit, self._shrink_bench)

    async def _shrink_bench(self, overflowed: bool) -> bool:
        """Make room on a bench that does not fit the model's window, and return whether the bench has changed.

        `overflowed` means that the provider has already refused the request as too long. Trimming old tool results
        needs no model and may happen at every step. A sleep costs a request, so a turn gets only one.
        """
        if not overflowed and self._sleep_runner.trim(self.messages):
            return True
        if self._has_slept:
            return False
        self._has_slept = True
        return await self._sleep_runner.make_room(self.messages, overflowed, self._emit)

    def _record_calls(self, answer: Answer, usage: EntryDraft) -> list[Entry]:
        """Append the usage, the model's remark and its tool calls in one commit. Return the calls' entries.

        The calls are stored before any of them runs, so that after a crash the ledger shows what may have been done.
        """
        audience = answer_audience_of(self.live_visit.bench)
        drafts = draft_round(answer, usage, self._selector.target, audience, self._settings.redact_answer)
        _usage, _remark, *calls = self.live_visit.append(usage, *drafts)
        return calls

    def _describe(self, error: ModelError) -> str:
        """Return the provider's account of a failure, without secrets, for the owner to read."""
        detail = self._settings.redact(error.detail)
        if error.retry_after:
            detail += f" (Retry-After: {error.retry_after:.0f} s)"
        return detail

    def _warn_of_files(self, files: Sequence[Attached], code: str) -> None:
        """Warn of each file that could not be read or sent in full."""
        for lack, file in attachments.find_shortfalls(files, self._selector.target):
            reason = Phrase(f"lack.{lack}", count=len(file.text))
            self._warn(Phrase(code, name=file.name, why=reason))

    def _warn(self, problem: Phrase) -> None:
        """Report a problem once in a turn, though every step may find it again."""
        text = str(problem)
        if text not in self._warnings_given:
            self._warnings_given.add(text)
            self._emit(problem)
