"""This module declares the tables of config.toml for actions, MCP servers, coding agents and webhooks.

Wherever a table has `secrets`, it lists the variables whose values its programs get in their environment.
"""

import re
from typing import Annotated, Literal

from msgspec import Meta, Struct

from samestream.home.channel_config import ChannelName
from samestream.home.key_and_type_checks import Variable

Seconds = Annotated[float, Meta(gt=0, le=86_400)]
Risk = Literal["low", "medium", "high"]

# The owner's own actions cannot take these names, which are those of the first release. The list is fixed for good,
# because a new name could break a config that works. A later built-in action yields to a configured one of its name.
RESERVED_NAMES = (
    "run", "search", "fetch", "send", "code", "merge", "permit", "install_skill", "undo", "schedule", "unschedule",
    "renew", "wake",
)  # fmt: skip

# The name of each action, MCP server, coding agent, repository and webhook matches this.
NAME_PATTERN = re.compile(r"[A-Za-z0-9_-]{1,40}")
# In an action's commands, "{name}" stands for the value of the argument of that name.
PLACEHOLDER = re.compile(r"\{(\w+)\}")


class WorkConfig(Struct, frozen=True):
    """This holds `[work]`, which sets up the sandbox of the `run` action."""

    # The agent can read these folders as well as workspace/, and ask to change them.
    folders: list[str] = []
    # A command can ask for these secrets, and for no others.
    secrets: list[Variable] = []
    timeout: Seconds = 600
    # A command is stopped if it passes one of these. Without `memory_mb` it may have half the machine's memory.
    memory_mb: Annotated[int, Meta(ge=50, le=10**8)] | None = None
    processes: Annotated[int, Meta(ge=10, le=10**5)] = 512
    disk_mb: Annotated[int, Meta(ge=1, le=10**8)] = 10_000


class TasksConfig(Struct, frozen=True):
    """This holds `[tasks]`. A background task sums up and ends once it has used either amount."""

    # This is in the currency of the models' prices.
    max_cost: Annotated[float, Meta(gt=0, le=1e9)] = 2
    max_tokens: Annotated[int, Meta(ge=1, le=10**12)] = 2_000_000


class SearchConfig(Struct, frozen=True):
    """This holds `[search]`, which names the search engine. SearXNG needs an address, Brave a key, ddgs neither."""

    api: Literal["searxng", "brave", "ddgs"] = "searxng"
    base_url: str | None = None
    api_key_env: Variable | None = None


class BrowserConfig(Struct, frozen=True):
    """This holds `[browser]`, which sets up the `browser` action."""

    enabled: bool = True
    # Without this, the first Chromium, Chrome or Edge that is found is used.
    program: str = ""
    download_mb: Annotated[int, Meta(ge=1, le=10**6)] = 200


class ActionConfig(Struct, frozen=True):
    """This holds `[actions.NAME]`, which makes one of the owner's own commands an action."""

    command: list[str]
    # This tells a model what the action is for.
    about: str = ""
    # Each argument has either a list of choices or the name of a type.
    arguments: dict[str, list[str] | Literal["string", "integer", "number"]] = {}
    risk: Risk = "medium"
    # This command runs after the action has succeeded, and the action fails if it does.
    check: list[str] = []
    undo: list[str] = []
    folder: str = "~"
    secrets: list[Variable] = []
    timeout: Seconds = 600

    @property
    def free_arguments(self) -> tuple[str, ...]:
        """The arguments whose values a model composes, and does not just choose from a list."""
        return tuple(name for name, kind in self.arguments.items() if not isinstance(kind, list))


class McpServerConfig(Struct, frozen=True):
    """This holds `[mcp.NAME]`, a server whose tools become actions. It has either a command or a URL."""

    command: list[str] = []
    url: str | None = None
    # This variable holds the bearer token for the URL.
    token_env: Variable | None = None
    secrets: list[Variable] = []
    env: dict[str, str] = {}
    risk: Risk = "medium"
    timeout: Seconds = 120


class CodingAgentConfig(Struct, frozen=True):
    """This holds `[agents.NAME]`, a coding agent that speaks the Agent Client Protocol."""

    command: list[str]
    secrets: list[Variable] = []
    timeout: Seconds = 3600


class RepoConfig(Struct, frozen=True):
    """This holds `[repos.NAME]`, a git repository that coding agents may work in."""

    path: str
    # This command judges an agent's work. A merge is proposed only if it passes.
    check: list[str] = []


class WebhookConfig(Struct, frozen=True):
    """This holds `[webhooks.NAME]`, a route by which another program can start a turn."""

    secret_env: Variable
    # This tells the agent what to do with the body of each call.
    instruction: str = ""
    # The result reaches the owner in this chat app.
    to: ChannelName | None = None
    trust: Literal["session", "continuity"] = "continuity"
