"""Choosing a visit's model, and measuring the bench against that model's window."""

from samestream.agent.bench.token_gauge import TokenGauge
from samestream.agent.live_visit import LiveVisit
from samestream.agent.settings import Settings
from samestream.core.bench.tokens import TokenRates
from samestream.core.bench.transcript import Transcript, transcribe
from samestream.core.entries import Audience, ModelChoice, Preference, Purpose, Scope, Target
from samestream.core.models import router
from samestream.core.models.failover import rank_models
from samestream.core.models.router import RoutedModel
from samestream.core.sleep.side_turn_limits import MIN_WINDOW_TOKENS
from samestream.core.sleep.triggers import bench_target_for
from samestream.core.trust import audiences
from samestream.core.turn.tool_limits import has_room_for_all_tools
from samestream.ledger.store import Ledger
from samestream.models.pool import ModelPool


class ModelChoices:
    """This remembers the model that was last asked, and the one that the owner prefers on each lane."""

    def __init__(self, ledger: Ledger) -> None:
        self.last_asked: ModelChoice | None = ledger.latest_body(ModelChoice)
        self.preferred: dict[int, str | None] = {}
        for entry in ledger.all_of_kind(Preference):
            if isinstance(entry.body, Preference):
                self.preferred[entry.body.lane] = entry.body.role


class ModelSelector:
    """This holds the model that a visit is using.

    The model changes on failover, so ask for it, its target and its rates each time instead of keeping them.
    """

    def __init__(
        self,
        live_visit: LiveVisit,
        settings: Settings,
        pool: ModelPool,
        token_gauge: TokenGauge,
        model_choices: ModelChoices,
    ) -> None:
        self._live_visit = live_visit
        self._settings = settings
        self._pool = pool
        self._token_gauge = token_gauge
        self._model_choices = model_choices
        # The agent can name a model for the rest of its turn, with the `switch_model` tool.
        self.agents_choice: str | None = None
        self.lane = live_visit.lane  # The owner's choice of a model for this lane applies.
        self.has_fallback = False  # Another model stands by, so long retries are not worth waiting for.
        self.reset()

    def use(self, choice: RoutedModel) -> None:
        self.choice = choice
        self.model = self._pool[choice.role]

    def reset(self) -> None:
        """Use the model that the next message would go to."""
        self.use(self._next_choice())

    def reset_if_replaced(self) -> None:
        """Let go of a model that a reload has taken out of the pool."""
        if self.model is not self._pool.get(self.choice.role):
            self.reset()

    def mark(self, role: str, failed: bool) -> None:
        """Record how a model did. One that has failed comes last for a while."""
        self._pool.set_failed(role, failed=failed)

    def candidates(self, purpose: Purpose, audience: Audience, sight: bool = False) -> list[RoutedModel]:
        """Return the models that may be shown something with that audience, best first."""
        routing = self._settings.config.routing
        wishes = router.order_wishes(
            purpose,
            for_sleep=routing.sleep,
            agents=self.agents_choice,
            owners=self._model_choices.preferred.get(self.lane),
            contracts=self._live_visit.contract.model,
            for_scope=routing.for_scope(self._scope),
            for_chat=routing.chat,
        )
        return rank_models(self._pool.options(), wishes, self._scope, self.needs_local(audience), sight)

    def needs_local(self, audience: Audience) -> bool:
        """Return whether only a local model may be shown something with that audience."""
        is_kept_local = self._settings.config.memory.private_local_only and audiences.is_private(audience)
        return audiences.is_local(audience) or is_kept_local

    @property
    def has_cloud_model(self) -> bool:
        return not all(model.target.local for model in self._pool.values())

    @property
    def roles(self) -> tuple[str, ...]:
        """The names of all configured models."""
        return tuple(self._pool)

    @property
    def target(self) -> Target:
        return self.model.target

    @property
    def rates(self) -> TokenRates:
        return self._token_gauge.rates(self.target)

    @property
    def bench_target(self) -> int:
        """The size at which the visit sleeps. It is the usual model's, so that a smaller stand-in causes no sleep."""
        upcoming = self._pool[self._next_choice().role].target
        roomiest = max(self._usual_target, upcoming, key=lambda target: target.window)
        return bench_target_for(self._settings.config.memory.bench_target, roomiest)

    @property
    def is_roomy(self) -> bool:
        """Whether the usual model's window has room for more than the basic tools."""
        return has_room_for_all_tools(self._usual_target.window)

    @property
    def needs_brief_head(self) -> bool:
        """Whether the usual model's window is too small for a side turn, and so for what a head says of one."""
        return self._usual_target.window < MIN_WINDOW_TOKENS

    @property
    def is_cramped(self) -> bool:
        """Whether the model stands in for one with a larger window."""
        return self.target.window < self._usual_target.window

    def estimate_tokens(self, transcript: Transcript) -> int:
        return self._token_gauge.estimate(transcript, self.target)

    def bench_tokens(self) -> int:
        return self.estimate_tokens(transcribe(self._live_visit.bench, self.target))

    def room_for_rows(self) -> int:
        """Return the tokens of the model's window that neither the head nor the answer takes."""
        talk_rows = (row for row in self._live_visit.bench.rows if row.entry.kind != "memory_commit")
        talk_tokens = self.rates.of_rows(talk_rows)
        head_tokens = self.bench_tokens() - talk_tokens
        return self.target.window - self.target.reserve - head_tokens

    def _next_choice(self) -> RoutedModel:
        """Return the model for the next message, or the first in the config if none may hear that message."""
        candidates = self.candidates("chat", self._live_visit.view.audience)
        return candidates[0] if candidates else RoutedModel(next(iter(self._pool)), "only")

    @property
    def _scope(self) -> Scope:
        """The scope that was asked for at the start, so that a revocation does not move the talk to another model."""
        return self._live_visit.state.terms.contract.scope

    @property
    def _usual_target(self) -> Target:
        """The target of the model that answers when nothing has failed and nobody has asked for another."""
        contract = self._live_visit.contract
        borrows_main_bench = self._live_visit.lane and not self._live_visit.view.bench
        routing = self._settings.config.routing
        wishes = router.order_wishes(
            "chat",
            contracts=None if borrows_main_bench else contract.model,
            for_scope=routing.for_scope(self._scope),
            for_chat=routing.chat,
        )
        options = [option._replace(resting=False) for option in self._pool.options()]
        ranked = rank_models(options, wishes, self._scope, contract.local_only)
        return self._pool[ranked[0].role].target if ranked else self.target
