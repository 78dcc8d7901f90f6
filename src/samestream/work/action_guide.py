"""This module tells a model which actions and skills there are: briefly in the head, and in full when it asks."""

from functools import cache
from typing import NamedTuple

import msgspec
from msgspec.structs import fields

from samestream.core.entries import Contract
from samestream.core.recall import terms
from samestream.core.text import make_encodable
from samestream.core.trust import contracts
from samestream.errors import SamestreamError
from samestream.home.config import Config
from samestream.home.folder import Home
from samestream.work import added_folders, skills
from samestream.work.action import ActionContext
from samestream.work.catalogue import BUILT_IN, offered_names

# Each list of names in the head is cut to this length.
MAX_NAME_LIST_BYTES = 120
# The added folders get more room, since a model cannot look them up by what they do.
MAX_FOLDER_LIST_BYTES = 240


# A search tells this many matches in full.
MAX_MATCHES = 8


# With fewer matches than this, a search also names whatever else there is.
FEW_MATCHES = 3


MAX_OTHER_NAMES = 100


MAX_TOOL_DESCRIPTION_CHARS = 1000


# A word of the query counts 1 in a description, and this much in a name.
NAME_WORD_SCORE = 2
# A name that is the whole query comes before any other match.


EXACT_NAME_SCORE = 99


class ActionMatches(NamedTuple):
    """This holds the answer to a model's search for actions."""

    text: str
    # Some of the text comes from an MCP server, so a model must distrust it.
    has_outside_text: bool


def summarise_actions(config: Config, contract: Contract, home: Home) -> str:
    """Return what the head tells a model of its actions. That stays short, however much is configured."""
    lines = [_format_signature(name) for name in offered_names(config, contract)]
    names_by_title: dict[str, list[str]] = {}
    if contracts.keeps_bench(contract):
        names_by_title["agents"] = list(config.agents)
        names_by_title["repos"] = list(config.repos)
        names_by_title["More actions"] = list(config.actions)
        names_by_title["MCP servers"] = list(config.mcp)
    if contracts.sees_past(contract):
        names_by_title["Skills"] = skills.list_names(home)
    for title, names in names_by_title.items():
        if names:
            lines.append(f"{title}: {_format_names(names, MAX_NAME_LIST_BYTES)}")
    return "\n".join(lines)


def name_folders(config: Config, contract: Contract, home: Home) -> str:
    """Return the paths of the added folders for the head, or "" if the visit has none."""
    folders = added_folders.list_folders(home, config) if contracts.sees_past(contract) else []
    return _format_names([make_encodable(str(folder)) for folder in folders], MAX_FOLDER_LIST_BYTES)


async def search_actions(action_context: ActionContext, query: str) -> ActionMatches:
    """Search the config's actions, the skills and the MCP tools. Tell the best matches in full, and others by name."""
    contract = action_context.origin.contract
    has_configured_actions = contracts.keeps_bench(contract)
    commands = _describe_commands(action_context.config) if has_configured_actions else {}
    installed_skills = _describe_skills(action_context.home) if contracts.sees_past(contract) else {}
    mcp_tools = await _describe_mcp_tools(action_context) if has_configured_actions else {}
    own_descriptions = commands | installed_skills
    descriptions = own_descriptions | mcp_tools

    keywords = set(terms.split_keywords(query))
    scores = {name: _score_match(name, description, query, keywords) for name, description in descriptions.items()}
    matches = [name for name in descriptions if scores[name] or not keywords]
    best_names = sorted(matches, key=lambda name: -scores[name])[:MAX_MATCHES]
    other_names = []
    if len(best_names) < FEW_MATCHES or not keywords:
        other_names = [name for name in descriptions if name not in best_names][:MAX_OTHER_NAMES]

    lines = [f"{name}: {descriptions[name]}" for name in best_names]
    if other_names:
        lines.append(f"Others: {', '.join(other_names)}")
    has_outside_text = any(name not in own_descriptions for name in best_names + other_names)
    return ActionMatches("\n".join(lines) or "There are no more actions, and no skills.", has_outside_text)


@cache
def _format_signature(name: str) -> str:
    """Return a built-in action's line in the head. A question mark follows each argument that can be left out."""
    action = BUILT_IN[name]
    arguments = [field.name if field.required else f"{field.name}?" for field in fields(action)]
    return f"{name}({', '.join(arguments)}): {action.__doc__}"


def _format_names(names: list[str], max_bytes: int) -> str:
    whole = ", ".join(names)
    # The cut may fall within a character, whose remains are dropped.
    start = whole.encode()[:max_bytes].decode(errors="ignore")
    return whole if start == whole else f"{start}…"


def _describe_commands(config: Config) -> dict[str, str]:
    return {
        name: f"{action.about} Arguments: {msgspec.json.encode(action.arguments).decode()}"
        for name, action in config.actions.items()
    }


def _describe_skills(home: Home) -> dict[str, str]:
    descriptions = {}
    for name in skills.list_names(home):
        skill = skills.load(home, name)
        if skill:
            descriptions[f"skill {name}"] = f"{skill.description} To use it, read {skill.path}"
    return descriptions


async def _describe_mcp_tools(action_context: ActionContext) -> dict[str, str]:
    """Ask each server for its tools. One that fails is listed with its error, and does not hide the others."""
    descriptions = {}
    for server, server_config in action_context.config.mcp.items():
        try:
            tools = await action_context.mcp_servers.list_tools(server, server_config, action_context.secrets)
        except SamestreamError as error:
            # No action's name has a space, so the server's words cannot pass for an action's description.
            descriptions[f"MCP server {server}"] = str(error)
            continue
        for name, tool in tools.items():
            schema = msgspec.json.encode(tool.input_schema).decode()
            descriptions[f"{server}.{name}"] = f"{tool.description[:MAX_TOOL_DESCRIPTION_CHARS]} Arguments: {schema}"
    return descriptions


def _score_match(name: str, description: str, query: str, keywords: set[str]) -> int:
    score = len(keywords.intersection(terms.split_terms(description)))
    score += NAME_WORD_SCORE * len(keywords.intersection(terms.split_terms(name)))
    if name == query:
        score += EXACT_NAME_SCORE
    return score
