"""The design's promises, each checked from outside. Crashes are in test_crashes.py."""

import os
import signal
import threading

import pytest

from support.http_caller import Caller
from support.life import KEY, dumped, extends, wait_for
from support.standin import Answer, Fault

APIS = ["openai", "responses", "anthropic", "ollama"]


def test_nothing_accepted_is_lost_by_a_kill_or_a_stop(life, model):
    for text, end in (("Water the fig.", life.kill), ("Feed the cat.", lambda: life.run("stop"))):
        model.script(Answer(hold=threading.Event()))
        caller = life.spawn("say", text)
        wait_for(lambda text=text: text in dumped(model.requests))
        caller.kill()
        caller.communicate()
        end()
        life.run("start")
        wait_for(lambda: not life.json("status")["waiting"])
    assert life.texts("message") == ["Water the fig.", "Feed the cat."]
    assert life.texts("reply") == ["Noted.", "Noted."]
    life.run("verify")


def test_history_is_never_rewritten(life, model):
    life.configure(model, window=2000)
    life.say("first " * 200)
    before = life.entries()
    life.say(*["later " * 200] * 6)
    life.kill()
    after = life.entries()
    assert [entry | {"standing": None} for entry in after[: len(before)]] == [e | {"standing": None} for e in before]
    assert next(entry for entry in after if entry["kind"] == "message")["standing"] == "asleep"
    assert "(asleep: the model sees a summary)" in life.run("log")


@pytest.mark.parametrize("api", APIS)
def test_the_model_never_knows_more_than_the_owner_can_see(life, model, api):
    life.configure(model, api, window=3000)
    model.script(Answer("Looking.", [("read", {"path": "soul.md"})], thinking="Hm."), Fault(500, "oops"))
    life.say("你好 " * 40)
    life.write("user.md", "Ada keeps bees.")
    life.say(*["word " * 400] * 4)
    model.dream = Fault(402, "no credit")
    life.say(*["word " * 400] * 4)
    wait_for(lambda: not life.json("status")["sleeping"])
    life.kill()
    assert life.entries("sleep")
    assert life.entries("drop")
    shown = [life.json("context", "--at", str(entry["seq"])) for entry in life.entries("model_request")]
    assert [context["request"] for context in shown] == model.requests
    assert all(context["exact"] for context in shown)
    assert life.json("context", "--at", str(life.entries("reply")[-1]["seq"])) in shown[-2:]
    assert life.json("context", "--at", str(life.entries("sleep")[0]["seq"]))["request"] == model.asides[0]
    assert not model.refused


@pytest.mark.parametrize("api", APIS)
def test_the_prefix_is_stable(life, model, api):
    life.configure(model, api)
    life.write("user.md", "# User")
    addition = ("write", {"path": "user.md", "text": "# User\nAda"})
    model.script(Answer("One.", thinking="a"), Answer(calls=[addition], thinking="b"))
    life.say("one", "two")
    life.write("soul.md", life.read("soul.md") + "I keep owls.")
    life.configure(model, api, top='timezone = "Asia/Shanghai"')
    life.kill()
    life.say("three", "four")
    assert len(model.requests) == 5
    assert not model.refused
    assert all(map(extends, model.requests[1:], model.requests))
    assert "CST)" in dumped(model.requests[-1])


def test_one_writer_a_paused_resident_is_refused_after_a_takeover(life, model):
    hold = threading.Event()
    model.script(Answer("From the old one.", hold=hold))
    caller = life.spawn("say", "Who answers?")
    wait_for(lambda: model.requests)
    old = life.address["pid"]
    os.kill(old, signal.SIGSTOP)
    try:
        (life.path / "run" / "lock").unlink()  # the one way to get past the system's lock
        life.run("start")
        wait_for(lambda: life.texts("reply"))
        hold.set()
        os.kill(old, signal.SIGCONT)
        out, err = caller.communicate(timeout=60)
    finally:
        os.kill(old, signal.SIGKILL)
    assert "taken over" in err or out == "Noted.\n"  # as the caller was following the old resident or the new
    assert life.texts("reply") == ["Noted."]
    life.run("verify")


def test_idle_is_free(life, model):
    resident = life.serve_until("after:recovery")
    vanished = Caller(life).shake()
    vanished.follow(vanished.send("hello"))
    assert life.json("status")["state"] == "COOPERATIVE_ACTIVE"
    resident.send_signal(signal.SIGUSR1)
    wait_for(lambda: life.json("status")["state"] == "ONLINE_IDLE")  # the quiet line has lapsed
    wait_for(lambda: life.entries("settle"))  # the one request that the last talk leads to
    seq = life.json("status")["seq"]
    for _ in range(24):
        resident.send_signal(signal.SIGUSR1)
        wait_for(lambda: vanished.raw("GET", "/v1/status")[0] == 401)
    for command in ("log", "context", "verify", "doctor", "start"):
        life.run(command)
    status = life.json("status")
    assert status["seq"] == seq
    assert status["pid"] == resident.pid
    assert len(model.requests) == 2


def test_secrets_reach_neither_the_home_nor_the_model(life, model):
    life.env["MY_KEY"] = KEY
    model.key = KEY
    life.configure(model, api_key_env="MY_KEY")
    life.write("soul.md", f"The key is {KEY}")
    life.write("workspace/env.txt", f"KEY={KEY}")
    model.script(Answer(calls=[("read", {"path": "workspace/env.txt"})]))
    life.run("say", f"Is {KEY} a good key?")
    model.key = "another"
    said = life.fails("say", "And now?")
    assert KEY not in said
    assert "refused the key" in said
    assert dumped(model.requests[1]).count("[secret]") == 3
    assert KEY not in dumped(model.requests)
    assert sorted(life.files_holding(KEY)) == ["env.txt", "soul.md"]
