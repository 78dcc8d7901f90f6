"""The owner's choice of model."""

from samestream.agent.services import Services
from samestream.agent.visit_context import VisitContext
from samestream.core.api.models import ModelInfo
from samestream.core.entries import EntryDraft, Preference
from samestream.errors import RequestError


def offered(context: VisitContext) -> list[ModelInfo]:
    reasons = dict(context.choices("chat", context.live_visit.view.audience)[:1])
    targets = {name: model.target for name, model in context.services.models.items()}
    return [ModelInfo(name, each.model, each.local, each.window, reasons.get(name)) for name, each in targets.items()]


def named(services: Services, name: str) -> str:
    """By its name in the config, or by the model's own."""
    names = {role: (role.lower(), model.target.model.lower()) for role, model in services.models.items()}
    found = [name] if name in names else [role for role in names if name.lower() in names[role]]
    if len(found) != 1:
        raise RequestError("request.no_model", names=", ".join(names))
    return found[0]


def prefer(context: VisitContext, name: str) -> None:
    """It is tried at once, even if it has just failed. No name leaves the choice to the router."""
    role = named(context.services, name) if name else None
    if role and context.contract.local_only and not context.services.models[role].target.local:
        raise RequestError("request.not_local", name=role)
    record(context.services, context.live_visit.state.terms.lane, role)


def record(services: Services, lane: int, role: str | None) -> None:
    services.writer.main.append(EntryDraft(Preference(lane, role), "owner"))
    services.preferred[lane] = role
    services.models.mark(role or "", failed=False)
