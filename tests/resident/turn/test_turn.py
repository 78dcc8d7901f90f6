"""Streaming, steering, interrupting, and turns that end without a reply."""

import threading

import pytest

import samestream
from support.http_caller import Caller
from support.life import dumped, extends, wait_for
from support.standin import Answer, StandIn

LOOK = [("read", {"path": "soul.md"})]


def test_text_streams_before_the_reply_is_done(life, model, meanwhile):
    hold = threading.Event()
    pieces = []
    model.script(Answer("A reply in several pieces.", hold=hold))
    with life.connect() as line:
        reply = meanwhile(line.say, "Go.", on_text=pieces.append)
        wait_for(lambda: "".join(pieces) == "A reply in several pieces.")
        assert life.json("status")["state"] == "COOPERATIVE_ACTIVE"
        assert not reply.done()
        hold.set()
        assert reply.result().text == "A reply in several pieces."
        assert len(pieces) > 1
    assert life.json("status")["state"] == "ONLINE_IDLE"


def test_the_same_line_steers_and_another_waits_its_turn(life, model):
    hold = threading.Event()
    model.script(Answer("Looking.", LOOK, hold=hold), Answer("For both."), Answer("For the other."))
    life.run("start")
    mine = Caller(life).shake()
    other = Caller(life).shake()
    first = mine.send("Read it.")
    wait_for(lambda: model.requests)
    elsewhere = other.send("From elsewhere.")
    steer = mine.send("In French, please.")
    assert [entry["standing"] for entry in life.entries("message")] == ["seen", "queued", "queued"]
    hold.set()
    assert [mine.follow(seq)[-1]["text"] for seq in (first, steer)] == ["For both.", "For both."]
    assert "".join(event["text"] for event in other.follow(elsewhere) if event["type"] == "delta") == "For the other."
    assert "In French" in dumped(model.requests[1])
    assert "From elsewhere" not in dumped(model.requests[1])
    assert all(map(extends, model.requests[1:], model.requests))
    assert not model.refused


def test_many_callers_at_once_each_get_their_own_reply(life, model, meanwhile):
    model.script(*[Answer(f"reply {n}") for n in range(6)])
    replies = [meanwhile(life.say, f"message {n}") for n in range(6)]  # they also race to start the resident
    texts = {f"message {n}": reply.result().text for n, reply in enumerate(replies)}
    for n, request in enumerate(model.requests):
        assert texts[request["messages"][-1]["content"].split("\n")[0]] == f"reply {n}"
    assert len(life.entries("lease")) == 1


@pytest.mark.parametrize("api", ["openai", "anthropic"])
def test_an_interrupt_keeps_what_was_said_and_runs_no_call(life, model, meanwhile, api):
    life.configure(model, api)
    write = [("write", {"path": "workspace/a", "text": "x"})]
    model.script(Answer("Once upon a", write, thinking="t", hold=threading.Event()), Answer(hold=threading.Event()))
    with life.connect() as line:
        pieces = []
        reply = meanwhile(line.say, "A story.", on_text=pieces.append)
        wait_for(lambda: "".join(pieces) == "Once upon a")
        line.interrupt()
        assert reply.result().text == "Once upon a"
        assert reply.result().stop == "interrupted"
        silent = meanwhile(line.say, "Another.")
        wait_for(lambda: len(model.requests) == 2)
        line.interrupt()
        assert silent.exception().code == "cause.interrupted"
        line.interrupt()  # with nothing running
        assert line.say("Fine.").text == "Noted."
    assert not model.refused
    assert not life.entries("tool_call")
    assert dumped(model.requests[-1]).count("The owner interrupted") == 2


def test_a_caller_that_vanishes_does_not_cancel_its_turn(life, model):
    hold = threading.Event()
    model.script(Answer("Done anyway.", hold=hold))
    caller = life.spawn("say", "Go.")
    wait_for(lambda: model.requests)
    caller.kill()
    caller.communicate()
    hold.set()
    assert wait_for(lambda: life.texts("reply")) == ["Done anyway."]


@pytest.mark.parametrize(
    ("api", "no_calls"), [("openai", "none"), ("responses", "none"), ("anthropic", {"type": "none"}), ("ollama", None)]
)
def test_a_turn_at_its_limit_of_steps_sums_up_without_tools_and_can_go_on(life, model, api, no_calls):
    life.configure(model, api)
    model.script(*[Answer(calls=[("read", {"path": "none"})])] * 60, Answer("Half is done."))
    done = life.attempt("say", "Loop.")
    assert done.returncode == 0
    assert done.stdout == "Half is done.\n"
    assert "Tell it to go on" in done.stderr
    *_, before, last = model.requests
    assert "tool_choice" not in before
    assert last.get("tool_choice") == no_calls
    assert ("tools" in last) == bool(no_calls)
    assert "offer to go on" in dumped(last)
    assert life.json("context", "--at", str(life.entries("reply")[0]["seq"]))["exact"]

    assert life.say("Go on.").stop == "end"
    assert model.requests[-1]["tools"]
    assert "tool_choice" not in model.requests[-1]
    assert not model.refused


def test_a_model_that_only_calls_tools_is_stopped_after_its_last_request(life, model):
    model.default = Answer(calls=LOOK)
    assert "limit of steps" in life.fails("say", "Loop.")
    assert len(model.requests) == 61
    assert len(life.entries("tool_call")) == 60 * len(LOOK)
    model.default = Answer("Out of it.")
    assert life.say("Stop that.").text == "Out of it."
    assert not model.refused


def test_an_unreachable_model_is_explained_and_the_message_kept(life, model):
    with StandIn() as gone:
        life.configure(gone)
    said = life.fails("say", "Are you there?")
    assert "cannot be reached" in said
    assert gone.url in said
    assert "is kept" in said
    life.kill()
    assert len(life.entries("model_request")) == 3  # and no more after a restart
    life.configure(model)
    life.say("Now?")
    assert "Are you there?" in dumped(model.requests)
    assert not model.refused


def test_a_message_larger_than_the_window_costs_the_bench_nothing(life, model):
    life.configure(model, window=4000)
    life.say("My sister is Ottoline.")
    assert "too long for the model's window" in life.fails("say", "-", stdin=b"huge " * 20_000)
    life.say("Who is she?")
    assert len(model.requests) == 2
    assert "Ottoline" in dumped(model.requests[-1])
    assert "huge" not in dumped(model.requests[-1])
    assert life.texts("message")[1] == "huge " * 20_000


def test_a_window_smaller_than_configured_is_found_out(life, model):
    model.window = 2000
    life.say("My sister is Ottoline.")
    with pytest.raises(samestream.SamestreamError, match="too long"):
        life.say("huge " * 5000)
    life.say("And?")
    assert "Ottoline" in dumped(model.requests[-1])
    life.say(*[f"{n} " + "word " * 150 for n in range(20)])
    assert len(life.texts("reply")) == 22


def test_a_provider_with_no_room_for_the_full_head_gets_the_brief_one(life, model):
    life.say("My sister is Ottoline.")
    model.window = model.count(model.requests[0]) - 200
    assert "shorter instructions" in " ".join(map(str, life.say("Who is she?").notices))
    assert "Ottoline" in dumped(model.requests[-1])
    refusals = len(model.refused)
    assert not life.say("Thanks.").notices
    assert len(model.refused) == refusals


def test_the_full_head_comes_back_if_the_brief_one_does_not_fit_either(life, model):
    life.say("Hello.")
    window = model.window
    model.window = 300
    assert "fill the model's window" in life.fails("say", "Hello?")
    model.window = window
    life.say("Again.")
    assert model.requests[-1]["tools"] == model.requests[0]["tools"]


@pytest.mark.parametrize(("window", "is_brief"), [(5999, True), (6000, False)])
def test_a_window_too_small_for_a_side_turn_gets_the_brief_head(life, model, window, is_brief):
    life.configure(model, window=window).say("Hello.")
    tools = {tool["function"]["name"]: tool["function"]["parameters"] for tool in model.requests[0]["tools"]}
    assert ("move" not in tools) == is_brief
    assert ("tidying" not in tools["write"]["properties"]) == is_brief
    assert ("at a pause" not in dumped(model.requests[0])) == is_brief


@pytest.mark.parametrize("api", ["openai", "responses", "anthropic"])
def test_a_turn_that_outgrows_the_window_sheds_its_own_old_rounds(life, model, api):
    model.window = 2000
    life.configure(model, api)
    life.write("workspace/long.txt", "雨" * 9000)
    model.script(*[Answer(calls=[("read", {"path": "workspace/long.txt"})], thinking=f"t{n}") for n in range(9)])
    life.say("Read it all.", "Thanks.")
    assert not model.refused
    assert life.entries("trim")
    assert all("Read it all." in dumped(request) for request in model.requests[:10])


def test_a_message_that_fits_only_without_the_past_is_answered(life, model):
    model.window = 4200
    life.say("word " * 1200, "word " * 1600)
    assert len(life.texts("reply")) == 2


def test_the_calls_of_one_round_share_the_room(life, model):
    model.window = 3000
    life.configure(model)
    life.write("silt/note.md", "雨" * 2000)
    model.script(Answer(calls=[("read", {"path": "silt/note.md"})] * 7))
    assert life.say("Read my notes.").text == "Noted."
    assert not model.refused


def test_an_oversized_message_does_not_sink_the_turn_that_it_would_steer(life, model):
    hold = threading.Event()
    life.configure(model, window=3000)
    model.script(Answer("Looking.", LOOK, hold=hold))
    life.run("start")
    caller = Caller(life).shake()
    small = caller.send("Read it.")
    wait_for(lambda: model.requests)
    huge = caller.send("word " * 5000)
    hold.set()
    assert caller.follow(small)[-1]["type"] == "done"
    assert caller.follow(huge)[-1]["code"] == "cause.too_long"
