"""What a visit may reach of the past."""

from collections.abc import Iterator
from contextlib import contextmanager

from samestream.agent.live_visit import LiveVisit
from samestream.agent.settings import Settings
from samestream.core.entries import Audience
from samestream.core.trust import audiences, contracts
from samestream.core.trust.audiences import Reach
from samestream.home.clock import now
from samestream.models.pool import ModelPool


class VisitReach:
    """This works out a visit's reach from its contract, the config and the models that there are."""

    def __init__(self, live_visit: LiveVisit, settings: Settings, pool: ModelPool) -> None:
        self._live_visit = live_visit
        self._settings = settings
        self._pool = pool
        self._side_turn_audience: Audience | None = None

    @contextmanager
    def narrowed_to(self, audience: Audience) -> Iterator[None]:
        """Let lookups in the block find only what that audience may hear, so that a summary can stay on its bench."""
        self._side_turn_audience = audience
        try:
            yield
        finally:
            self._side_turn_audience = None

    def granted(self, local: bool = True) -> Reach:
        """Return what the contract allows. Without `local`, leave out what would hand the turn to a local model."""
        has_local_model = any(model.target.local for model in self._pool.values())
        may_go_local = local and has_local_model and not self._live_visit.state.terms.tool
        private_local_only = self._settings.config.memory.private_local_only
        return contracts.reach_of(self._live_visit.contract, self._live_visit.view, may_go_local, private_local_only)

    def for_lookup(self, local: bool = True) -> Reach:
        """Return what a lookup may find now. A turn that outlasts its visit has no past, unless the visit renews."""
        reach = self.granted(local)
        if self._side_turn_audience and audiences.hears(reach.audience, self._side_turn_audience):
            reach = reach._replace(audience=self._side_turn_audience)
        renews = contracts.keeps_bench(self._live_visit.contract) and self._settings.config.trust.renew == "auto"
        if renews or now() < self._live_visit.state.ends_at:
            return reach
        return reach._replace(notes=False, history=False)
