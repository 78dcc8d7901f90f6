"""What a turn works with."""

from samestream.agent.ledger_writer import LiveVisit
from samestream.agent.services import Services
from samestream.core.bench.tokens import TokenRates
from samestream.core.entries import (
    Audience,
    Contract,
    Purpose,
    RouteReason,
    Scope,
    Target,
)
from samestream.core.models import router
from samestream.core.models.router import RoutedModel
from samestream.core.sleep import answers
from samestream.core.trust import audiences, contracts
from samestream.core.trust.audiences import Reach
from samestream.home.clock import now
from samestream.home.config import Config
from samestream.home.secrets import Secrets
from samestream.ledger.store import Ledger

ROOMY = 8000  # tokens


class VisitContext:
    """One visit's part in the house, and the model that it is asking."""

    def __init__(self, services: Services, live_visit: LiveVisit) -> None:
        self.services, self.live_visit = services, live_visit
        self.home, self.writer, self.tree = services.home, services.writer, services.tree
        self.ledger: Ledger = services.writer.ledger
        self.asked_for: str | None = None  # the model that the agent wants for the rest of its turn
        self.use(self.upcoming())

    def use(self, choice: RoutedModel) -> None:
        self.choice, self.model = choice, self.services.models[choice.role]

    @property
    def config(self) -> Config:
        return self.services.config

    @property
    def secrets(self) -> Secrets:
        return self.services.secrets

    @property
    def contract(self) -> Contract:
        return self.live_visit.state.contract

    @property
    def rates(self) -> TokenRates:
        return self.services.token_gauge.rates(self.model.target)

    @property
    def bench_target(self) -> int:
        """It is the usual model's, so that no passing use of a smaller one leads to a sleep."""
        roomiest = max(self._usual, self.services.models[self.upcoming().role].target, key=lambda target: target.window)
        return answers.target_of(self.config.memory.bench_target, roomiest)

    @property
    def is_roomy(self) -> bool:
        """Whether the usual model's window has room for more than the six tools."""
        return self._usual.window >= ROOMY

    @property
    def is_cramped(self) -> bool:
        """Whether the model stands in for one with a larger window."""
        return self.model.target.window < self._usual.window

    def choices(self, purpose: Purpose, audience: Audience, sight: bool = False) -> list[RoutedModel]:
        """The models that may be shown something with that audience, best first."""
        job = self.config.routing.sleep if purpose in ("sleep", "settle", "snapshot", "distill") else None
        owners = self.services.preferred.get(self.live_visit.state.terms.lane)
        wishes: list[tuple[RouteReason, str | None]] = [("job", job), ("agent", self.asked_for), ("owner", owners)]
        wishes += [("contract", self.contract.model), *self._configured]
        return router.ranked(self.services.models.options(), wishes, self._scope, self.needs_local(audience), sight)

    def upcoming(self) -> RoutedModel:
        """For the next message. If no model may hear it, the first."""
        return [
            *self.choices("chat", self.live_visit.view.audience),
            RoutedModel(next(iter(self.services.models)), "only"),
        ][0]

    def needs_local(self, audience: Audience) -> bool:
        private_too = self.config.memory.private_local_only and audiences.is_private(audience)
        return audiences.is_local(audience) or private_too

    def granted(self, local: bool = True) -> Reach:
        """Without `local`, nothing that would hand the turn to a local model."""
        local &= (
            any(model.target.local for model in self.services.models.values()) and not self.live_visit.state.terms.tool
        )
        return contracts.reach_of(self.contract, self.live_visit.view, local, self.config.memory.private_local_only)

    def reach(self, local: bool = True) -> Reach:
        """What a lookup may find now. A turn that outlasts a lapse which is not simply renewed has no past."""
        reach, renews = self.granted(local), contracts.keeps_bench(self.contract) and self.config.trust.renew == "auto"
        return reach if renews or now() < self.live_visit.state.ends else reach._replace(notes=False, history=False)

    @property
    def _scope(self) -> Scope:
        """As it was asked for: a revocation does not move the talk to another model."""
        return self.live_visit.state.terms.contract.scope

    @property
    def _configured(self) -> list[tuple[RouteReason, str | None]]:
        return [("contract", self.config.routing.of(self._scope)), ("job", self.config.routing.chat)]

    @property
    def _usual(self) -> Target:
        visit_state, models = self.live_visit.state, self.services.models
        own = (
            None if visit_state.terms.lane and not visit_state.view.bench else self.contract.model
        )  # the main bench is not its own
        options = [option._replace(resting=False) for option in models.options()]
        found = router.ranked(options, [("contract", own), *self._configured], self._scope, self.contract.local_only)
        return models[found[0].role].target if found else self.model.target
