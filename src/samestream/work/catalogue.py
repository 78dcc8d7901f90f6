"""This module lists the actions, says which of them a visit may ask for, and finds the one that an order names."""

from typing import Any

import msgspec

from samestream.core.entries import Contract, Order
from samestream.errors import RequestError
from samestream.home.config import Config
from samestream.work.action import Action, ActionDeclaration
from samestream.work.actions import background_tasks, custody
from samestream.work.actions.browser import BrowserAction
from samestream.work.actions.coding_agents import CodeAction, PermitAction
from samestream.work.actions.configure import ConfigureAction
from samestream.work.actions.configured import CONFIGURED, CommandAction, McpToolAction
from samestream.work.actions.fetch import FetchAction
from samestream.work.actions.install_skill import InstallSkillAction
from samestream.work.actions.jobs import RenewJobAction, ScheduleAction, UnscheduleAction
from samestream.work.actions.merge import MergeAction
from samestream.work.actions.reschedule import RescheduleAction
from samestream.work.actions.run import RunAction
from samestream.work.actions.search import SearchAction
from samestream.work.actions.send import SendAction
from samestream.work.actions.take_back import TakeBackAction
from samestream.work.actions.undo import UndoAction
from samestream.work.actions.write_file import WriteFileAction

# This lists every built-in action. A model is told of those that it is offered in this order.
ACTIONS: tuple[type[Action], ...] = (
    RunAction,
    WriteFileAction,
    FetchAction,
    SearchAction,
    BrowserAction,
    SendAction,
    CodeAction,
    MergeAction,
    InstallSkillAction,
    ConfigureAction,
    ScheduleAction,
    RescheduleAction,
    UnscheduleAction,
    RenewJobAction,
    PermitAction,
    UndoAction,
    custody.MoveAction,
    custody.ArchiveAction,
    custody.RotateKeyAction,
    custody.StandbyAction,
    TakeBackAction,
    background_tasks.StartTaskAction,
    background_tasks.SteerTaskAction,
    background_tasks.CancelTaskAction,
)
BUILT_IN = {action.declaration.name: action for action in ACTIONS}


def built_in_actions(config: Config) -> dict[str, type[Action]]:
    """Return the built-in actions by name, without any that yields to a configured action of the same name."""
    return {name: action for name, action in BUILT_IN.items() if not _is_configured(config, name)}


def declaration_of(config: Config, name: str) -> ActionDeclaration:
    """Return the facts of the action that an order names. A name that is not built in comes from the config."""
    if name not in BUILT_IN or _is_configured(config, name):
        return CONFIGURED
    return BUILT_IN[name].declaration


def describe_to_model(config: Config, order: Order) -> str:
    """Return as much as a model may be told of what an order is for."""
    match declaration_of(config, order.action).told_to_models:
        case "shown":
            return order.shown
        case "arguments":
            return f"{order.action}: {order.arguments}"
        case "name":
            return order.action


def offered_names(config: Config, contract: Contract) -> list[str]:
    """Return the names of the built-in actions that a model may ask for."""
    actions = built_in_actions(config)
    return [name for name, action in actions.items() if action.declaration.is_offered(config, contract)]


def may_ask_for(config: Config, contract: Contract, name: str) -> bool:
    """Say whether a model may ask for this action, be it built in or the config's."""
    is_known = name in BUILT_IN or _is_configured(config, name)
    return is_known and declaration_of(config, name).is_offered(config, contract)


def resolve_action(config: Config, name: str, arguments: dict[str, Any]) -> Action:
    """Return the action of this name with these arguments. Refuse an unknown name, or arguments that do not fit."""
    if name in config.actions:
        return CommandAction(name, arguments)
    if _is_mcp_tool(config, name):
        server, _, tool = name.partition(".")
        return McpToolAction(server, tool, arguments)
    if name not in BUILT_IN:
        raise RequestError("request.no_action", name=name[:200])
    # Models often send null for an argument that they mean to leave out, and a number or a boolean as text.
    present_arguments = {key: value for key, value in arguments.items() if value is not None}
    try:
        return msgspec.convert(present_arguments, BUILT_IN[name], strict=False)
    except msgspec.ValidationError as error:
        raise RequestError("request.arguments", why=error) from error


def _is_configured(config: Config, name: str) -> bool:
    return name in config.actions or _is_mcp_tool(config, name)


def _is_mcp_tool(config: Config, name: str) -> bool:
    """Say whether the name is SERVER.TOOL for one of the config's servers. Only that server knows its tools."""
    server, dot, _ = name.partition(".")
    return bool(dot) and server in config.mcp
