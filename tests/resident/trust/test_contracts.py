"""What a contract allows, how it is read, and which one a line is under."""

import pytest

from samestream.core.trust import visits
from support.actions import DAY
from support.http_caller import Caller
from support.life import dumped
from support.paths import DOCS
from support.standin import Answer
from support.state_diagrams import diagram
from support.terminal import CTRL_D, ENTER, Terminal
from support.visits import SECRET, closed
from support.world import World


@pytest.mark.parametrize(
    ("trust", "reached"),
    [
        ("instant", ""),
        ("session", "Ada bees.md swarmed pond"),
        ("continuity", "Ada bees.md swarmed pond gout zq7741xk"),
        ({"scope": "session", "max_tokens": 0}, "Ada"),
        ({"scope": "session", "permissions": {"recall_past_projects": False}}, ""),
        ({"scope": "continuity", "permissions": {"recall_private_notes": False}}, "Ada bees.md swarmed pond zq7741xk"),
    ],
    ids=str,
)
@pytest.mark.parametrize("tools", [True, False])
def test_a_contract_binds_every_way_to_the_past(past, model, trust, reached, tools):
    past.configure(model, tools=tools)
    paths = ["user.md", "silt", "silt/private/health.md", "workspace/plan", f"#{past.entries('message')[0]['seq']}"]
    calls = [("recall", {"query": q, "around": 2}) for q in ("bees", "locker", "health")]
    if tools:
        model.script(Answer(calls=calls), Answer(calls=[("read", {"path": path}) for path in paths]))
    model.requests.clear()
    with past.connect(trust if isinstance(trust, str) else past.contract(**trust)) as line:
        for topic in ("bees", "locker code", "health"):
            line.say(f"What of my {topic}?")
    every = "Ada bees.md swarmed pond gout zq7741xk" if tools else "Ada swarmed gout zq7741xk"
    assert [word for word in every.split() if word in dumped(model.requests)] == [
        word for word in every.split() if word in reached.split()
    ]
    assert not model.refused
    assert "plain-spoken" in dumped(model.requests[0])


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("trust_contract: {scope: session, ttl: 5}", "trust_contract.ttl: There is no such key"),
        ("trust_contract: {scope: session, permissions: {recall_all: true}}", "permissions.recall_all"),
        ("trust_contract: {scope: session, ttl_minutes: -5}", "ttl_minutes: Use a number > 0"),
        ("trust_contract: {scope: session, ttl_minutes: .nan}", "ttl_minutes"),
        ("trust_contract: {scope: session, max_tokens: }", "max_tokens"),
        ("trust_contract: {scope: session, permissions: {recall_private_notes: true}}", "recall_private_notes: the"),
        ("trust_contract: {scope: instant, permissions: {emit_snapshots: true}}", "emit_snapshots: the scope instant"),
        ("trust_contract: {scope: instant, max_tokens: 10}", "max_tokens: the scope instant"),
        ("trust_contract: {scope: instant, Scope: continuity}", "scope: This key is there twice"),
        ("trust_contract: {scope: session, model: none}", "no such model"),
        ("trust_contract: {scope: session, permissions: [a]}", "permissions: Put its keys"),
        ("trust_contract: {ttl_minutes: 5}", "scope: Use one of"),
        ("trust_contract: {scope: session}\nlocal_only: true", "local_only: There is no such key"),
        ("scope: session", "must begin with"),
        ("", "must begin with"),
        ('trust_contract: {scope: session, manner: "C:\\Ufeedface"}', "not valid YAML"),
        ("trust_contract:\n\tscope: session", "line 2"),
        ("a: &a [1]\ntrust_contract: *a", "Aliases"),
        ("trust_contract: !!python/object/apply:os.getcwd []", "must begin with"),
        ("trust_contract: {scope: session, ttl_minutes: 1:30}", "ttl_minutes: Use a number"),
        ("trust_contract: {scope: session, local_only: !!bool x}", "local_only: Use true or false"),
        ("[" * 5000, "over 50 of these"),
        ("- " * 5000, "not valid YAML"),
        ("#" * 20_000, "over 16,000 bytes"),
        ("trust_contract: {scope: session}".encode("utf-16"), "not UTF-8"),
    ],
    ids=lambda value: repr(value)[:50],
)
def test_a_bad_contract_is_refused_by_name(life, model, text, named):
    life.write("c.yaml", text)
    done = life.attempt("say", "hello", "--trust", str(life.path / "c.yaml"))
    assert done.returncode
    assert named in done.stderr
    assert not model.requests


def test_a_contract_is_read_as_people_write_it(life):
    text = "\n# mine\nTrust_Contract:\n  Scope: Session\n\n  ttl_minutes: 0.5\n"
    text += "  max_tokens: 0450\n  permissions:\n    emit_snapshots: No\n"
    life.write("c.yaml", "\ufeff" + text.replace("\n", "\r\n"))
    found = life.json("trust", "set", str(life.path / "c.yaml"))
    assert found["scope"] == "session"
    assert found["max_tokens"] == 450
    assert found["permissions"]["emit_snapshots"] is False
    assert 0 < found["seconds_left"] <= 30
    assert "time_left" in life.run("trust", "show")


@pytest.mark.parametrize(
    "top",
    [
        '[trust]\ndefault = "gone.yaml"',
        '[trust]\ndefault = "sesion"',
        '[trust]\ndefalt = "instant"',
        "[trust]\ndefault = instant",
    ],
)
def test_an_unreadable_default_never_falls_back_to_a_wider_contract(past, model, top):
    past.configure(model, top=top)
    assert past.attempt("say", "hello").returncode
    assert len(model.requests) == 1
    assert past.attempt("doctor").returncode == 1
    assert SECRET in past.run("log")
    assert past.json("status")["pid"]
    past.contract("mine.yaml", scope="session")
    past.configure(model, top='[trust]\ndefault = "mine.yaml"')
    past.say("hello")
    assert "zq7741xk" not in dumped(model.requests[-1])
    assert closed(past) == ["replaced"]


def test_the_server_checks_a_contract_too(life):
    life.run("start")
    allowed = dict.fromkeys(("recall_past_projects", "recall_private_notes", "emit_snapshots", "change_persona"), True)
    contract = {"scope": "instant", "ttl_minutes": 5, "max_tokens": 0, "permissions": allowed}
    assert Caller(life).shake().call("POST", "/v1/trust", {"contract": contract})[1]["code"] == "contract.excess"
    caller = Caller(life)
    assert caller.call("POST", "/v1/handshake", caller.proof() | {"lane": 1})[0] == 404


def test_in_the_chat_trust_moves_that_line_alone_and_the_status_line_counts_down(past, model):
    with Terminal(past) as terminal:
        terminal.see("continuity 7d left")
        terminal.type("/trust set session", ENTER)
        terminal.see("session 3h left · bench")
        terminal.type("In the chat.", ENTER)
        terminal.see("Noted.", 2)
        terminal.type("/context", ENTER)
        terminal.see("── user\nIn the chat.")
        assert past.json("trust")["scope"] == "continuity"
        assert "zq7741xk" not in dumped(model.requests[-1])
        terminal.type("/trust revoke", ENTER)
        terminal.see("· revoked")
        terminal.type(f"/trust set {past.contract(scope='instant', ttl_minutes=0.03)}", ENTER)
        terminal.see("time is up")
        terminal.see("instant (ended)")
        terminal.type("/trust set continuity", ENTER)
        terminal.see("continuity 7d left · bench")
        terminal.type(CTRL_D)
        assert terminal.status() == 0
    assert closed(past) == ["revoked", "time"]
    assert not past.json("trust")["revoked"]


def test_the_docs_show_the_table_of_states_and_a_contract_that_is_valid(life, model):
    page = (DOCS / "trust.md").read_text()
    assert diagram(visits.TRANSITIONS) in page
    life.configure_several(small=(model, {})).write("c.yaml", page.split("```yaml")[1].split("```")[0])
    assert life.json("trust", "set", str(life.path / "c.yaml"))["tokens_left"] == 200_000


def test_a_contract_that_was_lost_to_damage_does_not_give_way_to_a_wider_one(past, model):
    visit = past.json("trust", "set", "instant")["visit"]
    past.run("stop")
    past.sql("DELETE FROM bodies WHERE seq = ?", visit)
    past.run("recover", "--ledger-only", "--yes")
    assert "revoked" in " ".join(map(str, past.say("Hello.").notices))
    assert "Ada" not in dumped(model.requests[-1])


def test_a_contract_that_was_set_outlasts_the_default_and_a_phrase_does_not_end_a_hold(past, model):
    past.configure(model, top='[trust]\ndefault = "session"')
    past.run("trust", "set", "session")
    past.configure(model, top='[trust]\nrenew = "ask"')
    assert past.json("trust")["scope"] == "session"
    assert past.json("trust", "set", "default")["scope"] == "continuity"
    World(past).wait(8 * DAY)
    past.fails("say", "Held.")
    done = past.attempt("say", "wrap up")
    assert done.stdout == "We'll stop here.\n"
    assert "is held" in past.fails("say", "Again.")


def test_a_chat_says_so_before_it_sends_under_a_contract_that_has_changed(life, model):
    life.run("trust", "set", "instant")
    with Terminal(life) as terminal:
        terminal.see("instant 5m left")
        life.run("trust", "set", "continuity")
        terminal.type("Off the record.", ENTER)
        terminal.see("Nothing was sent")
        assert not life.entries("message")
        terminal.type(ENTER)
        terminal.see("Noted.")
