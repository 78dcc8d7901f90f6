"""config.toml: its keys, and errors that name the file, the key and the fix."""

import ipaddress
import re
import tomllib
import zoneinfo
from datetime import tzinfo
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, assert_never
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta, Struct, inspect

from samestream.core.entries import Api, usual_reserve
from samestream.core.spend import Amount, Caps
from samestream.home.folder import read_text
from samestream.words import Language, SamestreamError, Words

Variable = Annotated[str, Meta(pattern=r"\A[A-Z_][A-Z0-9_]*\Z")]


class Price(Struct, frozen=True):
    input: Amount
    output: Amount
    cached: Amount | None = None


class ModelConfig(Struct, frozen=True):
    api: Api | None = None
    base_url: str | None = None
    model: str | None = None
    api_key_env: Variable | None = None
    window: Annotated[int, Meta(ge=512, le=100_000_000)] | None = None
    tools: bool | None = None
    local: bool | None = None
    price: Price | None = None
    max_output: Annotated[int, Meta(ge=1)] | None = None
    reasoning: str | None = None
    timeout: Annotated[float, Meta(gt=0)] = 600

    @property
    def kind(self) -> Api:
        return self.api or ("openai" if self.base_url or self.api_key_env else "embedded")

    @property
    def is_local(self) -> bool:
        usual = self.kind in ("ollama", "embedded") or is_loopback(urlsplit(self.base_url or "").hostname or "")
        return usual if self.local is None else self.local

    @property
    def is_ollama_v1(self) -> bool:
        return self.kind == "openai" and urlsplit(self.base_url or "").port == 11434

    @property
    def assumed_window(self) -> int:
        small = self.is_ollama_v1 or self.kind == "embedded"  # /v1 cannot change Ollama's own default
        return self.window or (4096 if small else 8192 if self.kind == "ollama" else 32_768)


class ServerConfig(Struct, frozen=True):
    host: str = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65535)] = 0


class MemoryConfig(Struct, frozen=True):
    review: Literal["auto", "ask"] = "auto"
    bench_target: Annotated[int, Meta(ge=100)] = 32_000


class Config(Struct, frozen=True):
    timezone: str | None = None
    language: Language | None = None
    models: dict[str, ModelConfig] = {}
    server: ServerConfig = ServerConfig()
    memory: MemoryConfig = MemoryConfig()
    spend: Caps = Caps()

    @property
    def preferred(self) -> tuple[str, ModelConfig]:
        role, model = next(iter(self.models.items()), ("main", ModelConfig()))
        if self.spend.in_money and model.price:  # an answer without a limit has no most that it can cost
            model = msgspec.structs.replace(model, max_output=model.max_output or usual_reserve(model.assumed_window))
        return role, model

    @property
    def key_names(self) -> list[str]:
        return [model.api_key_env for model in self.models.values() if model.api_key_env]

    @property
    def zone(self) -> tzinfo | None:
        return zoneinfo.ZoneInfo(self.timezone) if self.timezone else None


class _Wrong(Exception):
    def __init__(self, key: str, code: str, /, **facts: object) -> None:
        self.key, self.fix = key, Words(code, **facts)


def load_config(path: Path) -> Config:
    return parse_config(read_text(path) or "", path)


def parse_config(text: str, path: Path) -> Config:
    try:
        config = msgspec.convert(_checked(tomllib.loads(text), inspect.type_info(Config), ""), Config)
        for name, model in config.models.items():
            _check_model(f"models.{name}", model)
            if config.spend.in_money and not model.price and not model.is_local:
                raise _Wrong(f"models.{name}.price", "config.price")
        if not is_loopback(config.server.host):
            raise _Wrong("server.host", "config.loopback")
        return msgspec.structs.replace(config, timezone=config.timezone and _zone_name(config.timezone))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise SamestreamError("config.syntax", path=path, why=error) from error
    except _Wrong as wrong:
        raise SamestreamError("config.wrong", path=path, key=wrong.key, fix=wrong.fix) from None


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _checked(value: Any, kind: inspect.Type, key: str) -> Any:
    """msgspec's own errors leave out table names, so this walks the schema. No value is quoted: it may be a key."""
    if isinstance(kind, inspect.UnionType):
        kind = next(option for option in kind.types if not isinstance(option, inspect.NoneType))
    match kind, value:
        case inspect.StructType(fields=fields), dict():
            known, under = {field.name: field.type for field in fields}, f"{key}." if key else ""
            for name in value.keys() - known.keys():
                if name.lower() == "api_key":
                    raise _Wrong(under + name, "config.key_here")
                close = get_close_matches(name.lower(), known, n=1, cutoff=0.7)
                raise _Wrong(under + name, "config.unknown", known=", ".join(close or known))
            for name in [field.name for field in fields if field.required and field.name not in value]:
                raise _Wrong(under + name, "config.missing")
            return {name: _checked(part, known[name], under + name) for name, part in value.items()}
        case inspect.DictType(value_type=each), dict():
            return {name: _checked(part, each, f"{key}.{name}") for name, part in value.items()}
        case inspect.LiteralType(values=choices), str() if value.lower() in choices:
            return value.lower()
        case inspect.BoolType(), bool():
            return value
        case inspect.StrType(), str() if re.match(kind.pattern or ".", value.strip()):
            return value.strip()
        case (inspect.IntType(), int()) | (inspect.FloatType(), int() | float()) if _in_range(value, kind):
            return value
    raise _expected(kind, key)


def _in_range(value: float, kind: Any) -> bool:
    low = value > kind.gt if kind.gt is not None else value >= kind.ge
    return not isinstance(value, bool) and low and (kind.le is None or value <= kind.le)


def _expected(kind: inspect.Type, key: str) -> _Wrong:
    match kind:
        case inspect.LiteralType():
            return _Wrong(key, "config.choice", choices=", ".join(f'"{choice}"' for choice in kind.values))
        case inspect.BoolType():
            return _Wrong(key, "config.boolean")
        case inspect.StrType():
            return _Wrong(key, "config.variable" if kind.pattern else "config.text")
        case inspect.IntType() | inspect.FloatType():
            low = f"> {kind.gt}" if kind.gt is not None else f">= {kind.ge}"
            bounds = low if kind.le is None else f"{low}, <= {kind.le:.0f}"
            return _Wrong(key, "config.whole" if isinstance(kind, inspect.IntType) else "config.number", bounds=bounds)
    return _Wrong(key, "config.table", key=key)


def _check_model(key: str, model: ModelConfig) -> None:
    match model.kind:
        case "embedded" if model.base_url:
            raise _Wrong(f"{key}.base_url", "config.embedded_url")
        case "embedded":
            pass
        case "openai" | "responses" | "anthropic" | "ollama":
            if not model.model:
                raise _Wrong(f"{key}.model", "config.missing")
        case other:
            assert_never(other)
    if model.base_url and not is_address(model.base_url):
        raise _Wrong(f"{key}.base_url", "config.url")
    if model.max_output and model.max_output > model.assumed_window // 2:
        raise _Wrong(f"{key}.max_output", "config.whole", bounds=f"<= {model.assumed_window // 2} (window / 2)")


def is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        plain = not (parts.username or parts.password or parts.query or re.search(r"[\x00-\x20]", url))
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and plain
    except ValueError:
        return False


def _zone_name(given: str) -> str:
    try:
        return zoneinfo.ZoneInfo(given).key
    except (KeyError, ValueError, OSError):
        names = {name.lower(): name for name in zoneinfo.available_timezones()}
    if given.lower() in names:
        return names[given.lower()]
    close = get_close_matches(given.lower(), names, n=1)
    raise _Wrong("timezone", "config.timezone", example=names[close[0]] if close else "Europe/Berlin")
