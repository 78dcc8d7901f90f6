"""The snapshot that a visit leaves when it closes."""

import json
import threading

import pytest

from support.life import dumped, wait_for
from support.plain_words import note
from support.sleep_answers import dream, fact, write
from support.standin import Answer, Fault
from support.visits import SUMMED, closed, snapshots


def test_a_sessions_transcript_is_the_owners_and_its_snapshot_and_notes_go_on(past, model):
    said = "I paint my fence on Sundays."
    model.dream = dream([write("user.md", f"I am Ada.\n{said}"), fact(said, note="fence")], summary=json.dumps(SUMMED))
    done = past.attempt("say", f"{said} Password quince7.", "--trust", "session")
    [message] = past.entries("message")[1:]
    [snapshot] = snapshots(past)
    assert done.stdout == "Noted.\n"
    assert "The session visit has closed. Its snapshot is snapshots/" in done.stderr
    assert {key: snapshot[key] for key in ("topics", "decisions", "open_threads")} | {"notes": []} == SUMMED
    assert snapshot["sources"] == [message["seq"]]
    assert snapshot["visit"] == message["visit"]
    assert snapshot["scope"] == "session"
    assert past.read("user.md") == "I am Ada."
    assert said in past.read("silt/fence.md")
    assert message["standing"] == "withheld"
    assert past.lines("recall", "quince7")[0]["seq"] == message["seq"]
    calls = [
        ("recall", {"query": "password"}),
        ("read", {"path": f"#{message['seq']}"}),
        ("recall", {"query": "brush"}),
    ]
    model.script(Answer(calls=calls))
    model.requests.clear()
    past.say("And?")
    assert "quince7" not in dumped(model.requests)
    assert "Buy a brush" in dumped(model.requests[1])
    past.say("Go on.", trust="project_session")
    assert "Paint it green" in dumped(model.requests[2])
    assert "quince7" not in dumped(model.requests)
    past.run("verify")


def test_after_the_phrase_the_next_visit_opens_on_the_snapshot_and_the_latest_turns(past, model):
    past.configure(model, top='[trust]\nclosing_phrases = ["Good night, moon"]')
    past.say(*[f"Turn {n}." for n in range(6)], "How do I wrap up a Python package?")
    assert not closed(past)
    said = past.run("say", "good night moon!")
    assert said.startswith("We'll stop here. Its snapshot is snapshots/")
    assert said.count("\n") == 1
    assert model.asides[0]["messages"][:-2] == model.requests[-2]["messages"]
    shown = past.json("context")["request"]["messages"]
    past.say("Morning.")
    sent = dumped(model.requests[-1])
    assert "Buy a brush" in sent
    assert "Turn 3." in sent
    assert "Turn 2." not in sent
    assert "moon" not in sent
    assert model.requests[-1]["messages"][:-1] == shown[:-1]
    assert past.entries("message")[1]["standing"] == "dropped"
    past.say("wrap up", "wrap up")
    assert len(model.asides) == 2
    assert len(snapshots(past)) == 2
    assert len(closed(past)) == 3
    contexts = [past.json("context", "--at", str(entry["seq"])) for entry in past.entries("model_request")]
    assert [each["request"] for each in contexts] == model.requests
    assert not model.refused


@pytest.mark.parametrize("answer", [Fault(402, "no credit"), Answer("prose")])
def test_a_visit_closes_though_no_model_sums_it_up(past, model, answer):
    model.dream = answer
    assert "snapshot has no summary" in past.attempt("say", "end session").stderr
    assert [(each["summarised"], len(each["sources"])) for each in snapshots(past)] == [(False, 1)]
    past.say("Again.")
    assert "zq7741xk" in dumped(model.requests[-1])


def test_erase_reaches_snapshots_and_what_was_carried_from_them(past, model):
    model.dream = Answer(json.dumps(SUMMED | {"topics": ["The fence", "Locker code zq7741xk"]}))
    past.say("Paint the fence.", "wrap up", "Morning.")
    past.say("Aside.", trust=past.contract(scope="session", permissions={"emit_snapshots": False}))
    past.run("erase", str(past.entries("message")[0]["seq"]), "--yes")
    assert past.files_holding("zq7741xk") == []
    assert snapshots(past)[0]["topics"] == ["The fence"]
    [path] = (past.path / "snapshots").iterdir()
    path.unlink()
    past.say("Another.", trust="session")
    assert "Buy a brush" not in dumped(model.requests[-2])
    past.run("verify")


def test_erasing_a_note_takes_it_from_a_snapshot_whose_request_showed_it(life, model):
    note(life, model, "The bees swarmed in May.", "silt/bees.md")
    model.dream = Answer(json.dumps(SUMMED | {"topics": ["The fence", "A swarm came, in May"]}))
    life.say("What of the bees?", trust="session")
    assert "swarmed" in dumped(model.asides)
    life.run("erase", "--note", "bees", "--yes")
    assert snapshots(life)[0]["topics"] == ["The fence"]
    assert life.files_holding("A swarm came") == []


def test_a_slow_snapshot_keeps_no_other_lines_command_waiting(past, model, meanwhile):
    session = past.connect("session")
    hold = threading.Event()
    model.dream = Answer("{}", hold=hold)
    session.say("The fence.")
    leaving = meanwhile(session.close)
    wait_for(lambda: model.asides)
    past.run("trust", "renew")
    past.connect("instant").close()
    assert closed(past) == ["hang_up"]
    assert past.json("status")["sleeping"]
    hold.set()
    leaving.result()
