"""A grant allows an action, or else the owner is asked."""

import pytest

from samestream.core.entries import Want
from samestream.core.work import grant_rules
from samestream.core.work.grant_rules import ActionEffect

REMIND = ActionEffect("schedule", "remind at nine", "none")
RUN = ActionEffect("run", "run ls", "low", {"command": "ls"})
RUN_ONLINE = ActionEffect("run", "run make", "medium", {"command": "make", "network": "true"}, ("network",))
FETCH = ActionEffect("fetch", "fetch", "medium", {"host": "a.example", "url": "https://a.example/x"}, (), ("host",))
SEARCH = ActionEffect("search", "search otters", "medium", {"query": "otters"}, (), ())
MERGE = ActionEffect("merge", "merge", "high")


@pytest.mark.parametrize(
    ("effect", "want"),
    [
        pytest.param(REMIND, None, id="no risk"),
        pytest.param(RUN, Want("run"), id="a low risk"),
        pytest.param(RUN_ONLINE, Want("run", {"network": "true"}), id="a privilege"),
        pytest.param(FETCH, Want("fetch", {"host": "a.example"}), id="a destination"),
        pytest.param(MERGE, None, id="a high risk"),
    ],
)
def test_approving_for_a_time_grants_the_action_with_its_privileges_and_destination(effect, want):
    assert effect.narrowest_grant == want


@pytest.mark.parametrize(
    ("want", "effect", "usually", "beside_others_text"),
    [
        pytest.param(Want("run"), RUN, True, True, id="a low risk"),
        pytest.param(Want("fetch"), RUN, False, False, id="another action"),
        pytest.param(Want("run", {"command": "ls"}), RUN, True, True, id="a fact as given"),
        pytest.param(Want("run", {"command": "ls -l"}), RUN, False, False, id="a fact that differs"),
        pytest.param(Want("run", {"network": "true"}), RUN, False, False, id="a fact that it lacks"),
        pytest.param(Want("run", {"command": "make"}), RUN_ONLINE, False, False, id="a privilege that is not named"),
        pytest.param(Want("run", {"network": "true"}), RUN_ONLINE, True, False, id="any fact may say where it sends"),
        pytest.param(Want("run", {"network": "true", "command": "make"}), RUN_ONLINE, True, True, id="every fact"),
        pytest.param(Want("fetch"), FETCH, True, False, id="no destination"),
        pytest.param(Want("fetch", {"host": "a.example"}), FETCH, True, True, id="its destination"),
        pytest.param(Want("fetch", {"host": "b.example"}), FETCH, False, False, id="another destination"),
        pytest.param(Want("search"), SEARCH, True, True, id="a destination that no fact chooses"),
        pytest.param(Want("merge"), MERGE, False, False, id="a high risk"),
    ],
)
def test_a_grant_must_name_privileges_and_beside_others_text_the_destination(want, effect, usually, beside_others_text):
    assert grant_rules.covers(want, effect, False) is usually
    assert grant_rules.covers(want, effect, True) is beside_others_text


@pytest.mark.parametrize(
    ("effect", "principal", "audience", "tainted", "allowed"),
    [
        pytest.param(REMIND, "owner", "owner", False, 0, id="no risk in the owner's turn"),
        pytest.param(REMIND, "owner", "private", False, 0, id="no risk in a private turn"),
        pytest.param(REMIND, "owner", "owner", True, None, id="no risk beside others' text"),
        pytest.param(REMIND, "hook:ci", "owner", False, None, id="no risk in a webhook's turn"),
        pytest.param(RUN, "owner", "owner", False, 7, id="the first grant that covers it"),
        pytest.param(RUN, "job:3", "owner", True, 7, id="a grant in a job's turn"),
        pytest.param(FETCH, "owner", "owner", False, 5, id="a grant of any destination"),
        pytest.param(FETCH, "owner", "owner", True, 9, id="a grant of this destination"),
        pytest.param(SEARCH, "owner", "owner", False, None, id="no grant"),
        pytest.param(RUN, "owner", "private", False, None, id="a private turn"),
        pytest.param(RUN, "owner", "owner+local", False, None, id="a local-only turn"),
        pytest.param(RUN, "owner", "room:3", False, None, id="a room"),
    ],
)
def test_an_action_needs_nothing_or_a_grant_or_else_an_order(effect, principal, audience, tainted, allowed):
    granted = {
        5: [Want("fetch")],
        7: [Want("send"), Want("run")],
        9: [Want("run"), Want("fetch", {"host": "a.example"})],
    }
    assert grant_rules.allowed_by(effect, principal, audience, tainted, granted) == allowed
