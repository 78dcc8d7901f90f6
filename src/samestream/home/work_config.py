"""The tables of config.toml for actions, tools, coding agents and webhooks."""

import re
from collections.abc import Iterator
from typing import Annotated, Literal

from msgspec import Meta, Struct

from samestream.home.chat_apps import ChannelName
from samestream.home.validation import InvalidValue, Variable

Seconds = Annotated[float, Meta(gt=0, le=86_400)]
Risk = Literal["low", "medium", "high"]
# The owner's own actions cannot take these names. This layer cannot import `work`, so a test keeps the two in step.
RESERVED_NAMES = (
    "run", "search", "fetch", "send", "code", "merge", "permit", "install_skill", "undo", "schedule", "unschedule",
    "renew", "wake",
)  # fmt: skip
NAME, PLACEHOLDER = re.compile(r"[A-Za-z0-9_-]{1,40}"), re.compile(r"\{(\w+)\}")
INTERPRETER = re.compile(r"((?:ba|da|z|k|t?c|fi|a)?sh|python[\d.]*)|node|perl|ruby")


class WorkConfig(Struct, frozen=True):
    folders: list[str] = []  # that the sandbox sees besides workspace/
    secrets: list[Variable] = []  # that a command in it can be granted
    timeout: Seconds = 600


class SearchConfig(Struct, frozen=True):
    api: Literal["searxng", "brave"] = "searxng"
    base_url: str | None = None
    api_key_env: Variable | None = None


class ActionConfig(Struct, frozen=True):
    command: list[str]
    about: str = ""
    arguments: dict[str, list[str] | Literal["string", "integer", "number"]] = {}  # a list has the choices
    risk: Risk = "medium"
    check: list[str] = []
    undo: list[str] = []
    folder: str = "~"
    secrets: list[Variable] = []
    timeout: Seconds = 600


class ToolsConfig(Struct, frozen=True):
    """An MCP server."""

    command: list[str] = []
    url: str | None = None
    token_env: Variable | None = None
    secrets: list[Variable] = []
    env: dict[str, str] = {}
    risk: Risk = "medium"
    timeout: Seconds = 120


class AgentConfig(Struct, frozen=True):
    command: list[str]
    secrets: list[Variable] = []
    timeout: Seconds = 3600


class RepoConfig(Struct, frozen=True):
    path: str
    check: list[str] = []


class HookConfig(Struct, frozen=True):
    secret_env: Variable
    instruction: str = ""
    to: ChannelName | None = None
    trust: Literal["session", "continuity"] = "continuity"


def _scripts(command: list[str]) -> Iterator[int]:
    """The words that a shell or an interpreter would run as code, also behind `env` or `sudo`."""
    for start, program in enumerate(command):
        if found := INTERPRETER.fullmatch(program.rpartition("/")[2]):
            flag = r"-[a-zA-Z]*c" if found[1] else r"-[a-zA-Z]*[eE]|--eval"
            words = range(start + 1, len(command))
            script = next(
                (n for n in words if command[n][:1] != "-" and not re.fullmatch(r"-[a-z]*o", command[n - 1])), 0
            )
            if script and any(re.fullmatch(flag, word) for word in command[start + 1 : script]):
                yield script


def check_action(name: str, action: ActionConfig) -> None:
    if name in RESERVED_NAMES:
        raise InvalidValue(f"actions.{name}", "config.built_in")
    if not action.command:
        raise InvalidValue(f"actions.{name}.command", "config.missing")
    for key, command in {"command": action.command, "check": action.check, "undo": action.undo}.items():
        used = [set(PLACEHOLDER.findall(word)) & action.arguments.keys() for word in command]
        if any(used[n] for n in (0, *_scripts(command)) if command):
            raise InvalidValue(f"actions.{name}.{key}", "config.in_program")
    if unused := action.arguments.keys() - set(PLACEHOLDER.findall(" ".join(action.command))):
        raise InvalidValue(f"actions.{name}.arguments.{min(unused)}", "config.unused", name=min(unused))
