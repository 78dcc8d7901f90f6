"""Going down the router's list until a model has done the work."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from samestream.agent.live_updates import Emit
from samestream.agent.models.model_selector import ModelSelector
from samestream.core.entries import RouteReason
from samestream.core.models import router
from samestream.core.models.router import RoutedModel
from samestream.i18n import Phrase
from samestream.models.wire import ModelError

T = TypeVar("T")


async def with_any_model(
    selector: ModelSelector, candidates: Sequence[RoutedModel], work: Callable[[], Awaitable[T]], emit: Emit
) -> T:
    """If all fail, the first one's error is raised, as that is the one to mend, unless another might yet fit."""
    errors: list[ModelError] = []
    reason: RouteReason | None = None
    for choice, following in zip(candidates, [*candidates[1:], None], strict=False):
        selector.use(RoutedModel(choice.role, reason or choice.reason))
        selector.has_fallback = following is not None
        try:
            await selector.model.prepare(emit)
            done = await work()
        except ModelError as error:
            errors.append(error)
            if error.cause not in router.OUTAGES and error.cause not in router.UNFIT:
                raise errors[0] if error.cause in ("refused", "overflow") else error from None
            selector.mark(choice.role, failed=error.cause in router.OUTAGES - router.SLIPS)
            reason = router.UNFIT.get(error.cause, "failover")
            if following:
                why = Phrase(f"cause.{error.cause}")
                emit(Phrase("notice.failover", failed=choice.role, why=why, next=following.role))
        else:
            selector.mark(choice.role, failed=False)
            return done
    errors.sort(key=lambda error: router.UNFIT.get(error.cause) == "window")
    raise errors[0] if errors else ModelError("no_local")
