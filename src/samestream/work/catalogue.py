"""Which actions there are for a visit, and what a model is told of them."""

from functools import cache
from typing import Any

import msgspec
from msgspec.structs import fields

from samestream.core.entries import Contract
from samestream.core.recall import terms
from samestream.core.trust import contracts
from samestream.errors import RequestError, SamestreamError
from samestream.home.config import Config
from samestream.home.folder import Home
from samestream.work import skills
from samestream.work.action import Action, ActionContext, ActionDeclaration
from samestream.work.actions import custody
from samestream.work.actions.coding_agents import CodeAction, PermitAction
from samestream.work.actions.configured import CONFIGURED, CommandAction, McpToolAction
from samestream.work.actions.git_merge import MergeAction
from samestream.work.actions.install_skill import InstallSkillAction
from samestream.work.actions.jobs import RenewJobAction, ScheduleAction, UnscheduleAction
from samestream.work.actions.run import RunAction
from samestream.work.actions.send import SendAction
from samestream.work.actions.undo import UndoAction
from samestream.work.actions.web import FetchAction, SearchAction

# This lists every built-in action. A model is told of those that it is offered in this order.
ACTIONS: tuple[type[Action], ...] = (
    RunAction,
    FetchAction,
    SearchAction,
    SendAction,
    CodeAction,
    MergeAction,
    InstallSkillAction,
    ScheduleAction,
    UnscheduleAction,
    RenewJobAction,
    PermitAction,
    UndoAction,
    custody.MoveAction,
    custody.ArchiveAction,
    custody.RotateKeyAction,
    custody.StandbyAction,
)
BUILT_IN = {action.declaration.name: action for action in ACTIONS}

LONGEST_NAMES, SHOWN = 400, 8  # bytes of each list of names in the head; matches that are told in full


def declaration_of(name: str) -> ActionDeclaration:
    """Return the facts of the action that an order names. A name that is not built in comes from the config."""
    return BUILT_IN[name].declaration if name in BUILT_IN else CONFIGURED


def offered(config: Config, contract: Contract) -> list[str]:
    """Return the names of the built-in actions that a model may ask for."""
    return [name for name, action in BUILT_IN.items() if action.declaration.is_offered(config, contract)]


def may_name(config: Config, contract: Contract, name: str) -> bool:
    """Say whether a model may ask for this action, be it built in or the config's."""
    is_configured = name in config.actions or ("." in name and name.partition(".")[0] in config.mcp)
    is_known = is_configured or name in BUILT_IN
    return is_known and declaration_of(name).is_offered(config, contract)


def resolved(config: Config, name: str, given: dict[str, Any]) -> Action:
    server, dot, tool = name.partition(".")
    if name in config.actions:
        return CommandAction(name, given)
    if dot and server in config.mcp:
        return McpToolAction(server, tool, given)
    if name not in BUILT_IN:
        raise RequestError("request.no_action", name=name[:200])
    try:
        return msgspec.convert({k: v for k, v in given.items() if v is not None}, BUILT_IN[name], strict=False)
    except msgspec.ValidationError as error:
        raise RequestError("request.arguments", why=error) from error


def brief(config: Config, contract: Contract, home: Home) -> str:
    """For the head. However much is configured, it stays short."""
    lines, past = [_signature(name) for name in offered(config, contract)], contracts.keeps_bench(contract)
    lists: dict[str, dict[str, Any]] = {
        "agents": config.agents,
        "repos": config.repos,
        "More actions": config.actions,
        "MCP servers": config.mcp,
    }
    listed = {title: list(names) for title, names in lists.items() if past}
    for title, names in (listed | {"Skills": skills.names(home) if contracts.sees_past(contract) else []}).items():
        start = (whole := ", ".join(names)).encode()[:LONGEST_NAMES].decode(errors="ignore")
        lines += [f"{title}: {start}{'…' * (start != whole)}"] * bool(names)
    return "\n".join(lines)


async def described(action_context: ActionContext, query: str) -> tuple[str, bool]:
    """The best matches in full, and the others by name; and whether any of it is a server's text."""
    config, contract, found = action_context.config, action_context.origin.contract, dict[str, str]()
    past = contracts.keeps_bench(contract)
    for name, action in config.actions.items() if past else ():
        found[name] = f"{action.about} Arguments: {msgspec.json.encode(action.arguments).decode()}"
    for name in skills.names(action_context.home) if contracts.sees_past(contract) else ():
        if skill := skills.described(action_context.home, name):
            found[f"skill {name}"] = f"{skill[1]} To use it, read {skill[0]}"
    own = set(found)
    for server, tools in config.mcp.items() if past else ():
        try:
            for name, offer in (await action_context.servers.offers(server, tools, action_context.secrets)).items():
                found[f"{server}.{name}"] = (
                    f"{offer.about[:1000]} Arguments: {msgspec.json.encode(offer.schema).decode()}"
                )
        except SamestreamError as error:
            found[server] = str(error)
    sought = set(terms.keywords(query))
    scores = {
        k: len(sought & set(terms.terms(v))) + 2 * len(sought & set(terms.terms(k))) + 99 * (k == query)
        for k, v in found.items()
    }
    best = sorted((name for name in found if scores[name] or not sought), key=lambda name: -scores[name])[:SHOWN]
    others = [name for name in found if name not in best][:100] if len(best) < 3 or not sought else []
    lines = [f"{name}: {found[name]}" for name in best] + [f"Others: {', '.join(others)}"] * bool(others)
    return "\n".join(lines) or "There are no more actions, and no skills.", not own.issuperset([*best, *others])


@cache
def _signature(name: str) -> str:
    arguments = ", ".join(each.name + "?" * (not each.required) for each in fields(BUILT_IN[name]))
    return f"{name}({arguments}): {BUILT_IN[name].__doc__}"
