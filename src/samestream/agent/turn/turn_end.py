"""The three ways in which a turn ends: with a reply, by an interruption, or with a failure."""

from samestream.agent.live_visit import LiveVisit
from samestream.agent.models.model_selector import ModelSelector
from samestream.agent.settings import Settings
from samestream.agent.tools.registry import ORDERING_TOOL_NAMES
from samestream.agent.trust.visit_start import VisitStart
from samestream.agent.turn.turn_commit import TurnCommit
from samestream.core.bench import drops
from samestream.core.bench.contents import answer_audience_of, is_at_step_limit
from samestream.core.entries import Actor, Entry, EntryDraft, Failure, FailureCause, Reply, Turn
from samestream.core.turn import limits
from samestream.core.turn.cut_off_calls import answer_open_calls
from samestream.ledger import history
from samestream.ledger.store import Ledger
from samestream.models.answer import Answer


class TurnEnd:
    """This ends the turn that answers `messages`. Each method returns the entry that ends it."""

    def __init__(
        self,
        live_visit: LiveVisit,
        ledger: Ledger,
        settings: Settings,
        selector: ModelSelector,
        carry_over: VisitStart,
        commit: TurnCommit,
        messages: list[int],
    ) -> None:
        self._live_visit = live_visit
        self._ledger = ledger
        self._settings = settings
        self._selector = selector
        self._carry_over = carry_over
        self._commit = commit
        self._messages = messages

    def reply(self, answer: Answer, usage: EntryDraft) -> Entry:
        """End the turn with the model's answer."""
        native = answer.native_reasoning(self._selector.target) if self._must_keep_reasoning(answer) else None
        stop = answer.stop or "end"
        if stop == "end" and is_at_step_limit(self._live_visit.bench):
            stop = "step_limit"
        reply = Reply(self._settings.redact_answer(answer.text), stop, native)
        return self._end(reply, "agent", (*usage.cites, *self._messages), usage)

    def sum_up(self, answer: Answer, usage: EntryDraft) -> Entry:
        """End a turn at its limit of steps. Any calls are left out, and an answer of calls alone is a failure."""
        if answer.text:
            return self.reply(answer, usage)
        self._live_visit.append(usage)
        return self.fail("step_limit")

    def interrupt(self, partial_text: str) -> Entry:
        """End the turn with what was said so far, unless that is nothing or trust was taken back."""
        if self._live_visit.state.is_void:
            return self.fail("closed")
        text = self._settings.redact_answer(partial_text)
        if not text:
            return self.fail("interrupted")
        [request] = history.requests(self._ledger, self._live_visit.view.bench, self._ledger.tip.seq + 1, count=1)
        return self._end(Reply(text, "interrupted"), "agent", (request.seq, *self._messages))

    def fail(self, cause: FailureCause, detail: str = "", is_flagged: bool = False) -> Entry:
        """End the turn with a failure, and leave the bench fit for the next turn.

        A refused turn is set aside only if it `is_flagged`. Otherwise the next turn finds out whether it is to blame.
        """
        live_visit = self._live_visit
        shown_detail = detail if live_visit.state.is_trusted else ""
        failure = Failure(cause, shown_detail, kept=cause == "refused" and not is_flagged)
        still_queued = tuple(message.seq for message in live_visit.bench.queued if message.seq in self._messages)
        if still_queued:  # The turn never began, but its messages must still leave the queue.
            if not live_visit.state.is_void:
                self._carry_over.carry_in()
            live_visit.stage(EntryDraft(Turn(), cites=still_queued))

        # Providers refuse a history in which a tool call has no result.
        for draft in answer_open_calls(live_visit.bench, ORDERING_TOOL_NAMES):
            live_visit.stage(draft)

        # Messages that would make every later turn fail in the same way are set aside.
        bench = live_visit.bench
        would_block = limits.sets_turn_aside(failure) and not live_visit.state.terms.unattended
        before = []
        if (
            would_block
            and drops.current_turn_rows(bench, self._messages)
            and answer_audience_of(bench) == bench.view.audience
        ):
            before.append(drops.set_aside_current_turn(bench, self._messages))

        return self._end(failure, "resident", tuple(self._messages), *before)

    def _must_keep_reasoning(self, answer: Answer) -> bool:
        """Return whether the provider demands this reply's reasoning back in later requests."""
        if not answer.reasoning or answer.calls:
            return False
        when = self._selector.model.endpoint.wire.reply_reasoning
        if when == "after_tools":
            return drops.has_called_tools(self._live_visit.bench, self._messages)
        return when == "always"

    def _end(self, body: Reply | Failure, actor: Actor, cites: tuple[int, ...], *before: EntryDraft) -> Entry:
        # The agent's choice of a model lasts only for its turn.
        self._selector.agents_choice = None
        return self._commit.append(self._messages, body, actor, cites, before)
