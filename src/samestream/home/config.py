"""The keys of config.toml, and what follows from them."""

import re
import socket
import zoneinfo
from datetime import tzinfo
from typing import Annotated, Literal
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta, Struct

from samestream.core.entries import Api, Scope, usual_reserve
from samestream.core.models.spend import Amount, SpendCaps
from samestream.core.trust.contracts import NAMES
from samestream.home import work_config
from samestream.home.addresses import host_and_port, is_loopback, is_loopback_url
from samestream.home.chat_apps import ChannelConfig as ChannelConfig
from samestream.home.chat_apps import ChannelsConfig
from samestream.home.model_apis import APIS
from samestream.home.secrets import PASSPHRASE
from samestream.home.validation import Variable
from samestream.i18n import Language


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
    vision: bool | None = None
    local: bool | None = None
    price: Price | None = None
    max_output: Annotated[int, Meta(ge=1)] | None = None
    reasoning: str | None = None
    timeout: Annotated[float, Meta(gt=0)] = 600
    quality: Annotated[float, Meta(ge=0, le=1e6)] = 0

    @property
    def dearness(self) -> float:
        """A cloud model with no price is not taken for free."""
        return self.price.input + self.price.output if self.price else 0 if self.is_local else 1e9

    @property
    def kind(self) -> Api:
        return self.api or ("openai" if self.base_url or self.api_key_env else "embedded")

    @property
    def is_local(self) -> bool:
        """Ollama passes a model whose tag ends in "cloud" on to its own servers."""
        here = is_loopback_url(self.base_url) if self.base_url else APIS[self.kind].is_local
        usual = here and not re.search(r":(.*-)?cloud$", self.model or "")
        return usual if self.local is None else self.local

    @property
    def is_ollama_v1(self) -> bool:
        return self.kind == "openai" and urlsplit(self.base_url or "").port == 11434

    @property
    def assumed_window(self) -> int:
        if self.window:
            return self.window
        if self.is_ollama_v1:
            return 4096  # This is Ollama's own default, which a request to /v1 cannot change.
        return APIS[self.kind].window


class VoiceConfig(Struct, frozen=True):
    """With no address, Whisper runs on this machine."""

    model: str = "openai/whisper-small"
    base_url: str | None = None
    api_key_env: Variable | None = None
    local: bool | None = None

    @property
    def is_local(self) -> bool:
        usual = not self.base_url or is_loopback_url(self.base_url)
        return usual if self.local is None else self.local


class ServerConfig(Struct, frozen=True):
    host: str = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65535)] = 0
    tls: bool | None = None
    proxy: str | None = None  # the address of one that holds the TLS
    name: str | None = None  # this node's

    @property
    def node(self) -> str:
        return self.name or socket.gethostname()

    @property
    def address(self) -> str:
        """For other machines to dial, if they can."""
        host = self.node if self.host in ("0.0.0.0", "::") else self.host
        return self.proxy.rstrip("/") if self.proxy else host_and_port(host, self.port) * self.has_tls

    @property
    def has_tls(self) -> bool:
        return not (self.proxy or is_loopback(self.host)) if self.tls is None else self.tls

    @property
    def is_outward(self) -> bool:
        return self.has_tls or bool(self.proxy)


class LedgerConfig(Struct, frozen=True):
    url: str | None = None
    lease: Annotated[float, Meta(ge=1, le=3600)] = 15  # seconds


class BackupConfig(Struct, frozen=True):
    folder: str
    hours: Annotated[float, Meta(ge=0.1, le=24 * 366)] = 24
    keep: Annotated[int, Meta(ge=1, le=10_000)] = 7


class TelemetryConfig(Struct, frozen=True):
    base_url: str  # of an OTLP/HTTP collector
    token_env: Variable | None = None


class MemoryConfig(Struct, frozen=True):
    review: Literal["auto", "ask"] = "auto"
    bench_target: Annotated[int, Meta(ge=100)] = 32_000
    private_local_only: bool = False


class TrustConfig(Struct, frozen=True):
    default: str = "continuity"
    renew: Literal["auto", "ask"] = "auto"
    closing_phrases: list[Annotated[str, Meta(max_length=100)]] = []


class RoutingConfig(Struct, frozen=True):
    """Names of models, by job and by contract."""

    chat: str | None = None
    sleep: str | None = None
    instant: str | None = None
    session: str | None = None
    continuity: str | None = None
    quick_tool: str | None = None
    project_session: str | None = None
    studio_continuity: str | None = None

    def of(self, scope: Scope) -> str | None:
        return next(filter(None, (getattr(self, name) for name, meant in NAMES.items() if meant == scope)), None)


class Config(Struct, frozen=True):
    timezone: str | None = None
    language: Language | None = None
    models: dict[str, ModelConfig] = {}
    server: ServerConfig = ServerConfig()
    ledger: LedgerConfig = LedgerConfig()
    backup: BackupConfig | None = None
    telemetry: TelemetryConfig | None = None
    memory: MemoryConfig = MemoryConfig()
    spend: SpendCaps = SpendCaps()
    trust: TrustConfig = TrustConfig()
    routing: RoutingConfig = RoutingConfig()
    channels: ChannelsConfig = ChannelsConfig()
    voice: VoiceConfig | None = None
    work: work_config.WorkConfig = work_config.WorkConfig()
    search: work_config.SearchConfig | None = None
    actions: dict[str, work_config.ActionConfig] = {}
    mcp: dict[str, work_config.ToolsConfig] = {}
    agents: dict[str, work_config.AgentConfig] = {}
    repos: dict[str, work_config.RepoConfig] = {}
    webhooks: dict[str, work_config.HookConfig] = {}

    @property
    def offered(self) -> dict[str, ModelConfig]:
        """Under a cap in money each answer has a limit, or there would be no most that it can cost."""
        return {
            role: msgspec.structs.replace(model, max_output=model.max_output or usual_reserve(model.assumed_window))
            if self.spend.in_money and model.price
            else model
            for role, model in (self.models or {"main": ModelConfig()}).items()
        }

    @property
    def key_names(self) -> list[str]:
        tokens = [name for each in self.channels.configured.values() for name in each.secret_names]
        tokens += [each.secret_env for each in self.webhooks.values()] + self.work.secrets
        tokens += [PASSPHRASE] * bool(self.backup)
        tokens += [each.token_env for each in (*self.mcp.values(), self.telemetry) if each and each.token_env]
        tokens += [
            name for table in (self.actions, self.mcp, self.agents) for x in table.values() for name in x.secrets
        ]
        keyed = *self.models.values(), self.voice, self.search
        return [each.api_key_env for each in keyed if each and each.api_key_env] + tokens

    @property
    def zone(self) -> tzinfo | None:
        return zoneinfo.ZoneInfo(self.timezone) if self.timezone else None
