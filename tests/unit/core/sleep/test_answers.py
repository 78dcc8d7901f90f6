"""What a sleep replaces, the form of the model's answer, and reading that answer."""

import json

import pytest
from pytest import param

from samestream.core import entries as e
from samestream.core.bench.tokens import TokenRates
from samestream.core.sleep import answers
from samestream.core.sleep.answer_schema import make_answer_schema
from samestream.core.sleep.answers import SleepAnswer
from samestream.core.sleep.kept_turns import turns_that_fit, turns_to_replace
from samestream.core.sleep.sentence_picks import is_simple_model, keep_only_owners_words, sentences_to_offer
from samestream.core.sleep.triggers import bench_target_for, is_in_a_rut, is_private_mark, is_worth_asking
from samestream.core.symbols.reports import SymbolReport
from support.entry_builders import entry, imported, message, reply, rows_of, target, tool_result, turn

CLOUD = target()
LOCAL = target(local=True)
SIMPLE = target(local=True, tools=False)
RATES = TokenRates(0, 1)  # a Chinese character is one token, and ASCII is free
NAMING = "When I say 🐢 I mean go slowly."


def turns_of(*sizes):
    """Return a turn of each size in tokens. A size of None is an erased turn, of which only the beginning is left."""
    beginnings = [turn(seq) for seq in range(1, len(sizes) + 1)]
    return [
        rows_of(beginning) if size is None else rows_of(beginning, reply(99, "字" * size))
        for beginning, size in zip(beginnings, sizes, strict=True)
    ]


def read(answer):
    return answers.parse_answer(answer if isinstance(answer, str) else json.dumps(answer), redact)


def redact(text):
    return text.replace("sk-123", "[secret]")


@pytest.mark.parametrize(
    ("model", "tokens"),
    [
        param(target(window=200_000), 32_000, id="a large window"),
        param(target(window=8000), 5600, id="a small window, less an eighth"),
        param(target(window=8000, max_output=3000), 4000, id="less the longest answer"),
    ],
)
def test_the_target_is_the_configured_one_or_four_fifths_of_the_usable_window(model, tokens):
    assert bench_target_for(32_000, model) == tokens


@pytest.mark.parametrize(
    ("sizes", "replaced"),
    [
        param([], 0, id="no turn"),
        param([1], 1, id="one turn"),
        param([1] * 5, 3, id="no more than half stay"),
        param([1] * 12, 8, id="no more than four stay"),
        param([1, 1, 10, 10], 2, id="a fifth of the target stays"),
        param([1, 1, 11, 10], 3, id="and no more"),
        param([1, 1, 1, 21], 4, id="none stays behind a long last turn"),
        param([None, None, 1, 1], 3, id="erased turns do not count"),
    ],
)
def test_a_sleep_replaces_all_but_a_few_of_the_latest_turns(sizes, replaced):
    turns = turns_of(*sizes)
    assert turns_to_replace(turns, RATES, 100) == turns[:replaced]


@pytest.mark.parametrize(("room", "count"), [(9, 0), (10, 1), (29, 1), (30, 2), (31, 3)])
def test_turns_fit_in_order_and_none_is_skipped(room, count):
    turns = turns_of(10, 20, 1)
    assert turns_that_fit(turns, RATES, room) == turns[:count]


@pytest.mark.parametrize(
    ("local", "tools", "simple"),
    [(True, False, True), (True, True, False), (False, False, False), (False, True, False)],
)
def test_a_simple_model_is_local_and_has_no_tools(local, tools, simple):
    assert is_simple_model(target(local=local, tools=tools)) is simple


GLAD = ["I am glad today.", "I am glad you came.", "I am glad of it."]


@pytest.mark.parametrize(
    ("texts", "stuck"),
    [
        param(GLAD, True, id="three alike"),
        param(["Hello.", *GLAD], True, id="after another"),
        param([*GLAD, "Hello."], False, id="before another"),
        param(GLAD[:2], False, id="only two"),
        param([*GLAD[:2], "I am sorry."], False, id="two words alike"),
        param([], False, id="no reply"),
    ],
)
def test_a_rut_is_three_replies_in_a_row_that_open_with_the_same_three_words(texts, stuck):
    rows = rows_of(*(each for text in texts for each in (message(1), reply(2, text))))
    assert is_in_a_rut(target(api="embedded", tools=False), rows) is stuck


@pytest.mark.parametrize(
    "model", [target(api="embedded"), target(api="ollama", tools=False)], ids=["tools", "a server"]
)
def test_only_an_embedded_model_without_tools_gets_into_a_rut(model):
    assert not is_in_a_rut(model, rows_of(*(reply(1, text) for text in GLAD)))


@pytest.mark.parametrize(
    ("body", "private"), [(e.Drop(1, "private"), True), (e.Drop(1, "window"), False), (e.Reply("private"), False)]
)
def test_a_private_mark_is_the_drop_of_a_private_turn(body, private):
    [row] = rows_of(entry(1, body))
    assert is_private_mark(row) is private


@pytest.mark.parametrize(
    ("model", "said", "worth"),
    [
        param(CLOUD, message(1, "Hello."), True, id="any message"),
        param(CLOUD, imported(1, "Hello."), True, id="an imported one"),
        param(CLOUD, entry(1, e.Sleep(1, "We met.", "owner")), True, id="a summary"),
        param(CLOUD, reply(1), False, id="only the agent's words"),
        param(SIMPLE, message(1, "I keep bees."), True, id="a sentence to pick"),
        param(SIMPLE, message(1, "🐢 means slow?"), True, id="a symbol to pick"),
        param(SIMPLE, message(1, "Hello. Do bees sting?"), False, id="nothing to pick"),
    ],
)
def test_a_model_is_asked_only_if_it_could_find_something(model, said, worth):
    assert is_worth_asking(model, rows_of(said)) is worth


TALK = rows_of(
    message(1, f"Hello. I keep bees. Bees sting. I like tea, do you? Am I late? {NAMING}"),
    reply(2, "I adore wasps."),
    message(3, "I keep goats.", actor="guest"),
    tool_result(4, 0, "I keep ducks.", outside=True),
    imported(5, "我住在桂林。I keep bees."),
)


def test_a_simple_model_picks_among_what_the_owner_stated():
    assert sentences_to_offer(TALK) == ["I keep bees.", "Bees sting.", "I like tea", NAMING, "我住在桂林。"]


def test_it_is_offered_the_newest_forty_sentences_of_at_most_300_characters():
    sentences = [*(f"I keep hive {n}." for n in range(45)), "I keep bees".ljust(300, "!")]
    rows = rows_of(message(1, " ".join([*sentences, "I keep ants".ljust(301, "!")])))
    assert sentences_to_offer(rows) == sentences[-40:]


def record(**fields):
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def array(items, **bound):
    return {"type": "array", "items": items, **bound}


def bounded(longest):
    return {"type": "string", "maxLength": longest}


def symbol(text):
    meaning = dict.fromkeys(["propositional", "affective", "pragmatic", "relational"], text)
    return record(form=text, type=EVIDENCE, quote=text, **meaning, positive_affect=FLAG, user_designated_symbol=FLAG)


TEXT = {"type": "string"}
FLAG = {"type": "boolean"}
EVIDENCE = {
    "type": "string",
    "enum": [
        "explicit_request",
        "user_confirmation",
        "user_reuse",
        "assistant_proposal",
        "user_objection",
        "user_correction",
    ],
}
CLOUD_NOTES = array(TEXT)
LOCAL_NOTES = array(bounded(300), maxItems=24)
LOCAL_ITEMS = array(bounded(300), maxItems=12)
ELEVEN = list("abcdefghijk")


@pytest.mark.parametrize(
    ("purpose", "model", "offered", "naming", "schema"),
    [
        param("settle", CLOUD, [], None, record(notes=CLOUD_NOTES), id="a settle"),
        param("sleep", CLOUD, [], None, record(summary=TEXT, open=TEXT, notes=CLOUD_NOTES), id="a sleep"),
        param(
            "snapshot",
            CLOUD,
            [],
            None,
            record(topics=array(TEXT), decisions=array(TEXT), open_threads=array(TEXT), notes=CLOUD_NOTES),
            id="a snapshot",
        ),
        param("settle", CLOUD, [], [], record(notes=CLOUD_NOTES, symbols=array(symbol(TEXT))), id="with symbols"),
        param("sleep", LOCAL, [], None, record(summary=TEXT, open=TEXT, notes=LOCAL_NOTES), id="a local sleep"),
        param(
            "snapshot",
            LOCAL,
            [],
            None,
            record(topics=LOCAL_ITEMS, decisions=LOCAL_ITEMS, open_threads=LOCAL_ITEMS, notes=LOCAL_NOTES),
            id="a local snapshot",
        ),
        param(
            "settle",
            LOCAL,
            [],
            [],
            record(notes=LOCAL_NOTES, symbols=array(symbol(bounded(300)), maxItems=12)),
            id="local, with symbols",
        ),
        param(
            "settle", SIMPLE, ["桂林"], [], record(notes=array({"enum": ["桂林"]}, maxItems=1)), id="a simple settle"
        ),
        param(
            "snapshot", SIMPLE, ELEVEN, None, record(notes=array({"enum": ELEVEN}, maxItems=10)), id="ten picks at most"
        ),
        param(
            "sleep",
            SIMPLE,
            [],
            [NAMING],
            record(symbols=array(record(quote={"enum": [NAMING]}, type=EVIDENCE), maxItems=1)),
            id="a simple sleep with only a symbol to pick",
        ),
    ],
)
def test_the_schema_has_bounds_for_a_local_model_and_picks_for_a_simple_one(purpose, model, offered, naming, schema):
    # The text is compared, since a model answers in the order of the fields.
    assert make_answer_schema(purpose, model, offered, naming) == json.dumps(
        schema, separators=(",", ":"), ensure_ascii=False
    )


@pytest.mark.parametrize(
    "text",
    [
        param('{"summary": "We met."}', id="bare"),
        param('Here it is:\n```json\n{"summary": "We met."}\n```\nDone.', id="in a fence"),
        param('<think>{"summary": "No."}</think>{"summary": "We met."}', id="after thinking"),
        param('{"summary": "We met.", "notes": null, "mood": 3}', id="with nulls and unknown fields"),
    ],
)
def test_an_answer_is_read_whatever_stands_around_it(text):
    assert read(text) == SleepAnswer("We met.", [], [], [], [], [])


@pytest.mark.parametrize(
    "text",
    [
        param("", id="nothing"),
        param("We met.", id="prose"),
        param('{"summary": "We', id="cut short"),
        param('{"summary": 3}', id="a summary that is no text"),
        param('{"notes": "none"}', id="notes that are no list"),
        param('{"notes": ' + "[" * 5000 + "]" * 5000 + "}", id="nested too deep"),
    ],
)
def test_what_is_not_the_json_that_was_asked_for_is_no_answer(text):
    assert read(text) is None


@pytest.mark.parametrize(
    ("answer", "summary"),
    [
        ({"summary": "We met.", "open": "The date."}, "We met.\nStill open: The date."),
        (
            {"summary": ["We met.", "We ate."], "open": ["When?", "Where?"]},
            "We met.\nWe ate.\nStill open: When?\nWhere?",
        ),
        ({"summary": "We met.", "open": " "}, "We met."),
        ({"open": "The date."}, ""),
        ({"summary": " The key\0 is sk-123. "}, "The key is [secret]."),
    ],
)
def test_a_summary_is_cleaned_and_ends_with_what_is_still_open(answer, summary):
    assert read(answer).summary == summary


@pytest.mark.parametrize(
    ("listed", "picks"),
    [
        param([" sk-123\0 "], ["[secret]"], id="cleaned"),
        param([{"fact": "f"}, 3, None, "good"], ["good"], id="bad ones are skipped"),
        param([f"q{n}" for n in range(25)], [f"q{n}" for n in range(24)], id="24 at most"),
    ],
)
def test_picks_are_read_one_by_one(listed, picks):
    assert read({"notes": listed}).picks == picks


def test_a_snapshots_lists_may_be_single_texts_and_have_twelve_items_at_most():
    answer = read({"topics": "Bees", "decisions": ["", " Use sk-123 "], "open_threads": list("abcdefghijklm")})
    assert answer.topics == ["Bees"]
    assert answer.decisions == ["Use [secret]"]
    assert answer.open_threads == list("abcdefghijkl")


def test_up_to_twelve_valid_symbols_are_read():
    listed = [{"form": "🐇", "type": "no_such_type"}, *({"form": str(n), "type": "user_reuse"} for n in range(13))]
    assert read({"symbols": listed}).symbols == [SymbolReport(str(n), "user_reuse") for n in range(12)]


SAID = rows_of(
    message(1, "I keep bees in York. I don't eat mushrooms. Is Leeds rainy? Bees sting."), reply(2, "Wasps hum.")
)


@pytest.mark.parametrize(
    ("picks", "summary"),
    [
        param(["Bees sting.", "I keep bees in York."], "I keep bees in York.\nBees sting.", id="as they were said"),
        param(["I fly planes."], "(None was kept.)", id="an invention"),
        param(["eat mushrooms."], "(None was kept.)", id="a part of a sentence"),
        param(["Is Leeds rainy?"], "(None was kept.)", id="what was only asked"),
        param(["Wasps hum."], "(None was kept.)", id="the agent's own words"),
    ],
)
def test_a_simple_models_summary_is_the_owners_sentences_that_it_picked(picks, summary):
    assert keep_only_owners_words(SleepAnswer("Invented.", picks), SAID, ()).summary == summary


def test_a_pick_that_stays_on_the_bench_is_noted_but_not_in_the_summary():
    answer = keep_only_owners_words(SleepAnswer("", ["Bees sting."], ["Own"], ["Own"], ["Own"]), SAID, kept=SAID)
    assert answer == SleepAnswer("(None was kept.)", ["Bees sting."], topics=["Bees sting."], symbols=[])


def test_a_simple_models_symbol_takes_its_form_and_its_meaning_from_the_quote():
    report = SymbolReport("invented", "explicit_request", NAMING, "invented")
    answer = keep_only_owners_words(SleepAnswer("", symbols=[report]), SAID, ())
    assert answer.symbols == [SymbolReport("🐢", "explicit_request", NAMING, NAMING)]
