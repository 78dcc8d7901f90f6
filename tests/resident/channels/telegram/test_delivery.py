"""The outbox that all chat apps share, tested through Telegram."""

import signal

import pytest
import regex

from support.chat_apps import FAMILY
from support.life import dumped, wait_for
from support.standin import Answer
from support.telegram_chats import ask


def test_under_instant_replies_arrive_though_the_visit_is_erased(bot, life):
    bot.say("/trust set instant")
    bot.say("I am wombat99.")
    bot.say("wrap up")
    wait_for(lambda: "We'll stop here. Its words are erased." in bot.texts())
    assert "Noted." in bot.texts()
    assert life.files_holding("wombat99") == []


def test_a_reply_that_cannot_be_rendered_goes_as_it_is(bot, model):
    text = "_" * 600 + "x" + "_" * 600
    model.script(Answer(text))
    assert ask(bot, "A form, please.") == text


def test_long_text_is_split_within_the_limits_and_a_429_is_waited_out(bot, model):
    bot.gap = 0.5
    code = "\n".join(f"print({n})" for n in range(600))
    model.script(Answer(f"{FAMILY * 600}\n\n```py\n{code}\n```\n\n" + "**a** b " * 150 + "\n\nEnd."))
    bot.say("Go.")
    wait_for(lambda: "End." in "".join(bot.texts()))
    assert sum(regex.findall(r"\X", text).count(FAMILY) for text in bot.texts()) == 600
    as_code = [
        each["text"].encode("utf-16-le")[e["offset"] * 2 : (e["offset"] + e["length"]) * 2].decode("utf-16-le")
        for each in bot.sent
        for e in each["entities"]
        if e["type"] == "pre"
    ]
    assert "\n".join(as_code) == code
    styles = [entity["type"] for message in bot.sent for entity in message["entities"]]
    assert styles.count("bold") == 150


@pytest.mark.parametrize(
    ("point", "sends", "marks"),
    [
        ("before:message", 1, ["begun", "sent"]),
        ("after:message", 1, ["begun", "sent"]),
        ("after:reply", 1, ["begun", "sent"]),
        ("after:delivery", 1, ["begun", "repeated", "sent"]),
        ("sending", 2, ["begun", "repeated", "sent"]),
    ],
)
def test_after_a_kill_it_is_stored_once_and_answered_and_a_send_in_doubt_is_marked(bot, life, point, sends, marks):
    resident = life.serve_until(point if ":" in point else "after:recovery")
    if point == "sending":
        bot.faults.append(life.kill)
    bot.say("Hello.")
    assert resident.wait(20) == -signal.SIGKILL
    life.run("start")
    wait_for(lambda: [entry["body"]["state"] for entry in life.entries("delivery")] == marks, 20)
    assert life.texts("message") == ["Hello."]
    assert bot.texts() == ["Noted."] * sends
    assert ("sent once more" in life.run("log")) == ("repeated" in marks)
    life.run("verify")


def test_a_send_in_doubt_is_repeated_once_and_a_refused_one_blocks_nothing(bot, life):
    for faults, state, told in ((["cut"] * 2, "unknown", "may or may not"), ([(403, "blocked")], "refused", "blocked")):
        bot.faults.extend(faults)
        bot.say("Hello.")
        wait_for(lambda state=state: state in dumped(life.texts("delivery")), 20)
        assert told in life.attempt("say", "Well?").stderr
    assert ask(bot, "Again.") == "Noted."
    assert bot.texts() == ["Noted."] * 3
