"""One turn: fold, ask, append, run tools, append, until the model stops."""

from collections.abc import Sequence
from functools import partial

from samestream.agent.live_updates import Emit
from samestream.agent.models.failover import with_any_model
from samestream.agent.tools.calls import run_call, subject_of
from samestream.agent.visit_context import VisitContext
from samestream.core import limits
from samestream.core.api.events import ToolEvent
from samestream.core.bench import drops
from samestream.core.entries import Attached, Entry, EntryDraft, FailureCause, Message, Remark, ToolCall, Turn
from samestream.core.fold import audience_of
from samestream.core.media import attachments
from samestream.i18n import Phrase
from samestream.models.wire import Answer, ModelError


class RunningTurn:
    def __init__(self, context: VisitContext, line: str, messages: list[int], emit: Emit) -> None:
        self._context = context
        self._selector = context.selector
        self._requester = context.requester
        self._sleep_runner = context.sleep_runner
        self._settings = context.settings
        self._emit = emit
        self.live_visit = context.live_visit
        self.line = line
        self.messages = messages  # It grows when the line says more during the turn.
        self._end = context.turn_end(messages, partial(self._warn_of_files, code="attached.unsent"))
        self._has_slept = False
        self._taken: list[Message] = []
        self._warned: set[str] = set()
        self._requester.answer = Answer()

    async def run(self) -> Entry:
        """Return the entry that ends the turn."""
        for step in range(limits.STEPS):
            is_first = step == 0
            self._update_bench(is_first)
            bench = self.live_visit.bench
            candidates = self._selector.candidates("chat", audience_of(bench), attachments.needs_sight(bench))
            try:
                usage = await with_any_model(self._selector, candidates, partial(self._ask, is_first), self._emit)
            except ModelError as error:
                wait = f" (Retry-After: {error.retry_after:.0f} s)" if error.retry_after else ""
                return self.fail(error.cause, self._settings.scrub(error.detail) + wait)
            answer = self._requester.take_answer()
            if not answer.wants_tools:
                return self._end.reply(answer, usage)
            for call in self._record_calls(answer, usage):
                await self._run_tool(call, len(answer.calls))
        return self.fail("step_limit", str(limits.STEPS))

    def fail(self, cause: FailureCause, detail: str = "") -> Entry:
        """End the turn without a reply."""
        return self._end.fail(cause, detail)

    def end_interrupted(self) -> Entry:
        """End a turn whose `run` was cancelled."""
        return self._end.interrupt(self._requester.answer.text)

    def _update_bench(self, is_first: bool) -> None:
        """Add hand edits and newly queued messages to the bench."""
        for problem in self._context.head.refresh():
            self._warn(problem)
        self._context.carry_over.carry_in()
        new = drops.steering(self._queued_on_line(), self._selector.rates, self._selector.target.window)
        taken = (*self.messages, *new) if is_first else tuple(new)
        if not taken:
            return
        self.live_visit.stage(EntryDraft(Turn(), cites=taken))
        self.messages += new
        rows = drops.present(self.live_visit.bench, self.messages)
        present = [row.entry for row in rows if row.entry.kind == "message"]
        self._taken = [entry.body for entry in present if isinstance(entry.body, Message)]
        self._context.symbols.on_messages(present)

    def _queued_on_line(self) -> list[Entry]:
        """Return what this line has said in this visit that the turn has not yet taken."""
        state = self.live_visit.state
        return [
            entry
            for entry in self.live_visit.bench.queued
            if entry.visit == state.view.visit and entry.seq != state.phrase and entry.seq not in self.messages
            if isinstance(entry.body, Message) and entry.body.line == self.line
        ]

    async def _ask(self, is_first: bool) -> EntryDraft:
        for message in self._taken:
            self._warn_of_files(message.files, "attached.unread")
        if is_first and not self._selector.target.tools:
            recalled = self._context.lookups.recall_unasked(self.messages)
            if recalled:
                self.live_visit.stage(recalled)
        return await self._requester.ask(self.messages, self._emit, self._shrink_bench)

    async def _shrink_bench(self, overflowed: bool) -> bool:
        """Trimming may be tried at every step, but a turn has one sleep."""
        if not overflowed and self._sleep_runner.trim(self.messages):
            return True
        if self._has_slept:
            return False
        self._has_slept = True
        return await self._sleep_runner.make_room(self.messages, overflowed, self._emit)

    def _record_calls(self, answer: Answer, usage: EntryDraft) -> list[Entry]:
        target = self._selector.target
        audience = audience_of(self.live_visit.bench)
        remark = Remark(self._settings.scrub(answer.text), target.maker, answer.native(target))
        calls = [
            EntryDraft(call, "agent", (-back,), audience)
            for back, call in enumerate(answer.tool_calls(target, self._settings.scrub), 1)
        ]
        return self.live_visit.append(usage, EntryDraft(remark, "agent", usage.cites, audience), *calls)[2:]

    async def _run_tool(self, call: Entry, calls_in_round: int) -> None:
        assert isinstance(call.body, ToolCall)
        self._emit(ToolEvent(call.body.name, subject_of(call.body)))
        drafts = await run_call(self._context.tool_invocation(call, self.messages, calls_in_round))
        self.live_visit.append(*drafts)

    def _warn_of_files(self, files: Sequence[Attached], code: str) -> None:
        for lack, file in attachments.shortfalls(files, self._selector.target):
            self._warn(Phrase(code, name=file.name, why=Phrase(f"lack.{lack}", count=len(file.text))))

    def _warn(self, problem: Phrase) -> None:
        """Tell of each problem once in a turn."""
        if str(problem) not in self._warned:
            self._warned.add(str(problem))
            self._emit(problem)
