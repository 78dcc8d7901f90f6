"""Caps, and the account of what was used."""

import signal
import threading

import pytest

from support.http_caller import Caller
from support.life import wait_for
from support.sleep_answers import FILLER, today
from support.standin import Answer, Fault

LOOK = Answer(calls=[("read", {"path": "soul.md"})])


def priced(life, model, caps, **settings):
    life.configure(model, top=f"[spend]\n{caps}", local=False, **settings)
    life.write("config.toml", life.read("config.toml") + "price = { input = 100, cached = 10, output = 1000 }\n")


def test_a_tool_loop_stops_before_a_cap_in_money(life, model):
    priced(life, model, "daily = 2", window=4000)
    model.default = LOOK
    assert "daily = 2" in life.fails("say", "Go on for ever.")
    [used] = life.lines("usage")
    assert 1 < used["cost"] < 2
    assert used["requests"] == len(model.requests)
    assert len(model.requests) < 24
    assert used["held"] == 0
    assert {request["max_tokens"] for request in model.requests} == {500}
    life.kill()
    assert "spending cap" in life.fails("say", "And now?")
    assert used["requests"] == len(model.requests)
    priced(life, model, "daily = 20", window=4000)
    model.default = Answer("Done.")
    assert life.say("Stop.").text == "Done."
    life.run("verify")


@pytest.mark.parametrize("period", ["daily", "monthly"])
def test_a_cap_in_requests_counts_retries_and_sleeps_and_ends_with_its_period(life, model, period):
    life.configure(model, top=f"[spend]\n{period}_requests = 4")
    resident = life.serve_until("after:recovery")
    model.script(Fault(429, "slow down", {"Retry-After": "0"}))
    life.say(FILLER, FILLER)
    life.run("sleep")
    assert "spending cap" in life.fails("sleep")
    assert f"{period}_requests = 4" in life.fails("say", "More.")
    assert len(model.requests) == 4
    for _ in range(24 if period == "daily" else 0):
        resident.send_signal(signal.SIGUSR1)
        Caller(life).raw("GET", "/v1/status")  # so that no two signals merge
    if period == "daily":
        assert life.say("Good morning.").text == "Noted."


def test_a_request_whose_cost_is_unknown_counts_at_its_most(life, model):
    priced(life, model, "monthly = 1.5", window=4000)
    model.script(Fault(401, "no"), Answer("Half", hold=threading.Event()))
    life.fails("say", "one")
    caller = life.spawn("say", "two")
    wait_for(lambda: len(model.requests) == 2)
    life.kill()
    assert "monthly = 1.5" in caller.communicate(timeout=60)[1]
    [used] = life.lines("usage")
    assert used["cost"] == 0
    assert 0.8 < used["held"] <= 0.9
    assert "never reported" in life.attempt("usage").stderr


def test_usage_is_by_day_model_and_purpose(life, model):
    priced(life, model, "")
    model.default = Answer("Noted.", cached=500)
    life.say(FILLER, FILLER)
    life.run("sleep")
    chat, sleep = life.lines("usage")
    given = sum(map(model.count, model.requests[:2]))
    assert chat["day"] == today()
    assert chat["model"] == "stand-in"
    assert chat["purpose"] == "chat"
    assert sleep["purpose"] == "sleep"
    assert chat["requests"] == 2
    assert chat["input_tokens"] == given
    assert chat["cache_hit_rate"] == round(1000 / given, 4)
    assert chat["cost"] == pytest.approx(((given - 1000) * 100 + 1000 * 10 + chat["output_tokens"] * 1000) / 1e6)
    assert life.run("usage").splitlines()[-1].split()[:2] == ["total", "3"]
    assert life.lines("usage", "--since", "2999") == []
    assert "which day" in life.fails("usage", "--since", "soon")


def test_a_cap_in_money_needs_a_cloud_models_price(life, model):
    life.configure(model, top="[spend]\ndaily = 5", local=False)
    assert "models.main.price" in life.fails("say", "Hello.")
    life.configure(model, top="[spend]\ndaily = 0")
    assert life.say("Hello.").text == "Noted."


def test_an_answer_that_breaks_off_with_an_error_is_counted(life, model):
    priced(life, model, "daily = 2", window=4000)
    model.default = Answer("word " * 300, error={"type": "server_error", "message": "oops"})
    assert "daily = 2" in life.fails("say", "Go.")
    assert len(model.requests) == 2
