"""A contract by a preset's name, or from a YAML file in which nothing is guessed."""

from pathlib import Path

import pytest

from samestream import SamestreamError
from samestream.core.entries import Contract, Permissions
from samestream.home.contract_files import load_contract, require_within_scope
from samestream.i18n import tell
from support.entry_builders import contract

SESSION = "trust_contract:\n  scope: session\n"
WHOLE = """\
trust_contract:
  scope: session              # the only key that is needed
  ttl_minutes: 45
  max_tokens: 3000
  permissions:
    recall_past_projects: true
    recall_private_notes: false
    emit_snapshots: false
    change_persona: false
  token_budget: 200000
  local_only: true
  model: small
  manner: No advice, please.
"""


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("contracts") / "terms.yaml"


def loaded(path, text):
    path.write_text(text, encoding="utf-8")
    return load_contract(path.name, path.parent)


def refusal(path, text):
    with pytest.raises(SamestreamError) as caught:
        loaded(path, text)
    return caught.value


@pytest.mark.parametrize(("name", "scope"), [("instant", "instant"), ("Project-Session", "session")])
def test_a_presets_name_needs_no_file(name, scope, path):
    assert load_contract(name, path.parent) == contract(scope)


def test_a_path_object_is_a_file_even_if_it_is_named_like_a_preset(tmp_path):
    (tmp_path / "continuity").write_text(SESSION)
    assert load_contract(Path("continuity"), tmp_path) == contract("session")


def test_a_tilde_stands_for_the_users_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "terms.yaml").write_text(SESSION)
    assert load_contract("~/terms.yaml", tmp_path / "elsewhere") == contract("session")


@pytest.mark.parametrize("given", ["forever", "", ".", "~\0"])
def test_a_name_that_is_neither_a_preset_nor_a_file_is_refused(given, path):
    with pytest.raises(SamestreamError) as caught:
        load_contract(given, path.parent)
    assert caught.value.code == "contract.unknown"


def test_a_file_may_have_16000_bytes_and_no_more(path):
    assert loaded(path, SESSION.ljust(16_000, "#")) == contract("session")
    assert refusal(path, SESSION.ljust(16_001, "#")).code == "contract.too_large"


def test_a_file_may_have_fifty_brackets(path):
    assert loaded(path, SESSION + "#" + "[{" * 25) == contract("session")


def test_a_file_can_set_every_term(path):
    permissions = Permissions(True, False, False, False)
    assert loaded(path, WHOLE) == Contract(
        "session", 45, 3000, permissions, 200_000, True, "small", "No advice, please."
    )


@pytest.mark.parametrize(
    ("line", "changes"),
    [
        ("", {}),
        ("ttl_minutes: 045", {"ttl_minutes": 45}),
        ("ttl_minutes: .5", {"ttl_minutes": 0.5}),
        ("ttl_minutes: 1e2", {"ttl_minutes": 100}),
        ("ttl_minutes: 527040", {"ttl_minutes": 527_040}),
        ("MAX_TOKENS: +0", {"max_tokens": 0}),
        ("local_only: Yes", {"local_only": True}),
        ("local_only: no", {}),
        ("model: '7'", {"model": "7"}),
        ("manner: 'no'", {"manner": "no"}),
        ("manner: off", {"manner": "off"}),
        ("manner: 请慢一点", {"manner": "请慢一点"}),
        (r'manner: "\ud83e\udda6"', {"manner": "🦦"}),
        ("permissions: {emit_snapshots: false}", {"emit_snapshots": False}),
    ],
    ids=str,
)
def test_what_a_file_leaves_out_is_as_in_the_preset_and_values_mean_what_they_seem_to(line, changes, path):
    assert loaded(path, f"{SESSION}  {line}") == contract("session", **changes)


@pytest.mark.parametrize(
    ("permissions", "private"),
    [
        ("{}", True),
        ("{recall_private_notes: false}", False),
        ("{recall_past_projects: false}", False),
        ("{recall_past_projects: false, recall_private_notes: true}", True),
    ],
)
def test_giving_up_the_past_gives_up_private_notes_unless_they_are_named(permissions, private, path):
    terms = loaded(path, f"trust_contract: {{scope: studio_continuity, permissions: {permissions}}}")
    assert terms.scope == "continuity"
    assert terms.permissions.recall_private_notes is private


@pytest.mark.parametrize(
    ("text", "key", "fix", "facts"),
    [
        ("", "trust_contract", "contract.top", {}),
        ("- session", "trust_contract", "contract.top", {}),
        ("scope: session", "trust_contract", "contract.top", {}),
        ("trust_contract: session", "trust_contract", "contract.top", {}),
        ("trust_contract: {}", "trust_contract.scope", "config.choice", {"choices": "instant, session, continuity"}),
        (SESSION + "  Scope: continuity", "scope", "contract.twice", {}),
        (SESSION + "  model: &name small\n  manner: *name", "*", "contract.alias", {}),
        (SESSION + "#" + "[{" * 25 + "[", "[ {", "contract.brackets", {"limit": 50}),
        (SESSION + "local_only: true", "local_only", "config.unknown", {"known": "trust_contract"}),
        (SESSION + "  ttl_minute: 5", "trust_contract.ttl_minute", "config.unknown", {"known": "ttl_minutes"}),
        (SESSION + "  ttl_minutes: 0", "trust_contract.ttl_minutes", "config.number", {"bounds": "> 0, <= 527040"}),
        (SESSION + "  ttl_minutes: '5'", "trust_contract.ttl_minutes", "config.number", {"bounds": "> 0, <= 527040"}),
        (SESSION + "  ttl_minutes: 1:30", "trust_contract.ttl_minutes", "config.number", {"bounds": "> 0, <= 527040"}),
        (SESSION + "  local_only:", "trust_contract.local_only", "config.boolean", {}),
        (SESSION + "  local_only: on", "trust_contract.local_only", "config.boolean", {}),
        (SESSION + "  model: null", "trust_contract.model", "config.text", {}),
        (SESSION + "  model: ~", "trust_contract.model", "config.text", {}),
        (SESSION + "  model: [small]", "trust_contract.model", "config.text", {}),
        (SESSION + "  permissions:", "trust_contract.permissions", "contract.table", {}),
        (
            SESSION + "  permissions: {emit_snapshots: 0}",
            "trust_contract.permissions.emit_snapshots",
            "config.boolean",
            {},
        ),
    ],
    ids=str,
)
def test_a_wrong_file_is_refused_with_the_key_and_the_fix(text, key, fix, facts, path):
    error = refusal(path, text)
    assert error.code == "contract.wrong"
    assert str(error) == tell("contract.wrong", path=path, key=key, fix=tell(fix, **facts))


@pytest.mark.parametrize(
    ("text", "line"),
    [
        pytest.param(SESSION + "\tmodel: small", 3, id="a tab"),
        pytest.param(SESSION + "---\n" + SESSION, 3, id="two documents"),
        pytest.param(SESSION + "\0", 1, id="a character that has no line"),
    ],
)
def test_a_file_that_is_not_yaml_is_refused_with_its_line(text, line, path):
    error = refusal(path, text)
    assert error.code == "contract.syntax"
    assert f"{path}, line {line}:" in str(error)


def test_a_file_cannot_widen_its_scope(path):
    error = refusal(path, SESSION + "  permissions: {change_persona: true}")
    assert error.code == "contract.excess"
    assert str(error) == tell("contract.excess", path=path, key="permissions.change_persona", scope="session")


def test_a_contract_from_elsewhere_cannot_widen_its_scope_either():
    with pytest.raises(SamestreamError) as caught:
        require_within_scope(contract("instant", max_tokens=1), "the request")
    assert str(caught.value) == tell("contract.excess", path="the request", key="max_tokens", scope="instant")
