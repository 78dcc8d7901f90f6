"""This module tries the ranked models in order, until one has done the work."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from samestream.agent.live_updates import Emit
from samestream.agent.models.model_selector import ModelSelector
from samestream.core.entries import RouteReason
from samestream.core.models.failover import BRIEF_OUTAGES, OUTAGES, REASON_WHEN_UNFIT
from samestream.core.models.router import RoutedModel
from samestream.i18n import Phrase
from samestream.models.model_error import ModelError

T = TypeVar("T")


async def with_any_model(
    selector: ModelSelector, candidates: Sequence[RoutedModel], work: Callable[[], Awaitable[T]], emit: Emit
) -> T:
    """Select each candidate in turn and run `work`, until it succeeds.

    If all fail, the first model's error is raised, because that is the one for the owner to mend. An error that only
    says a window was too small comes last, since a larger model might yet have answered.
    """
    errors: list[ModelError] = []
    reason: RouteReason | None = None
    for choice, next_choice in zip(candidates, [*candidates[1:], None], strict=False):
        selector.use(RoutedModel(choice.role, reason or choice.reason))
        selector.has_fallback = next_choice is not None
        try:
            await selector.model.prepare(emit)
            result = await work()
        except ModelError as error:
            errors.append(error)
            another_may_succeed = error.cause in OUTAGES or error.cause in REASON_WHEN_UNFIT
            if not another_may_succeed:
                if error.cause in ("refused", "overflow"):
                    raise errors[0] from None
                raise error from None
            selector.mark(choice.role, failed=error.cause in OUTAGES - BRIEF_OUTAGES)
            reason = REASON_WHEN_UNFIT.get(error.cause, "failover")
            if next_choice:
                cause = Phrase(f"cause.{error.cause}")
                emit(Phrase("notice.failover", failed=choice.role, why=cause, next=next_choice.role))
        else:
            selector.mark(choice.role, failed=False)
            return result

    if not errors:
        raise ModelError("no_local")
    errors.sort(key=lambda error: REASON_WHEN_UNFIT.get(error.cause) == "window")
    raise errors[0]
