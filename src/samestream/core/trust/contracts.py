"""Trust contracts: the three presets, and what each scope can be given."""

import math

from msgspec.structs import asdict, astuple, replace

from samestream.core.entries import Contract, Device, Permissions, Scope, View
from samestream.core.trust import audiences
from samestream.core.trust.audiences import Reach

MAIN_HEAD = 2000  # tokens, more than the main bench's index can take
NOTHING = Permissions(False, False, False, False)
PRESETS: dict[Scope, Contract] = {
    "instant": Contract("instant", 5, 0, NOTHING),
    "session": Contract("session", 3 * 60, 4000, Permissions(True, False, True, False)),
    "continuity": Contract("continuity", 7 * 24 * 60, 8000, Permissions(True, True, True, True)),
}
NAMES: dict[str, Scope] = {scope: scope for scope in PRESETS}
NAMES |= {"quick_tool": "instant", "project_session": "session", "studio_continuity": "continuity"}
ROOM = replace(PRESETS["continuity"], permissions=replace(NOTHING, recall_past_projects=True))


def scope_named(name: str) -> Scope | None:
    return NAMES.get(name.strip().lower().replace("-", "_"))


def excess(contract: Contract) -> str | None:
    """The key that asks for more than the scope can have, which is what its preset has."""
    most = asdict(PRESETS[contract.scope].permissions)
    over = [f"permissions.{name}" for name, given in asdict(contract.permissions).items() if given and not most[name]]
    if contract.scope == "instant" and contract.max_tokens:
        over.append("max_tokens")
    return over[0] if over else None


def is_within(asked: Contract, widest: Contract) -> bool:
    most, scopes = asdict(widest.permissions), list(PRESETS)
    return (
        scopes.index(asked.scope) <= scopes.index(widest.scope)
        and asked.ttl_minutes <= widest.ttl_minutes
        and asked.max_tokens <= widest.max_tokens
        and (asked.token_budget or math.inf) <= (widest.token_budget or math.inf)
        and asked.local_only >= widest.local_only
        and widest.model in (None, asked.model)
        and all(most[name] for name, given in asdict(asked.permissions).items() if given)
    )


def suits(device: Device, asked: Contract) -> bool:
    """What a tool is told leaves the machine, so nothing in its visit can be local only."""
    plain = not (asked.local_only or asked.manner or asked.model)
    return (not device.widest or is_within(asked, device.widest)) and (plain or not device.tool)


def revoked(contract: Contract) -> Contract:
    """What is left when trust is taken back: a talk with no past, that leaves nothing for a model to find."""
    scope: Scope = "instant" if contract.scope == "instant" else "session"
    minutes = min(contract.ttl_minutes, PRESETS[scope].ttl_minutes)
    return replace(contract, scope=scope, ttl_minutes=minutes, max_tokens=0, permissions=NOTHING)


def sees_past(contract: Contract) -> bool:
    return contract.permissions.recall_past_projects and (contract.scope == "continuity" or contract.max_tokens > 0)


def is_bounded(contract: Contract) -> bool:
    """Whether `max_tokens` binds every request, and not just the opening."""
    return contract.scope == "session" and sees_past(contract)


def keeps_bench(contract: Contract) -> bool:
    """Whether the next visit on these terms may go on with this one's bench."""
    return contract.scope == "continuity" and sees_past(contract)


def shares_bench(contract: Contract) -> bool:
    """Turns on the main bench are settled with all others, under one head, so the contract must allow both."""
    allowed, roomy = contract.permissions, contract.max_tokens >= MAIN_HEAD and not contract.local_only
    return keeps_bench(contract) and allowed.emit_snapshots and allowed.change_persona and roomy


def reach_of(contract: Contract, view: View, local: bool, private_is_local: bool) -> Reach:
    """What only a local model may see is in reach only where there is a `local` one to hand the turn to."""
    past = sees_past(contract)
    private = past and contract.permissions.recall_private_notes and (local or not private_is_local)
    listener = view.audience if audiences.is_room(view.audience) else audiences.marked(private, local)
    return Reach(listener, view.visit, notes=past, history=keeps_bench(contract))


def for_webhook(asked: Contract, standing: Contract) -> Contract:
    """It has no more trust than the owner's own turns. It is never instant, or its answer would be erased."""
    return replace(
        asked if standing.scope == "continuity" else PRESETS["session"],
        max_tokens=min(asked.max_tokens, standing.max_tokens),
        permissions=Permissions(*map(min, astuple(asked.permissions), astuple(standing.permissions))),
        local_only=standing.local_only,
        model=standing.model,
    )


def widest_for(asked: Contract | None, tool: bool) -> Contract | None:
    """Of a new device. None: it can do all that the owner can."""
    return PRESETS["session"] if tool else None if asked == PRESETS["continuity"] else asked
