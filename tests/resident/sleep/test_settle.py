"""A settle, which takes notes and leaves the bench as it is."""

import signal
import threading

from support.http_caller import Caller
from support.life import dumped, extends, wait_for
from support.sleep_answers import dream, fact, sleep_on, standings
from support.terminal import CTRL_D, Terminal


def test_leaving_a_chat_settles_and_a_one_shot_call_does_not(life, model):
    before = life.json("say", "My sister lives in Leeds.")["receipt"]["memory_baseline"]
    life.say("And from a script.")
    assert not model.asides
    model.dream = dream(fact("My sister lives in Leeds."))
    for shown in ("bench", "Notes changed"):  # the second time there is nothing new
        with Terminal(life) as terminal:
            terminal.see(shown)
            terminal.see("bench")
            terminal.type(CTRL_D)
            assert terminal.status() == 0
        wait_for(lambda: life.entries("settle") and life.json("status")["state"] == "ONLINE_IDLE")
    assert len(model.asides) == 2
    assert extends(model.asides[0], model.requests[1])
    baseline = life.say("Hello.").receipt.memory_baseline
    assert baseline == life.entries("settle")[0]["seq"]
    assert baseline > before
    assert standings(life) == ["seen"] * 3
    assert extends(model.requests[-1], model.requests[1])


def test_after_a_quiet_half_hour_it_settles_on_the_new_turns_and_their_notes_alone(life, model):
    life.write("silt/tax.md", "The return is due in May.")
    resident = life.serve_until("after:recovery")
    sleep_on(life, model, ["The hive faces south.", "old two"], fact("The hive faces south.", note="bees"))
    life.say("The hive has a new queen.")
    resident.send_signal(signal.SIGUSR1)
    wait_for(lambda: len(life.entries("settle")) == 2)
    sent = dumped(model.asides[-1])
    assert "new queen" in sent
    assert "<silt/bees.md>\\n- The hive faces south." in sent
    assert "old two" not in sent
    assert "due in May" not in sent
    assert life.json("context", "--at", str(life.entries("settle")[-1]["seq"]))["request"] == model.asides[-1]


def test_a_settle_yields_to_the_next_message(life, model):
    model.dream = dream(hold=threading.Event())
    life.say("one")
    Caller(life).shake().call("DELETE", "/v1/line", {"settle": True})
    wait_for(lambda: model.asides)
    assert life.say("two").text == "Noted."
    assert not life.entries("settle")
    assert not life.entries("setback")
