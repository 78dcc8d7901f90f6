"""This module declares the providers of models, for set-up, the importers and the choice of a dialect."""

import re
from typing import Literal, TypeAlias, get_args

from msgspec import Struct

from samestream.core.entries import Api

# A request can fit two dialects, such as one for a DeepSeek model on Google's host. The one named first here wins.
Dialect: TypeAlias = Literal["plain", "openai", "deepseek", "gemini"]


class DialectRule(Struct, frozen=True):
    """This says which requests need a provider's own variant of the API."""

    dialect: Dialect
    # The names of the provider's hosts end in this.
    host: str
    # The names of the vendor's own models begin with this pattern. They need the dialect behind a gateway too.
    models: str | None = None

    def fits(self, host: str, model: str) -> bool:
        """Say whether the request goes to the provider's own host, or is for one of its own models."""
        if host.endswith(self.host):
            return True
        return bool(self.models and re.match(self.models, model))


class Provider(Struct, frozen=True, kw_only=True):
    """This holds all that is known about a provider, so that no other code tests its name or its host."""

    name: str
    api: Api
    url: str
    # Its key is usually in one of these variables. Set-up stores a pasted key under the first.
    keys: tuple[str, ...]
    # Set-up suggests the first of the provider's models that has this in its name.
    suggested_model: str = ""
    # Set-up and the importers use this window for a model whose own they cannot learn.
    window: int = 128_000
    # Accounts in mainland China use this address, if there is one.
    china_url: str = ""
    # With None, the provider speaks its API without quirks.
    dialect_rule: DialectRule | None = None
    # Other programs know it by its name in lower case, or by these. With one of `china_aliases` they mean `china_url`.
    aliases: tuple[str, ...] = ()
    china_aliases: tuple[str, ...] = ()
    # Its models are named "vendor/model", where the vendor may be the provider itself.
    names_vendors: bool = False

    @property
    def import_names(self) -> tuple[str, ...]:
        """Return every name by which another program's config may mean this provider."""
        return (self.name.lower(), *self.aliases, *self.china_aliases)


# Set-up lists Ollama apart from the others, because it needs no key and runs on the owner's machine.
OLLAMA = Provider(name="Ollama", api="ollama", url="http://127.0.0.1:11434", keys=(), window=8192)
OPENAI = Provider(
    name="OpenAI",
    api="responses",
    url="https://api.openai.com/v1",
    keys=("OPENAI_API_KEY",),
    suggested_model="-sol",
    dialect_rule=DialectRule("openai", host="openai.com", models=r"gpt-\d|o\d"),
    aliases=("openai-api",),
)
ANTHROPIC = Provider(
    name="Anthropic",
    api="anthropic",
    url="https://api.anthropic.com",
    keys=("ANTHROPIC_API_KEY",),
    suggested_model="sonnet",
    window=200_000,
)

# Set-up offers these in this order.
PROVIDERS = [
    OPENAI,
    ANTHROPIC,
    Provider(
        name="Gemini",
        api="openai",
        url="https://generativelanguage.googleapis.com/v1beta/openai",
        keys=("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        suggested_model="flash-latest",
        dialect_rule=DialectRule("gemini", host="googleapis.com", models="gemini-"),
        aliases=("google",),
    ),
    Provider(
        name="OpenRouter",
        api="openai",
        url="https://openrouter.ai/api/v1",
        keys=("OPENROUTER_API_KEY",),
        suggested_model="claude-sonnet",
        names_vendors=True,
    ),
    Provider(
        name="DeepSeek",
        api="openai",
        url="https://api.deepseek.com/v1",
        keys=("DEEPSEEK_API_KEY",),
        suggested_model="deepseek",
        dialect_rule=DialectRule("deepseek", host="deepseek.com", models="deepseek-(chat|reasoner|v[4-9])"),
    ),
    Provider(
        name="Qwen",
        api="openai",
        url="https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
        keys=("DASHSCOPE_API_KEY",),
        suggested_model="qwen-plus",
        china_url="https://dashscope.aliyuncs.com/compatible-mode/v1",
        aliases=("alibaba",),
        china_aliases=("dashscope",),
    ),
    Provider(
        name="Kimi",
        api="openai",
        url="https://api.moonshot.ai/v1",
        keys=("MOONSHOT_API_KEY", "KIMI_API_KEY"),
        suggested_model="kimi-k",
        china_url="https://api.moonshot.cn/v1",
        aliases=("moonshot",),
    ),
    Provider(
        name="GLM",
        api="openai",
        url="https://api.z.ai/api/paas/v4",
        keys=("ZAI_API_KEY", "ZHIPUAI_API_KEY"),
        suggested_model="glm-",
        china_url="https://open.bigmodel.cn/api/paas/v4",
        aliases=("zai",),
        china_aliases=("zhipu",),
    ),
]


def dialect_of(host: str, model: str) -> Dialect:
    """Return the dialect in which to ask this model, named in lower case, at this host."""
    rules = [provider.dialect_rule for provider in PROVIDERS if provider.dialect_rule]
    fitting: list[Dialect] = [rule.dialect for rule in rules if rule.fits(host, model)]
    precedence = get_args(Dialect)
    return min(fitting, key=precedence.index, default="plain")
