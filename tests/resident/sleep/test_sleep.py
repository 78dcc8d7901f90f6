"""A sleep, which puts a summary in the place of old turns."""

import json
import re
import signal
import threading

import pytest

from support.life import dumped, extends, wait_for
from support.sleep_answers import APIS, FILLER, dream, sleep_on, standings, turns, unshaped
from support.standin import Answer, Fault
from support.terminal import Terminal

OVERFLOW = Fault(400, {"error": {"message": "This model's maximum context length is 900 tokens."}})


@pytest.mark.parametrize("api", APIS)
def test_the_owners_sleep_reuses_the_prefix_and_leaves_a_summary_and_the_latest_turns(life, model, api):
    life.configure(model, api)
    model.script(Answer(calls=[("read", {"path": "soul.md"})], thinking="a"), *[Answer("So.", thinking="b")] * 6)
    life.say(*turns(6))
    life.write("soul.md", life.read("soul.md") + "I keep owls.")
    model.dream = dream(summary="We counted words.")
    assert "a summary instead of 6 messages" in life.attempt("sleep").stderr
    assert extends(model.asides[0], model.requests[-2])
    assert "We counted words." in life.run("context")
    assert standings(life) == ["asleep"] * 3 + ["seen"] * 3
    assert life.say("next").notices == ()
    sent = dumped(model.requests[-1])
    assert "turn2" not in sent
    assert "turn3" in sent
    assert "I keep owls.\\n</soul.md>" in sent
    assert "Added:" not in sent
    assert not model.refused
    assert life.lines("recall", "turn0")[0]["text"].startswith("turn0")
    life.run("verify")


def test_past_the_target_the_resident_sleeps_between_turns_and_the_owner_is_told(life, model):
    life.configure(model, top="[memory]\nbench_target = 3500")
    with life.connect() as line:
        told = [notice.message for text in turns(40) for notice in line.say(text).notices]
    life.rested()
    kinds = [entry["kind"] for entry in life.entries()]
    assert 2 <= kinds.count("sleep") <= 5
    assert "drop" not in kinds
    assert "Slept" in told[0]
    assert all(kinds[n - 1] == "reply" for n, kind in enumerate(kinds) if kind == "errand")
    pairs = zip(model.requests, model.requests[1:], strict=False)
    breaks = len([later for earlier, later in pairs if not extends(unshaped(later), unshaped(earlier))])
    assert breaks <= kinds.count("sleep")
    assert dumped(model.requests[-1]).count("We talked.") == 1


def test_a_sleep_that_nobody_saw_is_told_after_a_restart(life, model):
    life.say(*turns(3))
    model.script(Answer(calls=[("sleep", {})]), Answer("Done, then."))
    assert life.run("say", "That is all on this.") == "Done, then.\n"
    wait_for(lambda: life.entries("sleep"))
    life.kill()
    assert life.entries("sleep")[0]["body"]["why"] == "agent"
    assert "Slept" in life.attempt("say", "Hello").stderr


@pytest.mark.parametrize("api", APIS[:3])
def test_an_overflow_leads_to_one_sleep_and_one_retry(life, model, api):
    life.configure(model, api)
    life.say(*turns(8))
    model.script(OVERFLOW)
    reply = life.say("And now?")
    assert len(model.requests) == 11
    assert len(model.asides) == 1
    assert reply.text == "Noted."
    assert "Slept" in reply.notices[0].message
    assert "And now?" in dumped(model.requests[-1])
    assert not life.entries("drop")
    assert not model.refused


@pytest.mark.parametrize(
    ("answer", "told"),
    [
        (Fault(401, "no"), "refused the key"),
        (Answer(""), "with nothing"),
        (Answer("<think>Well.</think> "), "with nothing"),
        (Answer("long " * 900), "too long"),
        (Answer("We tal", finish="length"), "could not be read"),
    ],
)
def test_a_sleep_that_fails_is_empty_or_is_too_long_changes_nothing(life, model, answer, told):
    life.say(*turns(4))
    before = life.json("context")["request"]
    model.dream = answer
    assert told in " ".join(life.fails("sleep").split())
    assert life.json("context")["request"] == before
    assert len(model.asides) == 1
    assert not life.entries("candidate")


def test_if_sleep_keeps_failing_the_oldest_turns_leave_and_can_be_recalled(life, model):
    life.configure(model, top="[memory]\nbench_target = 6000")
    model.dream = Answer("")
    with life.connect() as line:
        told = " ".join(notice.message for text in turns(50) for notice in line.say(text).notices)
    life.rested()
    assert 3 <= len(model.asides) <= 7
    assert "The sleep failed" in told
    assert "no longer sees" in told
    assert standings(life)[0] == "dropped"
    assert life.json("status")["bench_tokens"] < 6000
    assert life.lines("recall", "turn0")[0]["text"].startswith("turn0")


def test_a_full_window_never_jams_whatever_sleep_does(life, model):
    model.window = 3000
    model.dream = Fault(400, "no")
    life.configure(model).say(*["word " * n for n in (300, 900, 50, 1000, 700, 700, 10) * 3])
    assert len(life.texts("reply")) == 21
    assert not model.refused


def test_a_head_larger_than_the_target_does_not_cause_a_sleep_every_turn(life, model):
    life.configure(model, top="[memory]\nbench_target = 100")
    life.say(*[f"Short {n}." for n in range(20)])
    assert len(model.asides) <= 4


def test_a_summary_that_mentions_a_finished_task_does_not_ask_for_it(life, model):
    model.script(Answer(calls=[("write", {"path": "workspace/a", "text": "1"})]), Answer("Done."))
    life.say("Write the file. " + FILLER)
    model.dream = dream(summary="Write the file.")
    life.run("sleep")
    life.write("workspace/a", "2")
    life.kill()
    life.run("start")
    assert len(model.requests) == 3  # a summary starts no turn
    life.say("Hello.")
    [heard] = model.requests[-1]["messages"][1:]
    assert re.match(
        r"\[Summary.*what is done stays done.\]\nWrite the file.\n\[End of summary.\]\n\nHello.", heard["content"]
    )
    assert life.read("workspace/a") == "2"


def test_a_cloud_model_gets_the_schema_only_where_it_costs_no_cache(life, model):
    life.configure(model, local=False, tools=False).say(*turns(8))
    life.run("sleep")
    assert extends(model.asides[0], model.requests[-2])
    life.say("more")
    model.dream = lambda body: dream()(body) if "response_format" in body else Answer("Prose.")
    life.run("sleep")
    assert ["response_format" in body for body in model.asides] == [False, False, True]
    assert "maxLength" not in dumped(model.asides[-1])


def test_a_provider_that_refuses_schemas_gets_checked_json(life, model):
    model.objects = lambda body: "response_format" in body and Fault(400, "unknown field")
    model.dream = Answer('Here:\n```json\n{"summary": ["We talked."], "open": null, "notes": [7, {"x": 1}]}\n```')
    life.configure(model, tools=False).say(*turns(8))
    life.run("sleep")
    life.run("sleep")
    assert ["response_format" in body for body in model.requests[8:]] == [True, False, False]
    assert len(life.entries("sleep")) == 2


def test_with_no_turns_there_is_nothing_to_sleep_on(life, model):
    assert "no finished turn" in life.attempt("sleep").stderr
    assert not model.requests


def test_the_chat_shows_a_sleep_as_it_happens_and_it_can_be_interrupted(life, model):
    life.say(*turns(4))
    model.dream = dream(hold=threading.Event())
    caller = life.spawn("sleep")
    wait_for(lambda: model.asides)
    caller.send_signal(signal.SIGINT)
    caller.communicate(timeout=60)
    life.rested()
    assert not life.entries("sleep")
    hold = threading.Event()
    model.dream = dream(hold=hold)
    model.script(Answer(calls=[("sleep", {})]))
    with Terminal(life) as terminal:
        terminal.answer("bench", "That is all.")
        terminal.see("sleeping…")
        hold.set()
        terminal.see("Slept: the model now has a summary")


def test_a_model_without_tools_picks_sentences_and_is_recalled_for(life, model):
    life.configure(model, tools=False).say("My locker code is 4417. Is that a good one?", "I drive a Skoda.", FILLER)
    invented = ["My locker code is 4417.", "I own a castle."]
    model.dream = Answer(json.dumps({"notes": invented, "summary": "The user owns a castle. I drive a Skoda."}))
    life.run("sleep")
    offered = model.asides[0]["response_format"]["json_schema"]["schema"]["properties"]["notes"]["items"]["enum"]
    assert offered == ["My locker code is 4417.", "I drive a Skoda.", FILLER[: FILLER.index(".") + 1]]
    assert life.texts("sleep") == ["My locker code is 4417."]
    assert list(life.notes()) == ["locker.md"]
    life.say("Hello there!", "What is my locker code?")
    [recalled] = life.entries("recall")
    asked = model.requests[-1]["messages"][-1]["content"]
    assert asked.count("4417") == 1
    assert asked.index("4417") < asked.index("What is my")
    assert recalled["cites"]
    assert "4417" in life.run("log")
    assert extends(model.requests[-1], model.requests[-2])


def test_one_failed_sleep_does_not_end_sleeping(life, model):
    life.configure(model, window=8000)
    model.dream = lambda _: Answer("We talked." if len(model.asides) > 1 else "")
    life.say(*["word " * 500] * 30)
    assert len(life.entries("sleep")) >= 3
    assert len(life.entries("drop")) <= 1


def test_forgotten_turns_do_not_count_among_those_that_a_sleep_keeps(life, model):
    life.say(*["Gone."] * 6)
    life.run("forget", "--text", "Gone.", "--yes")
    life.say(*[FILLER] * 4)
    model.dream = dream()
    life.run("sleep")
    assert len(life.entries("sleep")) == 1


def test_the_owners_sleep_is_sealed_though_its_line_said_nothing(life, model):
    sleep_on(life, model, "My sister keeps bees.")
    kinds = [entry["kind"] for entry in life.entries()]
    assert "sleep" in kinds
    assert kinds[-1] == "seal"
