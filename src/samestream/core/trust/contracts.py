"""This module holds the three presets of a trust contract, and says what a contract allows."""

import math

from msgspec.structs import asdict, replace

from samestream.core.entries import Contract, Device, Permissions, Scope, View
from samestream.core.trust import audiences
from samestream.core.trust.audiences import Reach

# A contract needs this `max_tokens` to use the main bench. It is more than the index in that bench's head can take.
MAIN_BENCH_MIN_TOKENS = 2000

NO_PERMISSIONS = Permissions(
    recall_past_projects=False, recall_private_notes=False, emit_snapshots=False, change_persona=False
)
ALL_PERMISSIONS = Permissions(
    recall_past_projects=True, recall_private_notes=True, emit_snapshots=True, change_persona=True
)

# The order, from narrow to wide, is how scopes are compared. A preset has all the permissions that its scope can have.
PRESETS: dict[Scope, Contract] = {
    "instant": Contract("instant", ttl_minutes=5, max_tokens=0, permissions=NO_PERMISSIONS),
    "session": Contract(
        "session",
        ttl_minutes=3 * 60,
        max_tokens=4000,
        permissions=replace(NO_PERMISSIONS, recall_past_projects=True, emit_snapshots=True),
    ),
    "continuity": Contract("continuity", ttl_minutes=7 * 24 * 60, max_tokens=8000, permissions=ALL_PERMISSIONS),
}

SCOPE_BY_NAME: dict[str, Scope] = {
    "instant": "instant",
    "session": "session",
    "continuity": "continuity",
    "quick_tool": "instant",
    "project_session": "session",
    "studio_continuity": "continuity",
}

# A visit in a group's room may look up what that room hears, and may change nothing.
ROOM_CONTRACT = replace(PRESETS["continuity"], permissions=replace(NO_PERMISSIONS, recall_past_projects=True))


def scope_named(name: str) -> Scope | None:
    return SCOPE_BY_NAME.get(name.strip().lower().replace("-", "_"))


def key_beyond_scope(contract: Contract) -> str | None:
    """Return the first key that asks for more than the contract's scope can have, as a contract file spells it."""
    permissions = _permissions_beyond(contract, PRESETS[contract.scope])
    if permissions:
        return f"permissions.{permissions[0]}"
    if contract.scope == "instant" and contract.max_tokens:
        return "max_tokens"
    return None


def is_within(contract: Contract, widest: Contract) -> bool:
    """Return whether the contract is in no way wider than `widest`."""
    scopes = list(PRESETS)
    return (
        scopes.index(contract.scope) <= scopes.index(widest.scope)
        and contract.ttl_minutes <= widest.ttl_minutes
        and contract.max_tokens <= widest.max_tokens
        and (contract.token_budget or math.inf) <= (widest.token_budget or math.inf)
        and (contract.local_only or not widest.local_only)
        and widest.model in (None, contract.model)
        and not _permissions_beyond(contract, widest)
    )


def is_allowed_for_device(device: Device, contract: Contract) -> bool:
    """Return whether the device may have a visit under this contract.

    What a coding tool is told leaves the machine, so its visit cannot be local only. Nor may it set a manner or
    choose the model.
    """
    if device.widest and not is_within(contract, device.widest):
        return False
    if device.tool:
        return not (contract.local_only or contract.manner or contract.model)
    return True


def after_revocation(contract: Contract) -> Contract:
    """Return what is left of a contract once trust is revoked.

    That is a talk with no past, which leaves nothing for a model to find later.
    """
    scope: Scope = "instant" if contract.scope == "instant" else "session"
    minutes = min(contract.ttl_minutes, PRESETS[scope].ttl_minutes)
    return replace(contract, scope=scope, ttl_minutes=minutes, max_tokens=0, permissions=NO_PERMISSIONS)


def sees_past(contract: Contract) -> bool:
    """Return whether anything from before the visit may reach the model."""
    if not contract.permissions.recall_past_projects:
        return False
    # Under `continuity`, `max_tokens` bounds only the opening, so even a bound of 0 leaves the past in reach.
    return contract.scope == "continuity" or contract.max_tokens > 0


def is_bounded(contract: Contract) -> bool:
    """Return whether `max_tokens` bounds every request, and not just the opening."""
    return contract.scope == "session" and sees_past(contract)


def keeps_bench(contract: Contract) -> bool:
    """Return whether the next visit on these terms may go on with this visit's bench."""
    return contract.scope == "continuity" and sees_past(contract)


def uses_main_bench(contract: Contract) -> bool:
    """Return whether a visit on these terms takes its turns on the main bench.

    Turns there are settled together with all others, so the contract must allow notes and changes to the persona.
    They also share one head, so it must have room for that head's index.
    """
    return (
        keeps_bench(contract)
        and contract.permissions.emit_snapshots
        and contract.permissions.change_persona
        and contract.max_tokens >= MAIN_BENCH_MIN_TOKENS
        and not contract.local_only
    )


def reach_of(contract: Contract, view: View, local: bool, private_is_local: bool) -> Reach:
    """Return what a visit may look up.

    What only a local model may see is in reach only if there is a `local` model to hand the turn to.
    `private_is_local` says that the config counts all private notes as such.
    """
    has_past = sees_past(contract)
    if audiences.is_room(view.audience):
        listener = view.audience
    else:
        allows_private = has_past and contract.permissions.recall_private_notes
        has_model_for_private = local or not private_is_local
        listener = audiences.owner_audience(private=allows_private and has_model_for_private, local=local)
    return Reach(listener, view.visit, notes=has_past, history=keeps_bench(contract))


def for_webhook(requested: Contract, standing: Contract) -> Contract:
    """Return the contract of a webhook's turn, which has no more trust than the owner's standing contract.

    It does not become `instant` when the standing contract is, because its answer would then be erased.
    """
    base = requested if standing.scope == "continuity" else PRESETS["session"]
    return replace(
        base,
        max_tokens=min(requested.max_tokens, standing.max_tokens),
        permissions=_common_permissions(requested.permissions, standing.permissions),
        local_only=standing.local_only,
        model=standing.model,
    )


def widest_for_new_device(requested: Contract | None, tool: bool) -> Contract | None:
    """Return the widest contract of a newly paired device, or None if it can do all that the owner can."""
    if tool:
        return PRESETS["session"]
    if requested == PRESETS["continuity"]:
        return None
    return requested


def _permissions_beyond(contract: Contract, limit: Contract) -> list[str]:
    """Return the names of the permissions that `contract` has and `limit` lacks."""
    allowed = asdict(limit.permissions)
    return [name for name, is_set in asdict(contract.permissions).items() if is_set and not allowed[name]]


def _common_permissions(first: Permissions, second: Permissions) -> Permissions:
    of_second = asdict(second)
    return Permissions(**{name: is_set and of_second[name] for name, is_set in asdict(first).items()})
