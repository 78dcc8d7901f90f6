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
from samestream.agent.symbols import signs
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
    def __init__(self, sleeper: SleepRunner, line: str, messages: list[int], emit: Emit) -> None:
        self.line, self.messages = line, messages
        self._sleeper, self._asker, self._emit = sleeper, sleeper.asker, emit
        self._setting, self.seat = self._asker.setting, self._asker.setting.seat
        self.ending = TurnEnd(self._setting, messages, partial(self._own_up, code="attached.unsent"))
        self._slept = False
        self._taken: list[Message] = []
        self._warned: set[str] = set()
        self._asker.answer = Answer()

    async def run(self) -> Entry:
        """Gives the entry that ends the turn."""
        for step in range(limits.STEPS):
            self._take_in(first=step == 0)
            choices = self._setting.choices(
                "chat", audience_of(self.seat.bench), attachments.needs_sight(self.seat.bench)
            )
            try:
                usage = await with_any(self._asker, choices, partial(self._ask, first=step == 0), self._emit)
            except ModelError as error:
                wait = f" (Retry-After: {error.retry_after:.0f} s)" if error.retry_after else ""
                return self.ending.fail(error.cause, self._setting.secrets.scrub(error.detail) + wait)
            answer, self._asker.answer = self._asker.answer, Answer()
            if not answer.wants_tools:
                return self.ending.reply(answer, usage)
            for call in self._record_calls(answer, usage):
                await self._use_tool(call, among=len(answer.calls))
        return self.ending.fail("step_limit", str(limits.STEPS))

    def interrupted(self) -> Entry:
        """Ends a turn whose `run` was cancelled."""
        return self.ending.interrupted(self._asker.answer.text)

    def _take_in(self, first: bool) -> None:
        """Hand edits, and what this line has said since the last step."""
        for problem in head.refresh(self._setting):
            self._warn(problem)
        carry_over.carry_in(self._setting)
        stay = self.seat.stay
        queued = [m for m in self.seat.bench.queued if m.visit == stay.view.visit and m.seq != stay.phrase]
        others = [m for m in queued if isinstance(m.body, Message) and m.body.line == self.line]
        others = [m for m in others if m.seq not in self.messages]
        new = drops.steering(others, self._setting.rates, self._setting.model.target.window)
        if taken := (*self.messages, *new) if first else tuple(new):
            self.seat.stage(EntryDraft(Turn(), cites=taken))
            self.messages += new
            present = [r.entry for r in drops.present(self.seat.bench, self.messages) if r.entry.kind == "message"]
            self._taken = [each.body for each in present if isinstance(each.body, Message)]
            signs.brief(self._setting, present)

    def _warn(self, problem: Phrase) -> None:
        if str(problem) not in self._warned:
            self._warned.add(str(problem))
            self._emit(problem)

    def _own_up(self, files: Sequence[Attached], code: str) -> None:
        for why, file in attachments.shortfalls(files, self._setting.model.target):
            self._warn(Phrase(code, name=file.name, why=Phrase(f"lack.{why}", count=len(file.text))))

    async def _ask(self, first: bool) -> EntryDraft:
        for message in self._taken:
            self._own_up(message.files, "attached.unread")
        if first and not self._setting.model.target.tools:
            for draft in lookups.unasked(self._setting, self.messages):
                self.seat.stage(draft)
        return await self._asker.ask(self.messages, self._emit, self._relieve)

    async def _relieve(self, overflowed: bool) -> bool:
        """Trimming may be tried at every step, but a turn has one sleep."""
        if not overflowed and self._sleeper.trim(self.messages):
            return True
        slept, self._slept = self._slept, True
        return not slept and await self._sleeper.make_room(self.messages, overflowed, self._emit)

    def _record_calls(self, answer: Answer, usage: EntryDraft) -> list[Entry]:
        target, scrub, audience = self._setting.model.target, self._setting.secrets.scrub, audience_of(self.seat.bench)
        remark = EntryDraft(
            Remark(scrub(answer.text), target.maker, answer.native(target)), "agent", usage.cites, audience
        )
        calls = [
            EntryDraft(call, "agent", (-n,), audience) for n, call in enumerate(answer.tool_calls(target, scrub), 1)
        ]
        return self.seat.append(usage, remark, *calls)[2:]

    async def _use_tool(self, entry: Entry, among: int) -> None:
        call = entry.body
        assert isinstance(call, ToolCall)
        self._emit(ToolEvent(call.name, tools.subject(call)))
        use = tools.ToolInvocation(
            self._setting, entry, self.messages, among, partial(second_opinions.consult, self._asker), []
        )
        self.seat.append(*await tools.run(use))
        self._sleeper.wished |= call.name == "sleep"
