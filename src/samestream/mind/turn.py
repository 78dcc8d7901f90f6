"""One turn: fold, ask, append, run tools, append, until the model stops."""

from samestream.core import limits, room
from samestream.core.api import ToolUse
from samestream.core.entries import Cause, Draft, Entry, Failure, Message, Remark, Reply, ToolCall
from samestream.core.entries import Turn as Taken
from samestream.mind import head, recalling, tools
from samestream.mind.asking import Emit
from samestream.mind.setting import Setting
from samestream.mind.sleeper import Sleeper
from samestream.models.wire import Answer, ModelError


class Turn:
    def __init__(self, sleeper: Sleeper, line: str, messages: list[int], emit: Emit) -> None:
        self.line, self.messages = line, messages
        self._sleeper, self._asker, self._emit = sleeper, sleeper.asker, emit
        self._stream = self._asker.setting.stream
        self._slept = False
        self._warned: set[str] = set()
        self._asker.answer = Answer()

    @property
    def _setting(self) -> Setting:
        return self._asker.setting

    async def run(self) -> Entry:
        """Gives the entry that ends the turn."""
        for step in range(limits.STEPS):
            self._take_in(first=step == 0)
            try:
                if step == 0:
                    await self._recall()
                usage = await self._asker.ask(self.messages, self._emit, self._relieve)
            except ModelError as error:
                wait = f" (Retry-After: {error.retry_after:.0f} s)" if error.retry_after else ""
                return self.fail(error.cause, self._setting.secrets.scrub(error.detail) + wait)
            answer = self._asker.answer
            if not answer.wants_tools:
                return self._end(answer, usage)
            for call in self._record_calls(answer, usage):
                self._use_tool(call, among=len(answer.calls))
        return self.fail("step_limit", str(limits.STEPS))

    def interrupted(self) -> Entry:
        """Ends a turn whose `run` was cancelled. What was said so far is kept."""
        if text := self._setting.secrets.scrub(self._asker.answer.text):
            asked = self._stream.ledger.last(1, ["model_request"])[0].seq
            return self._stream.append(Draft(Reply(text, "interrupted"), "agent", (asked, *self.messages)))[0]
        return self.fail("interrupted")

    def fail(self, cause: Cause, detail: str = "") -> Entry:
        if untaken := tuple(
            m.seq for m in self._stream.bench.queued if m.seq in self.messages
        ):  # ended before it began
            self._stream.stage(Draft(Taken(), cites=untaken))
        aside = [room.set_aside(self._stream.bench, self.messages)] if cause in limits.BLOCKING else []
        return self._stream.append(*aside, Draft(Failure(cause, detail), cites=tuple(self.messages)))[-1]

    def _take_in(self, first: bool) -> None:
        """Hand edits, and what this line has said since the last step."""
        for problem in head.refresh(self._setting):
            if str(problem) not in self._warned:
                self._warned.add(str(problem))
                self._emit(problem)
        queued = [m for m in self._stream.bench.queued if isinstance(m.body, Message) and m.body.line == self.line]
        target, others = self._setting.model.target, [m for m in queued if m.seq not in self.messages]
        new = room.steering(others, self._asker.gauge.rates(target), target.window)
        if taken := (*self.messages, *new) if first else tuple(new):
            self._stream.stage(Draft(Taken(), cites=taken))
            self.messages += new

    async def _recall(self) -> None:
        await self._setting.model.prepare(self._emit)  # only then is it known whether the model has tools
        if not self._setting.model.target.tools:
            for draft in recalling.unasked(self._setting, self.messages):
                self._stream.stage(draft)

    async def _relieve(self, overflowed: bool) -> bool:
        """Trimming may be tried at every step, but a turn has one sleep."""
        if not overflowed and self._sleeper.trim(self.messages):
            return True
        slept, self._slept = self._slept, True
        return not slept and await self._sleeper.make_room(self.messages, overflowed, self._emit)

    def _end(self, answer: Answer, usage: Draft) -> Entry:
        text, model = self._setting.secrets.scrub(answer.text), self._setting.model
        when = model.endpoint.wire.reply_reasoning if answer.reasoning and not answer.calls else "never"
        needed = when == "always" or (
            when == "after_tools" and room.has_called_tools(self._stream.bench, self.messages)
        )
        native = answer.native(model.target) if needed else None
        reply = Draft(Reply(text, answer.stop or "end", native), "agent", (*usage.cites, *self.messages))
        return self._stream.append(usage, reply)[-1]

    def _record_calls(self, answer: Answer, usage: Draft) -> list[Entry]:
        target, scrub = self._setting.model.target, self._setting.secrets.scrub
        remark = Draft(Remark(scrub(answer.text), target.maker, answer.native(target)), "agent", usage.cites)
        calls = [Draft(call, "agent", (-n,)) for n, call in enumerate(answer.tool_calls(target, scrub), 1)]
        return self._stream.append(usage, remark, *calls)[2:]

    def _use_tool(self, entry: Entry, among: int) -> None:
        call = entry.body
        assert isinstance(call, ToolCall)
        self._emit(ToolUse(call.name, tools.subject(call)))
        use = tools.Use(self._setting, entry, self.messages, among, self._asker.gauge.rates(self._setting.model.target))
        self._stream.append(*tools.run(use))
        self._sleeper.wished |= call.name == "sleep"
