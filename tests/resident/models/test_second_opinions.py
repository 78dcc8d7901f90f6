"""Consulting a second model, and cross-checking with one."""

import signal
import threading

from support.life import dumped, wait_for
from support.standin import Answer, Fault


def test_consult_and_cross_check_put_both_answers_on_the_ledger(home, model, other):
    home.configure_several(first=(model, {}))
    home.say("My code is zq7741xk.")
    assert "consult" not in dumped(model.requests)
    assert "No other model" in home.fails("crosscheck")
    home.configure_several(first=(model, {}), second=(other, {}))
    model.script(Answer(calls=[("consult", {"question": "Is 91 prime?"})]), Answer("It is not."))
    other.script(Answer("No: 7 times 13."), Answer("91 is composite."))
    assert home.say("Is 91 prime?").receipt.model == "first"
    assert home.texts("tool_result") == ["second answers:\nNo: 7 times 13."]
    assert "zq7741xk" not in dumped(other.requests)
    assert home.run("crosscheck") == "91 is composite.\n"
    assert "It is not." not in dumped(other.requests)
    [opinion] = home.entries("opinion")
    assert opinion["cites"][1] == home.entries("reply")[-1]["seq"]
    assert "second (cross-check)" in home.run("log")
    assert home.json("context", "--at", str(opinion["seq"]))["request"] == other.requests[-1]
    assert [(each["model"], each["purpose"]) for each in home.lines("usage")][1:] == [
        ("second", "consult"),
        ("second", "crosscheck"),
    ]
    home.say("So?")
    assert "91 is composite." in dumped(model.requests[-1])
    assert not model.refused
    assert not other.refused
    home.run("erase", str(home.entries("message")[1]["seq"]), "--yes")
    assert [home.files_holding(text) for text in ("91 prime", "7 times", "composite")] == [[]] * 3


def test_a_consult_can_fail_or_be_interrupted(home, model, other, meanwhile):
    home.configure_several(first=(model, {}), second=(other, {}))
    consult = Answer("Asking.", [("consult", {"question": "Well?"})])
    model.script(consult, Answer("Alone, then."), consult)
    other.script(Fault(402, "no credit"), Answer(hold=threading.Event()))
    with home.connect() as line:
        assert line.say("One.").text == "Alone, then."
        turn = meanwhile(line.say, "Two.")
        wait_for(lambda: len(other.requests) == 2)
        line.interrupt()
        assert turn.exception().code == "cause.interrupted"
        assert line.say("Three.").receipt.model == "first"
    assert [entry["body"]["outcome"] for entry in home.entries("tool_result")] == ["failed", "unknown"]


def test_ctrl_c_on_a_waiting_cross_check_withdraws_it_and_leaves_the_turn(home, model, other, meanwhile):
    home.configure_several(first=(model, {}), second=(other, {})).say("One.")
    hold = threading.Event()
    model.script(Answer("Slow.", hold=hold))
    turn = meanwhile(home.say, "Two.")
    wait_for(lambda: len(model.requests) == 2)
    check = home.spawn("crosscheck")
    wait_for(lambda: home.json("status")["sleeping"])
    check.send_signal(signal.SIGINT)
    check.communicate()
    hold.set()
    assert turn.result().stop == "end"
    assert not home.json("status")["sleeping"]
    assert not other.requests
