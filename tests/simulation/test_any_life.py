"""Any mix of turns, drops, sleeps, edits and crashes, through a real resident and against a strict provider."""

import json
import random
import re

import pytest

from samestream.agent.models import past_requests
from samestream.core.fold import fold
from samestream.custody import ledger_access
from samestream.home.folder import Home
from samestream.ledger import benches
from support.http_caller import Caller
from support.life import dumped
from support.simulation.note_keeper import add_line, notes_in
from support.standin import Answer, Fault
from support.standin.server import side_turn_of

CRASHES = [
    f"{when}:{kind}" for when in ("before", "after") for kind in ("sleep", "settle", "candidate", "tool_result", "drop")
]
DROPPABLE_ROWS_SQL = (
    "SELECT seq FROM bench WHERE until IS NULL AND kind NOT IN ('turn', 'remark', 'instructions', 'memory_commit')"
    " AND bench = 0"
)
OVERFLOW = Fault(400, {"error": {"message": "prompt is too long"}})


def history(life):
    return life.sql("SELECT * FROM entries JOIN bodies USING (seq) ORDER BY seq")


@pytest.mark.parametrize(
    ("seed", "api", "window"), [(1, "anthropic", 6000), (2, "responses", 6000), (1, "openai", 4000)]
)
def test_history_is_unchanged_and_the_bench_is_valid(life, model, seed, api, window):
    chance = random.Random(seed)
    said = []
    edits = {}
    entries_so_far = []
    resident = None
    model.window = window
    life.configure(model, api).write("workspace/long", "the quince is ripe " * 100)

    def answer_sleep(body):
        """Add the latest facts to notes that the owner also edits, and then end well or badly."""
        if len(side_turn_of(body)) > 1:
            endings = [Answer(""), Fault(402, "no credit"), Answer("x " * 3000)]
            return chance.choice([Answer("We talked.")] * 4 + endings)
        quotes = re.findall(r"My box\d+ is full\.", dumped(body))[-3:]
        if not side_turn_of(body):  # In a small window a sleep is one request.
            picks = Answer(json.dumps({"summary": "We talked.", "notes": quotes}))
            return chance.choice([picks] * 4 + [Answer("prose"), Fault(402, "no credit")])
        notes = notes_in(life)
        calls = [add_line(notes, f"silt/{chance.choice('abc')}-note.md", f"- {text}", quote=text) for text in quotes]
        return Answer(calls=calls, thinking="v") if calls else Answer("We talked.")

    model.dream = answer_sleep
    with life.connect() as line:
        for step in range(70):
            move = chance.choice(
                ["say"] * 3 + ["read", "drop", "ask_for_sleep", "overflow", "sleep", "settle", "edit", "crash"]
            )
            if move == "edit":
                name = chance.choice(["silt/a-note.md", "silt/b-note.md", "user.md"])
                line.recall("so that a write that a crash left is finished")
                assert name not in edits or edits[name] in life.read(name)
                edits[name] = f"By hand at {step}."
                life.write(name, edits[name])
            elif move == "crash":
                resident = (
                    life.serve_until(chance.choice(CRASHES))
                    if chance.random() < 0.7
                    else life.run("start") or life.kill()
                )
            elif move == "sleep":
                life.attempt("sleep")
            elif move == "settle":
                line.recall("so that a resident runs")
                Caller(life).shake().call("DELETE", "/v1/line", {"settle": True})
            else:
                droppable = [seq for (seq,) in life.sql(DROPPABLE_ROWS_SQL)]
                calls = {
                    "read": [("read", {"path": "workspace/long"}), ("recall", {"query": "box"})],
                    "drop": [
                        ("context_drop", {"ids": chance.sample(droppable, min(len(droppable), 3)), "conclusion": "So."})
                    ],
                    "ask_for_sleep": [("sleep", {})],
                }.get(move)
                if calls:
                    model.script(Answer(calls=calls, thinking="t"))
                if move == "overflow" and len(droppable) > 6:
                    model.script(OVERFLOW)
                model.default = Answer("Noted. " * chance.randint(1, 40), thinking="u")
                said.append(f"My box{step} is full. " + "word " * chance.randint(0, 200))
                assert line.say(said[-1]).text
            before = entries_so_far
            entries_so_far = history(life)
            assert entries_so_far[: len(before)] == before
            assert not model.refused
        line.recall("so that a resident runs")
    life.run("stop")
    assert resident is None or resident.wait(30) is not None
    life.run("verify")
    assert all(text in life.read(name) for name, text in edits.items())
    with ledger_access.open_for_reading(Home(life.path)) as ledger:
        entries = ledger.after(0, 10**6)
        request_entries = [entry for entry in entries if entry.kind == "model_request"]
        assert [entry.body.text for entry in entries if entry.kind == "message"] == said
        assert fold(entries, request_entries[0].view) == benches.bench_at(ledger, request_entries[0].view)
        replays = [past_requests.replay(ledger, entry.seq) for entry in request_entries]
    assert all(each.exact for each in replays)
    assert {"sleep", "drop", "settle"} <= {entry.kind for entry in entries}
    assert {json.dumps(body) for body in model.requests} <= {json.dumps(each.request) for each in replays}
