"""The three presets, and what each contract allows."""

import pytest

from samestream.core.entries import Contract, Device, Permissions
from samestream.core.trust import contracts
from samestream.core.trust.audiences import Reach
from support.entry_builders import contract, view

NO_PERMISSIONS = Permissions(False, False, False, False)


@pytest.mark.parametrize(
    ("scope", "preset"),
    [
        ("instant", Contract("instant", 5, 0, NO_PERMISSIONS)),
        ("session", Contract("session", 180, 4000, Permissions(True, False, True, False))),
        ("continuity", Contract("continuity", 10_080, 8000, Permissions(True, True, True, True))),
    ],
)
def test_the_presets_have_the_documented_terms(scope, preset):
    assert contracts.PRESETS[scope] == preset


def test_a_room_may_recall_its_past_and_nothing_more():
    assert Contract("continuity", 10_080, 8000, Permissions(True, False, False, False)) == contracts.ROOM_CONTRACT


@pytest.mark.parametrize(
    ("name", "scope"),
    [
        ("instant", "instant"),
        ("session", "session"),
        ("continuity", "continuity"),
        ("quick_tool", "instant"),
        ("project_session", "session"),
        ("studio_continuity", "continuity"),
        (" Quick-Tool ", "instant"),
        ("forever", None),
        ("", None),
    ],
)
def test_a_scope_is_known_by_either_name_however_it_is_typed(name, scope):
    assert contracts.scope_named(name) == scope


@pytest.mark.parametrize(
    ("scope", "changes", "key"),
    [
        ("instant", {}, None),
        ("session", {}, None),
        ("continuity", {}, None),
        ("continuity", {"change_persona": False}, None),
        ("session", {"max_tokens": 50_000, "ttl_minutes": 1000}, None),
        ("session", {"recall_private_notes": True}, "permissions.recall_private_notes"),
        ("session", {"change_persona": True}, "permissions.change_persona"),
        ("instant", {"emit_snapshots": True}, "permissions.emit_snapshots"),
        ("instant", {"max_tokens": 1}, "max_tokens"),
        ("instant", {"max_tokens": 1, "recall_past_projects": True}, "permissions.recall_past_projects"),
    ],
    ids=str,
)
def test_the_first_key_that_asks_for_more_than_its_scope_can_have_is_named(scope, changes, key):
    assert contracts.key_beyond_scope(contract(scope, **changes)) == key


@pytest.mark.parametrize(
    ("asked", "widest", "within"),
    [
        ({}, {}, True),
        ({"ttl_minutes": 179}, {}, True),
        ({"ttl_minutes": 181}, {}, False),
        ({"max_tokens": 3999}, {}, True),
        ({"max_tokens": 4001}, {}, False),
        ({"token_budget": 100}, {}, True),
        ({"token_budget": 100}, {"token_budget": 100}, True),
        ({"token_budget": 101}, {"token_budget": 100}, False),
        ({}, {"token_budget": 100}, False),
        ({"local_only": True}, {}, True),
        ({"local_only": True}, {"local_only": True}, True),
        ({}, {"local_only": True}, False),
        ({"model": "small"}, {}, True),
        ({"model": "small"}, {"model": "small"}, True),
        ({"model": "large"}, {"model": "small"}, False),
        ({}, {"model": "small"}, False),
        ({"emit_snapshots": False}, {}, True),
        ({}, {"emit_snapshots": False}, False),
        ({"manner": "Go slowly."}, {}, True),
    ],
    ids=str,
)
def test_a_contract_is_within_another_if_none_of_its_terms_is_wider(asked, widest, within):
    assert contracts.is_within(contract("session", **asked), contract("session", **widest)) is within


@pytest.mark.parametrize(("scope", "within"), [("instant", True), ("session", True), ("continuity", False)])
def test_a_wider_scope_is_not_within_a_narrower_one_whatever_its_terms(scope, within):
    assert contracts.is_within(Contract(scope, 5, 0, NO_PERMISSIONS), contract("session")) is within


@pytest.mark.parametrize(
    ("tool", "widest", "asked", "suits"),
    [
        pytest.param(False, None, contract(local_only=True, model="small"), True, id="a device without a limit"),
        pytest.param(False, contract("session"), contract("instant"), True, id="within its limit"),
        pytest.param(False, contract("session"), contract(), False, id="beyond its limit"),
        pytest.param(True, contract("session"), contract("session"), True, id="a tool within its limit"),
        pytest.param(True, contract("session"), contract(), False, id="a tool beyond its limit"),
        pytest.param(True, contract("session"), contract("session", local_only=True), False, id="a tool, local only"),
        pytest.param(True, contract("session"), contract("session", manner="Brief."), False, id="a tool, a manner"),
        pytest.param(True, contract("session"), contract("session", model="small"), False, id="a tool, a model"),
    ],
)
def test_a_device_may_ask_within_its_limit_and_a_tool_only_for_plain_terms(tool, widest, asked, suits):
    assert contracts.is_allowed_for_device(Device("key", "laptop", tool, widest), asked) is suits


@pytest.mark.parametrize(
    ("before", "after"),
    [
        pytest.param(contract(), Contract("session", 180, 0, NO_PERMISSIONS), id="continuity becomes a session"),
        pytest.param(contract("session", ttl_minutes=45), Contract("session", 45, 0, NO_PERMISSIONS), id="a short one"),
        pytest.param(contract("instant", ttl_minutes=60), Contract("instant", 5, 0, NO_PERMISSIONS), id="instant"),
        pytest.param(
            contract(local_only=True, token_budget=9, model="small"),
            Contract("session", 180, 0, NO_PERMISSIONS, token_budget=9, local_only=True, model="small"),
            id="its restrictions stay",
        ),
    ],
)
def test_a_revoked_contract_has_no_past_and_no_permissions(before, after):
    assert contracts.after_revocation(before) == after


@pytest.mark.parametrize(
    ("scope", "changes", "sees_past", "bounded", "keeps_bench"),
    [
        ("instant", {}, False, False, False),
        ("session", {}, True, True, False),
        ("session", {"max_tokens": 1}, True, True, False),
        ("session", {"max_tokens": 0}, False, False, False),
        ("session", {"recall_past_projects": False}, False, False, False),
        ("continuity", {}, True, False, True),
        ("continuity", {"max_tokens": 0}, True, False, True),
        ("continuity", {"recall_past_projects": False}, False, False, False),
    ],
    ids=str,
)
def test_a_session_sees_a_bounded_past_and_continuity_keeps_its_bench(scope, changes, sees_past, bounded, keeps_bench):
    terms = contract(scope, **changes)
    assert contracts.sees_past(terms) is sees_past
    assert contracts.is_bounded(terms) is bounded
    assert contracts.keeps_bench(terms) is keeps_bench


@pytest.mark.parametrize(
    ("scope", "changes", "shares"),
    [
        ("continuity", {}, True),
        ("continuity", {"recall_private_notes": False}, True),
        ("continuity", {"max_tokens": 2000}, True),
        ("continuity", {"max_tokens": 1999}, False),
        ("continuity", {"local_only": True}, False),
        ("continuity", {"recall_past_projects": False}, False),
        ("continuity", {"emit_snapshots": False}, False),
        ("continuity", {"change_persona": False}, False),
        ("session", {}, False),
        ("instant", {}, False),
    ],
    ids=str,
)
def test_only_a_full_continuity_contract_sits_on_the_main_bench(scope, changes, shares):
    assert contracts.uses_main_bench(contract(scope, **changes)) is shares


@pytest.mark.parametrize(
    ("scope", "changes", "reach"),
    [
        ("continuity", {}, Reach("private", 7, notes=True, history=True)),
        ("continuity", {"recall_private_notes": False}, Reach("owner", 7, notes=True, history=True)),
        ("continuity", {"recall_past_projects": False}, Reach("owner", 7, notes=False, history=False)),
        ("session", {}, Reach("owner", 7, notes=True, history=False)),
        ("instant", {}, Reach("owner", 7, notes=False, history=False)),
    ],
    ids=str,
)
def test_a_visit_can_look_up_what_its_contract_allows(scope, changes, reach):
    assert contracts.reach_of(contract(scope, **changes), view(7), False, False) == reach


@pytest.mark.parametrize(
    ("audience", "has_local_model", "private_is_local", "listener"),
    [
        ("owner", True, False, "private+local"),
        ("owner", True, True, "private+local"),
        ("owner", False, True, "owner"),
        ("room:7", True, False, "room:7"),
    ],
)
def test_local_only_text_is_in_reach_only_with_a_local_model(audience, has_local_model, private_is_local, listener):
    reach = contracts.reach_of(contract(), view(7, audience), has_local_model, private_is_local)
    assert reach.audience == listener


@pytest.mark.parametrize(
    ("asked", "standing", "given"),
    [
        pytest.param(contract(), contract(), contract(), id="continuity under continuity"),
        pytest.param(contract("session"), contract(), contract("session"), id="a session under continuity"),
        pytest.param(contract(), contract("session"), contract("session"), id="continuity under a session"),
        pytest.param(contract(), contract("instant"), Contract("session", 180, 0, NO_PERMISSIONS), id="never instant"),
        pytest.param(
            contract(),
            contract(max_tokens=100, change_persona=False, local_only=True, model="small"),
            contract(max_tokens=100, change_persona=False, local_only=True, model="small"),
            id="the owner's restrictions",
        ),
    ],
)
def test_a_webhook_has_no_more_trust_than_the_standing_contract(asked, standing, given):
    assert contracts.for_webhook(asked, standing) == given


@pytest.mark.parametrize(
    ("asked", "tool", "widest"),
    [
        pytest.param(None, False, None, id="nothing asked"),
        pytest.param(contract(), False, None, id="the continuity preset"),
        pytest.param(contract(max_tokens=100), False, contract(max_tokens=100), id="a narrower continuity"),
        pytest.param(contract("instant"), False, contract("instant"), id="instant"),
        pytest.param(None, True, contract("session"), id="a tool"),
        pytest.param(contract(), True, contract("session"), id="a tool that asks for more"),
    ],
)
def test_a_new_device_is_limited_if_it_is_a_tool_or_was_given_less_than_continuity(asked, tool, widest):
    assert contracts.widest_for_new_device(asked, tool) == widest
