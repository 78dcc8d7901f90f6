"""Real residents, killed at named points."""

import signal
import threading
from contextlib import suppress

import pytest

from support.http_caller import Caller
from support.life import dumped, wait_for
from support.standin import Answer

POINTS = [f"{when}:{kind}" for kind in ("message", "model_request", "reply", "seal") for when in ("before", "after")]


@pytest.mark.parametrize("point", POINTS)
def test_a_message_is_stored_once_and_answered_once(life, model, point):
    resident = life.serve_until(point)
    assert life.run("say", "Water the fig.") == "Noted.\n"
    assert resident.wait(30) == -signal.SIGKILL
    assert life.texts("message") == ["Water the fig."]
    assert life.texts("reply") == ["Noted."]
    assert [e["cites"][0] for e in life.entries("usage")] == [e["seq"] for e in life.entries("model_request")]
    assert not model.refused
    life.run("verify")


@pytest.mark.parametrize("point", ["before:persona", "after:persona", "after:lease", "before:instructions"])
@pytest.mark.both_engines
def test_a_birth_that_was_cut_off_is_finished(life, model, point):
    assert life.serve_until(point).wait(30) == -signal.SIGKILL
    life.say("hello")
    assert len(life.entries("persona")) == 1
    assert len(life.entries("visit")) == 1
    assert dumped(model.requests[0]).count("plain-spoken") == 1
    life.run("verify")


@pytest.mark.parametrize(
    ("point", "outcomes", "written"),
    [
        ("before:tool_call", [], []),
        ("after:tool_call", ["unknown", "not_started", "not_started"], []),
        ("before:tool_result", ["unknown", "not_started", "not_started"], ["a"]),
        ("after:tool_result", ["done", "unknown", "not_started"], ["a"]),
    ],
)
def test_a_call_is_never_run_again(life, model, point, outcomes, written):
    model.script(Answer(calls=[("write", {"path": f"workspace/{name}", "text": "x"}) for name in "abc"]))
    resident = life.serve_until(point)
    assert life.say("Write three files.").text == "Noted."
    assert resident.wait(30) == -signal.SIGKILL
    assert [entry["body"]["outcome"] for entry in life.entries("tool_result")] == outcomes
    assert [path.name for path in (life.path / "workspace").iterdir()] == written
    assert not model.refused


@pytest.mark.both_engines
def test_a_commit_without_its_write_is_finished_and_is_no_hand_edit(life, model):
    life.say("hello")
    model.script(Answer(calls=[("write", {"path": "user.md", "text": "Ada keeps bees."})]))
    resident = life.serve_until("after:memory_commit")
    life.say("I am Ada, and I keep bees.")
    assert resident.wait(30) == -signal.SIGKILL
    assert life.read("user.md") == "Ada keeps bees.\n"
    assert [entry["actor"] for entry in life.entries("memory_commit")[3:]] == ["agent"]


def test_a_message_that_keeps_killing_the_resident_is_given_up(life, model):
    life.say("hello")
    first = life.serve_until("after:model_request")
    with suppress(OSError):  # it may die before it acknowledges
        Caller(life).shake().send("poison")
    first.wait(30)
    for _ in range(4):
        life.serve_until("after:model_request").wait(30)
    life.run("start")
    [failure] = wait_for(lambda: life.entries("failure"))
    assert failure["body"]["cause"] == "crashed"
    assert len(model.requests) == 1
    assert life.say("Still there?").text == "Noted."


def test_clean_stops_are_not_crashes(life, model):
    model.script(*[Answer(hold=threading.Event())] * 7)
    life.run("start")
    Caller(life).shake().send("Take your time.")
    for asked in range(1, 8):
        wait_for(lambda asked=asked: len(model.requests) == asked)
        life.run("stop")
        life.run("start")
    assert wait_for(lambda: life.texts("reply")) == ["Noted."]
