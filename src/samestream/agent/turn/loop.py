"""One turn: fold, ask, append, run tools, append, until the model stops."""

from collections.abc import Sequence
from functools import partial

from samestream.agent import tools
from samestream.agent.bench import head
from samestream.agent.models import second_opinions
from samestream.agent.models.failover import with_any
from samestream.agent.models.requester import Emit
from samestream.agent.recall import lookups
from samestream.agent.sleep.sleep_runner import SleepRunner
from samestream.agent.symbols import visit_symbols
from samestream.agent.trust import carry_over
from samestream.agent.turn.turn_end import TurnEnd
from samestream.core import limits
from samestream.core.api.events import ToolEvent
from samestream.core.bench import drops
from samestream.core.entries import Attached, Entry, EntryDraft, Message, Remark, ToolCall, Turn
from samestream.core.fold import audience_of
from samestream.core.media import attachments
from samestream.i18n import Phrase
from samestream.models.wire import Answer, ModelError


class RunningTurn:
    def __init__(self, sleep_runner: SleepRunner, line: str, messages: list[int], emit: Emit) -> None:
        self.line, self.messages = line, messages
        self._sleep_runner, self._requester, self._emit = sleep_runner, sleep_runner.requester, emit
        self._context, self.live_visit = self._requester.context, self._requester.context.live_visit
        self.ending = TurnEnd(self._context, messages, partial(self._own_up, code="attached.unsent"))
        self._slept = False
        self._taken: list[Message] = []
        self._warned: set[str] = set()
        self._requester.answer = Answer()

    async def run(self) -> Entry:
        """Gives the entry that ends the turn."""
        for step in range(limits.STEPS):
            self._take_in(first=step == 0)
            choices = self._context.choices(
                "chat", audience_of(self.live_visit.bench), attachments.needs_sight(self.live_visit.bench)
            )
            try:
                usage = await with_any(self._requester, choices, partial(self._ask, first=step == 0), self._emit)
            except ModelError as error:
                wait = f" (Retry-After: {error.retry_after:.0f} s)" if error.retry_after else ""
                return self.ending.fail(error.cause, self._context.secrets.scrub(error.detail) + wait)
            answer, self._requester.answer = self._requester.answer, Answer()
            if not answer.wants_tools:
                return self.ending.reply(answer, usage)
            for call in self._record_calls(answer, usage):
                await self._use_tool(call, among=len(answer.calls))
        return self.ending.fail("step_limit", str(limits.STEPS))

    def interrupted(self) -> Entry:
        """Ends a turn whose `run` was cancelled."""
        return self.ending.interrupted(self._requester.answer.text)

    def _take_in(self, first: bool) -> None:
        """Hand edits, and what this line has said since the last step."""
        for problem in head.refresh(self._context):
            self._warn(problem)
        carry_over.carry_in(self._context)
        visit_state = self.live_visit.state
        queued = [
            m for m in self.live_visit.bench.queued if m.visit == visit_state.view.visit and m.seq != visit_state.phrase
        ]
        others = [m for m in queued if isinstance(m.body, Message) and m.body.line == self.line]
        others = [m for m in others if m.seq not in self.messages]
        new = drops.steering(others, self._context.rates, self._context.model.target.window)
        if taken := (*self.messages, *new) if first else tuple(new):
            self.live_visit.stage(EntryDraft(Turn(), cites=taken))
            self.messages += new
            present = [
                r.entry for r in drops.present(self.live_visit.bench, self.messages) if r.entry.kind == "message"
            ]
            self._taken = [each.body for each in present if isinstance(each.body, Message)]
            visit_symbols.brief(self._context, present)

    def _warn(self, problem: Phrase) -> None:
        if str(problem) not in self._warned:
            self._warned.add(str(problem))
            self._emit(problem)

    def _own_up(self, files: Sequence[Attached], code: str) -> None:
        for why, file in attachments.shortfalls(files, self._context.model.target):
            self._warn(Phrase(code, name=file.name, why=Phrase(f"lack.{why}", count=len(file.text))))

    async def _ask(self, first: bool) -> EntryDraft:
        for message in self._taken:
            self._own_up(message.files, "attached.unread")
        if first and not self._context.model.target.tools:
            for draft in lookups.unasked(self._context, self.messages):
                self.live_visit.stage(draft)
        return await self._requester.ask(self.messages, self._emit, self._relieve)

    async def _relieve(self, overflowed: bool) -> bool:
        """Trimming may be tried at every step, but a turn has one sleep."""
        if not overflowed and self._sleep_runner.trim(self.messages):
            return True
        slept, self._slept = self._slept, True
        return not slept and await self._sleep_runner.make_room(self.messages, overflowed, self._emit)

    def _record_calls(self, answer: Answer, usage: EntryDraft) -> list[Entry]:
        target, scrub, audience = (
            self._context.model.target,
            self._context.secrets.scrub,
            audience_of(self.live_visit.bench),
        )
        remark = EntryDraft(
            Remark(scrub(answer.text), target.maker, answer.native(target)), "agent", usage.cites, audience
        )
        calls = [
            EntryDraft(call, "agent", (-n,), audience) for n, call in enumerate(answer.tool_calls(target, scrub), 1)
        ]
        return self.live_visit.append(usage, remark, *calls)[2:]

    async def _use_tool(self, entry: Entry, among: int) -> None:
        call = entry.body
        assert isinstance(call, ToolCall)
        self._emit(ToolEvent(call.name, tools.subject(call)))
        use = tools.ToolInvocation(
            self._context, entry, self.messages, among, partial(second_opinions.consult, self._requester), []
        )
        self.live_visit.append(*await tools.run(use))
        self._sleep_runner.wished |= call.name == "sleep"
