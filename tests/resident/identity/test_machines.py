"""A laptop that reaches the resident on a server."""

import json
import random
import re
import shutil
import ssl
import threading
from contextlib import closing
from http.client import HTTPSConnection

import pytest

import samestream
from samestream.client.transports import RemoteTransport
from samestream.core.identity.handshake import tls_address
from support import other_agents
from support.http_caller import Caller
from support.life import Life, dumped, wait_for
from support.machines import join
from support.mcp_client import drive
from support.standin import Answer
from support.tcp_relay import Relay, certificate, free_port
from support.terminal import ENTER, Terminal
from support.world import World


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def server(life, model, port):
    return life.configure(model, top=f"[server]\nport = {port}\ntls = true")


@pytest.fixture
def laptop(tmp_path):
    return Life(tmp_path / "laptop")


def test_a_thought_begun_on_the_server_goes_on_from_the_laptop_over_tls(server, laptop, model, port, tmp_path):
    server.say("My sister is Ottoline.")
    with Relay(port) as wire:
        words = server.run("pair", "--name", "my laptop").split()
        laptop.run("join", wire.address, *words[3].upper().split("-"))
        (tmp_path / "a.txt").write_text("wombat99")
        said = laptop.json("say", "Who is she?", "--attach", str(tmp_path / "a.txt"))
        assert "Ottoline" in dumped(model.requests[-1])
        assert "wombat99" in dumped(model.requests[-1])
        assert said["receipt"]["persona_id"] == server.json("status")["persona_id"]
        assert words[:2] == [
            "samestream",
            "join",
        ]
        assert "Ottoline" in laptop.run("log")
        assert "passed the handshake" in laptop.run("doctor")
        server.kill()
        assert "samestream start" in laptop.fails("say", "Hello?")
        server.run("start")
        with Terminal(laptop) as terminal:
            terminal.see("Who is she?")
            terminal.see("bench")
            terminal.type("And quokka77?", ENTER)
            terminal.see("Noted.", 3)
        assert len(wire.seen) > 5000
        assert not [word for word in (b"Ottoline", b"/v1/", b"Bearer") if word in wire.seen]
    assert [each["name"] for each in server.lines("devices")] == ["local", "my laptop"]
    assert all("run this there" in laptop.fails(command) for command in ("start", "verify", "stop"))
    assert sorted(path.name for path in laptop.path.rglob("*")) == ["device", "device.key", "pin.json", "remote"]
    assert server.files_holding(words[3][-9:]) == []


def test_a_code_is_good_once_for_ten_minutes_and_for_its_own_persona(server, laptop, life, model, tmp_path):
    world = World(server)
    second = Life(tmp_path / "second")
    given = join(server, laptop)
    assert "wrong, used or too old" in second.fails("join", given["address"], given["code"])
    given = server.json("pair")
    assert "not the persona" in second.fails("join", given["address"], "aaaa" + given["code"][4:])
    assert "no code" in second.fails("join", given["address"], "1234", status=2)
    assert "no address" in second.fails("join", "http://nowhere", given["code"], status=2)
    assert "persona of its own" in server.fails("join", given["address"], given["code"])
    world.wait(601)
    assert "too old" in laptop.fails("join", given["address"], given["code"])
    assert laptop.say("Still.").text == "Noted."
    assert not (second.path / "device" / "remote").exists()
    life.configure(model).run("stop")
    assert "[server]" in life.fails("pair")


@pytest.mark.sqlite_only
def test_an_impostor_and_one_who_stands_between_get_nothing(server, laptop, model, port, tmp_path):
    elsewhere = free_port()
    other = Life(tmp_path / "other").configure(model, top=f"[server]\nport = {elsewhere}\ntls = true")
    with Relay(port) as wire:
        join(server, laptop, address=wire.address)
        with laptop.connect() as line:
            before = line._connection.finder.session
            wire.ending = certificate(tmp_path / "between.pem")
            wire.again = True
            wire.seen = b""
            with pytest.raises(samestream.HandshakeError, match="someone stands between"):
                line.say("wombat99")
            line._connection.finder.session = before  # as another thread may still have it
            assert line._connection.notices() == []
            assert before.token.encode() not in wire.seen
        assert b"/v1/hello" in wire.seen
        assert b"wombat99" not in wire.seen
        assert b"/v1/handshake" not in wire.seen
        other.run("start")
        wire.ending = None
        wire.again = False
        wire.target = elsewhere
        try:
            assert "not the persona that this device knows" in laptop.fails("say", "wombat99")
        finally:
            other.end()
    assert not model.requests


def test_a_replayed_handshake_and_the_homes_own_code_are_refused_from_outside(server, port):
    server.run("start")
    caller = Caller(server)
    caller.address["url"] = tls_address(ssl.PEM_cert_to_DER_cert(ssl.get_server_certificate(("127.0.0.1", port))))
    caller.dial = lambda: HTTPSConnection("127.0.0.1", port, context=ssl._create_unverified_context())
    assert caller.call("POST", "/v1/handshake", caller.proof())[1]["code"] == "handshake.unpaired"
    proof = caller.proof(code=server.json("pair")["code"].replace("-", "")[16:])
    assert caller.call("POST", "/v1/handshake", proof)[0] == 200
    assert "challenge is unknown, used" in caller.call("POST", "/v1/handshake", proof)[1]["message"]
    assert caller.raw("GET", "/v1/entries")[0] == 401


@pytest.mark.parametrize(("when", "word"), [("before", "gone back"), ("after", "gone back"), ("grown", "forked")])
@pytest.mark.sqlite_only
def test_a_server_that_was_rolled_back_whole_is_refused(server, laptop, tmp_path, when, word):
    if when == "before":
        server.say("One.")
    else:
        join(server, laptop)
    server.run("stop")
    shutil.copytree(server.path, tmp_path / "copy")
    if when == "before":
        join(server, laptop)
    else:
        server.run("start")
    laptop.say("Two.", "Three.")
    server.run("stop")
    server.roll_back_to(tmp_path / "copy")
    if when == "grown":
        server.say(*["Elsewhere."] * 5)
    else:
        server.run("start")
    assert word in laptop.fails("say", "wombat99")
    assert not server.files_holding("wombat99")
    join(server, laptop)
    assert laptop.say("Four.").text == "Noted."


def test_a_limited_device_keeps_to_its_contract_and_sees_nothing_else(server, laptop, model):
    server.say("My locker code is zq7741xk.")
    server.write("workspace/a.txt", "a")
    model.script(
        Answer("[a](workspace/a.txt)"), Answer(calls=[("write", {"path": "silt/x.md", "text": "Keep wombat99."})])
    )
    owners = server.json("say", "Send it.")["files"][0]["seq"]
    join(server, laptop, "--trust", "session")
    server.say("Keep wombat99.")
    server.kill()
    server.run("start")
    model.script(Answer("[a](workspace/a.txt)"))
    before = len(model.requests)
    done = laptop.attempt("say", "What is my code?", "--json")
    assert "zq7741xk" not in dumped(model.requests[before:])
    assert done.stderr.count("\n") == 1
    assert laptop.run("save", str(json.loads(done.stdout)["files"][0]["seq"]), "-") == "a"
    assert server.entries("message")[-1]["actor"] == "owner"
    assert "not a file" in laptop.fails("save", str(owners))
    wider = [f"say Hi --trust {each}" for each in ("continuity", laptop.contract(scope="session", max_tokens=4001))]
    for command in (
        *wider,
        "log",
        "context",
        "memory",
        "pair",
        "devices",
        "trust renew",
        "trust set session",
        "erase 9",
    ):
        assert "paired for up to session" in laptop.fails(*command.split()), command
    assert laptop.json("status")["trust"] is None
    assert [each["widest"] for each in server.lines("devices")][1] == "session"
    with Terminal(laptop) as terminal:
        terminal.see("session")
        terminal.type("/trust set instant", ENTER)
        terminal.see("Now: instant")
        terminal.type("quokka77", ENTER)
        terminal.see("Noted.")
        terminal.type("wrap up", ENTER)
        terminal.see("erased")
        assert "zq7741xk" not in terminal.text
    assert server.files_holding("quokka77") == []


def test_a_request_that_was_begun_before_the_revocation_is_refused(life):
    life.run("start")
    caller = Caller(life).shake()
    body = json.dumps({"query": "wombat99"}).encode()
    with closing(caller.dial()) as http:
        http.request(
            "POST", "/v1/recall", body[:1], {"Authorization": f"Bearer {caller.token}", "Content-Length": len(body)}
        )
        life.run("devices", "revoke", str(life.lines("devices")[-1]["seq"]))
        life.say("wombat99")
        http.send(body[1:])
        assert json.loads(http.getresponse().read())["code"] == "handshake.revoked"


def test_what_a_revoked_device_has_sent_or_opened_comes_to_nothing(server, laptop, model):
    join(server, laptop)
    laptop.connect("session").say("Mine.")
    server.kill()
    server.run("start")
    model.script(Answer("So far", hold=threading.Event()))
    for text in ("One.", "Two."):
        laptop.connect()._connection.send(text)
    wait_for(lambda: len(model.requests) == 2)
    server.run("devices", "revoke", str(server.lines("devices")[-1]["seq"]))
    assert server.say("Three.").text == "Noted."
    assert server.texts("failure") == ["closed"] * 2
    assert not re.search(r"One\.|Two\.|So far", dumped(model.requests[2:]))
    assert not server.json("trust")["others"]


def test_a_limited_device_cannot_use_up_the_owners_visits(server, laptop):
    join(server, laptop, "--trust", "instant")
    with pytest.raises(samestream.SamestreamError, match="100 visits"):
        for _ in range(101):
            laptop.connect()
    assert server.say("Hello.", trust="session").text == "Noted."


def test_revoking_a_device_ends_its_lines_and_those_of_all_that_it_invited(server, laptop, model, tmp_path, meanwhile):
    join(server, laptop)
    third = Life(tmp_path / "third")
    join(laptop, third)
    local, seq, _ = (each["seq"] for each in server.lines("devices"))
    assert "cannot be revoked from here" in laptop.fails("devices", "revoke", str(local))
    unused = laptop.json("pair")
    model.script(Answer("So far", hold=threading.Event()))
    turn = meanwhile(laptop.say, "Go on.", trust="session")
    wait_for(lambda: model.requests)
    server.run("devices", "revoke", str(seq))
    with pytest.raises(samestream.HandshakeError, match="revoked this device"):
        turn.result(30)
    assert "revoked" in third.fails("status")
    assert "too old" in third.fails("join", unused["address"], unused["code"])
    assert server.say("Mine.").text == "Noted."


@pytest.fixture
def proxy(life, laptop, model, port, tmp_path):
    with Relay(port, certificate(tmp_path / "proxy.pem")) as proxy:
        life.configure(model, top=f'[server]\nport = {port}\nproxy = "https://{proxy.address}/"')
        given = life.json("pair")
        assert "self-signed" in laptop.fails("join", given["address"], given["code"]).replace("f s", "f-s")
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("SSL_CERT_FILE", str(proxy.ending))
            laptop.run("join", given["address"], given["code"])
            yield proxy


def test_through_a_proxy_a_line_that_drops_loses_and_doubles_nothing(proxy, life, laptop, model):
    chance = random.Random(0)
    cuts = []

    def cut(asked, _):
        return (
            b"/v1/messages" in asked and len(cuts) < 2 * sent + 2 and chance.random() < 0.5 and not cuts.append(asked)
        )

    proxy.cuts = cut
    with laptop.connect() as line:
        for sent in range(8):
            model.script(Answer(f"Re {sent}"))
            assert line.say(f"m{sent}").text == f"Re {sent}"
    assert {asked[:4] for asked in cuts} == {b"POST", b"GET "}
    assert life.texts("message") == [f"m{n}" for n in range(8)]
    assert len(model.requests) == 8
    proxy.cuts = lambda asked, _: b"/v1/trust/renew" in asked
    assert "may or may not have been done" in laptop.fails("trust", "renew")
    assert len(life.entries("renewal")) == 1


def test_a_slow_turn_has_a_pulse_and_a_line_without_one_is_dialled_again(
    proxy, life, laptop, model, meanwhile, monkeypatch
):
    life.write(
        "hurried.py",
        "from samestream.server import serve, turn_streams\nturn_streams.KEEP_ALIVE_SECONDS = 0.1\nserve.main()",
    )
    life.serve_with(str(life.path / "hurried.py"))
    monkeypatch.setattr(RemoteTransport, "max_silence_seconds", 1)
    hold = threading.Event()
    model.script(Answer("Slowly.", hold=hold))
    turn = meanwhile(laptop.say, "Hello.")
    wait_for(lambda: proxy.seen.count(b":\n\n") > 2)
    dialled = proxy.seen.count(b"/events")
    proxy.swallows = lambda asked: b"/events" in asked
    wait_for(lambda: proxy.seen.count(b"/events") > dialled)
    proxy.swallows = lambda asked: False
    hold.set()
    assert turn.result(60).text == "Slowly."
    assert len(model.requests) == 1


def test_a_turn_is_followed_through_a_restart_of_the_server(server, laptop, model, meanwhile):
    join(server, laptop)
    model.script(Answer("So far", hold=threading.Event()))
    turn = meanwhile(laptop.say, "Hello.", trust="session")
    wait_for(lambda: model.requests)
    server.kill()
    server.run("start")
    assert turn.result(60).text == "Noted."
    assert server.texts("message") == ["Hello."]


def test_a_coding_tool_on_the_laptop_is_a_limited_device_of_its_own(server, laptop):
    join(server, laptop)
    assert drive(laptop, ("say", {"text": "Hello."}))[0]["reply"] == "Noted."
    assert [(each["name"], each["widest"]) for each in server.lines("devices")][2:] == [("mcp", "session")]
    assert server.entries("message")[0]["actor"] == "tool"


def test_an_import_from_the_laptop_brings_history_and_jobs_and_can_be_undone(server, laptop, model, tmp_path):
    join(server, laptop)
    source = str(other_agents.hermes(tmp_path / "old", model.url))
    assert "own machine: soul.md, user.md" in laptop.run("import", source, "--yes", "--secrets")
    assert "tractor" in server.run("recall", "tractor")
    assert {job["state"] for job in server.lines("jobs")} == {"paused"}
    assert not server.notes()
    assert not server.files_holding(other_agents.MODEL_KEY)
    assert {path.name for path in laptop.path.rglob("*") if path.is_file()} == {"device.key", "pin.json", "remote"}
    laptop.run("import", "--undo", "--yes")
    assert not server.lines("jobs")
    assert not server.files_holding("tractor")
