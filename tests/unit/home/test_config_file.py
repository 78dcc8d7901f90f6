"""Reading config.toml, with errors that name the file, the key and the fix."""

from datetime import datetime, timedelta
from pathlib import Path

import pytest

from samestream import SamestreamError
from samestream.home.config import Config
from samestream.home.config_file import load_config, may_narrow_trust, parse_config
from samestream.home.model_config import ModelConfig
from samestream.i18n import tell

PATH = Path("config.toml")
CLOUD = 'models.main = {base_url = "https://models.example/v1", model = "m"}\n'
TWO_MODELS = "models.a = {}\nmodels.b = {}\n"


def refusal(text):
    with pytest.raises(SamestreamError) as caught:
        parse_config(text, PATH)
    return caught.value


def test_a_missing_file_gives_the_defaults(tmp_path):
    assert load_config(tmp_path / "config.toml") == Config()


def test_a_file_is_read_into_its_tables_even_after_a_byte_order_mark(tmp_path):
    path = tmp_path / "config.toml"
    path.write_text('language = "ZH"\n[models.main]\napi = "ollama"\nmodel = " qwen3:4b "', encoding="utf-8-sig")
    assert load_config(path) == Config(language="zh", models={"main": ModelConfig(api="ollama", model="qwen3:4b")})


@pytest.mark.parametrize("given", ["Asia/Shanghai", "asia/SHANGHAI"])
def test_a_time_zone_is_found_whatever_its_case(given):
    zone = parse_config(f'timezone = "{given}"', PATH).zone
    assert zone.utcoffset(datetime(2026, 5, 4)) == timedelta(hours=8)


@pytest.mark.parametrize(
    "text",
    [
        "models.main = {window = 4096, max_output = 2048}",
        CLOUD + "spend.daily_requests = 500",
        "models.main = {}\nspend.daily = 5",
        'models.main = {api = "anthropic", model = "m", price = {input = 3, output = 15}}\nspend.daily = 5',
        'routing.chat = "main"',
        TWO_MODELS + 'routing = {chat = "a", sleep = "b", instant = "a", quick_tool = "a", project_session = "b"}',
        'channels.telegram = {owner = 12345, groups = [-100123, "-100456"], base_url = "http://127.0.0.1:8081"}',
        "channels.discord = {own_groups = [1180000000000000000]}",
        'channels.feishu = {owner = "ou_1a2b", groups = ["oc_3c4d"]}',
        'channels.slack = {owner = "U01AB2CD3", groups = ["C04EF5GH6"]}',
        "voice = {}",
        'telemetry.base_url = "http://127.0.0.1:4318"',
        'server = {host = "localhost", name = "desk-1.example"}',
        'server = {host = "0.0.0.0", port = 7733}',
        'server = {host = "0.0.0.0", port = 7733, proxy = "https://agent.example.org"}',
        'ledger.url = "postgres://db.example/life"',
        'ledger.url = "postgresql://db.example/life"',
        'actions.deploy = {command = ["./deploy", "{env}"], arguments = {env = ["staging", "live"]}}',
        'agents.coder.command = ["coder"]',
        'mcp.time.command = ["mcp-server-time"]',
        'mcp.time.url = "https://tools.example/mcp"',
        f'repos.{"x" * 40}.path = "site"',
        'search.base_url = "http://127.0.0.1:8888"',
        'search = {api = "brave", api_key_env = "BRAVE_API_KEY"}',
    ],
)
def test_a_config_whose_keys_agree_is_taken(text):
    assert parse_config(text, PATH) != Config()


@pytest.mark.parametrize(
    "text",
    [
        "timezone = Berlin",
        "[memory",
        "language = 'en'\nlanguage = 'zh'",
        pytest.param("server.port = " + "9" * 5000, id="a number too long to read"),
        pytest.param("a = " + "[" * 2000, id="nested too deeply"),
    ],
)
def test_a_file_that_is_not_toml_is_a_syntax_error(text):
    assert refusal(text).code == "config.syntax"


@pytest.mark.parametrize(
    ("text", "key", "fix", "facts"),
    [
        ("memory.reviw = 'ask'", "memory.reviw", "unknown", {"known": "review"}),
        ("models.main.api_key = 'made-up'", "models.main.api_key", "key_here", {}),
        ("timezone = 'Asia/Shangai'", "timezone", "timezone", {"example": "Asia/Shanghai"}),
        ("timezone = '../北京'", "timezone", "timezone", {"example": "Europe/Berlin"}),
        ("models.a = {api = 'embedded', base_url = 'http://127.0.0.1'}", "models.a.base_url", "embedded_url", {}),
        ("models.a.api = 'ollama'", "models.a.model", "missing", {}),
        ("models.a.api_key_env = 'MY_KEY'", "models.a.model", "missing", {}),
        ("models.a = {model = 'm', base_url = 'models.example'}", "models.a.base_url", "url", {}),
        ("models.a.max_output = 2049", "models.a.max_output", "whole", {"bounds": "<= 2048 (window / 2)"}),
        (CLOUD + "spend.monthly = 50", "models.main.price", "price", {}),
        (TWO_MODELS + "routing.sleep = 'c'", "routing.sleep", "choice", {"choices": '"a", "b"'}),
        (
            TWO_MODELS + "routing = {instant = 'a', quick_tool = 'b'}",
            "routing.quick_tool",
            "same_key",
            {"other": "instant"},
        ),
        ("channels.slack.base_url = 'slack.example'", "channels.slack.base_url", "url", {}),
        ("channels.telegram.owner = '@ada'", "channels.telegram.owner", "id", {"example": "12345"}),
        ("channels.discord.groups = [1, -2]", "channels.discord.groups", "id", {"example": "1180000000000000000"}),
        ("channels.feishu.own_groups = [1]", "channels.feishu.own_groups", "id", {"example": '"ou_1a2b" / "oc_3c4d"'}),
        ("channels.slack.owner = 'ada'", "channels.slack.owner", "id", {"example": '"U01AB2CD3" / "C04EF5GH6"'}),
        ("voice.base_url = 'voice.example'", "voice.base_url", "url", {}),
        ("telemetry.base_url = 'traces.example'", "telemetry.base_url", "url", {}),
        ("server = {port = 7733, proxy = 'http://agent.example.org'}", "server.proxy", "proxy", {}),
        ("server = {port = 7733, proxy = 'https://agent.example.org?a'}", "server.proxy", "proxy", {}),
        ("server = {port = 7733, proxy = 'https://agent.example.org', tls = true}", "server.proxy", "proxy", {}),
        ("server = {host = '0.0.0.0', port = 7733, tls = false}", "server.tls", "loopback", {}),
        ("server.name = 'my desk'", "server.name", "host_name", {}),
        ("server.host = '0.0.0.0'", "server.port", "fixed_port", {}),
        ("server.tls = true", "server.port", "fixed_port", {}),
        ("ledger.url = 'sqlite:///life.db'", "ledger.url", "postgresql", {}),
        ("actions.'a b'.command = ['x']", "actions.a b", "name", {}),
        ("mcp.'a.b'.command = ['x']", "mcp.a.b", "name", {}),
        ("agents.'助手'.command = ['x']", "agents.助手", "name", {}),
        (f"repos.{'x' * 41}.path = 'site'", f"repos.{'x' * 41}", "name", {}),
        ("webhooks.'a/b'.secret_env = 'HOOK'", "webhooks.a/b", "name", {}),
        ("actions.fetch.command = ['x']", "actions.fetch", "built_in", {}),
        ("agents.coder.command = []", "agents.coder.command", "missing", {}),
        ("mcp.time = {}", "mcp.time", "command_or_url", {}),
        ("mcp.time = {command = ['x'], url = 'https://tools.example'}", "mcp.time", "command_or_url", {}),
        ("mcp.time.url = 'tools.example'", "mcp.time.url", "url", {}),
        ("search.api = 'searxng'", "search.base_url", "url", {}),
        ("search.api = 'brave'", "search.api_key_env", "missing", {}),
        ("search = {api = 'brave', api_key_env = 'KEY', base_url = 'search.example'}", "search.base_url", "url", {}),
    ],
    ids=str,
)
def test_a_wrong_config_is_refused_with_the_file_the_key_and_the_fix(text, key, fix, facts):
    error = refusal(text)
    assert error.code == "config.wrong"
    assert str(error) == tell("config.wrong", path="config.toml", key=key, fix=tell(f"config.{fix}", **facts))


GOOD = """
[models.main]
local = false

[trust]
default = "session"

[memory]
review = "ask"
"""


@pytest.mark.parametrize(
    ("broken", "narrows"),
    [
        pytest.param(GOOD + "oops", False, id="a slip in another table"),
        pytest.param(GOOD + "# trust nobody, local_only", False, id="a comment"),
        pytest.param(GOOD.replace('default = "session"', 'DEFAULT="session"  # for now'), False, id="other spacing"),
        pytest.param(GOOD.replace('default = "session"', ""), False, id="a line less"),
        pytest.param(GOOD + "[models.trusty]\nlocal = true", False, id="a word that only begins like trust"),
        pytest.param(GOOD.replace('"session"', "instant"), True, id="another line under trust"),
        pytest.param(GOOD.replace("[trust]", "[trust"), True, id="a broken heading of trust"),
        pytest.param('trust.renew = "ask"' + GOOD, True, id="a dotted key of trust"),
        pytest.param(GOOD + "private_local_only = tru", True, id="private notes made local"),
        pytest.param(GOOD + "[models.other]\nlocal = false", True, id="another model made remote"),
    ],
)
def test_a_broken_config_may_narrow_if_it_has_new_lines_on_trust_or_on_what_is_local(broken, narrows):
    assert may_narrow_trust(broken, GOOD) is narrows
