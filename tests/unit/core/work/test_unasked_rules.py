"""What runs with neither a grant nor an approval."""

import pytest

from samestream.core.work.grant_rules import ActionEffect
from samestream.core.work.unasked_rules import (
    MAX_UNASKED_IN_CHAIN,
    MAX_UNASKED_LINKS,
    TurnFacts,
    gives_links,
    runs_unasked,
)

EFFECTS = {
    "command": ActionEffect("run", "", "low", routine="command"),
    "reminder": ActionEffect("schedule", "", "none", routine="reminder"),
    "task": ActionEffect("schedule", "", "none"),
    "search": ActionEffect("search", "", "medium", routine="search"),
    "fetch": ActionEffect("fetch", "", "medium", routine="fetch"),
    "command with a privilege": ActionEffect("run", "", "low", privileges=("secrets",), routine="command"),
    "command with the network": ActionEffect("run", "", "medium", routine="command"),
    "command without a sandbox": ActionEffect("run", "", "high", routine="command"),
    "owner's own action": ActionEffect("deploy", "", "low"),
    "letter": ActionEffect("send", "", "medium"),
}
OWNERS = TurnFacts("owner", is_exposed=False, address_source="given")


@pytest.mark.parametrize(
    ("changes", "allowed"),
    [
        ({}, "command reminder task search fetch"),
        ({"is_exposed": True}, "command reminder search fetch"),
        ({"address_source": "composed"}, "command reminder task search"),
        ({"audience": "private"}, "command reminder task"),
        ({"audience": "owner+local", "address_source": "asked_for"}, "command reminder task"),
        ({"asker": "approved_job"}, "command search fetch"),
        ({"asker": "approved_job", "audience": "private"}, "command"),
        ({"asker": "job"}, "command"),
        ({"asker": "other"}, ""),
        ({"follows_a_result": True, "done_unasked": ("routine",) * MAX_UNASKED_IN_CHAIN}, ""),
        ({"done_unasked": ("routine",) * MAX_UNASKED_IN_CHAIN}, "command reminder task search fetch"),
    ],
)
def test_what_a_turn_may_do_unasked(changes, allowed):
    turn = OWNERS._replace(**changes)
    assert [name for name, effect in EFFECTS.items() if runs_unasked(effect, turn)] == allowed.split()


def test_nothing_runs_unasked_outside_a_turn():
    assert [name for name, effect in EFFECTS.items() if runs_unasked(effect, TurnFacts())] == []


@pytest.mark.parametrize(
    ("source", "followed", "counts_as"),
    [("given", MAX_UNASKED_LINKS - 1, "link"), ("given", MAX_UNASKED_LINKS, None), ("asked_for", 99, "routine")],
)
def test_only_a_few_links_are_followed_but_all_that_the_owner_has_just_given(source, followed, counts_as):
    turn = OWNERS._replace(address_source=source, done_unasked=("link", "routine") * followed)
    assert runs_unasked(EFFECTS["fetch"], turn) == counts_as


@pytest.mark.parametrize(("source", "giving"), [("given", ["search", "fetch"]), ("composed", ["search"])])
def test_links_come_only_from_a_search_or_a_page_at_a_given_address(source, giving):
    turn = OWNERS._replace(address_source=source)
    assert [name for name, effect in EFFECTS.items() if gives_links(effect, turn)] == giving
