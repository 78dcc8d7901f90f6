"""Which orders and grants could reach the persona's key."""

from types import SimpleNamespace

import pytest

from samestream.core.entries import Want
from samestream.core.work.order_text import parse_want
from samestream.home.config_file import parse_config
from samestream.home.folder import Home
from samestream.work import added_folders
from samestream.work.key_reach import action_reaches_key, grant_reaches_key

CODING = "code agent=helper repo=site"
JOBS = {7: [parse_want(CODING)], 8: [Want("search", {})]}
WORK_ITEMS = SimpleNamespace(
    get=lambda _, seq: SimpleNamespace(body=SimpleNamespace(wants=JOBS[seq])), open=lambda _: []
)


@pytest.fixture
def user(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    for name in ("user/.samestream", "notes"):
        (tmp_path / name).mkdir(parents=True)
    return tmp_path / "user"


@pytest.fixture
def place(user):
    home = Home(user / ".samestream")
    return home, parse_config(f'[work]\nfolders = ["~", "{user.parent}/notes"]', home.config)


@pytest.mark.parametrize(
    ("name", "arguments", "shown", "reaches"),
    [
        ("persona:move", {"node": "desk", "device": 4}, "", True),
        ("persona:move", {}, "", True),
        ("persona:standby", {"node": "desk", "device": 4}, "", True),
        ("persona:rotate_key", {}, "", True),
        ("persona:archive", {}, "", False),
        ("configure", {"changes": {"language": "zh"}}, "", True),
        ("code", {"agent": "helper", "repo": "site", "task": "Tidy."}, "", True),
        ("run", {"command": "ls"}, "NO SANDBOX run: ls", True),
        ("run", {"command": "ls", "network": True}, "run network=true host=*: ls", False),
        ("run", {"command": "ls", "folder": "~"}, "run folder=USER: ls", True),
        ("run", {"command": "ls", "folder": "NOTES"}, "run folder=NOTES: ls", False),
        ("write_file", {"path": "USER/.bashrc", "text": "ls"}, "", True),
        ("write_file", {"path": "NOTES/a.md", "text": "ls"}, "", False),
        ("schedule", {"text": "Tidy.", "grants": ["search", CODING]}, "", True),
        ("schedule", {"text": "Tidy.", "grants": ["search", "nonsense ="]}, "", False),
        ("schedule", {"grants": 5}, "", False),
        ("renew", {"job": 7}, "", True),
        ("renew", {"job": 8}, "", False),
        ("job:change", {"job": 7, "text": "Other.", "keep_grants": True}, "", True),
        ("job:change", {"job": 7, "text": "Other."}, "", False),
        ("fetch", {"url": "https://example.org"}, "", False),
    ],
)
def test_an_action(user, place, name, arguments, shown, reaches):
    def spelt(value):
        if not isinstance(value, str):
            return value
        return value.replace("USER", str(user)).replace("NOTES", str(user.parent / "notes"))

    arguments = {key: spelt(value) for key, value in arguments.items()}
    assert action_reaches_key(*place, WORK_ITEMS, name, arguments, spelt(shown)) is reaches


@pytest.mark.parametrize(
    ("grant", "reaches"),
    [
        (CODING, True),
        ("run folder=~", True),
        ("run folder=~/x/..", True),
        ("run folder=~/.config", True),
        ("run folder=~/.config/systemd/user", True),
        ("run folder=~/Library/LaunchAgents", True),
        ("run folder=~/Library/Mobile", False),
        ("run folder=~/notes", False),
        ("run host=pypi.org", False),
    ],
)
def test_a_grant(place, grant, reaches):
    assert grant_reaches_key(place[1], parse_want(grant)) is reaches


@pytest.mark.parametrize("name", ["config.toml", "secrets.toml", "keys"])
def test_what_the_home_keeps_in_an_added_folder_through_a_link_stays_closed(user, place, name):
    home, config = place
    kept = user.parent / "notes" / name
    kept.touch()
    assert added_folders.locate(home, config, str(kept))
    (home.path / name).symlink_to(kept)
    assert not added_folders.locate(home, config, str(kept))
