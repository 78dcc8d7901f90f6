"""This module declares the chat apps. Each has a class for its table in config.toml, listed in `ChannelsConfig`.

Set-up, the config's checks, webhooks and the importers all read these declarations. An app's adapter is in the package
of the same name in `channels`, which is imported only when that app is used.
"""

from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, TypeAlias, get_args

from msgspec import Meta, Struct
from msgspec.structs import asdict, fields

from samestream.home.key_and_type_checks import Variable

# An account or a group is named by its id in the app, which is a number or a text.
Id = Annotated[int, Meta(ge=1 - 2**63, le=2**63 - 1)] | Annotated[str, Meta(max_length=100)]

# Outside mainland China, Feishu is called Lark and has this address.
LARK_URL = "https://open.larksuite.com"


class ChatApp(Struct, frozen=True, kw_only=True):
    """This holds what shared code needs to know about a chat app, so that none of it tests the app's name."""

    title: str
    # This extra in pyproject.toml installs the libraries of the app's adapter. None means that it needs none.
    extra: str | None
    # The ids of the app's accounts and groups match this pattern. An error in the config shows the example.
    id_pattern: str
    id_example: str
    # Set-up asks which of these the account is in. Each label has a `base_url`, or None for the adapter's own.
    regions: dict[str, str | None] = {}


class ChannelConfig(Struct, frozen=True):
    """This holds the keys that every chat app's table has.

    Each key that ends in `_env` names the variable of a secret. An app's class gives the usual variables as defaults.
    """

    app: ClassVar[ChatApp]

    token_env: Variable = ""
    # With None, the adapter uses the app's own address.
    base_url: str | None = None
    # This is the owner's account. With None, the owner pairs one by a code.
    owner: Id | None = None
    # The agent takes part in these groups.
    groups: list[Id] = []
    # These groups have nobody but the owner in them. Each hears all that the owner may, until anyone else joins.
    own_groups: list[Id] = []
    # The app's service may be sent local-only text.
    allow_local_only: bool = False

    @property
    def secret_names(self) -> tuple[str, ...]:
        """Return the variables that hold the app's secrets, in the order of the fields."""
        return tuple(value for name, value in asdict(self).items() if name.endswith("_env"))


class TelegramConfig(ChannelConfig, frozen=True):
    """This holds `[channels.telegram]`."""

    app = ChatApp(title="Telegram", extra=None, id_pattern=r"-?[0-9]+", id_example="12345")

    token_env: Variable = "TELEGRAM_BOT_TOKEN"


class DiscordConfig(ChannelConfig, frozen=True):
    """This holds `[channels.discord]`."""

    app = ChatApp(title="Discord", extra="discord", id_pattern=r"[0-9]+", id_example="1180000000000000000")

    token_env: Variable = "DISCORD_BOT_TOKEN"


class FeishuConfig(ChannelConfig, frozen=True):
    """This holds `[channels.feishu]`. Feishu knows an app by its id and its secret, rather than by a token."""

    app = ChatApp(
        title="Feishu",
        extra="feishu",
        id_pattern=r"o[uc]_\w+",
        id_example='"ou_1a2b" / "oc_3c4d"',
        regions={"飞书 Feishu": None, "Lark": LARK_URL},
    )

    token_env: Variable = "FEISHU_APP_SECRET"
    app_id_env: Variable = "FEISHU_APP_ID"


class SlackConfig(ChannelConfig, frozen=True):
    """This holds `[channels.slack]`. The bot's token is for the Web API, and the app's token opens the socket."""

    app = ChatApp(title="Slack", extra="slack", id_pattern=r"[UWCG][A-Z0-9]+", id_example='"U01AB2CD3" / "C04EF5GH6"')

    token_env: Variable = "SLACK_BOT_TOKEN"
    app_token_env: Variable = "SLACK_APP_TOKEN"


class ChannelsConfig(Struct, frozen=True):
    """This lists every chat app.

    The field's name is the app's name in the config, on the command line and in the ledger.
    """

    telegram: TelegramConfig | None = None
    discord: DiscordConfig | None = None
    feishu: FeishuConfig | None = None
    slack: SlackConfig | None = None

    @property
    def configured(self) -> dict[str, ChannelConfig]:
        """Return the table of each app that the config has, by the app's name."""
        return {name: table for name, table in asdict(self).items() if table}


# This has the class of each app by its name. A field's type is "that class or None", so the class is its first member.
CHANNELS: dict[str, type[ChannelConfig]] = {field.name: get_args(field.type)[0] for field in fields(ChannelsConfig)}

# A config key of this type must name a chat app. The type checker cannot follow a Literal that is made at run time.
if TYPE_CHECKING:
    ChannelName: TypeAlias = str
else:
    ChannelName = Literal[tuple(CHANNELS)]
