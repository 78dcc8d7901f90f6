"""A proposed change of config.toml: the bytes that it writes, the diff that it shows, and what it refuses."""

from pathlib import Path

import pytest

from samestream.errors import RequestError
from samestream.home import config_values
from samestream.home.config_file import parse_config
from samestream.home.config_proposals import needs_restart, propose

FILE = """# My settings
timezone   =   'Europe/Berlin'   # home

[spend]
daily_requests = 500 # enough

# The microphone
[voice]
model = "small"

# Keep these two last.
[memory]
review = "ask"
"""

WITH_SECRETS = """# old key: wombat
[ledger]
url = "postgresql://ada:wom/bat@db.example/life"
[mcp.bank]
command = ["bank-server", "--token", "wombat"]
env = { TOKEN = "wombat" }
[mcp.shop]
url = "https://shop.example/s/wombat/mcp"
[actions.deploy]
command = ["deploy", "wombat"]
undo = ["rollback", "wombat"]
"""


def proposed(text, changes):
    return propose(text.encode(), changes, Path("config.toml"))


@pytest.mark.parametrize(
    "saved",
    [
        str,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("[voice]\n", "[voice]\r\n"),
        str.rstrip,
    ],
)
def test_only_the_bytes_of_the_value_change(saved):
    proposal = proposed(saved(FILE), {"spend.daily_requests": 200})
    assert proposal.content == saved(FILE).replace("500", "200").encode()
    assert proposal.diff == ["- spend.daily_requests = 500", "+ spend.daily_requests = 200"]


@pytest.mark.parametrize("text", [FILE, FILE.rstrip(), FILE.replace("\n", "\r\n")])
@pytest.mark.parametrize(
    ("changes", "diff"),
    [
        ({"language": "zh"}, ['+ language = "zh"']),
        ({"spend": {"monthly_requests": 9}}, ["+ spend.monthly_requests = 9"]),
        ({"memory.bench_target": 900}, ["+ memory.bench_target = 900"]),
        ({"channels.telegram": {}}, ["+ channels.telegram = {}"]),
        ({"channels.telegram.groups": [-1], "spend": {}}, ["+ channels.telegram.groups = [-1]"]),
        ({'models."qwen3.5".quality': 2}, ['+ models."qwen3.5".quality = 2']),
    ],
)
def test_a_new_key_leaves_every_old_line(text, changes, diff):
    proposal = proposed(text, changes)
    new_text = proposal.content.decode()
    assert proposal.diff == diff
    assert [line for line in new_text.splitlines() if line and line in text.splitlines()] == [
        line for line in text.splitlines() if line
    ]
    assert new_text.count("\r\n") in (0, new_text.count("\n"))


@pytest.mark.parametrize("text", ["", "spend.daily_requests = 1\n", "spend = { daily_requests = 1 }\n"])
def test_a_key_can_be_added_however_its_table_is_written(text):
    assert proposed(text, {"spend.monthly_requests": 9}).config.spend.monthly_requests == 9


def test_a_removed_table_leaves_the_comments_around_it():
    proposal = proposed(FILE, {"voice": None})
    assert proposal.config.voice is None
    assert b"# The microphone\n# Keep these two last.\n[memory]" in proposal.content
    assert proposal.diff == ['- voice.model = "small"']


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({}, "same"),
        ({"spend.daily_requests": 500, "backup": None}, "same"),
        ({"spend.dayly": 5}, "invalid"),
        ({"spend.daily": "much"}, "invalid"),
        ({"timezone": "Mars/Olympus"}, "invalid"),
        ({"timezone.city": "Berlin"}, "invalid"),
        ({"routing.chat": "nobody"}, "invalid"),
        ({"trust.default": "no-such-contract.yaml"}, "invalid"),
        ({"work.folders": [None]}, "layout"),
        ({"a b": 1}, "key"),
        ({"[server]\nport": 1}, "key"),
        ({"# port": 1}, "key"),
        ({"ledger.url": "postgresql://db.example/life"}, "ledger"),
        ({"mcp.bank.command": ["bank", "[hidden]"]}, "secret"),
        ({f"models.m{number}.quality": 1 for number in range(51)}, "many"),
    ],
)
def test_what_is_refused(changes, code):
    with pytest.raises(RequestError) as caught:
        proposed(FILE, changes)
    assert caught.value.code == f"request.config_{code}"


def test_a_faulty_file_is_refused_without_its_values():
    with pytest.raises(RequestError, match="by hand") as caught:
        proposed('[models.main]\napi_key = "wombat"\n', {"models.main.api_key": None})
    assert "wombat" not in str(caught.value)


def test_neither_the_values_nor_a_diff_show_where_secrets_are_kept():
    lines = config_values.describe_config(parse_config(WITH_SECRETS, Path("config.toml")))
    diff = proposed(WITH_SECRETS, {"mcp": None, "actions": None}).diff
    assert 'mcp.bank.command = ["bank-server", "[hidden]"]' in lines
    assert '- mcp.shop.url = "https://shop.example/[hidden]"' in diff
    assert "wom" not in "".join(lines + diff)


@pytest.mark.parametrize(("key", "expected"), [("server.port", True), ("ledger.lease", True), ("spend.daily", False)])
def test_only_the_server_and_the_ledger_need_a_restart(key, expected):
    assert needs_restart(FILE.encode(), proposed(FILE, {key: 30}).content) is expected
