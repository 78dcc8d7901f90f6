"""Several models: which is asked, failover and privacy."""

import pytest

from samestream.home.config_file import parse_config
from support.life import dumped, extends
from support.sleep_answers import FILLER, dream, fact
from support.standin import Answer, Fault
from support.world import World

CLOUD = {"local": False}
DOWN = Fault(503, "down")


def asked(life):
    return [(e["body"]["model"], e["body"].get("reason", "only")) for e in life.entries("model_request")]


def test_each_kind_of_request_prefers_its_kind_of_model(home, model):
    models = {"best": (model, CLOUD), "tiny": (model, {"model": "x-0.6B"}), "mid": (model, {"model": "x:14b"})}
    home.configure_several(**models)
    for kind in ("quick_tool", "project_session", "studio_continuity"):
        home.say("Hi.", trust=kind)
    turns = [each for each, body in zip(asked(home), model.requests, strict=True) if body not in model.asides]
    assert turns == [("x-0.6B", "small_local"), ("x:14b", "larger_local"), ("best", "best")]
    home.configure_several(a=(model, CLOUD | {"price": {"input": 1, "output": 1}}), b=(model, CLOUD | {"quality": 2}))
    assert home.say("Hi.").receipt.model_role == "b"
    assert home.say("Hi.", trust="instant").receipt.model_role == "a"
    assert asked(home)[-2:] == [("b", "best"), ("a", "cost")]


def test_the_owner_sets_a_model_by_job_and_by_contract(home, model):
    models = dict.fromkeys("abcd", (model, {}))
    home.configure_several('[routing]\nchat = "b"\nsleep = "c"\nquick_tool = "d"', **models)
    home.say(FILLER, FILLER)
    home.run("sleep")
    home.say("Hi.", trust="instant")
    home.say("Hi.", trust=home.contract(scope="instant", model="a"))
    assert asked(home) == [("b", "job"), ("b", "job"), ("c", "job"), ("d", "contract"), ("a", "contract")]
    home.configure_several('[routing]\nchat = "z"', **models)
    assert 'routing.chat: Use one of "a", "b"' in home.attempt("doctor").stdout


def test_failover_stays_with_the_stand_by_for_a_while_and_says_why(home, model, other):
    home.configure_several(first=(model, {}), second=(other, {}))
    world = World(home)
    model.script(DOWN, DOWN)
    done = home.attempt("say", "One.")
    assert done.stdout == "Noted.\n"
    assert "Asking second instead" in done.stderr
    assert home.say("Two.").receipt.model == "second"
    assert extends(*other.requests[::-1])
    world.wait(301)
    assert home.say("Three.").receipt.model == "first"
    assert "Two." in dumped(model.requests[-1])
    assert asked(home) == [("first", "best")] * 2 + [("second", "failover")] * 2 + [("first", "best")]
    model.script(Fault(401, "no"))
    other.script(Fault(402, "no credit"))
    assert "refused the key" in home.fails("say", "Four.")


def test_need_and_cost_pass_a_model_over(home, model, other):
    model.window = 3000
    home.configure_several(small=(model, {}), large=(other, {}))
    home.say("word " * 4000)
    assert asked(home)[0] == ("large", "window")
    assert not model.refused
    home.configure_several(
        "[spend]\ndaily = 0.001", paid=(other, {"price": {"input": 9, "output": 9}}), free=(other, {})
    )
    home.say("Hi.")
    assert asked(home)[-1] == ("free", "cost")


@pytest.mark.parametrize("how", ["switch", "failover"])
def test_a_smaller_window_is_a_smaller_view_for_the_time_being(home, model, other, how):
    other.window = 3500  # This holds the head with all its tools, and a few turns.
    home.configure_several(large=(model, {}), small=(other, {}))
    world = World(home)
    home.say(*[f"Turn {n}. {FILLER}" for n in range(40)])
    before = model.requests[-1]
    if how == "switch":
        home.run("model", "SMALL")
    else:
        model.script(Fault(402, "no credit"))
    assert "Nothing is dropped" in " ".join(map(str, home.say("Small one.").notices))
    home.say("Small two.")
    home.rested()
    sent = dumped(other.requests[0])
    assert "Turn 39." in sent
    assert "Turn 0." not in sent
    assert not other.refused
    assert extends(*other.requests[::-1])
    assert extends(home.json("context")["request"], other.requests[-1])
    assert home.json("context", "--at", str(home.entries("reply")[-1]["seq"]))["request"] == other.requests[-1]
    world.start(later=301)
    if how == "switch":
        assert [each["reason"] for each in home.lines("model")] == [None, "owner"]
        home.run("model", "auto")
    home.say("Large again.")
    assert extends(model.requests[-1], before)
    assert "Small two." in dumped(model.requests[-1])
    assert not home.entries("drop")
    assert not home.entries("errand")


def test_with_local_only_on_a_contract_no_cloud_model_sees_its_words_and_failover_stops(home, model, other):
    home.configure_several('[routing]\nsleep = "cloud"', cloud=(model, CLOUD), local=(other, {}))
    other.dream = dream(fact("I keep wombat99 at home.", note="local_only/pets"), summary='{"topics": ["wombat99"]}')
    contract = home.contract(scope="continuity", local_only=True)
    other.script(
        Answer(calls=[("consult", {"question": "wombat99?"}), ("switch_model", {"model": "cloud", "reason": "."})])
    )
    home.say("I keep wombat99 at home.", trust=contract)
    assert not model.requests
    assert asked(home) == [("local", "privacy")] * 4
    assert list(home.notes()) == ["local_only/pets.md"]
    assert list(home.path.glob("snapshots/local_only/*.yaml"))
    assert home.entries("message")[0]["local_only"]
    assert home.entries("message")[0]["audience"] == "owner"
    model.script(Answer(calls=[("recall", {"query": "keep at home"})]))
    assert home.say("My pet?").receipt.model == "local"
    assert home.say("Thanks.").receipt.model == "cloud"
    other.default = Fault(402, "no credit")
    assert "quota" in home.fails("say", "wombat99", "--trust", contract)
    home.configure_several(cloud=(model, CLOUD))
    assert "Only a local model" in home.fails("say", "wombat99", "--trust", contract)
    assert "wombat99" not in dumped(model.requests)


def test_with_local_only_on_private_notes_the_turn_goes_to_a_local_model_or_fails(home, model, other):
    top = "[memory]\nprivate_local_only = true"
    read = Answer(calls=[("read", {"path": "silt/private/health.md"})])
    home.configure_several(top, cloud=(model, CLOUD), local=(other, {})).write("silt/private/health.md", "Gout.")
    model.script(read, read, read)
    assert home.say("Well?").receipt.model == "local"
    assert "Gout." in dumped(other.requests)
    other.default = Fault(402, "no credit")
    assert "quota" in home.fails("say", "Again?")
    home.configure_several(top, cloud=(model, CLOUD))
    home.say("Once more?")
    assert "Gout." not in dumped(model.requests)
    assert "out of reach" in home.texts("tool_result")[-1]


def test_the_agent_may_ask_for_another_model_for_the_rest_of_its_turn(home, model, other):
    home.configure_several(first=(model, {}), second=(other, {}))
    model.script(Answer(calls=[("switch_model", {"model": "second", "reason": "It knows Welsh."})]))
    home.say("Bore da.", "Thanks.")
    assert asked(home) == [("first", "best"), ("second", "agent"), ("first", "best")]
    assert "Use one of: first, second" in home.fails("model", "third")


def test_a_broken_config_that_says_a_model_is_not_local_stops_messages(home, model, other):
    home.configure_several(cloud=(model, CLOUD), gateway=(other, {})).say("Hi.")
    home.configure_several("tmezone = 1", cloud=(model, CLOUD), gateway=(other, CLOUD))
    assert "tmezone" in home.fails("say", "Hi.")
    assert "tmezone" in home.fails("say", "Hi.", "--trust", "session")
    assert len(model.requests) == 1
    assert not other.requests


def test_the_owners_model_is_tried_at_once_and_kept_through_a_revocation(home, model, other):
    home.configure_several('[routing]\nchat = "b"\ncontinuity = "a"', a=(model, {}), b=(other, {}))
    model.script(Fault(402, "no credit"))
    assert home.say("One.").receipt.model == "b"
    home.run("model", "a")
    home.run("model", "auto")
    home.run("trust", "revoke")
    assert home.say("Two.").receipt.model == "a"
    home.run("model", "b")
    home.run("trust", "set", home.contract(scope="session", model="a"))
    assert home.say("Three.").receipt.model == "a"
    home.configure_several(b=(other, {}))
    assert "no such model" in home.attempt("say", "Four.").stderr
    assert len(other.requests) == 1


def test_a_message_is_kept_if_the_model_that_could_hold_it_is_down(home, model, other):
    model.window = 3000
    other.default = Fault(402, "no credit")
    home.configure_several(small=(model, {}), large=(other, {}))
    assert "Your message is kept, and" in home.fails("say", "word " * 4000)
    assert not home.entries("drop")


def test_ollama_is_local_only_on_this_machine_and_for_a_model_that_stays_there(home, model):
    ollama = {"api": "ollama", "base_url": model.origin}
    tags = {"here": "qwen3:8b", "named": "cloud:8b", "passed_on": "glm-4.6:cloud", "sized": "gpt-oss:120b-cloud"}
    home.configure_several(**{name: (model, ollama | {"model": tag}) for name, tag in tags.items()})
    assert [each["name"] for each in home.lines("model") if each["local"]] == ["here", "named"]
    remote = '[models.far]\napi = "ollama"\nmodel = "qwen3:8b"\nbase_url = "http://ollama.invalid:11434"\n'
    found = [parse_config(text, home.path).models["far"].is_local for text in (remote, f"{remote}local = true")]
    assert found == [False, True]  # the config is only read, so nothing is dialled
