"""The side turn of a sleep, a settle or a distill, in which the agent keeps its notes with its ordinary tools.

Its requests begin as the visit's own do, so they are served from the provider's cache. Its rounds go on a bench of
their own, and its changes are only drafted. Until they are committed, no file and no other bench has changed.
"""

from collections.abc import Callable
from itertools import count
from typing import NamedTuple

from msgspec.structs import replace

from samestream.agent import prompts
from samestream.agent.live_updates import Emit
from samestream.agent.live_visit import LiveVisit
from samestream.agent.memory.note_editor import NoteEditor
from samestream.agent.models.model_selector import ModelSelector
from samestream.agent.models.requester import ModelRequester
from samestream.agent.settings import Settings
from samestream.agent.sleep.questions import Question, SleepSubject
from samestream.agent.tools.calls import draft_round, run_call
from samestream.agent.tools.invocation import SideTurnState, ToolInvocation
from samestream.agent.tools.registry import RECALLING_TOOL_NAMES
from samestream.agent.trust.visit_reach import VisitReach
from samestream.core.bench import drops
from samestream.core.bench.request_benches import side_view, with_side_request
from samestream.core.bench.transcript import transcribe
from samestream.core.entries import Audience, Entry, EntryDraft, Errand, FailureCause, ToolResult, Usage
from samestream.core.sleep import side_turn_limits
from samestream.core.symbols.reports import SymbolReport
from samestream.core.trust import contracts
from samestream.core.trust.recall_allowance import cautious_rates, tokens_left
from samestream.models.answer import Answer
from samestream.models.model_error import ModelError


class SideTurnEnd(NamedTuple):
    """How a side turn has ended. Nothing of it is committed yet."""

    text: str
    request: int  # This is the seq of the last request.
    symbols: list[SymbolReport]
    editor: NoteEditor


class SideTurn:
    """This runs side turns for one visit, with the model that is selected.

    `new_editor` makes the editor for an errand, and `invoke` gathers what a tool may use for one call of a round.
    """

    def __init__(
        self,
        live_visit: LiveVisit,
        settings: Settings,
        selector: ModelSelector,
        reach: VisitReach,
        requester: ModelRequester,
        new_editor: Callable[[Entry], NoteEditor],
        invoke: Callable[[Entry, int, NoteEditor, SideTurnState], ToolInvocation],
    ) -> None:
        self._live_visit = live_visit
        self._settings = settings
        self._selector = selector
        self._reach = reach
        self._requester = requester
        self._new_editor = new_editor
        self._invoke = invoke

    async def run(self, subject: SleepSubject, question: Question, audience: Audience, emit: Emit) -> SideTurnEnd:
        """Ask, and run the tools that the model calls, until it answers. Raise `ModelError` at a limit."""
        body = Errand(subject.purpose, question.text, subject.first, subject.rows[-1].place, with_tools=True)
        errand = self._live_visit.stage(EntryDraft(body, cites=question.cites, audience=audience))
        editor = self._new_editor(errand)
        turns = [[row] for row in subject.new] if subject.apart else drops.group_by_turn(subject.new)
        state = SideTurnState(errand, audience, [[row.entry for row in turn] for turn in turns])
        budget = self._settings.config.memory.sleep_budget
        spent = 0
        limit: FailureCause | None = None  # Once one is reached, the model gets a last request in which to answer.

        for step in count(1):
            answer, usage = await self._requester.ask_aside(errand, subject.purpose, emit, state.rounds)
            self._live_visit.append(usage)
            if not answer.wants_tools:
                return self._end(answer, usage, state, editor)
            if limit:
                raise ModelError(limit, str(step))

            size = self._tokens_used(usage, state)
            spent += size
            results = await self._run_round(answer, usage, state, editor, self._window - size)
            texts = [result.body.text for result in results if isinstance(result.body, ToolResult)]
            size += self._selector.rates.of_text("".join(texts))
            limit = side_turn_limits.limit_reached(step, spent=spent, budget=budget, size=size, window=self._window)
            state.rounds += self._append(state, _with_last_warning(results) if limit else results)
        raise AssertionError("a limit ends the turn")

    @property
    def _window(self) -> int:
        """The tokens that a request may have."""
        return self._selector.target.window - self._selector.target.reserve

    async def _run_round(
        self, answer: Answer, usage: EntryDraft, state: SideTurnState, editor: NoteEditor, free_tokens: int
    ) -> list[EntryDraft]:
        """Record the model's calls and run them. Return their results."""
        target = self._selector.target
        remark, *calls = self._append(state, draft_round(answer, usage, target, state.audience, self._settings.redact))
        state.rounds += [remark, *calls]
        state.max_result_chars = self._room_for_results(state, free_tokens) // len(calls)

        results = []
        with self._reach.narrowed_to(state.audience):
            for call in calls:
                drafts = await run_call(self._invoke(call, len(calls), editor, state))
                assert isinstance(drafts, list), "no tool of a side turn raises an order"
                results += drafts
        return results

    def _end(self, answer: Answer, usage: EntryDraft, state: SideTurnState, editor: NoteEditor) -> SideTurnEnd:
        if answer.stop != "end":
            raise ModelError("refused" if answer.stop == "refusal" else "garbled", f"stop: {answer.stop}")
        text = self._settings.redact(answer.text.rpartition("</think>")[2].strip())
        return SideTurnEnd(text, usage.cites[0], state.symbol_reports, editor)

    def _append(self, state: SideTurnState, drafts: list[EntryDraft]) -> list[Entry]:
        view = side_view(state.errand)
        return self._live_visit.append(*(replace(draft, view=view) for draft in drafts))

    def _room_for_results(self, state: SideTurnState, free_tokens: int) -> int:
        """Return the characters that a round's results may have, within the window and the contract's bound."""
        rates = cautious_rates(self._selector.rates)
        tokens = free_tokens // 2
        contract = self._live_visit.contract
        if contracts.is_bounded(contract):
            bench = with_side_request(self._live_visit.bench, state.errand, state.rounds)
            notes_shown = rates.of_text(state.errand.body.text) if isinstance(state.errand.body, Errand) else 0
            tokens = min(tokens, tokens_left(bench, rates, contract.max_tokens, RECALLING_TOOL_NAMES) - notes_shown)
        return max(round(tokens / rates.wide), 0)

    def _tokens_used(self, usage: EntryDraft, state: SideTurnState) -> int:
        """Return the tokens of the last request and its answer, or an estimate if the provider gave no count."""
        used = usage.body.tokens if isinstance(usage.body, Usage) else None
        if used:
            return used.input + used.output
        bench = with_side_request(self._live_visit.bench, state.errand, state.rounds)
        return self._selector.estimate_tokens(transcribe(bench, self._selector.target))


def _with_last_warning(results: list[EntryDraft]) -> list[EntryDraft]:
    *earlier, last = results
    assert isinstance(last.body, ToolResult)
    text = f"{last.body.text}\n\n{prompts.fill('last_step')}"
    return [*earlier, replace(last, body=replace(last.body, text=text))]
