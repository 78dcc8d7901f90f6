"""Shared symbols: what admits one, what the model is told of it, and the owner's control."""

import json

import jsonschema
import pytest

from support.http_caller import Caller
from support.life import KEY, dumped, extends
from support.paths import DOCS
from support.sleep_answers import FILLER
from support.standin import Answer
from support.world import World

DAY = 86_400
SCHEMA = json.loads((DOCS / "symbol.schema.json").read_text())
ASK = "From now on 🦦 means I'm tired, so go slowly."


def report(kind, quote, meaning="", form="🦦", **more):
    return {"form": form, "type": kind, "quote": quote, "propositional": meaning, **more}


def turn(life, model, text, *reports, reply="Noted.", trust=None):
    """Take a turn in which the model makes these reports, and return what the owner is told."""
    if reports:
        model.script(Answer(calls=[("symbol", each) for each in reports]))
    model.script(Answer(reply))
    return " ".join(map(str, life.say(text, trust=trust).notices))


def shown(life, form="🦦"):
    found = life.json("symbols", "show", form)
    jsonschema.validate(found, SCHEMA)
    return found


def status(life, form="🦦"):
    return shown(life, form)["status"]


def events(life, form="🦦"):
    return [(each["actor"], each["type"]) for each in shown(life, form)["private_etymology"]["events"]]


def last(model):
    return dumped(model.requests[-1])


def test_a_life_of_months_goes_through_every_state(life, model, other):
    world = World(life)
    turn(life, model, "Long day.", reply="Shall we let 🦦 stand for a day like this?")
    turn(life, model, "Hm, maybe.", report("assistant_proposal", "let 🦦 stand for a day like this", "tired"))
    assert status(life) == "proposed"
    assert life.json("glance") == {"glyph": None, "updated_at": None}
    turn(life, model, "🦦 again, I suppose", report("user_reuse", "🦦 again"))
    assert status(life) == "negotiated"
    world.wait(3 * DAY)
    assert "now a shared symbol" in turn(life, model, "Such a 🦦 day", report("user_reuse", "🦦 day", "very tired"))
    assert status(life) == "emerging"
    assert life.run("glance") == "🦦\n"
    for days, expected in ((0, "emerging"), (9, "emerging"), (20, "established")):
        world.start(later=days * DAY)
        turn(life, model, f"🦦 for {days} reasons", report("user_reuse", f"🦦 for {days}", "bored"))
        assert status(life) == expected
    assert not shown(life)["private_etymology"]["human_confirmed"]

    life.say(*[FILLER] * 9)
    life.run("sleep")
    life.configure(other)
    world.start(later=60 * DAY)
    life.say("Morning.")
    assert "🦦: very tired" in other.requests[-1]["messages"][0]["content"]
    assert "a day like this" not in last(other)
    world.start(later=200 * DAY)
    life.say("🦦")
    assert "ask whether it still means that" in last(other)
    life.say("Where did 🦦 come from?")
    proposal = life.entries("reply")[0]
    assert f"on {proposal['at'][:10]} you said" in last(other)
    assert f"(#{proposal['seq']})" in last(other)

    assert "out of use" in turn(life, other, "Stop with the 🦦.", report("user_objection", "Stop with the 🦦"))
    turn(life, other, "I like 🦦, yes.", report("user_confirmation", "I like 🦦", positive_affect=True))
    assert status(life) == "contested"
    assert life.json("glance")["glyph"] is None
    life.say(*[FILLER] * 9)
    life.run("sleep")
    life.say("Hello.")
    assert "🦦: contested by the owner; do not use it" in last(other)
    assert "very tired" not in last(other)
    turn(life, other, "🦦 is for cosy now.", report("user_correction", "🦦 is for cosy", "cosy", affective="warm"))
    assert status(life) == "emerging"
    assert shown(life)["current_interpretation"]["affective"] == "warm"
    life.run("symbols", "retire", "🦦")
    world.start(later=40 * DAY)
    turn(life, other, "Use 🦦 for lunch.", report("explicit_request", "Use 🦦 for lunch", "lunch"))
    found = shown(life)["private_etymology"]["events"]
    assert status(life) == "retired"
    assert "🦦: retired by the owner" in last(other)
    meanings = [each["interpretation"]["propositional"] for each in found if each["interpretation"]]
    assert meanings == ["tired", "very tired", "cosy"]
    assert [each["type"] for each in found] == [
        "proposed", "interpreted", "reused", "reused", "revised", "reused", "reused", "stabilised", "contested",
        "negotiated", "repaired", "revised", "retired",
    ]  # fmt: skip
    texts = {entry["seq"]: entry["text"] for entry in life.entries()}
    assert all(each["quote"] in texts[each["cites"][0]] for each in found)
    life.run("verify")


def test_a_yes_counts_only_straight_after_the_form_and_only_once(life, model):
    turn(life, model, "Long day.", reply="Shall 🦦 mean tired? Or 🦥?")
    yes = report("user_confirmation", "YES, let’s", "tired")  # noqa: RUF001
    turn(life, model, "Yes, let's!", yes, yes, report("user_reuse", "Yes", "slow", "🦥", user_designated_symbol=True))
    assert status(life) == "emerging"
    assert shown(life)["private_etymology"]["human_confirmed"]
    assert events(life) == [("agent", "proposed"), ("owner", "negotiated"), ("agent", "interpreted")]
    turn(life, model, "Yes please.", report("user_confirmation", "Yes please"), yes)
    assert status(life) == "emerging"
    assert status(life, "🦥") == "proposed"
    turn(life, model, "🦦 is just right.", report("user_confirmation", "just right"))
    assert status(life) == "established"


def test_what_fails_the_check_is_only_a_guess(life, model):
    world = World(life)
    room = world.room()
    world.say_in(room, "Let 🐙 mean busy.", "Ann")
    world.say_in(room, "Let 🦊 mean sly.")
    turn(life, model, "Hello.", reply="Let 🦉 mean late.")
    life.say("Well.")
    life.say("Nice weather.")
    claims = {
        "🐙": "Let 🐙 mean busy",
        "🦊": "Let 🦊 mean sly",
        "🦉": "Let 🦉 mean late",
        "🦦": ASK,
        "🐢": "Nice weather",
    }
    turn(life, model, "And?", *(report("explicit_request", quote, "x", form) for form, quote in claims.items()))
    found = {each["form"]: each for each in life.lines("symbols")}
    assert {form: each["private_etymology"]["events"][0]["weakness"] for form, each in found.items()} == {
        "🐙": "unquoted", "🦊": "unquoted", "🦉": "not_owner", "🦦": "unquoted", "🐢": "formless",
    }  # fmt: skip
    assert {(each["status"], each["private_etymology"]["provenance_status"]) for each in found.values()} == {
        ("proposed", "model_inferred_unconfirmed")
    }
    turn(life, model, "Origin?", {"form": "🦦"})
    assert "only a guess" in life.texts("tool_result")[-1]
    assert ASK not in life.run("symbols", "show", "🦦")


def test_the_settle_reports_without_a_request_of_its_own_and_a_deleted_symbol_stays_deleted(life, model):
    life.configure(model, tools=False, local=False).say(FILLER, "以后我说小灰就是指那台旧服务器。", ASK, FILLER)
    found = [report("explicit_request", "小灰就是指那台旧服务器", "旧服务器", "小灰"), {"form": "x", "type": "?"}, 7]
    found.append(report("explicit_request", "🦦 means I'm tired", "wombat99"))
    model.dream = Answer(json.dumps({"summary": "We talked. 🦦 is wombat99.", "notes": [], "symbols": found}))
    assert "小灰 is now a shared symbol" in life.attempt("sleep").stderr
    assert len(model.requests) == 5
    life.configure(model)
    turn(life, model, "🦦", report("user_reuse", "🦦", "wombat99"), {"form": "🦦"})
    assert life.files_holding("wombat99")
    assert life.fails("symbols", "delete", "🦦", status=2)
    life.run("symbols", "delete", "🦦", "--yes")
    assert life.files_holding("wombat99") == []
    assert ASK in life.run("log")
    again = report("explicit_request", "🦦 means I'm tired", "sleepy"), report("user_confirmation", "Yes", "sleepy")
    turn(life, model, "Yes.", *again)
    assert [each["form"] for each in life.lines("symbols", "list")] == ["小灰"]
    assert "小灰: 旧服务器" in last(model)
    life.run("verify")


def test_what_a_small_model_reports_waits_for_the_owner(life, model):
    life.configure(model, tools=False, local=True)
    life.say(ASK, "I love this 😀", FILLER, FILLER)
    picks = [{"quote": ASK, "type": "explicit_request"}]
    model.dream = Answer(json.dumps({"summary": "The user is tired.", "symbols": picks}))
    assert "too small to judge" in life.attempt("sleep").stderr
    assert "😀" not in dumped(model.requests[-1]["response_format"]["json_schema"]["schema"]["properties"]["symbols"])
    assert status(life) == "proposed"
    assert life.run("glance") == "\n"
    life.run("symbols", "confirm", "🦦")
    life.say("Hello.")
    assert status(life) == "established"
    assert f"🦦: {ASK}" in last(model)


@pytest.mark.parametrize("verb", ["erase", "forget"])
def test_the_standing_goes_with_its_evidence(life, model, verb):
    turn(life, model, "Let 🦦 mean wombat99.", report("explicit_request", "Let 🦦 mean wombat99", "wombat99"))
    turn(life, model, "Yes, 🦦 it is.", report("user_confirmation", "🦦 it is"))
    life.say(*[FILLER] * 3)
    life.run("sleep")
    life.say("Hello.")
    asked, confirmed = (str(entry["seq"]) for entry in life.entries("message")[:2])
    life.run(verb, confirmed, "--yes")
    assert status(life) == "emerging"
    assert (("owner", "forgotten") in events(life)) == (verb == "forget")
    life.run(verb, asked, "--yes")
    turn(life, model, "What is 🦦?", {"form": "🦦"})
    assert "wombat99" not in last(model)
    assert life.json("glance")["glyph"] is None
    assert (life.files_holding("wombat99") == []) == (verb == "erase")
    life.run("verify")


def test_symbols_reach_no_group_or_instant_visit_and_only_continuity_changes_one(life, model):
    world = World(life)
    life.run("symbols", "add", "🦦", "wombat99")
    life.say("Hello.")
    assert "wombat99" in last(model)
    before = len(model.requests)
    claim = report("explicit_request", "🦦 is lunch", "lunch")
    turn(life, model, "🦦 is lunch", claim, {"form": "🦦"}, trust="instant")
    model.script(Answer(calls=[("symbol", claim), ("recall", {"query": "wombat 🦦"})]))
    world.say_in(world.room(), "🦦 is lunch")
    life.say("Hello.", trust="session")
    assert "wombat99" not in dumped(model.requests[before:])
    turn(life, model, "🦦 is lunch", claim, trust="session")
    assert "wombat99" in dumped(model.requests[-2])
    life.write("silt/private/a.md", "Mine.")
    model.script(Answer(calls=[("read", {"path": "silt/private/a.md"})]))
    turn(life, model, "🦦 is lunch", claim)
    assert "private memory" in last(model)
    assert events(life) == [("owner", "proposed"), ("owner", "interpreted")]


def test_the_bench_has_a_bounded_list_that_changes_by_deltas(life, model):
    life.say("Hello.")
    caller = Caller(life).shake()
    for n in range(80):
        caller.call(
            "POST", "/v1/symbols", {"act": "add", "form": f"sign{n}x", "meaning": {"propositional": f"meaning {n}!"}}
        )
    life.say("One.")
    life.run("symbols", "revise", "SIGN79X", "another")
    life.say("Two.")
    life.say("Three.")
    assert all(map(extends, model.requests[1:], model.requests))
    assert len(life.texts("gloss")[0]) < 900
    assert life.texts("gloss")[1:] == ["sign79x: another (new)"]
    assert "meaning 3!" not in last(model)
    life.say("这是sign3x吧")
    assert "meaning 3!" in last(model)
    assert len(model.requests) == 5
    assert life.json("context", "--at", str(life.entries("reply")[-1]["seq"]))["exact"]


def test_the_glance_is_the_latest_short_form_and_its_token_opens_nothing_else(life):
    assert life.json("glance") == {"glyph": None, "updated_at": None}
    assert life.json("status")["pid"] is None
    for form in ("🦦", "👩‍👩‍👧🇺🇸👍🏽", "four", "-_-"):
        life.run("symbols", "add", form, "something", "--affective", "fond")
    life.run("symbols", "contest", "-_-")
    token = life.run("glance", "--token").strip()
    life.run("stop")
    found = life.json("glance")
    assert found["glyph"] == "👩‍👩‍👧🇺🇸👍🏽"
    assert life.files_holding(token) == []
    life.run("start")

    def call(method, path, token=token):
        return Caller(life).call(method, path, headers={"Authorization": f"Bearer {token}"})

    assert call("GET", "/v1/glance") == (200, found)
    assert list(found) == ["glyph", "updated_at"]
    others = [("GET", "/v1/symbols"), ("GET", "/v1/status"), ("POST", "/v1/glance/tokens"), ("POST", "/v1/glance")]
    assert {call(*each)[0] for each in [*others, ("GET", "/v1/glance", "x"), ("GET", "/v1/glance", "")]} == {401}
    life.run("devices", "revoke", str(life.lines("devices")[-1]["seq"]))
    assert call("GET", "/v1/glance")[0] == 401


def test_a_wrong_command_says_why(life):
    life.write("secrets.toml", f'OPENAI_API_KEY = "{KEY}"')
    wrong = {
        ("show", "🦦"): "no symbol", ("show", ""): "no symbol", ("retire", "🦦"): "no symbol",
        ("delete", "🦦", "--yes"): "no symbol", ("add", "🦦", " "): "needs a meaning", ("add", " ", "a"): "A form",
        ("add", "x" * 41, "a"): "at most 40", ("add", "a\u202eb", "a"): "visible", ("add", KEY, "a"): "A form is",
        ("add", "🦦", "x" * 301): "at most 300",
    }  # fmt: skip
    for arguments, why in wrong.items():
        assert why in life.fails("symbols", *arguments), arguments
    life.run("symbols", "add", "🔑", KEY)
    assert life.files_holding(KEY) == ["secrets.toml"]


def test_the_owners_word_is_the_last(life, model):
    turn(life, model, "Hi.", report("explicit_request", "never said", "invented"))
    turn(life, model, "Saw a 🦦.", report("user_reuse", "Saw a 🦦", user_designated_symbol=True))
    assert status(life) == "proposed"
    life.run("symbols", "revise", "🦦", "tired", "--pragmatic", "no advice")
    life.run("symbols", "revise", "🦦", "spent")
    turn(life, model, "Well.", report("user_correction", "Hi", "other"), report("user_objection", "Saw a 🦦"))
    assert "🦦: spent; no advice (new)" in last(model)
    assert status(life) == "emerging"
    said = "No, 🦦 is not that. It means cosy."
    turn(life, model, said, report("user_objection", "🦦 is not that"), report("explicit_request", said, "cosy"))
    assert status(life) == "emerging"
    assert shown(life)["current_interpretation"]["propositional"] == "cosy"
    assert "--pragmtic" in life.fails("symbols", "add", "🦦", "x", "--pragmtic", "y", status=2)
