"""This module holds the rules of config.toml that the types of its keys cannot express, such as those between keys."""

import re
from collections.abc import Iterator
from typing import assert_never
from urllib.parse import urlsplit

from msgspec.structs import asdict

from samestream.core.trust import contracts
from samestream.home import work_config
from samestream.home.channel_config import ChannelConfig
from samestream.home.config import Config, ServerConfig
from samestream.home.hosts_and_ports import is_loopback, is_service_url
from samestream.home.key_and_type_checks import InvalidValue
from samestream.home.model_config import ModelConfig
from samestream.home.work_config import PLACEHOLDER, ActionConfig, McpServerConfig, SearchConfig

# Each pattern of programs has a pattern of the options with which they take code as an argument, as in `sh -c CODE`.
_CODE_OPTIONS_BY_INTERPRETER = {
    r"(?:ba|da|z|k|t?c|fi|a)?sh|python[\d.]*": r"-[a-zA-Z]*c",
    r"node|perl|ruby": r"-[a-zA-Z]*[eE]|--eval",
}


def check_config(config: Config) -> None:
    """Raise `InvalidValue` for the first rule that the config breaks."""
    for name, model in config.models.items():
        _check_model(f"models.{name}", model, needs_price=config.spend.has_money_cap)
    _check_routing(config)
    for name, channel in config.channels.configured.items():
        _check_channel(f"channels.{name}", channel)
    for name, service in (("voice", config.voice), ("telemetry", config.telemetry)):
        if service:
            _check_url(f"{name}.base_url", service.base_url)
    _check_server(config.server)
    if config.ledger.url and not re.match(r"postgres(ql)?://", config.ledger.url):
        raise InvalidValue("ledger.url", "config.postgresql")
    _check_work(config)


def _check_url(key: str, url: str | None) -> None:
    if url and not is_service_url(url):
        raise InvalidValue(key, "config.url")


def _check_model(key: str, model: ModelConfig, *, needs_price: bool) -> None:
    """Check one model. With `needs_price` there is a cap in money, which needs the price of each cloud model."""
    match model.kind:
        case "embedded":
            if model.base_url:
                raise InvalidValue(f"{key}.base_url", "config.embedded_url")
        case "openai" | "responses" | "anthropic" | "ollama":
            if not model.model:
                raise InvalidValue(f"{key}.model", "config.missing")
        case other:
            assert_never(other)
    _check_url(f"{key}.base_url", model.base_url)
    half_window = model.assumed_window // 2
    if model.max_output and model.max_output > half_window:
        raise InvalidValue(f"{key}.max_output", "config.whole", bounds=f"<= {half_window} (window / 2)")
    if needs_price and not model.price and not model.is_local:
        raise InvalidValue(f"{key}.price", "config.price")


def _check_routing(config: Config) -> None:
    """Check that each key names a model, and that the two keys for one scope do not name different ones."""
    for key, model_name in asdict(config.routing).items():
        if not model_name:
            continue
        if model_name not in config.active_models:
            choices = ", ".join(f'"{name}"' for name in config.active_models)
            raise InvalidValue(f"routing.{key}", "config.choice", choices=choices)
        scope = contracts.SCOPE_BY_NAME.get(key)
        if scope and model_name != config.routing.for_scope(scope):
            raise InvalidValue(f"routing.{key}", "config.same_key", other=scope)


def _check_channel(key: str, channel: ChannelConfig) -> None:
    """Check a chat app's address, and that its accounts and groups are given by id rather than by name."""
    _check_url(f"{key}.base_url", channel.base_url)
    owner_ids = [channel.owner] if channel.owner else []
    ids_by_field = {"owner": owner_ids, "groups": channel.groups, "own_groups": channel.own_groups}
    for field, ids in ids_by_field.items():
        for chat_id in ids:
            if chat_id and not re.fullmatch(channel.app.id_pattern, str(chat_id)):
                raise InvalidValue(f"{key}.{field}", "config.id", example=channel.app.id_example)


def _check_server(server: ServerConfig) -> None:
    """Check that other machines can reach the resident only over TLS, and at a port that stays the same."""
    if server.proxy:
        is_https = is_service_url(server.proxy) and urlsplit(server.proxy).scheme == "https"
        if server.tls or not is_https:
            raise InvalidValue("server.proxy", "config.proxy")
    if not server.is_outward and not is_loopback(server.host):
        raise InvalidValue("server.tls", "config.loopback")
    if server.name and not re.fullmatch(r"[\w.:-]{1,200}", server.name):
        raise InvalidValue("server.name", "config.host_name")
    if server.is_outward and not server.port:
        raise InvalidValue("server.port", "config.fixed_port")


def _check_work(config: Config) -> None:
    """Check the tables that work_config.py declares."""
    for table in ("actions", "mcp", "agents", "repos", "webhooks"):
        for name in getattr(config, table):
            if not work_config.NAME_PATTERN.fullmatch(name):
                raise InvalidValue(f"{table}.{name}", "config.name")
    for name, action in config.actions.items():
        _check_action(name, action)
    for name, agent in config.agents.items():
        if not agent.command:
            raise InvalidValue(f"agents.{name}.command", "config.missing")
    for name, server in config.mcp.items():
        _check_mcp_server(f"mcp.{name}", server)
    if config.search:
        _check_search(config.search)


def _check_mcp_server(key: str, server: McpServerConfig) -> None:
    if bool(server.command) == bool(server.url):
        raise InvalidValue(key, "config.command_or_url")
    _check_url(f"{key}.url", server.url)


def _check_search(search: SearchConfig) -> None:
    if search.api == "brave" and not search.api_key_env:
        raise InvalidValue("search.api_key_env", "config.missing")
    if search.api == "searxng" and not search.base_url:
        raise InvalidValue("search.base_url", "config.url")
    _check_url("search.base_url", search.base_url)


def _check_action(name: str, action: ActionConfig) -> None:
    """Check one of the owner's actions. A model chooses its arguments, so none of them may be run as code."""
    key = f"actions.{name}"
    if name in work_config.RESERVED_NAMES:
        raise InvalidValue(key, "config.built_in")
    if not action.command:
        raise InvalidValue(f"{key}.command", "config.missing")
    commands = {"command": action.command, "check": action.check, "undo": action.undo}
    for field, command in commands.items():
        for word in _words_run_as_code(command):
            if action.arguments.keys() & PLACEHOLDER.findall(word):
                raise InvalidValue(f"{key}.{field}", "config.in_program")
    unused_arguments = action.arguments.keys() - PLACEHOLDER.findall(" ".join(action.command))
    if unused_arguments:
        argument = min(unused_arguments)
        raise InvalidValue(f"{key}.arguments.{argument}", "config.unused", name=argument)


def _words_run_as_code(command: list[str]) -> Iterator[str]:
    """Yield the command's program, and each word that a shell or an interpreter in it would run as a script.

    An interpreter is looked for at every position, because it may come after `env` or `sudo`.
    """
    if command:
        yield command[0]
    for position, word in enumerate(command):
        program = word.rpartition("/")[2]
        for interpreter, code_option in _CODE_OPTIONS_BY_INTERPRETER.items():
            if not re.fullmatch(interpreter, program):
                continue
            script = _find_inline_script(command[position + 1 :], code_option)
            if script:
                yield script


def _find_inline_script(arguments: list[str], code_option: str) -> str | None:
    """Return an interpreter's first operand if an option before it says that it is code."""
    has_code_option = False
    previous = ""
    for word in arguments:
        # In `bash -eo pipefail -c CODE`, "pipefail" belongs to the option before it.
        is_option = word.startswith("-") or re.fullmatch(r"-[a-z]*o", previous)
        if not is_option:
            return word if has_code_option else None
        if re.fullmatch(code_option, word):
            has_code_option = True
        previous = word
    return None
