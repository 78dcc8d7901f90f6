"""The browser in background tasks, and its question in the terminal and in a chat app."""

import re

from support.actions import act, site, waiting
from support.background_tasks import results_in
from support.chat_apps import connect
from support.life import wait_for
from support.standin import Answer
from support.standin.telegram import buttons_of
from support.terminal import READY, Terminal

FORM = '<input aria-label="Name">'


def typing(text):
    """Return a task's script that types this into the page's field, reads the page again, and ends."""

    def next_step(body):
        results = results_in(body)
        if len(results) == 1:
            return act("browser", fill={re.search(r'"Name" \[(\w+)\]', results[0])[1]: text})
        return act("browser") if len(results) == 2 else Answer("Typed.")

    return next_step


def test_two_tasks_have_a_tab_each_and_one_yes_answers_both(life, web, pages, workers):
    pages["http://a.example/"] = FORM
    names = {"Sign Ada up at http://a.example/": "Ada", "Sign Bob up at http://a.example/": "Bob"}
    tasks = [workers.add(brief, act("browser", url="http://a.example/"), typing(name)) for brief, name in names.items()]
    wait_for(lambda: len(waiting(life)) == 2)
    life.run("orders", "approve", str(waiting(life)[0]["seq"]))
    assert waiting(life) == []
    assert [workers.ended(seq)["state"] for seq in tasks] == ["done", "done"]
    for brief, name in names.items():
        assert results_in(workers.requests(brief)[-1])[-1].endswith(f"]: {name}")


def test_the_terminal_says_that_a_yes_makes_a_grant_and_offers_no_once(life, model):
    with site({"/": FORM}) as wiki, Terminal(life, columns=140) as terminal:
        model.script(Answer(calls=[act("browser", url=wiki.url, private=True)]), Answer("All over."))
        terminal.answer(READY, "Do it.")
        terminal.see(f"1 Yes, and for an hour let it open pages, type and click on {wiki.place} in your own network")
        assert "once" not in terminal.text
        assert "2 Yes" not in terminal.text
        terminal.type("1")
        terminal.see("All over.")
    assert [grant["where"] for grant in life.lines("grants")] == [{"host": wiki.place, "private": "true"}]


def test_a_chat_app_says_that_a_yes_makes_a_grant_and_offers_no_once(home, model, telegram):
    with site({"/": FORM}) as wiki:
        connect(home, model, telegram)
        model.script(Answer(calls=[act("browser", url=wiki.url, private=True)]), Answer("All over."))
        telegram.post("Do it.")
        wait_for(lambda: "A yes also lets it open pages, type and click on" in " ".join(telegram.received()))
        assert [button["text"] for sent in telegram.sent for button in buttons_of(sent)] == ["For an hour", "No"]
        telegram.press("For an hour")
        wait_for(lambda: "All over." in telegram.received())
        assert len(home.lines("grants")) == 1
        home.run("stop")
