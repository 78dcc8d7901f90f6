"""The providers that set-up offers and an import recognises."""

from typing import NamedTuple

from samestream.core.entries import Api


class Provider(NamedTuple):
    name: str
    api: Api
    url: str
    keys: tuple[str, ...] = ()  # the variables that its key is usually in
    like: str = ""  # part of the name of a good everyday model, to suggest from the provider's own list
    window: int = 128_000  # where that list gives none
    china_url: str = ""  # where accounts in mainland China have another address


OLLAMA = Provider("Ollama", "ollama", "http://127.0.0.1:11434", window=8192)
PROVIDERS = [
    Provider("OpenAI", "responses", "https://api.openai.com/v1", ("OPENAI_API_KEY",), "-sol"),
    Provider("Anthropic", "anthropic", "https://api.anthropic.com", ("ANTHROPIC_API_KEY",), "sonnet", 200_000),
    Provider(
        "Gemini",
        "openai",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        "flash-latest",
    ),
    Provider("OpenRouter", "openai", "https://openrouter.ai/api/v1", ("OPENROUTER_API_KEY",), "claude-sonnet"),
    Provider("DeepSeek", "openai", "https://api.deepseek.com/v1", ("DEEPSEEK_API_KEY",), "deepseek"),
    Provider(
        "Qwen",
        "openai",
        "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
        ("DASHSCOPE_API_KEY",),
        "qwen-plus",
        china_url="https://dashscope.aliyuncs.com/compatible-mode/v1",
    ),
    Provider(
        "Kimi",
        "openai",
        "https://api.moonshot.ai/v1",
        ("MOONSHOT_API_KEY", "KIMI_API_KEY"),
        "kimi-k",
        china_url="https://api.moonshot.cn/v1",
    ),
    Provider(
        "GLM",
        "openai",
        "https://api.z.ai/api/paas/v4",
        ("ZAI_API_KEY", "ZHIPUAI_API_KEY"),
        "glm-",
        china_url="https://open.bigmodel.cn/api/paas/v4",
    ),
]
