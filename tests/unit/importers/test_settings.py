"""Tests how models, chat apps, MCP servers and jobs are translated from other programs' settings."""

import hashlib

import pytest

from samestream.core.api.imports import ImportJob
from samestream.core.entries import Schedule
from samestream.importers.findings import ConfigTable, Findings
from samestream.importers.foreign_settings import models
from samestream.importers.foreign_settings.channels import add_channel
from samestream.importers.foreign_settings.env_file import read_env_file
from samestream.importers.foreign_settings.jobs import add_job
from samestream.importers.foreign_settings.mcp_servers import add_mcp_servers
from support.entry_builders import NOON

KEY = "made-up-key-1"
URL = "https://models.example/v1"


@pytest.fixture
def findings():
    return Findings("hermes")


def left_out(findings):
    return {why: list(names) for why, names in findings.left_out.items()}


def test_an_env_file_is_read_without_expanding_it_and_its_secrets_are_hidden(findings, tmp_path):
    (tmp_path / ".env").write_text(f"export MY_TOKEN='{KEY}'\nCOPY=${{MY_TOKEN}}\nEMPTY=\nBARE\n")
    read_env_file(findings, tmp_path / ".env")
    assert findings.env == {"MY_TOKEN": KEY, "COPY": "${MY_TOKEN}"}
    assert findings.seen_secrets == {KEY}


@pytest.mark.parametrize(
    ("provider", "api", "base_url", "window"),
    [
        ("openai", "responses", "https://api.openai.com/v1", 128_000),
        ("openai-api", "responses", "https://api.openai.com/v1", 128_000),
        ("anthropic", "anthropic", "https://api.anthropic.com", 200_000),
        ("google", "openai", "https://generativelanguage.googleapis.com/v1beta/openai", 128_000),
        ("alibaba", "openai", "https://dashscope-intl.aliyuncs.com/compatible-mode/v1", 128_000),
        ("dashscope", "openai", "https://dashscope.aliyuncs.com/compatible-mode/v1", 128_000),
        ("moonshot", "openai", "https://api.moonshot.ai/v1", 128_000),
        ("zai", "openai", "https://api.z.ai/api/paas/v4", 128_000),
        ("zhipu", "openai", "https://open.bigmodel.cn/api/paas/v4", 128_000),
    ],
)
def test_a_known_provider_brings_its_api_address_and_window(provider, api, base_url, window, findings):
    models.add_model(findings, provider, "m", "", "${MY_KEY}")
    keys = {"api": api, "base_url": base_url, "model": "m", "api_key_env": "MY_KEY", "window": window}
    assert findings.tables == {"models.hermes": ConfigTable(keys, {"MY_KEY": ""})}


def test_a_local_model_needs_no_key(findings):
    models.add_model(findings, "ollama", "qwen3:4b")
    keys = {"api": "ollama", "base_url": "http://127.0.0.1:11434", "model": "qwen3:4b", "window": 8192}
    assert findings.tables == {"models.hermes": ConfigTable(keys, {})}


@pytest.mark.parametrize(
    ("provider", "named_api", "api", "base_url"),
    [
        ("custom", "", "openai", URL),
        ("custom", "auto", "openai", URL),
        ("custom", "openai-completions", "openai", URL),
        ("custom", "chat_completions", "openai", URL),
        ("custom", "openai-responses", "responses", URL),
        ("custom", "responses", "responses", URL),
        ("custom", "codex_responses", "responses", URL),
        ("custom", "anthropic-messages", "anthropic", "https://models.example"),
        ("custom", "anthropic_messages", "anthropic", "https://models.example"),
        ("custom", "ollama", "ollama", "https://models.example"),
        ("anthropic", "", "anthropic", "https://models.example"),
        ("anthropic", "chat_completions", "openai", URL),
        ("openai", "", "openai", URL),
    ],
)
def test_an_address_of_the_owners_own_is_asked_in_the_api_that_is_named(provider, named_api, api, base_url, findings):
    models.add_model(findings, provider, "m", URL, "", named_api)
    assert findings.tables["models.hermes"].keys["api"] == api
    assert findings.tables["models.hermes"].keys["base_url"] == base_url


@pytest.mark.parametrize(
    ("provider", "given", "name"),
    [
        ("anthropic", "anthropic/claude", "claude"),
        ("custom", "vendor/m", "vendor/m"),
        ("openrouter", "openrouter/auto", "openrouter/auto"),
        ("openrouter", "openrouter/vendor/m", "vendor/m"),
    ],
)
def test_a_models_name_loses_its_providers_prefix(provider, given, name, findings):
    models.add_model(findings, provider, given, URL)
    assert findings.tables["models.hermes"].keys["model"] == name


@pytest.mark.parametrize(
    ("given", "window"),
    [(4096, 4096), ("4096", 4096), (4096.0, 4096), (None, 8192), (0, 8192), (-1, 8192), ("4k", 8192)],
)
def test_a_window_is_taken_only_if_it_is_a_whole_number(given, window, findings):
    models.add_model(findings, "ollama", "m", "", "", "", given)
    assert findings.tables["models.hermes"].keys["window"] == window


@pytest.mark.parametrize(
    ("key", "secrets"),
    [
        (f" {KEY} ", {"HERMES_MY_HOST_API_KEY": KEY}),
        ("x" * 16, {"HERMES_MY_HOST_API_KEY": "x" * 16}),
        ("${MY_KEY}", {"MY_KEY": KEY}),
        ("${env:MY_KEY}", {"MY_KEY": KEY}),
        ({"source": "env", "id": "MY_KEY"}, {"MY_KEY": KEY}),
        ({"source": "env", "id": "UNSET"}, {"UNSET": ""}),
        ({"source": "file", "id": "MY_KEY"}, {}),
        ("not-needed", {}),
        (" ", {}),
    ],
    ids=str,
)
def test_a_key_goes_into_a_variable_and_is_hidden_unless_it_is_a_mere_word(key, secrets, findings):
    findings.env["MY_KEY"] = KEY
    models.add_model(findings, "my-host", "m", URL, key)
    table = findings.tables["models.hermes"]
    assert table.secrets == secrets
    assert table.keys.get("api_key_env") == next(iter(secrets), None)
    assert findings.seen_secrets == set(secrets.values()) - {""}


@pytest.mark.parametrize(
    ("url", "secrets"),
    [("", {"OPENAI_API_KEY": KEY}), ("https://api.openai.com/v1/", {"OPENAI_API_KEY": KEY}), (URL, {})],
    ids=str,
)
def test_a_providers_usual_key_goes_only_to_its_own_address(url, secrets, findings):
    findings.env["OPENAI_API_KEY"] = KEY
    models.add_model(findings, "openai", "m", url)
    assert findings.tables["models.hermes"].secrets == secrets


@pytest.mark.parametrize("url", ["https://api.anthropic.com.gateway.example", "https://api.anthropic.community/v1"])
def test_an_address_that_only_begins_like_the_providers_gets_no_key(url, findings):
    findings.env["ANTHROPIC_API_KEY"] = KEY
    models.add_model(findings, "anthropic", "m", url)
    assert findings.tables["models.hermes"].secrets == {}


def test_a_key_in_the_owners_environment_is_named_and_not_copied(findings, monkeypatch):
    monkeypatch.setenv("GOOGLE_API_KEY", KEY)
    models.add_model(findings, "gemini", "m")
    assert findings.tables["models.hermes"].secrets == {"GOOGLE_API_KEY": ""}


@pytest.mark.parametrize(
    ("provider", "url", "api", "why"),
    [
        ("unheard-of", "", "", "providers"),
        ("custom", URL, "bedrock", "providers"),
        ("custom", f"{URL}?key={KEY}", "", "inline"),
        ("openai", "", "", "keyless"),
    ],
)
def test_a_model_that_cannot_be_carried_over_is_listed_with_the_reason(provider, url, api, why, findings):
    models.add_model(findings, provider, "m", url, "", api)
    assert findings.tables == {}
    assert left_out(findings) == {why: [f"{provider}/m"]}


def test_further_models_are_numbered_and_none_comes_twice(findings):
    add_channel(findings, "telegram", {"token": KEY})
    for name in ("a", "b", "a", "c"):
        models.add_model(findings, "ollama", name)
    assert list(findings.tables) == ["channels.telegram", "models.hermes", "models.hermes-2", "models.hermes-3"]
    assert findings.tables["models.hermes-3"].keys["model"] == "c"


@pytest.mark.parametrize(
    ("app", "given", "keys", "secrets"),
    [
        ("telegram", {"botToken": KEY}, {"token_env": "TELEGRAM_BOT_TOKEN"}, {"TELEGRAM_BOT_TOKEN": KEY}),
        ("discord", {"token": "${MY_BOT}", "enabled": True}, {"token_env": "MY_BOT"}, {"MY_BOT": ""}),
        (
            "telegram",
            {"token": "word", "apiRoot": "http://127.0.0.1:8081/bot"},
            {"token_env": "TELEGRAM_BOT_TOKEN", "base_url": "http://127.0.0.1:8081"},
            {"TELEGRAM_BOT_TOKEN": "word"},
        ),
        (
            "slack",
            {"botToken": KEY, "appToken": "made-up-key-2"},
            {"token_env": "SLACK_BOT_TOKEN", "app_token_env": "SLACK_APP_TOKEN"},
            {"SLACK_BOT_TOKEN": KEY, "SLACK_APP_TOKEN": "made-up-key-2"},
        ),
        (
            "slack",
            {"botToken": KEY},
            {"token_env": "SLACK_BOT_TOKEN", "app_token_env": "SLACK_APP_TOKEN"},
            {"SLACK_BOT_TOKEN": KEY, "SLACK_APP_TOKEN": ""},
        ),
        (
            "feishu",
            {"appSecret": KEY, "appId": "cli_a", "domain": "lark"},
            {"token_env": "FEISHU_APP_SECRET", "app_id_env": "FEISHU_APP_ID", "base_url": "https://open.larksuite.com"},
            {"FEISHU_APP_SECRET": KEY, "FEISHU_APP_ID": "cli_a"},
        ),
    ],
)
def test_a_chat_app_becomes_a_table_that_names_its_secrets(app, given, keys, secrets, findings):
    add_channel(findings, app, given)
    assert findings.tables == {f"channels.{app}": ConfigTable(keys, secrets)}


@pytest.mark.parametrize(
    ("app", "accounts", "owner"),
    [
        ("telegram", ["12345"], 12345),
        ("slack", ["U01AB2CD3"], "U01AB2CD3"),
        ("telegram", ["12345", "67890"], None),
        ("telegram", ["@ada"], None),
        ("telegram", ["*"], None),
    ],
    ids=str,
)
def test_the_only_account_that_was_let_in_becomes_the_owner_if_it_is_an_id(app, accounts, owner, findings):
    findings.allow_accounts(app, accounts)
    add_channel(findings, app, {"token": KEY})
    assert findings.tables[f"channels.{app}"].keys.get("owner") == owner


@pytest.mark.parametrize(
    ("app", "given", "why"),
    [
        ("whatsapp", {}, "channels"),
        ("whatsapp", {"enabled": False}, None),
        ("telegram", {"token": KEY, "enabled": False}, "off"),
        ("telegram", {"enabled": True}, "keyless"),
        ("telegram", {"enabled": False}, None),
        ("telegram", {}, None),
        ("telegram", {"token": KEY, "apiRoot": f"https://bots.example/bot{KEY}"}, "inline"),
    ],
    ids=str,
)
def test_a_chat_app_that_is_left_out_is_listed_if_it_was_ever_set_up(app, given, why, findings):
    add_channel(findings, app, given)
    assert findings.tables == {}
    assert left_out(findings) == ({why: [app]} if why else {})


@pytest.mark.parametrize(
    ("given", "keys", "secrets"),
    [
        ({"command": "serve", "args": ["--port", 0, "", None]}, {"command": ["serve", "--port", "0"]}, {}),
        ({"command": "serve", "enabledTools": ["*"], "tools": {"exclude": []}}, {"command": ["serve"]}, {}),
        ({"url": "https://tools.example"}, {"url": "https://tools.example"}, {}),
        (
            {"url": "https://tools.example", "headers": {"Authorization": "Bearer word"}},
            {"url": "https://tools.example", "token_env": "TIME_MCP_TOKEN"},
            {"TIME_MCP_TOKEN": "word"},
        ),
    ],
)
def test_an_mcp_server_becomes_a_command_or_an_address(given, keys, secrets, findings):
    add_mcp_servers(findings, {"time": given})
    assert findings.tables == {"mcp.time": ConfigTable(keys, secrets)}


@pytest.mark.parametrize(("names", "variable"), [(("a-b", "a_b"), "A_B_MCP_TOKEN"), (("1x", "2x"), "_X_MCP_TOKEN")])
def test_servers_with_similar_names_keep_their_tokens_apart(names, variable, findings):
    add_mcp_servers(findings, {name: {"url": URL, "headers": {"Authorization": f"Bearer {name}"}} for name in names})
    assert [table.secrets for table in findings.tables.values()] == [{variable: names[0]}, {f"{variable}_2": names[1]}]


def test_each_key_of_one_provider_gets_one_variable(findings):
    for model, key in (("a", KEY), ("b", "made-up-key-2"), ("c", "made-up-key-2")):
        models.add_model(findings, "custom", model, URL, key)
    variables = [table.keys["api_key_env"] for table in findings.tables.values()]
    assert variables == ["HERMES_CUSTOM_API_KEY", "HERMES_CUSTOM_API_KEY_2", "HERMES_CUSTOM_API_KEY_2"]


@pytest.mark.parametrize(
    ("variable", "value"),
    [("LEVEL", "debug"), ("PORT", 8080), ("DATA", "/var/lib/tools/data-1"), ("DATA", "~/tools/data-1"), ("API", URL)],
)
def test_a_servers_plain_variables_stay_in_the_config(variable, value, findings):
    add_mcp_servers(findings, {"time": {"command": "serve", "env": {variable: value}}})
    assert findings.tables["mcp.time"] == ConfigTable({"command": ["serve"], "env": {variable: str(value)}}, {})


@pytest.mark.parametrize(
    ("variable", "value", "secret"),
    [
        pytest.param("ID", KEY, KEY, id="it looks like a secret"),
        pytest.param("DB_PASSWORD", "word", "word", id="it is named like one"),
        pytest.param(
            "HOOK", "https://tools.example/" + "x" * 24, "https://tools.example/" + "x" * 24, id="in an address"
        ),
        pytest.param("ID", "${MY_KEY}", KEY, id="it refers to a variable"),
        pytest.param("MY_TOKEN", "", "", id="it is empty"),
    ],
)
def test_a_servers_other_variables_become_secrets(variable, value, secret, findings):
    findings.env["MY_KEY"] = KEY
    add_mcp_servers(findings, {"time": {"command": "serve", "env": {variable: value}}})
    assert findings.tables["mcp.time"] == ConfigTable({"command": ["serve"], "secrets": [variable]}, {variable: secret})


@pytest.mark.parametrize(
    ("facts", "why"),
    [
        ({"enabled": False}, "off"),
        ({"disabled": True}, "off"),
        ({"type": "sse"}, "servers"),
        ({"transport": "sse"}, "servers"),
        ({"auth": "oauth"}, "servers"),
        ({"cwd": "/srv"}, "servers"),
        ({"headers": {"Authorization": "Basic word"}}, "servers"),
        ({"headers": {"Authorization": "Bearer word", "X-Team": "a"}}, "servers"),
        ({"tools": {"include": []}}, "filtered"),
        ({"toolFilter": {"exclude": ["delete"]}}, "filtered"),
        ({"enabledTools": ["now"]}, "filtered"),
        ({"args": ["--token", KEY]}, "inline"),
        ({"args": ["${FOLDER}"]}, "inline"),
        ({"args": 7}, "unreadable"),
    ],
    ids=str,
)
def test_a_server_that_would_work_otherwise_here_is_listed_and_the_others_still_come(facts, why, findings):
    add_mcp_servers(findings, {"odd": {"command": "serve"} | facts, "time": {"command": "serve"}})
    assert list(findings.tables) == ["mcp.time"]
    assert left_out(findings) == {why: ["odd"]}


def test_a_secret_in_a_servers_command_is_hidden_even_if_the_server_is_off(findings):
    add_mcp_servers(findings, {"time": {"command": "serve", "args": ["--token", KEY], "enabled": False}})
    assert findings.seen_secrets == {KEY}


@pytest.mark.parametrize(("name", "start"), [("my tools/v2", "my-tools-v2-"), ("时间", ""), ("x" * 41, "x" * 30 + "-")])
def test_a_servers_name_that_the_config_cannot_hold_is_simplified_and_kept_unique(name, start, findings):
    add_mcp_servers(findings, {name: {"command": "serve"}})
    digest = hashlib.sha256(f'"{name}"'.encode()).hexdigest()
    assert list(findings.tables) == [f"mcp.{start}{digest[:6]}"]


def test_a_variables_name_never_begins_with_a_digit(findings):
    add_mcp_servers(
        findings, {"1-time": {"url": "https://tools.example", "headers": {"authorization": f"Bearer {KEY}"}}}
    )
    assert findings.tables["mcp.1-time"].keys["token_env"].isidentifier()


@pytest.mark.parametrize(
    ("when", "schedule"),
    [
        ({"atMs": NOON}, Schedule(at=NOON)),
        ({"at": "2026-05-04T14:00:00+02:00"}, Schedule(at=NOON)),
        ({"run_at": "2026-05-04T12:00:00Z"}, Schedule(at=NOON)),
        ({"everyMs": 90_500, "tz": "Asia/Shanghai"}, Schedule(every=90)),
        ({"minutes": 1.5}, Schedule(every=90)),
        ({"expr": "0 8 * * *"}, Schedule(cron="0 8 * * *")),
    ],
    ids=str,
)
def test_a_job_keeps_its_text_and_its_schedule(when, schedule, findings):
    add_job(findings, " 浇花 ", when)
    assert findings.jobs == [ImportJob("浇花", schedule)]
    assert left_out(findings) == {}


def test_the_owner_is_told_that_a_cron_jobs_own_zone_is_not_kept(findings):
    add_job(findings, "Water the beans.", {"expr": "0 8 * * *", "tz": "Asia/Shanghai"})
    assert len(findings.jobs) == 1
    assert left_out(findings) == {"zones": ["Asia/Shanghai"]}


@pytest.mark.parametrize(
    ("text", "when"),
    [
        (None, {"minutes": 5}),
        (" ", {"minutes": 5}),
        ("Water.", {}),
        ("Water.", {"at": "soon"}),
        ("Water.", {"everyMs": 999}),
        ("Water.", {"minutes": -5}),
        ("Water.", {"everyMs": 10**13}),
    ],
    ids=str,
)
def test_a_job_without_a_text_or_a_usable_schedule_is_refused(text, when, findings):
    with pytest.raises(ValueError):
        add_job(findings, text, when)
    assert findings.jobs == []
