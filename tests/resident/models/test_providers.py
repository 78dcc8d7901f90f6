"""Each provider's contract, against a stand-in that refuses what the real one would."""

import json
import threading

import pytest

import samestream
from support.life import KEY, dumped, wait_for
from support.standin import Answer, Fault, Raw, StandIn

APIS = ["openai", "responses", "anthropic", "ollama"]
CALLS = [("read", {"path": "soul.md"}), ("read", {"path": "user.md"})]


def error(message, **fields):
    return {"error": {"message": message, **fields}}


def cause_of(life, text="Go."):
    with pytest.raises(samestream.SamestreamError) as caught:
        life.say(text)
    return caught.value.code.removeprefix("cause.")


@pytest.mark.parametrize("api", APIS)
def test_a_request_is_on_the_ledger_with_its_tokens_and_time(life, model, api):
    life.write("secrets.toml", f'MY_KEY = "{KEY}"')
    model.key = KEY
    life.configure(model, api, api_key_env="MY_KEY")
    life.write("config.toml", life.read("config.toml") + "price = { input = 10, cached = 1, output = 0 }\n")
    model.script(Answer("Hi 👩‍👩‍👧.", cached=100))
    assert life.say("hello").text == "Hi 👩‍👩‍👧."
    [usage] = [entry["body"] for entry in life.entries("usage")]
    prompt = model.count(model.requests[0])
    cached = 0 if api == "ollama" else 100
    assert usage["tokens"]["input"] == prompt
    assert usage["tokens"].get("cached", 0) == cached
    assert usage["tokens"]["output"] > 0
    assert usage["ms"] >= 0
    assert usage["cost"] == pytest.approx(((prompt - cached) * 10 + cached) / 1e6)


@pytest.mark.parametrize("api", APIS)
def test_a_stream_that_ends_early_is_no_reply(life, model, api):
    life.configure(model, api)
    model.script(Answer("Half a", cut=True), Answer("Whole."))
    assert life.say("Go.").text == "Whole."
    assert life.texts("reply") == ["Whole."]
    assert [entry["body"].get("cause") for entry in life.entries("usage")] == ["cut", None]


@pytest.mark.parametrize(
    ("api", "sent"),
    [
        ("openai", {"code": 502, "message": "Provider returned error"}),
        ("responses", {"code": "server_error", "message": "Something went wrong"}),
        ("anthropic", {"type": "overloaded_error", "message": "Overloaded"}),
    ],
)
def test_an_error_inside_a_stream_is_retried(life, model, api, sent):
    life.configure(model, api)
    model.script(Answer("Half a", error=sent), Answer("Whole."))
    assert life.say("Go.").text == "Whole."


def test_errors_are_told_apart_and_only_passing_ones_retried(life, model):
    now = {"Retry-After": "0"}
    for answer, cause, requests in [
        (Fault(429, error("Slow down"), now), "rate_limit", 3),
        (Fault(429, error("Slow down"), {"Retry-After": "86400"}), "rate_limit", 1),
        (Fault(429, error("Slow down"), {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}), "rate_limit", 1),
        (Fault(429, error("No", type="insufficient_quota"), now), "quota", 1),
        (Fault(429, error("No", code="project_spend_limit_exceeded"), now), "quota", 1),
        (Fault(429, error("No", details={"error_code": "enforced_spend_limit_reached"})), "quota", 1),
        (Fault(400, error("Your credit balance is too low", type="invalid_request_error")), "quota", 1),
        (Fault(402, error("No credit")), "quota", 1),
        (Fault(402, error("In flight"), now), "rate_limit", 3),
        (Fault(529, error("Busy"), now), "overloaded", 3),
        (Fault(502, "<html>Bad gateway</html>", now), "overloaded", 3),
        (Fault(500, error("Jinja Exception: roles must alternate")), "refused", 1),
        (Fault(400, [error("API key not valid.")]), "auth", 1),
        (Fault(404, error("No such model")), "not_found", 1),
        (Fault(307, "", {"Location": model.url}), "not_found", 1),
        (Raw(json.dumps(error("No credit", code=402)), "application/json"), "quota", 1),
        (Raw("<html>Sign in</html>", "text/html"), "garbled", 3),
        (Answer(" \n"), "empty", 1),
    ]:
        model.default = Answer("Back.")
        assert life.say("Well?").text == "Back."
        model.default = answer
        before = len(model.requests)
        assert cause_of(life) == cause, answer
        assert len(model.requests) - before == requests, answer
    assert not model.refused


def test_retry_after_sets_the_pause(life, model):
    model.script(Fault(429, error("Slow down"), {"Retry-After": "0.1"}))
    assert "Trying again in 0.1 s" in life.attempt("say", "Go.").stderr


def test_a_message_that_the_provider_refuses_does_not_block_the_next(life, model):
    model.script(Fault(400, error("Content policy")))
    assert "Content policy" in life.fails("say", "forbidden")
    life.say("Fine.")
    assert "forbidden" not in dumped(model.requests[-1])
    assert not model.refused


def test_a_model_that_never_finishes_meets_a_deadline(life, model):
    life.configure(model, timeout=0.05)
    model.script(Answer("On and on", hold=threading.Event()))
    assert cause_of(life) == "timeout"


def test_a_missing_key_is_named_and_nothing_is_sent(life, model):
    life.configure(model, api_key_env="NOT_SET")
    assert "NOT_SET" in life.fails("say", "Go.")
    assert not model.requests


def test_broken_characters_from_a_model_are_mended(life, model):
    chunks = [{"choices": [{"delta": {"content": text}}]} for text in ("a\ud83d", "\ude00b\ud800\0")]
    chunks.append({"choices": [{"delta": {}, "finish_reason": "stop"}]})
    model.script(Raw("".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)))
    assert life.say("Go.").text == "a😀b\ufffd\ufffd"


@pytest.mark.parametrize(
    ("flavour", "name", "field"),
    [
        ("deepseek", "deepseek-v4", "reasoning_content"),
        ("gemini", "gemini-3-flash", "thought_signature"),
        ("openrouter", "vendor/model", "reasoning_details"),
        ("vllm", "local", "reasoning"),
    ],
)
def test_reasoning_goes_back_with_its_calls_and_to_no_other_model(life, model, flavour, name, field):
    model.script(Answer(calls=CALLS))
    life.say("From another model.")
    with StandIn(flavour=flavour) as provider:
        life.configure(provider, model=name)
        provider.script(Answer("Looking.", CALLS, thinking="Let me think this over."))
        life.say("one", "two")
        assert not provider.refused
        assert f'"{field}"' in dumped(provider.requests[-1]["messages"][-5])
    assert [entry["body"]["outcome"] for entry in life.entries("tool_result")] == ["done"] * 4
    life.configure(model)
    life.say("three")
    assert not model.refused
    assert "think this over" not in dumped(model.requests[-1])


def test_one_conversation_moves_through_every_api(life, model):
    for api in [*APIS, *APIS]:
        life.configure(model, api, model=f"{api}-model")
        model.script(Answer("Looking.", CALLS, thinking=f"{api} thinks"), Answer("Seen.", thinking=f"{api} thinks"))
        life.say(f"to {api}")
        sent = dumped(model.requests[-1])
        assert "to openai" in sent
        assert [other for other in APIS if other != api and f"{other} thinks" in sent] == []
    life.configure(model, tools=False)
    life.say("to a model without tools")
    assert "tools" not in model.requests[-1]
    assert '"tool_calls"' not in dumped(model.requests[-1])
    assert not model.refused


def test_anthropic_gets_cache_markers_and_its_thinking_back(life, model):
    life.configure(model, "anthropic")
    model.script(Answer("One.", thinking="First thought."))
    life.say("one", "two", "three")
    body = model.requests[-1]
    assert [dumped(message).count("cache_control") for message in body["messages"]] == [0, 0, 1, 0, 1]
    assert "cache_control" in body["system"][0]
    assert body["messages"][1]["content"][0]["thinking"] == "First thought."
    model.script(Fault(400, error("The block is bound to a different conversation", type="invalid_request_error")))
    life.say("four")
    assert "First thought." not in dumped(model.requests[-1])
    assert not model.refused


def test_openais_newer_models_get_the_settings_that_they_need(life, model):
    life.configure(model, model="gpt-5.6-sol", max_output=900)
    life.say("hello")
    wanted = {"reasoning_effort": "none", "store": False, "max_completion_tokens": 900}
    assert wanted.items() <= model.requests[0].items()
    assert "max_tokens" not in model.requests[0]


def test_ollama_is_given_its_window_and_told_not_to_cut(life, model):
    life.configure(model, "ollama", window=9000)
    life.say("hello")
    assert model.requests[0]["truncate"] is False
    assert model.requests[0]["options"]["num_ctx"] == 9000


def test_silent_truncation_through_v1_is_noticed(home):
    with StandIn(window=2048, flavour="ollama") as ollama:
        home.configure(ollama, window=32_000)
        warned = ["cut the conversation short" in home.attempt("say", "word " * 500).stderr for _ in range(5)]
    assert not warned[0]
    assert warned[-1]


@pytest.mark.parametrize("rate", [0.6, 1, 2.2])
def test_chinese_is_estimated_within_15_percent_after_one_reply(life, model, rate):
    usual = model.count
    model.count = lambda body: round(usual(body) + (rate - 1) * len([c for c in dumped(body) if not c.isascii()]))
    model.window = 4000
    model.default = Answer("好的，我记下了，下次再聊这件事。")
    life.configure(model)
    life.say(*["今天桂林下雨了，我们在江边喝茶，聊了很久养蜂的事情。" * n for n in (3, 4, 1, 12, 5) * 9])
    wait_for(lambda: not life.json("status")["sleeping"])
    estimates = [entry["body"]["estimate"] for entry in life.entries("model_request")]
    errors = [abs(estimate / model.count(sent) - 1) for estimate, sent in zip(estimates, model.requests, strict=True)]
    assert max(errors[1:]) < 0.15
    assert not model.refused
    assert life.entries("sleep")


@pytest.mark.parametrize(
    "fault",
    [Fault(400, error("Inappropriate content")), Fault(403, error("Flagged by moderation")), Answer(finish="refusal")],
)
def test_an_earlier_reply_that_is_refused_does_not_jam_the_stream(life, model, fault):
    model.script(Answer("Good."), Answer("Something rude."))
    life.say("My sister is Ottoline.", "Say something.")
    model.objects = lambda body: "rude" in dumped(body) and fault
    assert cause_of(life) == "refused"
    done = life.attempt("say", "Hello?")
    assert done.stdout == "Noted.\n"
    assert "without 2 earlier messages" in done.stderr
    life.say("Good.")
    assert "Ottoline" in dumped(model.requests[-1])
    assert not model.refused


def test_an_overflow_in_unknown_words_does_not_jam_the_stream(life, model):
    life.say(*["word " * 200] * 8)
    room_for_three_turns = model.count(model.requests[2])
    model.objects = lambda body: model.count(body) > room_for_three_turns and Fault(400, error("Bad parameter"))
    assert cause_of(life) == "refused"
    assert life.say("Hello?", "Again?").text == "Noted."


def test_a_provider_that_refuses_everything_costs_the_bench_none_of_its_past(life, model):
    life.say("My sister is Ottoline.", "word " * 500)
    model.objects = lambda body: Fault(400, error("Unknown parameter"))
    assert [cause_of(life) for _ in range(3)] == ["refused"] * 3
    assert len(model.requests) == 2 + 1 + 3 + 3
    life.configure(model, window=900, base_url=model.url + "/wrong", tools=False)
    assert cause_of(life) == "not_found"
    assert "drop" in life.entries("model_request")[-1]["body"]
    model.objects = lambda body: None
    life.configure(model)
    life.say("Who is she?")
    assert "Ottoline" in dumped(model.requests[-1])


def test_refusals_that_pass_cost_the_bench_nothing(life, model):
    life.say("My sister is Ottoline.", "She keeps bees.")
    model.script(*[Fault(400, error("Verify your organisation."))] * 3, Answer("To a probe."), Answer("Welcome back."))
    assert "the model sees it with your next one" in life.fails("say", "She lives in Ghent.")
    assert life.run("say", "Hello?") == "Welcome back.\n"
    assert all(word in dumped(model.requests[-1]) for word in ("Ottoline", "bees", "Ghent"))
    assert not life.entries("drop")
    assert len(life.entries("model_request")) == len(life.entries("usage")) == len(model.requests)


def test_a_turn_that_is_refused_for_good_goes_alone_and_each_trial_counts_against_the_cap(life, model):
    life.say("My sister is Ottoline.", "Something odd.", "She keeps bees.")
    model.objects = lambda body: "odd" in dumped(body) and Fault(400, error("Bad parameter"))
    assert cause_of(life, "She lives in Ghent.") == "refused"
    config = life.read("config.toml")
    life.write("config.toml", config + "[spend]\ndaily_requests = 6\n")
    assert cause_of(life) == "cap"
    assert len(model.requests) == 6
    life.write("config.toml", config)
    assert cause_of(life) == "refused"
    life.say("Hello?")
    assert all(word in dumped(model.requests[-1]) for word in ("Ottoline", "bees", "Ghent"))
    assert not model.refused


def test_a_replys_reasoning_is_kept_only_where_it_must_go_back(home):
    with StandIn(flavour="deepseek") as provider:
        home.configure(provider, model="behind-a-gateway")
        provider.script(
            *[Answer("So.", calls, thinking=text) for calls, text in ([(), "plain"], [CALLS, "a"], [(), "b"])]
        )
        home.say("one", "two", "three")
    said = [message for message in provider.requests[-1]["messages"] if message["role"] == "assistant"]
    assert [message.get("reasoning_content") for message in said] == [None, "a", "b"]
    assert not provider.refused


def test_refused_text_in_an_unanswered_message_costs_only_that_message(life, model):
    life.say("My sister is Ottoline.")
    model.script(Fault(401, "no"))
    assert cause_of(life, "Something rude.") == "auth"
    model.objects = lambda body: "rude" in dumped(body) and Fault(400, error("Inappropriate content"))
    life.say("Hello?")
    assert "Ottoline" in dumped(model.requests[-1])


def test_old_versions_of_a_persona_file_do_not_jam_the_stream(life, model):
    life.say("My sister is Ottoline.")
    model.objects = lambda body: "rude" in dumped(body) and Fault(400, error("Inappropriate content"))
    life.write("user.md", "Something rude.")
    assert cause_of(life) == "refused"
    life.write("user.md", "Polite.")
    life.say("Hello?")
    model.window = 2000
    life.write("user.md", "long " * 4000)
    assert cause_of(life) == "head_too_long"
    life.write("user.md", "Short.")
    life.say("Hello?")
    assert "Ottoline" in dumped(model.requests[-1])


def test_an_empty_answer_costs_the_bench_nothing(life, model):
    life.say("word " * 500)
    life.configure(model, window=900, tools=False)
    model.script(Answer(""))
    assert cause_of(life) == "empty"
    assert "drop" in life.entries("model_request")[-1]["body"]
    assert not life.entries("drop")
