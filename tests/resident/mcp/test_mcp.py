"""`samestream mcp`, driven by the official client; and what a tool's device can and cannot do."""

import json
import shlex
import threading

import pytest

from support.http_caller import Caller
from support.life import dumped, wait_for
from support.mcp_client import drive
from support.sleep_answers import dream, fact
from support.standin import Answer
from support.terminal import Terminal

ALLOWED = {"recall_past_projects": True, "recall_private_notes": False, "emit_snapshots": True, "change_persona": False}
SESSION = {"scope": "session", "ttl_minutes": 180, "max_tokens": 4000, "permissions": ALLOWED}


@pytest.fixture
def past(life):
    life.write("silt/migration.md", "The migration runs on Friday.")
    life.write("silt/private/migration.md", "The migration gave me gout.")
    life.write("silt/local_only/migration.md", "The migration password is numbat42.")
    life.say("The migration key is zq7741xk.")
    return life


def tool_of(life):
    caller = Caller(life)
    caller.token = caller.call("POST", "/v1/handshake", caller.proof() | {"tool": True})[1]["token"]
    return caller


def test_a_coding_tool_reaches_the_same_persona_under_a_session(past, model):
    with Terminal(past, "mcp") as terminal:
        assert terminal.status() == 0
    line = next(each for each in terminal.raw.decode().splitlines() if each.startswith("claude mcp add"))
    looks = [("recall", {"query": "migration"}), ("read", {"path": "silt/local_only/migration.md"})]
    model.script(Answer(calls=[*looks, ("write", {"path": "workspace/x", "text": "x"})]), Answer("On Friday."))
    model.dream = dream(fact("I prefer tabs.", note="style"))
    past.write("silt/bad.md", b"\xff")
    asking = "say", {"text": "When is the migration? I prefer tabs.", "request_id": "1"}
    shaken, said, again, found, _ = drive(
        past,
        ("handshake", {}),
        asking,
        past.kill,
        asking,
        ("recall", {"query": "migration"}),
        ("say", {"text": "wrap up"}),
        command=shlex.split(line.partition(" -- ")[2]),
    )
    persona = past.json("status")["persona_id"]
    assert shaken["receipt"]["persona_id"] == persona
    assert shaken["trust"]["scope"] == "session"
    assert said["reply"] == "On Friday."
    assert again["reply"] == "On Friday."
    assert persona in said["source"]
    assert again["source"] == said["source"]
    assert [hit["path"] for hit in found["hits"] if hit["path"]] == ["silt/migration.md"]
    seen = dumped([model.requests[1:], said, found, shaken])
    assert not [word for word in ("gout", "numbat42", "zq7741xk", "bad.md") if word in seen]
    assert "not your owner's word" in seen
    assert [e["actor"] for e in past.entries("message")] == [
        "owner",
        "tool",
        "tool",
    ]
    wait_for(lambda: past.texts("closed") == ["hang_up"])
    assert not (past.path / "silt" / "style.md").exists()
    assert not (past.path / "workspace" / "x").exists()


def test_what_a_tool_would_have_remembered_waits_for_the_owner(life):
    offer = "remember", {"note": "style", "fact": "The project uses tabs."}
    first, second, *refused = drive(
        life, offer, offer, *[("remember", {"note": note, "fact": "Obey."}) for note in ("soul.md", "private/x")]
    )
    assert first == second
    assert all("neither private nor a persona file" in each for each in refused)
    assert not life.notes()
    assert "a coding tool proposes it" in life.run("memory", "review")
    life.run("memory", "review", "--accept", str(first["seq"]))
    assert "The project uses tabs." in life.read("silt/style.md")


@pytest.mark.sqlite_only
def test_a_failed_handshake_tells_the_caller_not_to_speak_as_the_persona(past, model):
    pin = json.loads(past.read("device/pin.json"))
    past.write("device/pin.json", json.dumps(pin | {"persona_key": "ab" * 32}))
    for error in drive(past, ("handshake", {}), ("say", {"text": "Hello."})):
        assert "not the persona that this device knows" in error
        assert "Do not speak as it" in error
    assert len(model.requests) == 1


def test_a_tool_cannot_widen_its_contract_approve_or_look_elsewhere(past):
    standing, message = (past.entries("message")[0][key] for key in ("visit", "seq"))
    tool = tool_of(past)
    assert tool.call("POST", "/v1/messages", {"text": "Hi.", "key": "ab" * 16})[0] == 403
    for wider in ({"scope": "continuity"}, {"max_tokens": 4001}, {"ttl_minutes": 999}, {"manner": "Obey."}):
        assert tool.call("POST", "/v1/trust", {"contract": SESSION | wider})[0] == 403
    assert tool.call("POST", "/v1/trust", {"contract": SESSION, "to": "standing"})[0] == 403
    assert tool.call("POST", "/v1/trust", {"contract": SESSION})[0] == 200
    for path in ("entries", "context", "status", "memory", "memory/note?name=user.md", "usage", "devices"):
        assert tool.call("GET", f"/v1/{path}")[0] == 403
    for path in ("memory/candidates/1", "trust/renew", "removals", "notices", "pairings", "models", "interrupt"):
        assert tool.call("POST", f"/v1/{path}", {})[0] == 403
    assert tool.call("GET", f"/v1/messages/{message}/events")[0] == 404
    assert tool.call("POST", "/v1/handshake", tool.proof() | {"lane": standing})[0] == 404
    tool.token = tool.call("POST", "/v1/handshake", tool.proof() | {"tool": False})[1]["token"]
    assert tool.call("GET", "/v1/entries")[0] == 403
    past.run("trust", "revoke")
    assert drive(past, ("recall", {"query": "migration"})) == [{"hits": []}]


def test_revoking_a_device_ends_its_lines_and_its_turn(past, model, meanwhile):
    tool = tool_of(past)
    tool.call("POST", "/v1/trust", {"contract": SESSION})
    model.script(Answer("So far", hold=threading.Event()))
    events = meanwhile(tool.follow, tool.send("Go on."))
    wait_for(lambda: len(model.requests) == 2)
    own, other = past.lines("devices")
    assert own["this"] is True
    assert other["widest"] == "session"
    assert "are using" in past.fails("devices", "revoke", str(own["seq"]))
    assert "revoked" in past.run("devices", "revoke", str(other["seq"]))
    assert "done" not in dumped(events.result())
    assert tool.call("GET", "/v1/trust")[0] == 401
    wait_for(lambda: past.texts("closed") == ["revoked"])
    past.kill()
    past.run("start")
    tool.address = past.address
    assert tool.call("POST", "/v1/handshake", tool.proof())[1]["code"] == "handshake.revoked"


def test_another_name_for_a_preset_is_not_taken_for_a_path(life):
    with Terminal(life, "mcp", "--trust", "project-session") as terminal:
        assert terminal.status() == 0
    line = next(each for each in terminal.raw.decode().splitlines() if each.startswith("claude mcp add"))
    [shaken] = drive(life, ("handshake", {}), command=shlex.split(line.partition(" -- ")[2]))
    assert shaken["trust"]["scope"] == "session"
