"""This module records which model the owner prefers on each lane."""

from samestream.agent.live_visit import LiveVisit
from samestream.agent.models.model_selector import ModelChoices, ModelSelector
from samestream.core.api.models import ModelInfo
from samestream.core.entries import EntryDraft, Preference
from samestream.errors import RequestError
from samestream.models.pool import ModelPool


class ModelPreferences:
    """A preference is kept on the ledger, so that it outlasts both the visit and the resident."""

    def __init__(self, main: LiveVisit, pool: ModelPool, model_choices: ModelChoices) -> None:
        self._main = main
        self._pool = pool
        self._model_choices = model_choices

    def list_models(self, live_visit: LiveVisit, selector: ModelSelector) -> list[ModelInfo]:
        """List the models. The one that would answer the visit's next message comes with the reason why."""
        reasons = dict(selector.candidates("chat", live_visit.view.audience)[:1])
        return [
            ModelInfo(role, model.target.model, model.target.local, model.target.window, reasons.get(role))
            for role, model in self._pool.items()
        ]

    def find_role(self, name: str) -> str:
        """Return the role of the one model that has this name in the config, or as its own name."""
        names_by_role = {role: (role.lower(), model.target.model.lower()) for role, model in self._pool.items()}
        if name in names_by_role:
            return name
        roles = [role for role, names in names_by_role.items() if name.lower() in names]
        if len(roles) != 1:
            raise RequestError("request.no_model", names=", ".join(names_by_role))
        return roles[0]

    def prefer(self, live_visit: LiveVisit, name: str) -> None:
        """Prefer a model on the visit's lane, even one that has just failed. With no name, the router chooses."""
        role = self.find_role(name) if name else None
        if role and live_visit.contract.local_only and not self._pool[role].target.local:
            raise RequestError("request.not_local", name=role)
        self._record(live_visit.lane, role)

    def clear(self, lane: int) -> None:
        if self._model_choices.preferred.get(lane):
            self._record(lane, None)

    def _record(self, lane: int, role: str | None) -> None:
        self._main.append(EntryDraft(Preference(lane, role), "owner"))
        self._model_choices.preferred[lane] = role
        self._pool.set_failed(role or "", failed=False)
