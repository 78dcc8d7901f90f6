"""Running the tool calls of one step. Their results are appended in the order of the calls, whichever ends first."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from samestream.agent import prompts
from samestream.agent.live_updates import Emit
from samestream.agent.live_visit import LiveVisit
from samestream.agent.settings import Settings
from samestream.agent.tools.calls import run_call, subject_of, traits_of
from samestream.agent.tools.invocation import ToolInvocation
from samestream.agent.tools.tool import PlacedOrder
from samestream.agent.work.order_taker import OrderTaker, OrderWatcher
from samestream.core.api.events import ToolEvent
from samestream.core.entries import Entry, EntryDraft, ToolCall, ToolResult
from samestream.core.turn.call_order import CallTraits, free_to_begin, split_into_stretches
from samestream.core.turn.cut_off_calls import UNKNOWN


class StepCalls:
    """This runs the calls of one turn, a step at a time. `invoke` gathers what a tool may use for a call of so many."""

    def __init__(
        self,
        live_visit: LiveVisit,
        settings: Settings,
        order_taker: OrderTaker,
        invoke: Callable[[Entry, int], ToolInvocation],
        emit: Emit,
    ) -> None:
        self._live_visit = live_visit
        self._settings = settings
        self._order_taker = order_taker
        self._invoke = invoke
        self._emit = emit
        self._calls: Sequence[Entry] = ()
        self._is_last_step = False

    async def run(self, calls: Sequence[Entry], *, is_last_step: bool) -> None:
        """Give each call its result. After the last step, the final result tells the model to sum up."""
        self._calls = calls
        self._is_last_step = is_last_step
        traits = [traits_of(_body_of(call), self._settings.config) for call in calls]
        for stretch in split_into_stretches(traits):
            with self._order_taker.watch_orders(self._emit, self._live_visit.task) as watcher:
                await self._run_stretch(calls[stretch], traits[stretch], watcher)

    async def take_up(self, calls: Sequence[Entry], *, is_last_step: bool) -> None:
        """Finish a background task's step that was cut off, of which these calls have no result.

        A call that has raised an order finds it again, and nothing is done twice. Of the others only the first can
        have begun, and it is made again only if it changes nothing.
        """
        first, *rest = calls
        traits = traits_of(_body_of(first), self._settings.config)
        if traits.raises_order or traits.only_looks:
            await self.run(calls, is_last_step=is_last_step)
            return
        drafts = [EntryDraft(UNKNOWN, cites=(first.seq,), audience=first.audience)]
        self._live_visit.append(*(_as_last_result(drafts) if is_last_step and not rest else drafts))
        await self.run(rest, is_last_step=is_last_step)

    async def _run_stretch(self, calls: Sequence[Entry], traits: Sequence[CallTraits], watcher: OrderWatcher) -> None:
        """Raise all the orders and ask about them at once. Then take each call in its turn."""
        begun: dict[int, list[EntryDraft] | PlacedOrder] = {}
        for call, call_traits in zip(calls, traits, strict=True):
            if call_traits.raises_order:
                watcher.hold(call.seq)
                begun[call.seq] = await self._begin(call, watcher)
        watcher.ask()

        for position, call in enumerate(calls):
            watcher.release([free.seq for free in calls[free_to_begin(traits, position)]])
            drafts = begun.get(call.seq) or await self._begin(call, watcher)
            if isinstance(drafts, PlacedOrder):
                drafts = drafts.report(await watcher.see_through(drafts.order))
            if self._is_last_step and call is self._calls[-1]:
                drafts = _as_last_result(drafts)
            self._live_visit.append(*drafts)

    async def _begin(self, call: Entry, watcher: OrderWatcher) -> list[EntryDraft] | PlacedOrder:
        """Announce a call and run it, as far as its result or its order."""
        body = _body_of(call)
        self._emit(ToolEvent(body.name, subject_of(body)))
        begun = await run_call(self._invoke(call, len(self._calls)))
        if isinstance(begun, PlacedOrder):
            watcher.add(begun.order)
        return begun


def _body_of(call: Entry) -> ToolCall:
    assert isinstance(call.body, ToolCall)
    return call.body


def _as_last_result(drafts: list[EntryDraft]) -> list[EntryDraft]:
    *earlier, result = drafts
    assert isinstance(result.body, ToolResult)
    text = f"{result.body.text}\n\n{prompts.fill('step_limit')}"
    return [*earlier, replace(result, body=replace(result.body, text=text, last=True))]
