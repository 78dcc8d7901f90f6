"""One turn: fold, ask, append, run tools, append, until the model stops."""

from contextlib import suppress

from samestream.core import limits, room
from samestream.core.api import ToolUse
from samestream.core.entries import Cause, Draft, Entry, Failure, Message, Remark, Reply, ToolCall
from samestream.core.entries import Turn as Taken
from samestream.mind import head, tools
from samestream.mind.asking import Asker, Emit
from samestream.models.wire import Answer, ModelError


class Turn:
    def __init__(self, asker: Asker, line: str, messages: list[int], emit: Emit) -> None:
        self.line, self.messages = line, messages
        self._asker, self._emit = asker, emit
        self._setting, self._stream = asker.setting, asker.setting.stream
        self._warned: set[str] = set()
        asker.answer = Answer()

    async def run(self) -> Entry:
        """Gives the entry that ends the turn."""
        for step in range(limits.STEPS):
            self._take_in(first=step == 0)
            try:
                usage = await self._asker.ask(self.messages, self._emit)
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
        call, path = entry.body, ""
        assert isinstance(call, ToolCall)
        with suppress(tools.Refused):
            path = tools.parse(call).path
        self._emit(ToolUse(call.name, path))
        self._stream.append(Draft(tools.run(self._setting, entry, among), cites=(entry.seq,)))
