"""Grants cover an action only where they say that it may send."""

import pytest

from samestream.core.entries import Want
from samestream.core.work.grant_rules import ActionEffect, granted_by


def online(hosts):
    facts = {"command": "make", "network": "true", "host": hosts}
    return ActionEffect("run", "run make", "medium", facts, ("network",), ("host",))


def for_network(**where):
    return Want("run", {"network": "true", **where})


REMIND = ActionEffect("schedule", "remind at nine", "none")
RUN = ActionEffect("run", "run ls", "low", {"command": "ls"})
IN_FOLDER = ActionEffect("run", "run ls", "low", {"command": "ls", "folder": "/n"}, ("folder",))
FETCH = ActionEffect("fetch", "fetch", "medium", {"host": "a.example", "url": "https://a.example/x"}, (), ("host",))
PRIVATE = ActionEffect("fetch", "fetch", "medium", {"host": "nas", "private": "true"}, ("private", "host"), ("host",))
SEARCH = ActionEffect("search", "search otters", "medium", {"query": "otters"}, (), ())
SEND = ActionEffect("send", "send", "medium", {"to": "slack", "text": "Hi"}, (), ("to",))
TOOL = ActionEffect("mail.send", "mail", "medium", {"to": "bo", "text": "Hi"})
DEPLOY = ActionEffect("deploy", "deploy", "medium", {"env": "live", "host": "a,b"}, free_facts=("host",))
MERGE = ActionEffect("merge", "merge", "high")


@pytest.mark.parametrize(
    ("effect", "want"),
    [
        pytest.param(REMIND, None, id="no risk"),
        pytest.param(RUN, Want("run"), id="a low risk"),
        pytest.param(IN_FOLDER, Want("run", {"folder": "/n"}), id="a privilege"),
        pytest.param(FETCH, Want("fetch", {"host": "a.example"}), id="a destination"),
        pytest.param(online("a,b"), for_network(host="a,b"), id="several hosts"),
        pytest.param(online("*"), None, id="any host"),
        pytest.param(online("*,a"), None, id="any host among others"),
        pytest.param(TOOL, Want("mail.send", {"to": "bo", "text": "Hi"}), id="no known destination"),
        pytest.param(TOOL._replace(facts={"to": "*"}), None, id="a star that the model wrote"),
        pytest.param(DEPLOY, Want("deploy", {"host": "a,b"}), id="a choice stays open"),
        pytest.param(MERGE, None, id="a high risk"),
    ],
)
def test_approving_for_a_time_grants_the_action_with_its_privileges_and_destination(effect, want):
    assert effect.narrowest_grant == want


@pytest.mark.parametrize(
    ("want", "effect", "covers"),
    [
        pytest.param(Want("run"), RUN, True, id="a low risk"),
        pytest.param(Want("fetch"), RUN, False, id="another action"),
        pytest.param(Want("run", {"command": "ls"}), RUN, True, id="a fact as given"),
        pytest.param(Want("run", {"command": "ls -l"}), RUN, False, id="a fact that differs"),
        pytest.param(for_network(), RUN, False, id="a fact that it lacks"),
        pytest.param(Want("run"), IN_FOLDER, False, id="a folder that is not named"),
        pytest.param(Want("run", {"folder": "*"}), IN_FOLDER, False, id="any folder"),
        pytest.param(Want("run", {"host": "a"}), online("a"), False, id="a privilege that is not named"),
        pytest.param(for_network(), online("a"), False, id="the network, as 0.1.0 granted it"),
        pytest.param(for_network(command="make"), online("*"), False, id="one command, as 0.1.0 granted it"),
        pytest.param(for_network(host="a,b"), online("b"), True, id="one of its hosts"),
        pytest.param(for_network(host="a"), online("a,b"), False, id="a host too few"),
        pytest.param(for_network(host="a,b"), online("*"), False, id="some hosts for any"),
        pytest.param(for_network(host="*"), online("*"), True, id="any host for any"),
        pytest.param(for_network(host="*"), online("a,b"), True, id="any host for some"),
        pytest.param(for_network(host="*", command="*"), online("a"), False, id="a star that is only a text"),
        pytest.param(Want("fetch"), FETCH, False, id="a fetch, as 0.1.0 granted it"),
        pytest.param(Want("fetch", {"host": "a.example"}), FETCH, True, id="its destination"),
        pytest.param(Want("fetch", {"host": "aa.example"}), FETCH, False, id="another destination"),
        pytest.param(Want("fetch", {"host": "nas", "private": "true"}), PRIVATE, True, id="a private host by name"),
        pytest.param(Want("fetch", {"host": "*", "private": "true"}), PRIVATE, False, id="any private host"),
        pytest.param(Want("search"), SEARCH, True, id="a destination that no fact chooses"),
        pytest.param(Want("send"), SEND, False, id="no recipient"),
        pytest.param(Want("send", {"to": "*"}), SEND, False, id="any recipient"),
        pytest.param(Want("send", {"to": "slack"}), SEND, True, id="its recipient"),
        pytest.param(Want("mail.send", {"to": "bo"}), TOOL, False, id="any argument may say where a tool sends"),
        pytest.param(
            Want("mail.send", {"to": "bo", "text": "*", "cc": "*"}), TOOL, True, id="any text, in so many words"
        ),
        pytest.param(Want("deploy", {"host": "a,b"}), DEPLOY, True, id="a choice need not be named"),
        pytest.param(Want("deploy", {"host": "a,b,c"}), DEPLOY, False, id="an argument that is only called host"),
        pytest.param(Want("merge"), MERGE, False, id="a high risk"),
    ],
)
def test_a_grant_must_name_privileges_and_the_destination(want, effect, covers):
    assert granted_by(effect, "owner", {7: [want]}) == ((7,) if covers else ())


@pytest.mark.parametrize(("hosts", "seqs"), [("a", (5,)), ("a,b", (5,)), ("a,c", (5, 7)), ("a,d", ()), ("a,e", ())])
def test_each_host_may_be_named_by_another_grant(hosts, seqs):
    granted = {
        5: [for_network(host="a,b")],
        7: [Want("fetch", {"host": "d"}), for_network(host="a,c")],
        9: [for_network(host="e", command="another")],
    }
    assert granted_by(online(hosts), "owner", granted) == seqs


@pytest.mark.parametrize("audience", ["private", "owner+local", "room:3"])
def test_no_grant_reaches_a_turn_with_another_audience(audience):
    assert granted_by(FETCH, audience, {5: [Want("fetch", {"host": "*"})]}) == ()
