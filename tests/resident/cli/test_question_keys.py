"""The keys that answer a question in the terminal chat, and in `say` on a terminal."""

import re
import threading

import pytest

from support.actions import act, waiting
from support.background_tasks import Workers, start
from support.life import dumped, wait_for
from support.plain_words import LOAN, script
from support.questions import last_results, script_stamps, stamp_config, stamps
from support.standin import Answer
from support.terminal import CTRL_C, ENTER, READY, Terminal

ASKS = "1 Yes, once"
ALT = "\x1b"


@pytest.fixture
def life(home, model):
    return home.configure(model, top=stamp_config(home))


def test_one_key_answers_and_the_turn_goes_on(life, model):
    script_stamps(model, "a")
    with Terminal(life) as terminal:
        terminal.answer(READY, "Do it.")
        terminal.see("2 Yes, and for an hour let it use stamp with word=a")
        terminal.type("2")
        terminal.see("All over.")
        assert "stamped-a" in last_results(model)[0]
        assert [grant["action"] for grant in life.lines("grants")] == ["stamp"]
        terminal.type("1 more thing", ENTER)
        terminal.see("Noted.")
    assert life.texts("message") == ["Do it.", "1 more thing"]


def test_the_answers_are_shown_whole_before_the_turn_goes_on(life, model):
    script_stamps(model, "a", "b", "c")
    with Terminal(life) as terminal:
        terminal.answer(READY, "Do it.")
        terminal.see("1 Yes to all")
        terminal.type("1")
        terminal.see("All over.")
        before_the_reply = terminal.text.partition("All over.")[0]
    assert len(re.findall(r"^Order #\d+: (?:approved|done)\. *$", before_the_reply, re.MULTILINE)) == 3


def test_a_draft_keeps_its_digits_and_outlasts_the_answer(life, model):
    hold = threading.Event()
    model.script(Answer(calls=[act("stamp", word="a")], hold=hold), Answer("All over."))
    with Terminal(life) as terminal:
        terminal.answer(READY, "Do it.")
        terminal.see("thinking")
        terminal.type("Room ")
        terminal.see("› Room")
        hold.set()
        terminal.see("hold Alt")
        terminal.type("123")
        terminal.see("› Room 123")
        assert len(waiting(life)) == 1
        terminal.type(ALT, "1")
        terminal.see("All over.")
        terminal.see("› Room 123")
    assert stamps(life) == ["a"]


def test_several_orders_are_answered_one_by_one_with_a_reason(life, model):
    script_stamps(model, "a", "b")
    with Terminal(life) as terminal:
        terminal.answer(READY, "Do it.")
        terminal.see("1 Yes to all")
        terminal.type("5")
        terminal.see(ASKS)
        terminal.type("4")
        terminal.answer("Why not", "Too early.")
        terminal.see("declined")
        terminal.see(ASKS)
        terminal.type("1")
        terminal.see("All over.")
    assert "Too early." in last_results(model)[0]
    assert stamps(life) == ["b"]


def test_a_message_moves_the_turn_on_and_the_keys_lapse_until_orders_are_listed(life, model):
    script_stamps(model, "a", reply="It waits.")
    with Terminal(life) as terminal:
        terminal.answer(READY, "Do it.")
        terminal.answer(ASKS, "What is that for?")
        terminal.see("It waits.")
        assert "What is that for?" in dumped(model.requests[-1])
        for count in (1, 2):
            terminal.answer(ASKS, "Later.")
            terminal.see("Noted.", times=count)
        terminal.type("1 more", ENTER)
        terminal.answer("Noted.", "/orders", times=3)
        terminal.see(ASKS)
        terminal.type("3")
        terminal.see("declined")
    assert stamps(life) == []


def test_an_erase_has_its_key_after_a_typed_yes_and_is_reported_once(life, model):
    life.say(LOAN)
    script(model, "erase", last=1, reply="Please approve.")
    with Terminal(life) as terminal:
        terminal.answer(READY, "Erase Brindlewick.")
        terminal.see("Erase this for good:")
        terminal.answer(ASKS, "yes")
        terminal.see("Noted.", times=2)
        assert f"/orders approve {waiting(life)[0]['seq']}" in dumped(model.requests[-1])
        terminal.see(ASKS)
        terminal.type("1")
        terminal.see("Erased.")
        # A reminder comes by the same poll as the result would, and after it.
        life.run("jobs", "add", "--at", "in 1s", "Tea.")
        terminal.see("Reminder: Tea.")
        assert terminal.text.count("Erased.") == 1
    assert life.files_holding("Brindlewick") == []


def test_say_asks_on_a_terminal_and_goes_on_when_the_answer_comes_from_elsewhere(life, model):
    model.script(Answer(calls=[act("stamp", word="a")]))
    script_stamps(model, "b")
    with Terminal(life, "say", "Do it.") as terminal:
        terminal.see(ASKS)
        terminal.type("1")
        terminal.see("waits for you", times=2)
        life.run("orders", "approve", str(waiting(life)[0]["seq"]))
        assert terminal.status() == 0
        terminal.see("All over.")
    assert stamps(life) == ["a", "b"]


def test_ctrl_c_at_the_question_of_say_withdraws_it(life, model):
    script_stamps(model, "a")
    with Terminal(life, "say", "Do it.") as terminal:
        terminal.see(ASKS)
        terminal.type(CTRL_C)
        assert terminal.status() != 0
    assert wait_for(lambda: life.lines("receipts"))[0]["state"] == "withdrawn"


def test_say_asks_about_an_erase_after_the_reply(life, model):
    life.say(LOAN)
    script(model, "erase", last=1)
    with Terminal(life, "say", "Erase that.") as terminal:
        terminal.see(ASKS)
        terminal.type("1")
        assert terminal.status() == 0
        terminal.see("Erased.")
    assert life.files_holding("Brindlewick") == []


def test_a_key_answers_a_background_task_whose_report_is_shown_as_a_reply(life, model):
    workers = Workers(life, model)
    life.write("workspace/stamps.csv", "a,b")
    workers.script("Stamp both.", Answer(calls=[act("stamp", word="a"), act("stamp", word="b")]))
    workers.talk(start("Stamp both."), Answer("Begun."), Answer("**Both** are in [the list](workspace/stamps.csv)."))
    with Terminal(life) as terminal:
        terminal.answer(READY, "Do it.")
        terminal.see("1 Yes to all")
        terminal.type("1")
        terminal.see("Both are in the list")
        terminal.see("stamps.csv came with this")
    assert stamps(life) == ["a", "b"]
