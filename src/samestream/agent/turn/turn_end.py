"""The commit that ends a turn: the reply or the failure, what leaves the bench with it, and where it is owed."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from samestream.agent.media import reply_files
from samestream.agent.trust import carry_over as trust_carry_over
from samestream.agent.visit_context import VisitContext
from samestream.agent.work import unattended_turns
from samestream.core import limits
from samestream.core.bench import drops
from samestream.core.entries import Actor, Attached, Entry, EntryDraft, Failure, FailureCause, Reply, Turn
from samestream.core.fold import audience_of
from samestream.core.media import attachments
from samestream.core.trust import carry_over
from samestream.core.turn.crash_repair import repair
from samestream.models.wire import Answer


class TurnEnd:
    """Of the turn that answers `messages`. `on_unsent` hears of files that a reply names and cannot carry."""

    def __init__(
        self, context: VisitContext, messages: list[int], on_unsent: Callable[[Sequence[Attached]], None]
    ) -> None:
        self._context, self._live_visit, self._messages, self._on_unsent = (
            context,
            context.live_visit,
            messages,
            on_unsent,
        )

    def reply(self, answer: Answer, usage: EntryDraft) -> Entry:
        text, model = self._context.secrets.scrub(answer.text), self._context.model
        when = model.endpoint.wire.reply_reasoning if answer.reasoning and not answer.calls else "never"
        needed = when == "always" or (
            when == "after_tools" and drops.has_called_tools(self._live_visit.bench, self._messages)
        )
        reply = Reply(text, answer.stop or "end", answer.native(model.target) if needed else None)
        return self._end(reply, "agent", (*usage.cites, *self._messages), usage)

    def interrupted(self, said: str) -> Entry:
        """What was said so far is kept, unless trust was taken back."""
        if self._live_visit.state.is_void:
            return self.fail("closed")
        if text := self._context.secrets.scrub(said):
            asked = self._context.ledger.last(1, ["model_request"])[0].seq
            return self._end(Reply(text, "interrupted"), "agent", (asked, *self._messages))
        return self.fail("interrupted")

    def fail(self, cause: FailureCause, detail: str = "") -> Entry:
        if untaken := tuple(m.seq for m in self._live_visit.bench.queued if m.seq in self._messages):  # it never began
            if not self._live_visit.state.is_void:
                trust_carry_over.carry_in(self._context)
            self._live_visit.stage(EntryDraft(Turn(), cites=untaken))
        for draft in repair(self._live_visit.bench):
            self._live_visit.stage(draft)
        bench = self._live_visit.bench
        blocks = (
            cause in limits.BLOCKING
            and not self._live_visit.state.terms.unattended
            and drops.present(bench, self._messages)
        )
        aside = [drops.set_aside(bench, self._messages)] if blocks and audience_of(bench) == bench.view.audience else []
        return self._end(
            Failure(cause, detail if self._live_visit.state.is_trusted else ""),
            "resident",
            tuple(self._messages),
            *aside,
        )

    def _end(self, body: Reply | Failure, actor: Actor, cites: tuple[int, ...], *before: EntryDraft) -> Entry:
        bench, self._context.asked_for = self._live_visit.bench, None
        audience = audience_of(bench)
        source = unattended_turns.source_of(self._context, self._messages)
        hush = unattended_turns.hushed(self._context, source, body)
        leaving = hush or (audience != bench.view.audience and carry_over.leaving(bench, self._messages))
        after = [leaving] if leaving else []
        if isinstance(body, Reply) and (taken := reply_files.enclosed(self._context, body.text, audience)):
            seq = self._context.ledger.tip.seq + len(before) + 1
            held, files = attachments.stored(taken, seq, seq + len(after) + 1)
            body, after = (
                replace(body, files=held),
                after + [replace(each, actor=actor, audience=audience) for each in files],
            )
            self._on_unsent([each for each in held if each.lack])
        after += [] if hush else unattended_turns.postings(source, len(after) + 1, self._messages)
        made = self._live_visit.append(*before, EntryDraft(body, actor, cites, audience), *after)
        self._context.writer.notices.strike([entry.seq for entry in made[: len(before)]])  # the failure tells of that
        return made[len(before)]
