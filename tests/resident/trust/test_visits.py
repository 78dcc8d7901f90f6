"""When a visit closes, and how much of the past it opens with."""

import threading

import pytest

import samestream
from support.actions import DAY, HOUR
from support.http_caller import Caller
from support.life import dumped, extends, wait_for
from support.sleep_answers import FILLER, dream, fact
from support.standin import Answer
from support.visits import closed, snapshots
from support.world import World


@pytest.mark.parametrize("point", ["before:closed", "after:closed", "after:memory_commit"])
def test_a_close_is_finished_after_a_crash(past, model, point):
    scope = "session" if "memory" in point else "instant"
    resident = past.serve_until(point)
    caller = Caller(past).shake()
    contract = {"scope": scope, "ttl_minutes": 5, "max_tokens": 0, "permissions": {}}
    contract["permissions"] = dict.fromkeys(("recall_past_projects", "recall_private_notes", "change_persona"), False)
    contract["permissions"]["emit_snapshots"] = scope == "session"
    assert caller.call("POST", "/v1/trust", {"contract": contract})[0] == 200
    caller.follow(caller.send("I am wombat99."))
    caller.send("wrap up")
    assert resident.wait(30) == -9
    wait_for(lambda: closed(past) == ["phrase"] and not past.json("status")["waiting"])
    assert past.texts("reply")[-1].startswith("We'll stop here.")
    expected = 1 if scope == "session" else 0
    assert len(model.asides) == expected
    assert len(snapshots(past)) == expected
    assert bool(past.files_holding("wombat99")) == (scope == "session")
    past.run("verify")


def test_visits_close_on_time_with_nobody_there_and_while_the_resident_is_down(past, model):
    world = World(past)
    short, long, silent = (past.connect(trust) for trust in ("instant", "session", "session"))
    short.say("I am wombat99.")
    long.say("The fence.")
    assert [other["state"] for other in past.json("trust")["others"]] == ["ACTIVE", "ACTIVE", "IDLE"]
    world.wait(301)
    wait_for(lambda: past.sql("SELECT 1 FROM entries WHERE kind = 'closed'") and not past.files_holding("wombat99"))
    world.start(later=3 * HOUR)
    wait_for(lambda: len(past.sql("SELECT 1 FROM entries WHERE kind = 'closed'")) == 3)
    assert closed(past) == ["time"] * 3
    assert len(model.asides) == 1
    assert len(snapshots(past)) == 1
    told = " ".join(map(str, long.say("More.").notices))
    assert "time is up" in told
    assert "session contract had run out, and is renewed on the same terms" in told
    assert "zq7741xk" not in dumped(model.requests[-1])
    assert "The fence." not in dumped(model.requests[-1])
    silent.close()


def test_a_line_keeps_its_own_visit_through_a_restart(past, model):
    with past.connect("session") as line:
        line.say("One.")
        past.kill()
        line.say("Two.")
    assert extends(model.requests[2], model.requests[1])
    assert "zq7741xk" not in dumped(model.requests[1:])
    assert closed(past) == ["hang_up"]


def test_day_eight_forgets_nothing(past, model):
    world = World(past)
    past.say(*[FILLER] * 8)
    last = model.requests[-1]
    world.start(later=8 * DAY)
    world.rested()
    assert past.json("trust")["state"] == "CLOSED"
    assert closed(past) == ["time"]
    assert len(snapshots(past)) == 1
    seq = past.json("status")["seq"]
    world.wait(30 * DAY)
    assert past.json("context")["request"]["messages"][:-1] == last["messages"]
    assert past.json("status")["seq"] == seq
    past.say("Again.")
    assert extends(model.requests[-1], last)
    assert past.json("trust")["state"] == "ACTIVE"


def test_a_turn_that_outlasts_its_contract_loses_the_past(past, model, meanwhile):
    world = World(past)
    hold = threading.Event()
    model.script(Answer("Hm.", [("read", {"path": "silt/bees.md"})], hold=hold))
    turn = meanwhile(past.connect(past.contract(scope="session", ttl_minutes=1.5)).say, "Bees?")
    wait_for(lambda: len(model.requests) == 2)
    world.wait(100)
    assert past.json("trust")["others"][-1]["state"] == "PENDING_SNAPSHOT"
    hold.set()
    assert turn.result().text == "Noted."
    assert "out of reach" in past.texts("tool_result")[0]
    wait_for(lambda: closed(past) == ["time"])


def test_a_token_budget_stops_a_tool_loop_and_closes_the_visit(past, model):
    model.default = Answer(calls=[("context_ls", {})])
    with past.connect(past.contract(scope="session", token_budget=2500)) as line:
        with pytest.raises(samestream.SamestreamError, match="token budget"):
            line.say("Loop.")
        wait_for(lambda: closed(past) == ["budget"])
    used = [sum(entry["body"]["tokens"].values()) for entry in past.entries("usage")[1:]]
    assert sum(used[:-1]) < 2500
    assert sum(used) >= 2500
    assert not model.asides
    assert snapshots(past)[0]["summarised"] is False


def test_a_lines_own_continuity_visit_carries_in_no_more_than_max_tokens_and_is_part_of_the_stream(past, model):
    past.say(*[f"Turn {n}. {FILLER * 10}" for n in range(6)])
    before = model.requests[-1]
    past.say("Aside.", trust=past.contract(scope="continuity", max_tokens=2200, manner="No advice"))
    sent = dumped(model.requests[-2])
    assert "Turn 4." in sent
    assert "Turn 3." not in sent
    assert "No advice" in sent
    past.say("Back.")
    assert extends(model.requests[-1], before)
    sent = dumped(model.requests[-1])
    assert "Aside." in sent
    assert "No advice" not in sent
    assert past.json("context", "--at", str(past.entries("reply")[-2]["seq"]))["exact"]


def test_recalled_text_that_outgrows_max_tokens_leaves_in_one_batch(life, model):
    for n in range(30):
        life.write(f"silt/n{n}.md", f"§{n} " + "quince " * 55)
    with life.connect(life.contract(scope="session", max_tokens=1000)) as line:
        for n in range(30):
            model.script(Answer(calls=[("read", {"path": f"silt/n{n}.md"})]))
            line.say("Next.")
    turns = [body for body in model.requests if body not in model.asides]
    for body in model.requests:
        text = dumped(body)
        assert (text.count("quince") * 7 + text.count("silt/n") - text.count('"path')) / 4 <= 1000
    assert all(f"§{n} " in dumped(turns[2 * n + 1]) for n in range(30))
    assert "§0 " not in dumped(turns[-1])
    breaks = [later for later, earlier in zip(turns[1:], turns, strict=False) if not extends(later, earlier)]
    assert 3 <= len(breaks) <= 6
    assert not model.refused


def test_a_sleep_in_a_visit_stays_in_it(past, model):
    model.dream = dream(fact("I keep wombat99 at home."), summary="Of wombat99.")
    past.configure(model, top="[memory]\nbench_target = 1500")
    with past.connect(past.contract(scope="session", permissions={"emit_snapshots": False})) as line:
        for _ in range(12):
            line.say(f"I keep wombat99 at home. {FILLER}")
    assert model.asides
    assert "zq7741xk" not in dumped(model.asides)
    assert not past.entries("candidate")
    past.say("And?")
    assert "wombat99" not in dumped(model.requests[-1])
    assert not snapshots(past)


@pytest.mark.parametrize("first", ["lapse", "sleep", "notes"])
def test_nothing_gets_round_the_bound_on_an_opening(past, model, first):
    world = World(past)
    past.say(*[FILLER * 10] * 4)
    if first == "notes":
        for n in range(15):
            past.write(f"silt/n{n}.md", "wombat99 " * 60)
    past.run("trust", "set", past.contract(scope="continuity", max_tokens=2000, ttl_minutes=30))
    model.requests.clear()
    if first == "lapse":
        world.wait(HOUR)
    elif first == "sleep":
        past.attempt("sleep")
    past.say("Hello.")
    assert "zq7741xk" not in dumped(model.requests)
    assert "wombat99" not in dumped(model.requests)
