"""The formats of keys: which of them detect-secrets knows, and the patterns of those that it lacks or cuts short.

No pattern here may scan far and then fail, as the time of a search must stay linear in the length of the text.
"""

from typing import NamedTuple


class Format(NamedTuple):
    """This is a kind of key that starts with a prefix. It has a pattern, or names a detector of the library."""

    kind: str
    prefixes: tuple[str, ...]
    pattern: str = ""
    detector: str = ""


def _prefixed(kind: str, prefixes: str, rest: str) -> Format:
    """Return the format of any of the prefixes, which spaces divide, followed by the rest."""
    choice = "|".join(prefix.replace(".", r"\.") for prefix in prefixes.split())
    return Format(kind, tuple(prefixes.split()), pattern=f"(?:{choice}){rest}")


def _from_library(kind: str, prefixes: str, detector: str) -> Format:
    return Format(kind, tuple(prefixes.split()), detector=detector)


AWS_KEY_ID = "aws-access-key-id"
# A key may also come straight after the letter or digit that ends an escape of JSON, of a URL or of a terminal.
WORD_START = r"(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=\\u[0-9a-fA-F]{4})|(?<=%[0-9A-F]{2})|(?<=[\[;\d]\dm)"

# Of two formats that match equally far, the earlier names the key.
PREFIXED = (
    _from_library(AWS_KEY_ID, "AKIA ASIA", "aws.AWSKeyDetector"),
    _from_library("github-pat", "ghp_", "github_token.GitHubTokenDetector"),
    _from_library("github-token", "gho_ ghr_ ghs_ ghu_", "github_token.GitHubTokenDetector"),
    _from_library(
        "gitlab-token",
        "glpat- gldt- glft- glsoat- glrt- glcbt- glimt- glptt- glagent- gloas-",
        "gitlab_token.GitLabTokenDetector",
    ),
    _from_library("pypi-token", "pypi-AgE", "pypi_token.PypiTokenDetector"),
    _from_library("sendgrid-api-key", "SG.", "sendgrid.SendGridDetector"),
    _from_library("slack-token", "xoxa- xoxb- xoxo- xoxp- xoxr- xoxs-", "slack.SlackDetector"),
    _from_library("square-oauth-secret", "sq0csp-", "square_oauth.SquareOAuthDetector"),
    _from_library("stripe-api-key", "sk_live_ rk_live_", "stripe.StripeDetector"),
    _prefixed("age-secret-key", "AGE-SECRET-KEY-", r"(?:PQ-)?1[A-Z0-9]{50,}"),
    _prefixed("anthropic-api-key", "sk-ant-", r"[\w-]{20,}"),
    _prefixed("atlassian-api-token", "ATATT3x", r"[\w=-]{100,}"),
    _prefixed("aws-bedrock-api-key", "bedrock-api-key-", r"[A-Za-z0-9+/=]{40,}"),
    _prefixed("cerebras-api-key", "csk-", r"[a-z0-9]{40,}"),
    _prefixed("digitalocean-token", "dop_v1_ doo_v1_", r"[0-9a-f]{60,}"),
    _prefixed("docker-token", "dckr_pat_", r"[\w-]{24,}"),
    _prefixed("github-pat", "github_pat_", r"\w{40,}"),
    _prefixed("google-access-token", "ya29.", r"[\w.-]{40,}[\w-]"),
    _prefixed("google-api-key", "AIza", r"[\w-]{35}"),
    _prefixed("google-client-secret", "GOCSPX-", r"[\w-]{24,}"),
    _prefixed("groq-api-key", "gsk_", r"[A-Za-z0-9]{40,}"),
    _prefixed("huggingface-access-token", "hf_", r"[A-Za-z0-9]{30,}"),
    _prefixed("jwt", "eyJ", r"[A-Za-z0-9]{8,}+\.ey[\w-]{8,}+\.[\w-]*"),
    _prefixed("linear-api-key", "lin_api_", r"[A-Za-z0-9]{32,}"),
    _prefixed("notion-token", "ntn_", r"[A-Za-z0-9]{40,}"),
    _prefixed("npm-token", "npm_", r"[A-Za-z0-9]{36,}"),
    _prefixed("nvidia-api-key", "nvapi-", r"[\w-]{40,}"),
    _prefixed("openai-api-key", "sk-proj- sk-svcacct- sk-admin-", r"[\w-]{20,}"),
    _prefixed("openrouter-api-key", "sk-or-v1-", r"[A-Za-z0-9]{32,}"),
    _prefixed("perplexity-api-key", "pplx-", r"[A-Za-z0-9]{40,}"),
    _prefixed("replicate-api-token", "r8_", r"[A-Za-z0-9]{32,}"),
    _prefixed("slack-token", "xapp- xoxe-", r"\d[A-Za-z0-9-]{20,}"),
    _prefixed("stripe-api-key", "sk_test_ rk_test_", r"[A-Za-z0-9]{24,}"),
    _prefixed("stripe-webhook-secret", "whsec_", r"[A-Za-z0-9+/=]{24,}"),
    _prefixed("tailscale-key", "tskey-", r"[\w-]{24,}"),
    _prefixed("tavily-api-key", "tvly-", r"[\w-]{24,}"),
    _prefixed("xai-api-key", "xai-", r"[A-Za-z0-9]{40,}"),
    # DeepSeek, Moonshot, Alibaba and most gateways make their keys as OpenAI did.
    _prefixed("api-key", "sk-", r"(?:[a-z]{2,8}-)?[A-Za-z0-9]{20,}"),
)

# These are known by their shape. The name of the group that matches is the kind of key.
UNPREFIXED = (
    r"(?<![0-9])(?P<telegram_bot_token>\d{5,16}+:A[\w-]{34,}+)"
    rf"|(?:{WORD_START})"
    r"(?:(?P<discord_bot_token>[MNO][\w-]{23,27}+\.[\w-]{6}\.[\w-]{27,}+)"
    r"|(?P<zhipu_api_key>[0-9a-f]{32}\.(?![a-z0-9]{16})[A-Za-z0-9]{16}(?![A-Za-z0-9])))"
    r"|hooks\.slack\.com/services/(?P<slack_webhook>T\w{6,14}/B\w{6,14}/\w{20,}+)"
    r"|discord\.com/api/webhooks/\d{15,20}/(?P<discord_webhook>[\w-]{60,}+)"
)
# This finds a mark within each of those. It is many times quicker, as `re` skips ahead to a pattern's first character.
UNPREFIXED_MARK = r"[:.](?:A[\w-]{34}|[\w-]{6}\.[\w-]{27}|(?<=[0-9a-f]{32}\.)|com/(?:services|api/webhooks)/)"

# The secret half of an AWS key has no prefix. It is looked for in this many characters after the other half.
AWS_SECRET = r"(?<![A-Za-z0-9+/])(?![0-9a-f]{40})[A-Za-z0-9+/]{40}(?![A-Za-z0-9+/=])"
AWS_SECRET_REACH = 200

# This is the value of a setting or a header. Its quotes may be escaped, as within JSON.
SETTING_VALUE = r"""[:=：B](?:(?<!B)[ \t]{0,3}\\?["']?|(?<=B)earer )(?=[\w+=~-][\w+/=~.-]{15})"""
WHOLE_VALUE = r"(?:[\w+/=~-]++|\.(?=\w))++"
# It is a key if this comes before it.
SETTING_NAME = (
    r"(?:(?i:api[ _-]?key|secret[ _-]?(?:access[ _-]?)?key|(?:client|app)[ _-]?secret"
    r"|(?:access|auth|refresh)[_-]?token)|client-key-data|AccountKey|_TOKEN|_SECRET|PASSWORD|密钥)"
    r"""\\?["']?[ \t]{0,3}\Z"""
)

# The password may hold an @ that was not escaped, so it reaches to the last one before the host.
URL_PASSWORD = (
    r"""://(?P<user>[^\s:/?#"'`\\<>\[\]]{0,128}+):(?P<password>[^\s/"'`\\<>\[\]\x80-\U0010ffff]{1,256})"""
    r"@(?P<host>[\w.-]{1,255}+|\[)"
)
# A manual or a script has one of these where the password goes. Code must stay in sight of whoever approves it.
STAND_IN_PASSWORD = (
    r"\$[A-Z_]+|\$[a-z_]+|\{.*\}|.*(?:\$[({]|\$IFS).*|%s|%\(.*|[*x.]+"
    r"|(?i:(?:your_?)?(?:pass(?:word|wd)?|pwd?|secret|token))"
)
