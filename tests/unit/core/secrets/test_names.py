"""The name that is proposed for a pasted key."""

import pytest

from samestream.core.secrets.names import is_secret_name, propose_name
from samestream.home.keys import find_keys
from support.made_up_keys import KEYS


@pytest.mark.parametrize(
    ("text", "taken", "name"),
    [
        (f'export DEPLOY_TOKEN="{KEYS["github"]}"', [], "DEPLOY_TOKEN"),
        (f"KEY: {KEYS['github']}", [], "GITHUB_TOKEN"),
        (KEYS["anthropic"], [], "ANTHROPIC_API_KEY"),
        (KEYS["telegram"], [], "TELEGRAM_BOT_TOKEN"),
        (KEYS["openai"], ["OPENAI_API_KEY", "OPENAI_API_KEY_2"], "OPENAI_API_KEY_3"),
    ],
    ids=["assigned", "no variable", "anthropic", "telegram", "taken"],
)
def test_a_name_comes_from_the_text_or_the_kind_and_is_free(text, taken, name):
    assert propose_name(text, find_keys(text)[0], taken) == name


def test_every_proposed_name_can_be_used():
    assert all(is_secret_name(propose_name(key, find_keys(key)[0], [])) for key in KEYS.values())
