"""The chat in a terminal, as a person meets it."""

import re
import threading

from support.life import dumped, wait_for
from support.standin import Answer
from support.terminal import CTRL_C, CTRL_D, CTRL_J, ENTER, READY, TAB, UP, Terminal


def test_a_chat_streams_markdown_and_opens_on_the_last_turns(life, model):
    hold = threading.Event()
    model.script(Answer("Some **bold** and a <name> tag.\n\n- 第一\n- 第二\n\nStill writing", hold=hold))
    with Terminal(life) as terminal:
        terminal.answer(READY, "你好，世界")
        terminal.see("Still writing")
        terminal.see("Some bold and a <name> tag.")
        terminal.see("• 第二")
        hold.set()
        status = wait_for(lambda: life.texts("reply") and life.json("status"))
        terminal.see(
            f"{status['persona_id'][:8]} · {status['node'][:16]} · stand-in · continuity 7d left · bench 1% of 200,000"
        )
        terminal.type(CTRL_D)
        assert terminal.status() == 0
        assert terminal.text.count("Still writing") == 1
    life.kill()
    with Terminal(life) as terminal:
        terminal.see(READY)
        terminal.see("• 第二")
        terminal.type(UP)
        terminal.see("› 你好，世界", times=2)


def test_lines_and_pastes_make_one_message(life):
    with Terminal(life) as terminal:
        terminal.see(READY)
        terminal.type("one", CTRL_J, "two\\", ENTER, "\x1b[200~three\r\n/four\x1b[201~", ENTER)
        terminal.see("Noted.")
        terminal.type("/etc/hosts is odd", ENTER)
        terminal.see("Noted.", times=2)
    assert life.texts("message") == ["one\ntwo\nthree\n/four", "/etc/hosts is odd"]


def test_typing_steers_and_ctrl_c_interrupts(life, model):
    hold = threading.Event()
    model.script(
        Answer("Looking.", [("read", {"path": "soul.md"})], hold=hold), Answer("Endless", hold=threading.Event())
    )
    with Terminal(life) as terminal:
        terminal.answer(READY, "Read it.")
        terminal.answer("Looking.", "In French.")
        terminal.see("› In French.")
        wait_for(lambda: len(life.entries("message")) == 2)
        hold.set()
        terminal.see("· read soul.md")
        terminal.see("Endless")
        terminal.type(CTRL_C)
        terminal.answer("Interrupted.", "Thanks.")
        terminal.see("Noted.")
        assert terminal.text.count("Endless") == 1
        assert "In French." in dumped(model.requests[1])


def test_the_chat_goes_on_when_the_resident_is_killed_under_it(life, model):
    model.script(Answer("Half", hold=threading.Event()), Answer("Whole."))
    with Terminal(life) as terminal:
        terminal.answer(READY, "Go.")
        terminal.see("Half")
        life.kill()
        terminal.see("Whole.")
    assert life.texts("message") == ["Go."]


def test_commands_complete_and_run(life):
    with Terminal(life) as terminal:
        terminal.see(READY)
        terminal.type("/ver")
        terminal.see("Check the ledger")
        terminal.type(TAB)
        terminal.answer("› /verify")
        terminal.answer("The ledger is sound", "/context --at 999")
        terminal.answer("records no request", "/nonsense")
        terminal.see("no such command")
        terminal.see("› /nonsense")
        terminal.type(CTRL_C, "/help", ENTER)
        terminal.answer("/doctor", "/quit")
        assert terminal.status() == 0
    assert not life.entries("message")


def test_a_model_cannot_steer_the_terminal_and_no_color_is_obeyed(life, model):
    life.env["NO_COLOR"] = "1"
    model.default = Answer("a\x1b]0;title\x07b &#27;]0;title &#x1b;[31m `code`\n\n```python\nx = 1\n```\n\nend")
    with Terminal(life) as terminal:
        terminal.answer(READY, "Go.")
        terminal.answer("end", "/log")
        terminal.see("agent")
        assert b"\x1b]0;" not in terminal.raw
        assert not re.search(rb"\x1b\[[0-9;]*\b(3[0-8]|9[0-7])[;m]", terminal.raw)


def test_markdown_loses_nothing(life, model):
    cell = "x" * 150
    model.default = Answer(
        f"**注意：**请备份\n\n![a](http://a.test/1)\n\n[b]: http://a.test/2\n\n|h|\n|-|\n|{cell}y|\n\nend"
    )
    with Terminal(life) as terminal:
        terminal.answer(READY, "Go.")
        for text in ("注意：请备份", "http://a.test/1", "http://a.test/2", "xy", "end"):
            terminal.see(text)


def test_a_stop_holds_while_the_chat_has_messages_waiting(life, model):
    model.default = Answer("Slowly", hold=threading.Event())
    with Terminal(life) as terminal:
        terminal.answer(READY, "one")
        terminal.answer("Slowly", "two")
        wait_for(lambda: len(life.entries("message")) == 2)
        life.run("stop")
        terminal.see("The resident was stopped")
        wait_for(lambda: "thinking" not in terminal.text)
        assert life.json("status")["pid"] is None
