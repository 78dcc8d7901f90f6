"""The owner's choice of model."""

from samestream.agent.services import Services
from samestream.agent.visit_context import VisitContext
from samestream.core.api.models import ModelInfo
from samestream.core.entries import EntryDraft, Preference
from samestream.i18n import SamestreamError


def offered(setting: VisitContext) -> list[ModelInfo]:
    reasons = dict(setting.choices("chat", setting.seat.view.audience)[:1])
    targets = {name: model.target for name, model in setting.house.models.items()}
    return [ModelInfo(name, each.model, each.local, each.window, reasons.get(name)) for name, each in targets.items()]


def named(house: Services, name: str) -> str:
    """By its name in the config, or by the model's own."""
    names = {role: (role.lower(), model.target.model.lower()) for role, model in house.models.items()}
    found = [name] if name in names else [role for role in names if name.lower() in names[role]]
    if len(found) != 1:
        raise SamestreamError("request.no_model", names=", ".join(names))
    return found[0]


def prefer(setting: VisitContext, name: str) -> None:
    """It is tried at once, even if it has just failed. No name leaves the choice to the router."""
    role = named(setting.house, name) if name else None
    if role and setting.contract.local_only and not setting.house.models[role].target.local:
        raise SamestreamError("request.not_local", name=role)
    record(setting.house, setting.seat.stay.terms.lane, role)


def record(house: Services, lane: int, role: str | None) -> None:
    house.stream.main.append(EntryDraft(Preference(lane, role), "owner"))
    house.preferred[lane] = role
    house.models.mark(role or "", failed=False)
