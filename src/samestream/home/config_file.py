"""Reading config.toml, with errors that name the file, the key and the fix."""

import re
import tomllib
import zoneinfo
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import assert_never
from urllib.parse import urlsplit

import msgspec
from msgspec import inspect

from samestream.core.trust.contracts import NAMES
from samestream.errors import SamestreamError
from samestream.home import work_config
from samestream.home.addresses import is_address, is_loopback
from samestream.home.config import Config, ModelConfig, ServerConfig
from samestream.home.disk import read_text
from samestream.home.validation import InvalidValue, checked


def load_config(path: Path) -> Config:
    return parse_config(read_text(path) or "", path)


def parse_config(text: str, path: Path) -> Config:
    try:
        config = msgspec.convert(checked(tomllib.loads(text), _shape(), ""), Config)
        for name, model in config.models.items():
            _check_model(f"models.{name}", model)
            if config.spend.in_money and not model.price and not model.is_local:
                raise InvalidValue(f"models.{name}.price", "config.price")
        for key, role in msgspec.structs.asdict(config.routing).items():
            if role and role not in config.offered:
                raise InvalidValue(
                    f"routing.{key}", "config.choice", choices=", ".join(f'"{name}"' for name in config.offered)
                )
            if role and key in NAMES and role != config.routing.of(NAMES[key]):
                raise InvalidValue(f"routing.{key}", "config.same_key", other=NAMES[key])
        for name, channel in config.channels.configured.items():
            if channel.base_url and not is_address(channel.base_url):
                raise InvalidValue(f"channels.{name}.base_url", "config.url")
            for key, given in (
                ("owner", [channel.owner or 0]),
                ("groups", channel.groups),
                ("own_groups", channel.own_groups),
            ):
                if any(each and not re.fullmatch(channel.app.id_pattern, str(each)) for each in given):
                    raise InvalidValue(f"channels.{name}.{key}", "config.id", example=channel.app.id_example)
        for name, table in (("voice", config.voice), ("telemetry", config.telemetry)):
            if table and table.base_url is not None and not is_address(table.base_url):
                raise InvalidValue(f"{name}.base_url", "config.url")
        _check_server(config.server)
        if config.ledger.url and not re.match(r"postgres(ql)?://", config.ledger.url):
            raise InvalidValue("ledger.url", "config.postgresql")
        _check_work(config)
        return msgspec.structs.replace(config, timezone=config.timezone and _zone_name(config.timezone))
    except (ValueError, RecursionError) as error:  # as of a number too long to read
        raise SamestreamError("config.syntax", path=path, why=error) from error
    except InvalidValue as wrong:
        raise SamestreamError("config.wrong", path=path, key=wrong.key, fix=wrong.fix) from None


@cache
def _shape() -> inspect.Type:
    return inspect.type_info(Config)


def may_narrow(broken: str, good: str) -> bool:
    """Whether a config that cannot be used has other lines on trust and privacy than the last good one."""

    def limits(text: str) -> set[tuple[str, str]]:
        found, table = set(), ""
        for line in ("".join(each.partition("#")[0].split()).lower() for each in text.splitlines()):
            table = line if line.startswith("[") else table
            if line and re.search(r"^\W*trust\b|local_only|local=false", f"{table} {line}".strip()):
                found.add((table, line))
        return found

    return not limits(broken) <= limits(good)


def _check_server(server: ServerConfig) -> None:
    if server.proxy and (server.tls or not is_address(server.proxy) or urlsplit(server.proxy).scheme != "https"):
        raise InvalidValue("server.proxy", "config.proxy")
    if not (server.is_outward or is_loopback(server.host)):
        raise InvalidValue("server.tls", "config.loopback")
    if server.name and not re.fullmatch(r"[\w.:-]{1,200}", server.name):
        raise InvalidValue("server.name", "config.host_name")
    if server.is_outward and not server.port:
        raise InvalidValue("server.port", "config.fixed_port")


def _check_work(config: Config) -> None:
    for table in ("actions", "mcp", "agents", "repos", "webhooks"):
        for name in [name for name in getattr(config, table) if not work_config.NAME.fullmatch(name)]:
            raise InvalidValue(f"{table}.{name}", "config.name")
    for name, action in config.actions.items():
        work_config.check_action(name, action)
    for name in [name for name, agent in config.agents.items() if not agent.command]:
        raise InvalidValue(f"agents.{name}.command", "config.missing")
    for name, server in config.mcp.items():
        if bool(server.command) == bool(server.url):
            raise InvalidValue(f"mcp.{name}", "config.command_or_url")
        if server.url and not is_address(server.url):
            raise InvalidValue(f"mcp.{name}.url", "config.url")
    if search := config.search:
        if search.api == "brave" and not search.api_key_env:
            raise InvalidValue("search.api_key_env", "config.missing")
        if (search.base_url or search.api == "searxng") and not is_address(search.base_url or ""):
            raise InvalidValue("search.base_url", "config.url")


def _check_model(key: str, model: ModelConfig) -> None:
    match model.kind:
        case "embedded" if model.base_url:
            raise InvalidValue(f"{key}.base_url", "config.embedded_url")
        case "embedded":
            pass
        case "openai" | "responses" | "anthropic" | "ollama":
            if not model.model:
                raise InvalidValue(f"{key}.model", "config.missing")
        case other:
            assert_never(other)
    if model.base_url and not is_address(model.base_url):
        raise InvalidValue(f"{key}.base_url", "config.url")
    if model.max_output and model.max_output > model.assumed_window // 2:
        raise InvalidValue(f"{key}.max_output", "config.whole", bounds=f"<= {model.assumed_window // 2} (window / 2)")


def _zone_name(given: str) -> str:
    try:
        return zoneinfo.ZoneInfo(given).key
    except (KeyError, ValueError, OSError):
        names = {name.lower(): name for name in zoneinfo.available_timezones()}
    if given.lower() in names:
        return names[given.lower()]
    close = get_close_matches(given.lower(), names, n=1)
    raise InvalidValue("timezone", "config.timezone", example=names[close[0]] if close else "Europe/Berlin")
