"""This module declares the keys of config.toml, with their defaults and the values that follow from them.

A field's name is its key in the file. A key that ends in `_env` names the variable that holds a secret.
docs/configuration.md describes each key for the owner. `model_config`, `channel_config` and `work_config` declare the
tables of their subjects.
"""

import socket
import zoneinfo
from datetime import tzinfo
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from samestream.core.entries import Scope, usual_reserve
from samestream.core.models.spend import SpendCaps
from samestream.core.trust import contracts
from samestream.home import work_config
from samestream.home.channel_config import ChannelsConfig
from samestream.home.hosts_and_ports import host_and_port, is_loopback, is_loopback_url
from samestream.home.key_and_type_checks import Variable
from samestream.home.model_config import ModelConfig
from samestream.home.secrets import PASSPHRASE_VARIABLE
from samestream.i18n import Language


class VoiceConfig(Struct, frozen=True):
    """This holds `[voice]`, the model that turns speech into text. With no address, Whisper runs on this machine."""

    model: str = "openai/whisper-small"
    base_url: str | None = None
    api_key_env: Variable | None = None
    local: bool | None = None

    @property
    def is_local(self) -> bool:
        """Say whether speech stays on the owner's own hardware."""
        if self.local is not None:
            return self.local
        return not self.base_url or is_loopback_url(self.base_url)


class ServerConfig(Struct, frozen=True):
    """This holds `[server]`, which says where the resident listens."""

    host: str = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65535)] = 0  # With 0 it takes its last port, or else any free one.
    tls: bool | None = None
    proxy: str | None = None  # This is the address of a reverse proxy that holds the TLS.
    name: str | None = None

    @property
    def node(self) -> str:
        """Return the name of this node, which by default is the machine's."""
        return self.name or socket.gethostname()

    @property
    def address(self) -> str:
        """Return the address at which other machines reach this node, or "" if they cannot."""
        if self.proxy:
            return self.proxy.rstrip("/")
        if not self.has_tls:
            return ""
        listens_everywhere = self.host in ("0.0.0.0", "::")
        return host_and_port(self.node if listens_everywhere else self.host, self.port)

    @property
    def has_tls(self) -> bool:
        """Say whether the resident itself speaks TLS. By default it does beyond loopback, unless a proxy does."""
        if self.tls is not None:
            return self.tls
        return not self.proxy and not is_loopback(self.host)

    @property
    def is_outward(self) -> bool:
        """Say whether other machines are meant to reach the resident."""
        return self.has_tls or bool(self.proxy)


class LedgerConfig(Struct, frozen=True):
    """This holds `[ledger]`. With a URL the ledger is in PostgreSQL, and without one it is in SQLite."""

    url: str | None = None
    lease: Annotated[float, Meta(ge=1, le=3600)] = 15  # A node's lease lasts this many seconds unless it is renewed.


class BackupConfig(Struct, frozen=True):
    """This holds `[backup]`: where automatic backups go, how many hours lie between them, and how many are kept."""

    folder: str
    hours: Annotated[float, Meta(ge=0.1, le=24 * 366)] = 24
    keep: Annotated[int, Meta(ge=1, le=10_000)] = 7


class TelemetryConfig(Struct, frozen=True):
    """This holds `[telemetry]`, which names an OTLP/HTTP collector."""

    base_url: str
    token_env: Variable | None = None


class MemoryConfig(Struct, frozen=True):
    """This holds `[memory]`."""

    # With "ask", every change to a note or a persona file waits for the owner.
    review: Literal["auto", "ask"] = "auto"
    # The resident sleeps when the bench has more tokens than this.
    bench_target: Annotated[int, Meta(ge=100)] = 32_000
    # One sleep or settle may use this many tokens in all its requests, cached ones included.
    sleep_budget: Annotated[int, Meta(ge=1000)] = 400_000
    # With True, no cloud model sees silt/private/.
    private_local_only: bool = False


class TrustConfig(Struct, frozen=True):
    """This holds `[trust]`."""

    # This is the name of a preset, or the path of a contract's file.
    default: str = "continuity"
    # With "ask", a message that comes after a visit has lapsed waits until the owner renews it.
    renew: Literal["auto", "ask"] = "auto"
    # The owner can close a visit with any of these, as with the built-in phrases.
    closing_phrases: list[Annotated[str, Meta(max_length=100)]] = []


class RoutingConfig(Struct, frozen=True):
    """This holds `[routing]`, which names the model to prefer for a kind of request or for a contract's scope."""

    chat: str | None = None
    sleep: str | None = None
    instant: str | None = None
    session: str | None = None
    continuity: str | None = None
    # These are other names for the three scopes above.
    quick_tool: str | None = None
    project_session: str | None = None
    studio_continuity: str | None = None

    def for_scope(self, scope: Scope) -> str | None:
        """Return the model that the config gives for this scope, under either of the scope's names."""
        for key, named_scope in contracts.SCOPE_BY_NAME.items():
            model_name: str | None = getattr(self, key)
            if named_scope == scope and model_name:
                return model_name
        return None


class Config(Struct, frozen=True):
    """This holds the whole of config.toml."""

    timezone: str | None = None
    language: Language | None = None
    models: dict[str, ModelConfig] = {}
    server: ServerConfig = ServerConfig()
    ledger: LedgerConfig = LedgerConfig()
    backup: BackupConfig | None = None
    telemetry: TelemetryConfig | None = None
    memory: MemoryConfig = MemoryConfig()
    spend: SpendCaps = SpendCaps()
    tasks: work_config.TasksConfig = work_config.TasksConfig()
    trust: TrustConfig = TrustConfig()
    routing: RoutingConfig = RoutingConfig()
    channels: ChannelsConfig = ChannelsConfig()
    voice: VoiceConfig | None = None
    work: work_config.WorkConfig = work_config.WorkConfig()
    search: work_config.SearchConfig | None = None
    browser: work_config.BrowserConfig = work_config.BrowserConfig()
    actions: dict[str, work_config.ActionConfig] = {}
    mcp: dict[str, work_config.McpServerConfig] = {}
    agents: dict[str, work_config.CodingAgentConfig] = {}
    repos: dict[str, work_config.RepoConfig] = {}
    webhooks: dict[str, work_config.WebhookConfig] = {}

    @property
    def active_models(self) -> dict[str, ModelConfig]:
        """Return the models that the resident uses, by name. With none configured, "main" is the embedded one."""
        models = self.models or {"main": ModelConfig()}
        return {name: self._with_output_limit(model) for name, model in models.items()}

    @property
    def secret_names(self) -> list[str]:
        """Return every variable that the config names as holding a secret."""
        names = []
        for service in (*self.models.values(), self.voice, self.search):
            if service and service.api_key_env:
                names.append(service.api_key_env)
        for channel in self.channels.configured.values():
            names.extend(channel.secret_names)
        names.extend(webhook.secret_env for webhook in self.webhooks.values())
        names.extend(self.work.secrets)
        if self.backup:
            names.append(PASSPHRASE_VARIABLE)
        for server in (*self.mcp.values(), self.telemetry):
            if server and server.token_env:
                names.append(server.token_env)
        for programs in (self.actions, self.mcp, self.agents):
            for program in programs.values():
                names.extend(program.secrets)
        return names

    @property
    def zone(self) -> tzinfo | None:
        """Return the owner's time zone, or None for the machine's."""
        return zoneinfo.ZoneInfo(self.timezone) if self.timezone else None

    def _with_output_limit(self, model: ModelConfig) -> ModelConfig:
        """Limit a priced model's answers under a cap in money, so that the most that one can cost is known."""
        if not self.spend.has_money_cap or not model.price:
            return model
        return msgspec.structs.replace(model, max_output=model.max_output or usual_reserve(model.assumed_window))
