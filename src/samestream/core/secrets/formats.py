"""The formats of keys that the catalogue lacks, or has only in one exact length or beside a certain word.

No pattern here may scan far and then fail, as the time of a search must stay linear in the length of the text.
"""

from samestream.core.secrets.catalogue import CATALOGUE

AWS_KEY_ID = "aws-access-key-id"
# A key may also come straight after the letter or digit that ends an escape of JSON, of a URL or of a terminal.
WORD_START = r"(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=\\u[0-9a-fA-F]{4})|(?<=%[0-9A-F]{2})|(?<=[\[;\d]\dm)"

# Of two formats that match equally far, the earlier names the key.
PREFIXED: tuple[tuple[str, tuple[str, ...], str], ...] = (
    ("openai-api-key", ("sk-proj-", "sk-svcacct-", "sk-admin-"), r"sk-[a-z]+-[\w-]{20,}"),
    ("anthropic-api-key", ("sk-ant-",), r"sk-ant-[\w-]{20,}"),
    ("huggingface-access-token", ("hf_",), r"hf_[A-Za-z0-9]{30,}"),
    ("slack-token", ("xoxb-", "xoxp-", "xoxe-"), r"xox[bpe]-\d[A-Za-z0-9-]{20,}"),
    ("stripe-webhook-secret", ("whsec_",), r"whsec_[A-Za-z0-9+/=]{24,}"),
    ("google-client-secret", ("GOCSPX-",), r"GOCSPX-[\w-]{24,}"),
    ("google-access-token", ("ya29.",), r"ya29\.[\w.-]{40,}[\w-]"),
    ("tavily-api-key", ("tvly-",), r"tvly-[\w-]{24,}"),
    ("tailscale-key", ("tskey-",), r"tskey-[\w-]{24,}"),
    ("atlassian-api-token", ("ATATT3x",), r"ATATT3x[\w=-]{100,}"),
    ("aws-bedrock-api-key", ("bedrock-api-key-",), r"bedrock-api-key-[A-Za-z0-9+/=]{40,}"),
    (AWS_KEY_ID, ("AKIA", "ASIA"), r"A[KS]IA[A-Z0-9]{16}"),
    ("age-secret-key", ("AGE-SECRET-KEY-",), r"AGE-SECRET-KEY-(?:PQ-)?1[A-Z0-9]{50,}"),
    ("jwt", ("eyJ",), r"eyJ[A-Za-z0-9]{8,}+\.ey[\w-]{8,}+\.[\w-]*"),
    *CATALOGUE,
    ("github-pat", ("github_pat_",), r"github_pat_\w{40,}"),
    ("github-token", ("ghp_", "gho_", "ghs_", "ghu_", "ghr_"), r"gh[posur]_[A-Za-z0-9]{30,}"),
    # DeepSeek, Moonshot, Alibaba and most gateways make their keys as OpenAI did.
    ("api-key", ("sk-",), r"sk-(?:[a-z]{2,8}-)?[A-Za-z0-9]{20,}"),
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
