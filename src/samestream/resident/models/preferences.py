"""The owner's choice of model."""

from samestream.agent.live_visit import LiveVisit
from samestream.agent.models.model_choices import ModelChoices
from samestream.agent.models.model_selector import ModelSelector
from samestream.core.api.models import ModelInfo
from samestream.core.entries import EntryDraft, Preference
from samestream.errors import RequestError
from samestream.models.pool import ModelPool


class ModelPreferences:
    def __init__(self, main: LiveVisit, pool: ModelPool, model_choices: ModelChoices) -> None:
        self._main = main
        self._pool = pool
        self._model_choices = model_choices

    def list_models(self, live_visit: LiveVisit, selector: ModelSelector) -> list[ModelInfo]:
        """The model that would answer the visit's next message is listed with the reason."""
        reasons = dict(selector.candidates("chat", live_visit.view.audience)[:1])
        return [
            ModelInfo(role, model.target.model, model.target.local, model.target.window, reasons.get(role))
            for role, model in self._pool.items()
        ]

    def find_role(self, name: str) -> str:
        """Find a model by its name in the config, or by its own name."""
        names = {role: (role.lower(), model.target.model.lower()) for role, model in self._pool.items()}
        found = [name] if name in names else [role for role in names if name.lower() in names[role]]
        if len(found) != 1:
            raise RequestError("request.no_model", names=", ".join(names))
        return found[0]

    def prefer(self, live_visit: LiveVisit, name: str) -> None:
        """The model is tried at once, even if it has just failed. No name leaves the choice to the router."""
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
        self._pool.mark(role or "", failed=False)
