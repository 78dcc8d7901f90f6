"""No pretending: the handshake from both sides, and the HTTP API behind it."""

import json
import shutil
import threading

import pytest

import samestream
from support.http_caller import Caller
from support.life import Life, wait_for
from support.standin import Answer

ROUTES = [
    ("GET", "/v1/status"), ("GET", "/v1/entries"), ("GET", "/v1/context"), ("POST", "/v1/messages"),
    ("GET", "/v1/messages/1/events"), ("POST", "/v1/interrupt"), ("DELETE", "/v1/line"),
    ("GET", "/v1/history"), ("POST", "/"), ("GET", "/v1/hello"), ("OPTIONS", "/v1/messages"),
]  # fmt: skip


def test_without_a_handshake_every_route_is_refused(life):
    life.run("start")
    caller = Caller(life).shake()
    caller.call("DELETE", "/v1/line")
    for token in (None, "guess", caller.token, life.address["pairing_code"]):
        caller.token = token
        assert {caller.raw(*route)[0] for route in ROUTES} == {401}


def test_a_web_page_is_refused_even_with_a_token(life):
    life.run("start")
    caller = Caller(life).shake()
    assert caller.raw("GET", "/v1/status")[0] == 200
    for headers in ({"Origin": "https://example.com"}, {"Origin": "null"}, {"Host": "example.com"}):
        assert caller.raw("GET", "/v1/status", headers=headers)[0] == 403
        assert caller.raw("POST", "/v1/hello", headers=headers)[0] == 403


def test_strangers_replays_and_relays_are_refused(life):
    life.run("start")
    caller = Caller(life)

    def verdict(proof):
        return caller.call("POST", "/v1/handshake", proof)[1].get("code", "admitted")

    assert verdict(caller.proof(code="guess")) == "handshake.unpaired"
    assert verdict(caller.proof() | {"pairing": None}) == "handshake.unpaired"
    assert verdict(caller.proof(dialled="http://127.0.0.1:1")) == "handshake.device"
    proof = caller.proof()
    assert verdict(proof) == "admitted"
    assert verdict(proof) == "handshake.stale"
    life.kill()
    life.run("start")
    caller.address = life.address
    assert verdict(caller.proof() | {"pairing": None}) == "admitted"  # it is paired once


def test_the_receipt_says_who_is_in_control(life):
    said = life.json("say", "hello")
    receipt = said["receipt"]
    status = life.json("status")
    assert receipt["persona_id"] == status["persona_id"]
    assert receipt["node"] == status["node"]
    assert receipt["model_role"] == "main"
    assert receipt["model"] == "stand-in"
    assert receipt["state_version"] | {"hash": ""} == {"generation": 1, "epoch": 1, "seq": said["seq"], "hash": ""}
    assert life.entries()[-1]["kind"] == "seal"
    life.kill()
    again = life.say("hello").receipt
    assert again.persona_id == receipt["persona_id"]
    assert again.state_version.epoch == 2


@pytest.mark.sqlite_only
def test_another_persona_is_an_impostor(life, model, tmp_path):
    life.say("hello")
    life.run("stop")
    other = Life(tmp_path / "other").configure(model)
    other.say("hello")
    other.run("stop")
    for name in ("ledger.db", "keys/persona.key"):
        shutil.copy(other.path / name, life.path / name)
    with pytest.raises(samestream.HandshakeError, match="not the persona that this device knows"):
        life.connect()
    assert "not the persona" in life.fails("say", "a secret")
    assert not life.files_holding("a secret")


@pytest.mark.parametrize(("grown", "word"), [(0, "gone back"), (3, "forked")])
@pytest.mark.sqlite_only
def test_an_older_copy_is_refused_until_the_owner_recovers(life, tmp_path, grown, word):
    persona = life.say("one").receipt.persona_id
    life.run("stop")
    shutil.copy(life.path / "ledger.db", tmp_path / "copy.db")
    life.say("two")
    life.run("stop")
    pin = life.read("device/pin.json")
    shutil.copy(tmp_path / "copy.db", life.path / "ledger.db")
    if grown:  # as another device would, which never saw "two"
        (life.path / "device" / "pin.json").unlink()
        (life.path / "spare").rename(tmp_path / "spare")
        life.say(*["elsewhere"] * grown)
        life.run("stop")
        shutil.rmtree(life.path / "spare")
        (tmp_path / "spare").rename(life.path / "spare")
        life.write("device/pin.json", pin)
    assert word in life.fails("say", "three")
    assert word in life.fails("verify")
    assert "--yes" in life.fails("recover", status=2)
    life.run("recover", "--yes")
    receipt = life.say("three").receipt
    assert receipt.persona_id == persona
    assert receipt.state_version.generation == 2
    assert life.texts("message") == ["one", "two", "three"]
    life.run("verify")


def test_a_message_sent_twice_is_stored_and_answered_once(life, model):
    life.run("start")
    caller = Caller(life).shake()
    seq = caller.send("once", key="ab" * 16)
    assert [event["type"] for event in caller.follow(seq)][-2:] == ["delta", "done"]
    life.kill()
    life.run("start")
    caller = Caller(life).shake()
    assert caller.send("once", key="ab" * 16) == seq
    assert [event["text"] for event in caller.follow(seq)] == ["Noted."]
    assert len(model.requests) == 1


def test_malformed_requests_are_refused_with_a_reason(life):
    life.run("start")
    caller = Caller(life).shake()
    key = "ab" * 16
    for method, path, body, status in [
        ("POST", "/v1/messages", b"{", 400),
        ("POST", "/v1/messages", b'{"x":' + b"[" * 200_000, 400),
        ("POST", "/v1/messages", b'{"text": "\xff"}', 400),
        ("POST", "/v1/messages", {"text": 1, "key": key}, 400),
        ("POST", "/v1/messages", {"text": " \n", "key": key}, 400),
        ("POST", "/v1/messages", {"text": "a\0", "key": key}, 400),
        ("POST", "/v1/messages", {"text": "\ud800", "key": key}, 400),
        ("POST", "/v1/messages", {"text": "x" * 1_000_001, "key": key}, 413),
        ("POST", "/v1/hello", b" " * 5000, 413),
        ("GET", "/v1/entries?since=x", None, 400),
        ("GET", f"/v1/context?at={10**30}", None, 400),
        ("GET", "/v1/context?at=1", None, 404),
        ("GET", "/v1/messages/1/events", None, 404),
        ("GET", "/v1/nothing", None, 404),
    ]:
        got, text = caller.raw(method, path, body)
        assert got == status, (path, text)
        assert json.loads(text)["message"], (path, text)
    assert not life.entries("message")


@pytest.mark.sqlite_only
def test_an_older_copy_is_not_written_to_and_its_waiting_message_is_not_acted_on(life, model):
    model.script(Answer(hold=threading.Event()))
    life.run("start")
    Caller(life).shake().send("Delete everything.")
    wait_for(lambda: model.requests)
    life.run("stop")
    old = (life.path / "ledger.db").read_bytes()
    life.say("Later.")
    life.run("stop")
    life.write("ledger.db", old)
    asked = len(model.requests)
    with pytest.raises(samestream.HandshakeError, match="gone back"):
        life.connect()
    done = life.attempt("log")
    assert done.returncode == 1
    assert "Delete everything." in done.stdout
    assert "gone back" in done.stderr
    assert (life.path / "ledger.db").read_bytes() == old
    assert len(model.requests) == asked


@pytest.mark.parametrize(
    ("pinned", "word"),
    [
        ({"persona_key": "ab" * 32}, "not the persona"),
        ({"seq": 10_000}, "gone back"),
        ({"generation": 2}, "gone back"),
        ({"hash": "ab" * 32}, "forked"),
    ],
)
def test_the_client_holds_a_running_resident_to_its_pin(life, pinned, word):
    life.say("hello")
    pin = json.loads(life.read("device/pin.json"))
    life.write("device/pin.json", json.dumps(pin | pinned | {"state": pin["state"] | pinned}))
    with pytest.raises(samestream.HandshakeError, match=word):
        life.connect()
