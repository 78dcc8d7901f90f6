"""Keys in the usual formats. They are put together here from a seed, so that no scanner finds one in the repository."""

import random
import string
import textwrap

ALNUM = string.ascii_letters + string.digits
URL_SAFE = ALNUM + "-_"
BASE64 = ALNUM + "+/"
HEX = "0123456789abcdef"


def made_up_keys(seed=0):
    """Return a key of each format, by a name for that format."""
    chance = random.Random(seed)

    def some(count, characters=ALNUM):
        return "".join(chance.choices(characters, k=count))

    def block(label, width, headers=()):
        lines = [*headers, *textwrap.wrap(some(width * 5 + 6, BASE64) + "==", width)]
        return "\n".join([f"-----BEGIN {label}-----", *lines, f"-----END {label}-----"])

    private = "PRIVATE" + " KEY"
    return {
        "openai": f"sk-proj-{some(74, URL_SAFE)}T3BlbkFJ{some(74, URL_SAFE)}",
        "openai of another length": f"sk-proj-{some(48, URL_SAFE)}",
        "openai of old": f"sk-{some(20)}T3BlbkFJ{some(20)}",
        "deepseek": f"sk-{some(32, HEX)}",
        "anthropic": f"sk-ant-api03-{some(93, URL_SAFE)}AA",
        "anthropic oauth": f"sk-ant-oat01-{some(95, URL_SAFE)}",
        "openrouter": f"sk-or-v1-{some(64, HEX)}",
        "groq": f"gsk_{some(52)}",
        "zhipu": f"{some(32, HEX)}.Q{some(15)}",
        "github": f"ghp_{some(36)}",
        "github fine-grained": f"github_pat_{some(22)}_{some(59)}",
        "gitlab": f"glpat-{some(20)}",
        "slack": f"xoxb-{some(12, string.digits)}-{some(13, string.digits)}-{some(24)}",
        "slack app": f"xapp-1-A{some(10, string.digits)}-{some(13, string.digits)}-{some(64, HEX)}",
        "telegram": f"7{some(9, string.digits)}:AA{some(33, URL_SAFE)}",
        "discord": f"M{some(25)}.{some(6)}.{some(38, URL_SAFE)}",
        "aws": f"AKIA{some(16, string.ascii_uppercase + '234567')}",
        "google": f"AIza{some(35, URL_SAFE)}",
        "stripe": f"sk_live_{some(99)}",
        "hugging face": f"hf_{some(34, string.ascii_letters)}",
        "pypi": f"pypi-AgEIcHlwaS5vcmc{some(300, URL_SAFE)}",
        "sendgrid": f"SG.{some(22, URL_SAFE)}.{some(43, URL_SAFE)}",
        "square": f"sq0csp-{some(43, URL_SAFE)}",
        "github oauth": f"gho_{some(36)}",
        "xai": f"xai-{some(80)}",
        "npm": f"npm_{some(36)}",
        "jwt": f"eyJhbGciOi{some(26)}.eyJzdWIiOi{some(60, URL_SAFE)}.{some(43, URL_SAFE)}",
        "age": f"AGE-SECRET-KEY-1{some(58, 'QPZRY9X8GF2TVDW0S3JN54KHCE6MUA7L')}",
        "pem": block(private, 64),
        "encrypted pem": block(f"RSA {private}", 64, ["Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC,0A1B", ""]),
        "openssh": block(f"OPENSSH {private}", 70),
        "pgp": block(f"PGP {private} BLOCK", 64, ["Comment: mine", ""]),
    }


KEYS = made_up_keys()
