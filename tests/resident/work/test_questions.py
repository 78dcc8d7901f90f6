"""A turn that asks the owner in place, and goes on with the answer or without it."""

import threading
from contextlib import closing

import pytest

from samestream.client.connection import Connection
from samestream.core.api.events import DoneEvent, FailedEvent, QuestionEvent
from samestream.home.folder import Home
from support.actions import act, approve, site, waiting
from support.chat_apps import SERVICES, connect
from support.http_caller import Caller
from support.life import KEY, dumped, wait_for
from support.paths import PROGRAMS
from support.questions import last_results, script_stamps, stamp_config, stamps
from support.standin import Answer


@pytest.fixture
def life(home, model):
    return home.configure(model, top=stamp_config(home))


class AttendedTurn:
    """A turn whose owner follows it, as the terminal and the pages do."""

    def __init__(self, life):
        self.connection = Connection(Home(life.path))
        self.events = self.connection.events(self.connection.send("Do it.", attended=True))

    def question(self):
        """Return the numbers of the orders in the next question that the turn waits for."""
        event = next(each for each in self.events if isinstance(each, QuestionEvent) and each.waits)
        return [str(order.seq) for order in event.orders]

    def end(self):
        return list(self.events)[-1]


def test_the_same_turn_goes_on_with_the_result(life, model):
    script_stamps(model, "a")
    turn = AttendedTurn(life)
    [seq] = turn.question()
    assert life.json("status")["orders"] == 1
    assert len(model.requests) == 1
    assert life.json("orders", "approve", seq)["in_turn"]
    assert turn.end().text == "All over."
    assert "stamped-a" in last_results(model)[0]
    assert len(life.entries("message")) == 1
    assert life.entries("bulletin") == []


def test_a_step_is_one_question_and_its_changes_keep_their_order(life, model):
    script_stamps(model, "a", "a", "b", "c")
    turn = AttendedTurn(life)
    first, second, third = turn.question()
    life.run("orders", "approve", third)
    assert turn.question() == [first, second]
    assert life.json("orders", "show", third)["state"] == "approved"
    life.run("orders", "deny", second, "--reason", "Not b, 太贵了.")
    life.run("orders", "approve", first)
    turn.end()
    assert stamps(life) == ["a", "c"]
    a, a_again, b, c = last_results(model)
    assert "stamped-a" in a
    assert "declined" in b
    assert "Not b, 太贵了." in b
    assert "stamped-c" in c
    assert a_again == a
    life.run("verify")


@pytest.mark.parametrize("waits_already", [False, True])
def test_a_call_that_is_repeated_after_a_change_has_an_order_of_its_own(life, model, waits_already):
    if waits_already:
        script_stamps(model, "a")
        life.say("Earlier.")
    script_stamps(model, "a", "b", "a")
    turn = AttendedTurn(life)
    first, second, third = turn.question()
    life.run("orders", "approve", third, first, second)
    turn.end()
    assert stamps(life) == ["a", "b", "a"]
    assert f"#{third}: done" in last_results(model)[2]


def test_a_step_that_is_repeated_while_it_waits_is_asked_once(life, model):
    for _ in range(2):
        script_stamps(model, "a", "b", "a")
        life.say("Do it.")
    assert len(waiting(life)) == 3


def test_fetches_run_together_and_their_results_keep_their_order(life, model):
    all_asked = threading.Barrier(3, timeout=20)

    class Pages(dict):
        """No page is served until all three have been asked for."""

        def get(self, path, default):
            all_asked.wait()
            return 200, {"Content-Type": "text/plain"}, f"page{path}"

    with site(Pages()) as server:
        fetches = [act("fetch", url=f"{server.url}/{name}", private=True) for name in "xyz"]
        model.script(Answer(calls=[fetches[0], ("read", {"path": "soul.md"}), *fetches[1:]]))
        turn = AttendedTurn(life)
        life.run("orders", "approve", *turn.question())
        turn.end()
    x, _, y, z = last_results(model)
    assert [x[-6:], y[-6:], z[-6:]] == ["page/x", "page/y", "page/z"]


def test_an_order_after_a_private_read_is_private_and_no_grant_covers_it(life, model):
    life.write("silt/private/health.md", "- A sore knee.\n")
    life.run("grants", "add", "stamp", "word=*", "--for", "1h")
    read = ("read", {"path": "silt/private/health.md"})
    model.script(Answer(calls=[read, act("stamp", word="a")]))
    turn = AttendedTurn(life)
    life.run("orders", "approve", *turn.question())
    turn.end()
    assert [each["audience"] for each in life.entries("order") + life.entries("tool_result")] == ["private"] * 3


@pytest.mark.parametrize("cause", ["message", "job", "sleep", "trust", "hang_up", "time"])
def test_the_turn_gives_way_and_the_outcome_comes_as_a_message(life, model, cause):
    if cause == "time":
        life.serve_with(str(PROGRAMS / "impatient_resident.py"))
    script_stamps(model, "a", "b", reply="It waits.")
    turn = AttendedTurn(life)
    with closing(turn.events):
        if cause != "time":
            turn.question()
        match cause:
            case "message":
                assert life.say("Meanwhile.").text == "Noted."
            case "job":
                life.run("jobs", "add", "--kind", "task", "--at", "in 1s", "Tidy.")
            case "sleep":
                life.run("sleep")
            case "trust":
                life.run("trust", "set", "session")
            case "hang_up":
                turn.events.close()
        wait_for(lambda: "It waits." in life.texts("reply"))
    assert all("/orders approve" in text for text in life.texts("tool_result"))
    assert len(waiting(life)) == 2
    approve(life)
    assert "stamped-b" in life.texts("message")[-1] + dumped(model.requests[-1])


def test_a_script_is_not_waited_for(life, model):
    script_stamps(model, "a")
    reply = life.say("Do it.")
    assert reply.text == "All over."
    assert [notice.code for notice in reply.notices] == ["notice.order"]


def test_an_interruption_withdraws_the_question_and_what_was_to_follow_it(life, model):
    script_stamps(model, "a", "b")
    turn = AttendedTurn(life)
    life.run("orders", "approve", turn.question()[1])
    turn.connection.interrupt()
    assert turn.end().code == "cause.interrupted"
    assert [each["state"] for each in life.lines("receipts")] == ["withdrawn", "withdrawn"]
    assert stamps(life) == []


def test_an_erase_does_not_wait_for_the_answer(life, model):
    script_stamps(model, "Brindlewick")
    turn = AttendedTurn(life)
    turn.question()
    life.run("erase", "--text", "Brindlewick", "--yes")
    assert isinstance(turn.end(), FailedEvent)
    assert life.files_holding("Brindlewick") == []


def test_a_restart_does_not_wait_and_keeps_the_order(life, model):
    script_stamps(model, "a")
    turn = AttendedTurn(life)
    [seq] = turn.question()
    life.run("stop")
    assert not isinstance(turn.end(), DoneEvent)
    life.run("start")
    wait_for(lambda: life.texts("reply"))
    assert approve(life)["seq"] == int(seq)
    assert stamps(life) == ["a"]


@pytest.mark.parametrize("asks_again", [False, True])
def test_after_a_restart_nothing_runs_ahead_of_the_question_before_it(life, model, asks_again):
    life.write("workspace/kept", "x")
    remove = act("run", command="rm kept")
    model.script(Answer(calls=[act("stamp", word="a"), remove, act("stamp", word="b")]))
    turn = AttendedTurn(life)
    first, last = turn.question()
    life.run("orders", "approve", last)
    life.run("stop")
    if asks_again:
        model.script(Answer(calls=[remove]))
    life.run("start")
    wait_for(lambda: life.texts("reply"))

    question, command, approved = life.texts("tool_result")[:3]
    assert f"#{first} still waits" in question
    assert command == approved == "Not started, as the turn was cut off."
    assert [str(order["seq"]) for order in waiting(life)] == [first]
    assert [each["state"] for each in life.lines("receipts")] == ["done"] * asks_again + ["withdrawn"] * 2
    assert (life.path / "workspace/kept").exists() != asks_again
    assert stamps(life) == []
    life.run("verify")


def test_a_later_reason_is_heard_without_secrets_and_can_be_erased(life, model):
    life.write("secrets.toml", f'GH_TOKEN = "{KEY}"')
    script_stamps(model, "a")
    life.say("Do it.")
    seq = waiting(life)[0]["seq"]
    assert "at most 2000" in life.fails("orders", "deny", str(seq), "--reason", "x" * 2001)
    assert Caller(life).shake().call("POST", f"/v1/orders/{seq}", {"act": "approve", "reason": "So."})[0] == 400
    life.run("orders", "deny", str(seq), "--reason", f"Ask Brindlewick, with {KEY}.")
    assert "declined" not in life.attempt("say", "Well?").stderr
    assert "Ask Brindlewick" in dumped(model.requests[-1])
    assert life.files_holding(KEY) == ["secrets.toml"]
    life.run("erase", "--text", "Brindlewick", "--yes")
    assert life.files_holding("Brindlewick") == []


@pytest.mark.parametrize("service", SERVICES)
def test_a_chat_app_answers_a_step_with_one_button(home, model, service):
    with service() as app:
        connect(home, model, app, top=stamp_config(home))
        script_stamps(model, "a", "b")
        app.post("Do it.")
        wait_for(lambda: "all at once" in " ".join(app.received()))
        assert len(app.received()) == 3
        app.press("Yes to all, once")
        wait_for(lambda: "All over." in app.received())
        assert stamps(home) == ["a", "b"]
        assert len(model.requests) == 2
        assert not app.refused
        home.run("stop")
