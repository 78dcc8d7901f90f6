"""Contracts and visits."""

import json
import signal
import threading

import pytest
import yaml

import samestream
from samestream.core.trust import visits
from support.http_caller import Caller
from support.life import dumped, extends, wait_for
from support.paths import DOCS
from support.sleep_answers import FILLER, dream, fact
from support.standin import Answer, Fault
from support.state_diagrams import diagram
from support.terminal import CTRL_D, ENTER, Terminal
from support.world import World

SECRET = "My locker code is zq7741xk."
SUMMED = {"topics": ["The fence"], "decisions": ["Paint it green"], "open_threads": ["Buy a brush"], "notes": []}
HOUR = 3600
DAY = 86400


@pytest.fixture
def past(life, model):
    life.write("user.md", "I am Ada.")
    life.write("silt/bees.md", "The bees swarmed in May.")
    life.write("silt/private/health.md", "I have gout.")
    life.write("workspace/plan", "Dig the pond.")
    life.say(SECRET)
    model.dream = Answer(json.dumps(SUMMED))
    return life


def snapshots(life):
    return [yaml.safe_load(path.read_text()) for path in sorted((life.path / "snapshots").rglob("*.yaml"))]


def closed(life):
    return life.texts("closed")


@pytest.mark.parametrize(
    ("trust", "reached"),
    [
        ("instant", ""),
        ("session", "Ada bees.md swarmed pond"),
        ("continuity", "Ada bees.md swarmed pond gout zq7741xk"),
        ({"scope": "session", "max_tokens": 0}, "Ada"),
        ({"scope": "session", "permissions": {"recall_past_projects": False}}, ""),
        ({"scope": "continuity", "permissions": {"recall_private_notes": False}}, "Ada bees.md swarmed pond zq7741xk"),
    ],
    ids=str,
)
@pytest.mark.parametrize("tools", [True, False])
def test_a_contract_binds_every_way_to_the_past(past, model, trust, reached, tools):
    past.configure(model, tools=tools)
    paths = ["user.md", "silt", "silt/private/health.md", "workspace/plan", f"#{past.entries('message')[0]['seq']}"]
    calls = [("recall", {"query": q, "around": 2}) for q in ("bees", "locker", "health")]
    model.script(*[Answer(calls=calls), Answer(calls=[("read", {"path": path}) for path in paths])] * tools)
    model.requests.clear()
    with past.connect(trust if isinstance(trust, str) else past.contract(**trust)) as line:
        for topic in ("bees", "locker code", "health"):
            line.say(f"What of my {topic}?")
    every = "Ada bees.md swarmed pond gout zq7741xk" if tools else "Ada swarmed gout zq7741xk"
    assert [word for word in every.split() if word in dumped(model.requests)] == [
        word for word in every.split() if word in reached.split()
    ]
    assert not model.refused
    assert "plain-spoken" in dumped(model.requests[0])


def test_a_sessions_transcript_is_the_owners_and_its_snapshot_and_notes_go_on(past, model):
    said = "I paint my fence on Sundays."
    model.dream = Answer(json.dumps(SUMMED | {"notes": [fact(said, note="user.md"), fact(said, note="soul.md")]}))
    done = past.attempt("say", f"{said} Password quince7.", "--trust", "session")
    [message] = past.entries("message")[1:]
    [snapshot] = snapshots(past)
    assert done.stdout == "Noted.\n"
    assert "The session visit has closed. Its snapshot is snapshots/" in done.stderr
    assert {key: snapshot[key] for key in ("topics", "decisions", "open_threads")} | {"notes": []} == SUMMED
    assert (snapshot["sources"], snapshot["visit"], snapshot["scope"]) == (
        [message["seq"]],
        message["visit"],
        "session",
    )
    assert past.read("user.md") == "I am Ada."
    assert said in past.read("silt/more/user.md")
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


def test_instant_is_not_indexed_and_is_off_the_disk_at_its_close(past, model):
    past.write("device/history", "\n# 1\n+Kept.\n\n# 2\n+I am wombat99.\n")
    model.script(Answer("So, wombat99.", [("write", {"path": "workspace/w", "text": "wombat99"})]), Answer("wombat99!"))
    with past.connect(past.contract(scope="instant", manner="be gentle about numbat42 🙂")) as line:
        line.say("I am wombat99.")
        assert line.recall("wombat99") == []
        assert past.files_holding("wombat99")
    assert past.files_holding("wombat99") == []
    assert past.files_holding("numbat42") == ["contract.yaml"]
    assert past.texts("message") == [SECRET, ""]
    assert "Kept." in past.read("device/history")
    assert "numbat42" in model.requests[-1]["messages"][0]["content"]
    assert not model.asides
    assert not snapshots(past)
    assert "Its words are erased." in past.attempt("say", "hello", "--trust", "instant").stderr
    past.run("verify")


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
    assert [len(model.asides), len(snapshots(past))] == [scope == "session"] * 2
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
    assert len(model.asides) == len(snapshots(past)) == 1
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


def test_with_ask_a_message_after_a_lapse_is_held_until_the_owner_renews(past, model):
    past.configure(model, top='[trust]\nrenew = "ask"')
    world = World(past)
    world.wait(8 * DAY)
    world.rested()
    asked = len(model.requests)
    assert "is held" in past.fails("say", "Still there?")
    assert "renew" in past.fails("sleep")
    world.start()
    assert past.json("trust")["held"]
    assert len(model.requests) == asked
    assert past.run("trust", "renew") == "Noted.\n"
    assert "Still there?" in dumped(model.requests[-1])
    assert "zq7741xk" in dumped(model.requests[-1])
    world.wait(8 * DAY)
    past.fails("say", "Never sent.")
    past.run("trust", "set", "continuity")
    world.wait(8 * DAY)
    past.fails("say", "Nor this.")
    past.run("trust", "set", "instant")
    past.say("Hi.")
    assert "Nor this." not in dumped(model.requests)
    assert past.texts("failure") == ["closed"]


def test_a_turn_that_outlasts_its_contract_loses_the_past(past, model, meanwhile):
    world = World(past)
    model.script(Answer("Hm.", [("read", {"path": "silt/bees.md"})], hold=(hold := threading.Event())))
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
    assert sum(used[:-1]) < 2500 <= sum(used)
    assert not model.asides
    assert snapshots(past)[0]["summarised"] is False


@pytest.mark.parametrize("trust", [None, "session"])
def test_revocation_stops_a_turn_and_holds_until_the_owner_renews(past, model, meanwhile, trust):
    model.script(Answer("So far", [("read", {"path": "silt/bees.md"})], hold=threading.Event()))
    line = past.connect(trust)
    turn = meanwhile(line.say, "Tell me.")
    wait_for(lambda: len(model.requests) == 2)
    assert "Trust is revoked" in past.attempt("trust", "revoke").stderr
    with pytest.raises(samestream.SamestreamError, match="closed before this was answered"):
        turn.result()
    assert set(closed(past)) == {"revoked"}
    assert len(model.requests) == 2
    assert not past.entries("tool_call")
    past.kill()
    model.script(Answer(calls=[("recall", {"query": "locker bees"}), ("read", {"path": "user.md"})]))
    assert "Trust is revoked" in " ".join(map(str, line.say("What do you know?").notices))
    assert not [word for word in ("zq7741xk", "Ada", "swarmed") if word in dumped(model.requests[2:])]
    past.run("trust", "renew")
    past.say("And now?")
    assert "zq7741xk" in dumped(model.requests[-1])
    assert "What do you know?" not in dumped(model.requests[-1])
    assert past.json("trust")["scope"] == "continuity"


def test_a_lapsed_line_is_not_renewed_after_a_revocation(past, model):
    world = World(past)
    line = past.connect("session")
    world.wait(4 * HOUR)
    world.rested()
    past.run("trust", "revoke")
    line.say("Hello?")
    assert "Ada" not in dumped(model.requests[-1])


@pytest.mark.parametrize(
    ("text", "closes"),
    [
        *((each, True) for each in ("let's wrap", "Wrap up.", "Let\u2019s stop here!", "END SESSION", "next session")),
        *(
            (each, True)
            for each in ("今天就到这里", "好的，今天就到这里吧。", "OK, let's wrap up for today, thanks 🙂", "🌙")
        ),
        *((each, False) for each in ("how do I wrap up a Python package?", "wrap up the parcel", "next session?")),
        *(
            (each, False)
            for each in (
                "don't wrap up",
                '"wrap up"',
                "今天就到这里吗",
                "我不想今天就到这里",
                "end_session()",
                "--next-session",
                "'wrap up'",
                "> wrap up",
                "ok thanks",
                "🙂",
            )
        ),
    ],
)
def test_a_phrase_counts_when_it_is_what_the_message_says(text, closes):
    assert visits.is_farewell(text, ["🌙"]) == closes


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
    assert len(model.asides) == len(snapshots(past)) == 2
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
    assert "Aside." in (sent := dumped(model.requests[-1]))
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
    assert 3 <= sum(not extends(*pair) for pair in zip(turns[1:], turns, strict=False)) <= 6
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


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("trust_contract: {scope: session, ttl: 5}", "trust_contract.ttl: There is no such key"),
        ("trust_contract: {scope: session, permissions: {recall_all: true}}", "permissions.recall_all"),
        ("trust_contract: {scope: session, ttl_minutes: -5}", "ttl_minutes: Use a number > 0"),
        ("trust_contract: {scope: session, ttl_minutes: .nan}", "ttl_minutes"),
        ("trust_contract: {scope: session, max_tokens: }", "max_tokens"),
        ("trust_contract: {scope: session, permissions: {recall_private_notes: true}}", "recall_private_notes: the"),
        ("trust_contract: {scope: instant, permissions: {emit_snapshots: true}}", "emit_snapshots: the scope instant"),
        ("trust_contract: {scope: instant, max_tokens: 10}", "max_tokens: the scope instant"),
        ("trust_contract: {scope: instant, Scope: continuity}", "scope: This key is there twice"),
        ("trust_contract: {scope: session, model: none}", "no such model"),
        ("trust_contract: {scope: session, permissions: [a]}", "permissions: Put its keys"),
        ("trust_contract: {ttl_minutes: 5}", "scope: Use one of"),
        ("trust_contract: {scope: session}\nlocal_only: true", "local_only: There is no such key"),
        ("scope: session", "must begin with"),
        ("", "must begin with"),
        ('trust_contract: {scope: session, manner: "C:\\Ufeedface"}', "not valid YAML"),
        ("trust_contract:\n\tscope: session", "line 2"),
        ("a: &a [1]\ntrust_contract: *a", "Aliases"),
        ("trust_contract: !!python/object/apply:os.getcwd []", "must begin with"),
        ("trust_contract: {scope: session, ttl_minutes: 1:30}", "ttl_minutes: Use a number"),
        ("trust_contract: {scope: session, local_only: !!bool x}", "local_only: Use true or false"),
        ("[" * 5000, "over 50 of these"),
        ("- " * 5000, "not valid YAML"),
        ("#" * 20_000, "over 16,000 bytes"),
        ("trust_contract: {scope: session}".encode("utf-16"), "not UTF-8"),
    ],
    ids=lambda value: repr(value)[:50],
)
def test_a_bad_contract_is_refused_by_name(life, model, text, named):
    life.write("c.yaml", text)
    done = life.attempt("say", "hello", "--trust", str(life.path / "c.yaml"))
    assert done.returncode
    assert named in done.stderr
    assert not model.requests


def test_a_contract_is_read_as_people_write_it(life):
    text = "\n# mine\nTrust_Contract:\n  Scope: Session\n\n  ttl_minutes: 0.5\n"
    text += "  max_tokens: 0450\n  permissions:\n    emit_snapshots: No\n"
    life.write("c.yaml", "\ufeff" + text.replace("\n", "\r\n"))
    found = life.json("trust", "set", str(life.path / "c.yaml"))
    assert (found["scope"], found["max_tokens"], found["permissions"]["emit_snapshots"]) == ("session", 450, False)
    assert 0 < found["seconds_left"] <= 30
    assert "time_left" in life.run("trust", "show")


@pytest.mark.parametrize(
    "top",
    [
        '[trust]\ndefault = "gone.yaml"',
        '[trust]\ndefault = "sesion"',
        '[trust]\ndefalt = "instant"',
        "[trust]\ndefault = instant",
    ],
)
def test_an_unreadable_default_never_falls_back_to_a_wider_contract(past, model, top):
    past.configure(model, top=top)
    assert past.attempt("say", "hello").returncode
    assert len(model.requests) == 1
    assert past.attempt("doctor").returncode == 1
    assert SECRET in past.run("log")
    assert past.json("status")["pid"]
    past.contract("mine.yaml", scope="session")
    past.configure(model, top='[trust]\ndefault = "mine.yaml"')
    past.say("hello")
    assert "zq7741xk" not in dumped(model.requests[-1])
    assert closed(past) == ["replaced"]


def test_the_server_checks_a_contract_too(life):
    life.run("start")
    allowed = dict.fromkeys(("recall_past_projects", "recall_private_notes", "emit_snapshots", "change_persona"), True)
    contract = {"scope": "instant", "ttl_minutes": 5, "max_tokens": 0, "permissions": allowed}
    assert Caller(life).shake().call("POST", "/v1/trust", {"contract": contract})[1]["code"] == "contract.excess"
    assert (caller := Caller(life)).call("POST", "/v1/handshake", caller.proof() | {"lane": 1})[0] == 404


def test_in_the_chat_trust_moves_that_line_alone_and_the_status_line_counts_down(past, model):
    with Terminal(past) as terminal:
        terminal.see("continuity 7d left")
        terminal.type("/trust set session", ENTER)
        terminal.see("session 3h left · bench")
        terminal.type("In the chat.", ENTER)
        terminal.see("Noted.", 2)
        terminal.type("/context", ENTER)
        terminal.see("── user\nIn the chat.")
        assert past.json("trust")["scope"] == "continuity"
        assert "zq7741xk" not in dumped(model.requests[-1])
        terminal.type("/trust revoke", ENTER)
        terminal.see("· revoked")
        terminal.type(f"/trust set {past.contract(scope='instant', ttl_minutes=0.03)}", ENTER)
        terminal.see("time is up")
        terminal.see("instant (ended)")
        terminal.type("/trust set continuity", ENTER)
        terminal.see("continuity 7d left · bench")
        terminal.type(CTRL_D)
        assert terminal.status() == 0
    assert closed(past) == ["revoked", "time"]
    assert not past.json("trust")["revoked"]


def test_the_docs_show_the_table_of_states_and_a_contract_that_is_valid(life, model):
    page = (DOCS / "trust.md").read_text()
    assert diagram(visits.TABLE) in page
    life.configure_several(small=(model, {})).write("c.yaml", page.split("```yaml")[1].split("```")[0])
    assert life.json("trust", "set", str(life.path / "c.yaml"))["tokens_left"] == 200_000


@pytest.mark.parametrize("first", ["lapse", "sleep", "notes"])
def test_nothing_gets_round_the_bound_on_an_opening(past, model, first):
    world = World(past)
    past.say(*[FILLER * 10] * 4)
    for n in range(15 * (first == "notes")):
        past.write(f"silt/n{n}.md", "wombat99 " * 60)
    past.run("trust", "set", past.contract(scope="continuity", max_tokens=2000, ttl_minutes=30))
    model.requests.clear()
    world.wait(HOUR) if first == "lapse" else past.attempt("sleep") if first == "sleep" else None
    past.say("Hello.")
    assert "zq7741xk" not in dumped(model.requests)
    assert "wombat99" not in dumped(model.requests)


def test_erasing_a_note_takes_it_from_a_snapshot_whose_request_showed_it(past, model):
    model.dream = Answer(json.dumps(SUMMED | {"topics": ["The fence", "A swarm came, in May"]}))
    past.say("What of the bees?", trust="session")
    assert "swarmed" in dumped(model.asides)
    past.run("erase", "--note", "bees", "--yes")
    assert snapshots(past)[0]["topics"] == ["The fence"]
    assert past.files_holding("swarm") == []


def test_an_instant_close_that_meets_a_reader_says_so_and_is_finished_later(past):
    world = World(past)
    line = past.connect("instant")
    line.say("I am wombat99.")
    with past.being_read():
        assert "may still lie" in " ".join(map(str, line.say("wrap up").notices))
    world.wait(61)
    wait_for(lambda: not past.files_holding("wombat99"))


def test_a_contract_that_was_lost_to_damage_does_not_give_way_to_a_wider_one(past, model):
    visit = past.json("trust", "set", "instant")["visit"]
    past.run("stop")
    past.sql("DELETE FROM bodies WHERE seq = ?", visit)
    past.run("recover", "--yes")
    assert "revoked" in " ".join(map(str, past.say("Hello.").notices))
    assert "Ada" not in dumped(model.requests[-1])


def test_a_revocation_comes_before_what_a_stopped_resident_had_accepted(past, model):
    model.script(Answer(hold=threading.Event()))
    Caller(past).shake().send("Go on.")
    wait_for(lambda: len(model.requests) == 2)
    past.run("stop")
    past.run("trust", "revoke")
    assert len(model.requests) == 2
    assert past.texts("failure") == ["closed"]
    assert closed(past) == ["revoked"]


def test_a_lines_own_held_message_is_let_through_by_number_or_erased_in_time(past, model):
    past.configure(model, top='[trust]\nrenew = "ask"')
    world = World(past)
    line = past.connect("instant")
    for text in ("One.", "I am wombat99."):
        world.wait(301)
        world.rested()
        with pytest.raises(samestream.SamestreamError, match=r"trust renew \d+`") as held:
            line.say(text)
        if text == "One.":
            assert past.run(*str(held.value).split("`")[1].split()[1:]) == "Noted.\n"
    world.wait(301)
    wait_for(lambda: not past.files_holding("wombat99"))
    assert "wombat99" not in dumped(model.requests)
    assert line.say("wrap up").text.startswith("We'll stop here.")


def test_setting_the_contract_that_lapsed_renews_it(past, model):
    world = World(past)
    past.say(*["More."] * 6)
    world.wait(8 * DAY)
    world.rested()
    past.run("trust", "set", "continuity")
    past.say("Again.")
    assert "zq7741xk" in dumped(model.requests[-1])


@pytest.mark.parametrize("how", ["hang up", "phrase"])
def test_another_lines_turn_holds_up_no_erasure_and_no_snapshot_is_missed(past, model, meanwhile, how):
    fleeting = past.connect("instant")
    session = past.connect("session")
    fleeting.say("I am wombat99.")
    session.say("The fence.")
    model.script(Answer(hold=(hold := threading.Event()), text="Slow."))
    turn = meanwhile(past.say, "Meanwhile.")
    wait_for(lambda: "Meanwhile." in dumped(model.requests))
    fleeting.close() if how == "hang up" else fleeting.say("wrap up")
    assert past.files_holding("wombat99") == []
    assert not turn.done()
    past.connect(past.contract(scope="instant", ttl_minutes=0.00001)).close()
    session.close()
    following = meanwhile(past.connect("session").say, "Go on.")
    wait_for(lambda: len(past.json("status")["waiting"]) == 2)
    hold.set()
    turn.result()
    following.result()
    assert "Buy a brush" in dumped(model.requests[-1])
    assert len(model.asides) == 1


def test_a_slow_snapshot_keeps_no_other_lines_command_waiting(past, model, meanwhile):
    session = past.connect("session")
    model.dream = Answer("{}", hold=(hold := threading.Event()))
    session.say("The fence.")
    leaving = meanwhile(session.close)
    wait_for(lambda: model.asides)
    past.run("trust", "renew")
    past.connect("instant").close()
    assert closed(past) == ["hang_up"]
    assert past.json("status")["sleeping"]
    hold.set()
    leaving.result()


def test_a_contract_that_was_set_outlasts_the_default_and_a_phrase_does_not_end_a_hold(past, model):
    past.configure(model, top='[trust]\ndefault = "session"')
    past.run("trust", "set", "session")
    past.configure(model, top='[trust]\nrenew = "ask"')
    assert past.json("trust")["scope"] == "session"
    assert past.json("trust", "set", "default")["scope"] == "continuity"
    World(past).wait(8 * DAY)
    past.fails("say", "Held.")
    done = past.attempt("say", "wrap up")
    assert done.stdout == "We'll stop here.\n"
    assert "is held" in past.fails("say", "Again.")


@pytest.mark.parametrize("how", ["stop", "hang up"])
def test_an_instant_chat_is_erased_however_it_is_left(life, how):
    with Terminal(life, "--trust", "instant") as terminal:
        terminal.see("instant 5m left")
        terminal.type("I am wombat99.", ENTER)
        terminal.see("Noted.")
        assert life.files_holding("wombat99") == ["ledger.db-wal"] or (life.url and life.files_holding("wombat99"))
        terminal.type("/stop", ENTER) if how == "stop" else terminal.child.kill(signal.SIGHUP)
        terminal.status()
    assert life.files_holding("wombat99") == []


def test_a_chat_says_so_before_it_sends_under_a_contract_that_has_changed(life, model):
    life.run("trust", "set", "instant")
    with Terminal(life) as terminal:
        terminal.see("instant 5m left")
        life.run("trust", "set", "continuity")
        terminal.type("Off the record.", ENTER)
        terminal.see("Nothing was sent")
        assert not life.entries("message")
        terminal.type(ENTER)
        terminal.see("Noted.")
