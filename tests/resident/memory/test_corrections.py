"""A correction is final: no later request offers the old fact as current, and a search says that it was corrected."""

import json
from contextlib import closing
from typing import NamedTuple

import pytest

from samestream.client.connection import open_connection
from samestream.home.folder import Home
from support.http_caller import Caller
from support.life import dumped, extends
from support.sleep_answers import FILLER, dream, write
from support.standin import Answer
from support.visits import SUMMED

NOTE = "silt/sister.md"
MARK = "Facts were corrected after this was written"
WARNING = "These words above have since been corrected"


class Fact(NamedTuple):
    said: str
    noted: str
    summed: str
    old: str
    new: str


ENGLISH = Fact(
    "So my sister Ottoline is up in Leeds.",
    "Sister Ottoline lives in Leeds.",
    "The owner's sister Ottoline lives in Leeds.",
    "Leeds",
    "York",
)
CHINESE = Fact("我妹妹小雨在利兹呢。", "妹妹小雨住在利兹。", "用户的妹妹小雨住在利兹。", "利兹", "约克")
in_both_languages = pytest.mark.parametrize("fact", [ENGLISH, CHINESE], ids=["English", "Chinese"])


def call(life, model, *calls, said="Go on.", trust=None):
    """Have the model make these calls in a turn, and return the last result."""
    model.script(Answer(calls=calls))
    life.say(said, trust=trust)
    assert not model.refused
    return life.texts("tool_result")[-1]


def note(life, model, fact=ENGLISH, path=NOTE):
    """Say the fact, have the agent note it, and return the message's seq."""
    call(life, model, write(path, f"- {fact.noted}\n- Bees are kept on the roof.", quote=fact.said), said=fact.said)
    return life.entries("message")[-1]["seq"]


def sleep(life, model, *rounds, summary="We talked."):
    """Put all that has been said to sleep."""
    life.say(FILLER * 3, "Well.")
    model.dream = dream(*rounds, summary=summary)
    assert "Slept" in life.attempt("sleep").stderr


def edit(life, fact=ENGLISH, path=NOTE):
    life.write(path, life.read(path).replace(fact.old, fact.new))


def next_request(life, model, trust=None):
    life.say("And now?", trust=trust)
    assert not model.refused
    return dumped(model.requests[-1])


def corrected_in(life, seq, query="Leeds"):
    """Return the files that the hit on a message names."""
    [hit] = [hit for hit in life.lines("recall", query) if hit["seq"] == seq]
    return [correction["path"] for correction in hit["corrected"]]


@in_both_languages
@pytest.mark.parametrize("path", [NOTE, "user.md"])
def test_a_hand_edit_takes_the_old_fact_out_of_the_head_and_the_summary(life, model, fact, path):
    note(life, model, fact, path)
    sleep(life, model, summary=f"We spoke of bees. {fact.summed}")
    assert fact.old in next_request(life, model)
    request_count = len(model.requests)

    edit(life, fact, path)
    done = life.attempt("say", "And now?")
    sent = dumped(model.requests[-1])
    assert fact.old not in sent
    assert f"We spoke of bees.\\n[{MARK}: see {path} for what holds now.]" in sent
    assert len(model.requests) == request_count + 1
    assert done.stderr == ""

    life.kill()
    next_request(life, model)
    assert extends(model.requests[-1], model.requests[-2])
    contexts = [life.json("context", "--at", str(entry["seq"])) for entry in life.entries("model_request")[-2:]]
    assert [each["request"] for each in contexts] == model.requests[-2:]


@in_both_languages
def test_a_correction_in_words_does_so_before_the_turn_goes_on(life, model, fact):
    life.configure(model, "anthropic")
    seq = note(life, model, fact, "user.md")
    sleep(life, model, summary=fact.summed)
    said = f"{fact.new}!"
    model.script(Answer(thinking="Hm.", calls=[write("user.md", fact.new, old=fact.old, quote=said)]))
    life.say(said)
    assert not model.refused
    assert fact.old not in dumped(model.requests[-1]["system"])
    assert fact.summed not in dumped(model.requests[-1])
    assert WARNING not in next_request(life, model)
    assert corrected_in(life, seq, fact.old) == ["user.md"]


def test_words_that_were_in_no_note_are_corrected_too(life, model):
    life.say(ENGLISH.noted)
    sleep(life, model, summary=ENGLISH.summed)
    said = "Ottoline has moved to York."
    call(life, model, write(NOTE, f"- {said}", quote=said, outdated=ENGLISH.summed), said=said)
    assert "Leeds" not in life.texts("sleep")[-1]
    assert corrected_in(life, life.entries("message")[0]["seq"]) == [NOTE]


def test_a_sleep_that_corrects_a_note_keeps_its_own_account_of_the_change(life, model):
    seq = note(life, model)
    said = "She has moved to York."
    life.say(said)
    summary = "Sister Ottoline lived in Leeds and has moved to York."
    sleep(life, model, ("read", {"path": NOTE}), write(NOTE, "York", old="Leeds", quote=said), summary=summary)
    next_request(life, model)
    assert life.texts("sleep") == [summary]
    assert corrected_in(life, seq) == [NOTE]


@in_both_languages
def test_turns_that_stay_on_the_bench_get_one_warning_that_outlasts_heads_and_restarts(life, model, fact):
    note(life, model, fact)
    edit(life, fact)
    sent = next_request(life, model)
    assert f'- \\"{fact.said}\\": see {NOTE} for what holds now' in sent
    assert "Added: - " + fact.noted not in sent

    life.write("soul.md", "I am brief.")
    life.kill()
    assert next_request(life, model).count(WARNING) == 1
    next_request(life, model)
    assert extends(model.requests[-1], model.requests[-2])

    life.run("memory", "move", "sister", "silt/otto.md")
    sent = next_request(life, model)
    assert sent.count(WARNING) == 1
    assert "see silt/otto.md for what holds now" in sent


def test_another_visit_that_has_read_the_note_is_warned_and_not_told_the_new_text(life, model):
    life.write(NOTE, f"- {ENGLISH.noted}\n")
    with life.connect("session") as line:
        model.script(Answer(calls=[("read", {"path": NOTE})]))
        line.say("Where is she?")
        edit(life)
        line.say("And now?")
        sent = dumped(model.requests[-1])
    assert WARNING in sent
    assert "York" not in sent


def test_a_coding_tool_is_told_that_a_hit_was_corrected(life, model):
    life.write("silt/family.md", f"- {ENGLISH.noted}\n")
    note(life, model)
    edit(life)
    with closing(open_connection(Home(life.path), "session", tool=True)) as connection:
        hits = connection.recall("Leeds", 5, since=None, until=None, around=0, also=())
    assert [(hit.path, hit.corrected[0].path) for hit in hits] == [("silt/family.md", NOTE)]


def test_a_visit_without_the_past_hears_of_no_correction(life, model):
    note(life, model)
    with life.connect("instant") as line:
        line.say(ENGLISH.noted)
        edit(life)
        model.script(Answer(calls=[("recall", {"query": "Leeds"})]))
        line.say("And now?")
        assert NOTE not in dumped(model.requests[-1])


def test_a_new_visit_carries_in_a_snapshot_without_the_old_fact(life, model):
    note(life, model)
    life.say(*[f"Turn {n}." for n in range(5)])
    model.dream = Answer(json.dumps(SUMMED | {"decisions": [ENGLISH.summed]}))
    life.say("wrap up")
    edit(life)
    sent = next_request(life, model)
    assert "Buy a brush" in sent
    assert MARK in sent
    assert "Leeds" not in sent
    [hit] = [hit for hit in life.lines("recall", "Leeds") if (hit["path"] or "").startswith("snapshots/")]
    assert hit["corrected"]


@in_both_languages
@pytest.mark.both_engines
def test_every_search_says_that_old_words_were_corrected_and_where(life, model, fact):
    seq = note(life, model, fact)
    model.script(Answer(fact.summed))
    life.say("Where was it?")
    life.say(f"{fact.old} 2019")
    edit(life, fact)

    hits = life.lines("recall", fact.old)
    marked = [hit["text"] for hit in sorted(hits, key=lambda hit: hit["seq"] or 0) if hit["corrected"]]
    assert marked == [fact.said, "Noted.", fact.summed]
    assert f"in {NOTE}." in life.run("recall", fact.old)
    with life.connect() as line:
        assert {each.path for hit in line.recall(fact.old) for each in hit.corrected} == {NOTE}
    for lookup in [("recall", {"query": fact.old}), ("read", {"path": f"#{seq}"})]:
        result = call(life, model, lookup)
        assert "[This was since corrected, on 20" in result
        assert f", by your owner's own edit: see {NOTE} for what holds now.]" in result


def test_old_words_that_were_recalled_do_not_return_in_a_later_summary(life, model):
    seq = note(life, model)
    edit(life)
    for _ in range(2):
        sleep(life, model)
    assert "since corrected" in call(life, model, ("read", {"path": f"#{seq}"}))
    life.say("One.", "Two.", "Three.")
    sleep(life, model, summary=f"We spoke of bees. {ENGLISH.summed}")
    sent = next_request(life, model)
    assert "We spoke of bees." in sent
    assert ENGLISH.summed not in sent


def test_the_place_follows_the_note_through_moves_and_its_deletion(life, model):
    seq = note(life, model)
    edit(life)
    assert corrected_in(life, seq) == [NOTE]
    (life.path / NOTE).rename(life.path / "silt/otto.md")
    assert corrected_in(life, seq) == ["silt/otto.md"]
    life.run("memory", "move", "otto", "silt/people/ottoline.md")
    life.write(NOTE, "Another note altogether.")
    assert corrected_in(life, seq) == ["silt/people/ottoline.md"]
    (life.path / "silt/people/ottoline.md").unlink()
    assert "silt/people/ottoline.md, which has been deleted" in life.run("recall", "Leeds")


@pytest.mark.parametrize("way", ["undo", "edit"])
def test_what_is_true_again_is_no_longer_marked(life, model, way):
    seq = note(life, model)
    sleep(life, model, summary=ENGLISH.summed)
    call(life, model, ("read", {"path": NOTE}))
    edit(life)
    assert WARNING in next_request(life, model)

    if way == "undo":
        life.run("memory", "undo", NOTE)
    else:
        life.write(NOTE, life.read(NOTE).replace("York", "Leeds"))
    done = life.attempt("say", "And now?")
    sent = dumped(model.requests[-1])
    assert corrected_in(life, seq) == []
    assert ENGLISH.summed in sent
    assert MARK not in sent
    assert WARNING not in sent
    assert done.stderr == ""


@pytest.mark.parametrize("saves", ["together", "cut first", "paste first"])
def test_a_line_that_is_cut_and_pasted_is_not_corrected(life, model, saves):
    seq = note(life, model)
    steps = [(NOTE, "- Bees are kept on the roof.\n"), ("silt/family.md", f"* {ENGLISH.noted}\n")]
    for path, text in reversed(steps) if saves == "paste first" else steps:
        life.write(path, text)
        if saves != "together":
            life.run("memory", "list")
    assert corrected_in(life, seq) == []
    assert WARNING not in next_request(life, model)


def test_a_move_that_rewrites_links_and_front_matter_corrects_nothing(life):
    life.write("silt/a.md", "---\nmodified: 2026-05-04\n---\nAsk [[b]] about the roof.\n")
    life.write("silt/b.md", "A roofer.\n")
    life.run("memory", "list")
    (life.path / "silt/b.md").rename(life.path / "silt/roofer.md")
    life.write("silt/a.md", "---\nmodified: 2026-05-05\n---\nAsk [[roofer]] about the roof.\n")
    life.run("memory", "list")
    assert life.entries("correction") == []


def test_a_bulk_change_gives_few_corrections_and_those_of_the_agents_notes_first(life, model):
    seq = note(life, model)
    for town in ("Hull", "Bath"):
        for number in range(350):
            life.write(f"silt/parcels/{number}.md", "\n".join(f"Parcel {number}-{n} is in {town}." for n in range(9)))
        if town == "Bath":
            edit(life)
        life.run("memory", "list")
    assert 100 <= len(life.entries("correction")) <= 200
    assert corrected_in(life, seq) == [NOTE]


def test_an_edit_from_a_page_is_a_correction(life, model):
    seq = note(life, model)
    [version] = [each for each in life.lines("memory", "list") if each["path"] == NOTE]
    Caller(life).shake().call("POST", "/v1/memory/note", {"path": NOTE, "text": "York.", "base": version["seq"]})
    assert corrected_in(life, seq) == [NOTE]


@pytest.mark.parametrize("command", ["forget", "erase"])
def test_a_correction_that_is_forgotten_or_erased_shows_nothing_and_brings_nothing_back(life, model, command):
    seq = note(life, model)
    sleep(life, model, summary=f"We spoke of bees. {ENGLISH.summed}")
    edit(life)
    assert MARK in next_request(life, model)
    life.run(command, "--text", "York", "--yes")
    sent = next_request(life, model)
    assert corrected_in(life, seq) == []
    assert MARK not in sent
    assert "Leeds" not in sent


def test_erasing_another_line_of_the_note_leaves_the_correction(life, model):
    seq = note(life, model)
    edit(life)
    life.run("erase", "--text", "on the roof", "--yes")
    assert corrected_in(life, seq) == [NOTE]


def test_a_private_correction_reaches_only_those_who_may_hear_it(life, model):
    secret = "silt/private/otto.md"
    life.write(secret, f"- {ENGLISH.noted}\n")
    life.say(ENGLISH.noted)
    seq = life.entries("message")[0]["seq"]
    edit(life, path=secret)
    sent = next_request(life, model)
    assert secret not in sent
    assert WARNING not in sent
    assert corrected_in(life, seq) == [secret]

    assert secret in call(life, model, ("read", {"path": f"#{seq}"}))
    assert secret not in next_request(life, model)

    terms = life.contract(scope="continuity", permissions={"recall_private_notes": False})
    assert "corrected" not in call(life, model, ("recall", {"query": "Leeds"}), trust=terms)


def correct_and_make_private(life, model):
    """Return a message that only repeats the old words, and so does not follow the note into the private folder."""
    note(life, model)
    life.say(ENGLISH.noted)
    edit(life)
    life.run("memory", "move", "sister", "silt/private/otto.md")
    return life.entries("message")[-1]["seq"]


def test_a_note_that_has_since_become_private_is_not_named_to_others(life, model):
    correct_and_make_private(life, model)
    terms = life.contract(scope="continuity", permissions={"recall_private_notes": False})
    result = call(life, model, ("recall", {"query": "Leeds"}), trust=terms)
    assert "since corrected" in result
    assert "otto.md" not in result


@pytest.mark.parametrize("tool", ["recall", "read"])
def test_a_turn_that_is_told_the_name_of_a_private_note_is_private(life, model, tool):
    seq = correct_and_make_private(life, model)
    arguments = {"query": "Leeds"} if tool == "recall" else {"path": f"#{seq}"}
    assert "silt/private/otto.md" in call(life, model, (tool, arguments))
    assert "otto.md" not in next_request(life, model)


def test_a_model_without_tools_is_not_offered_corrected_words(life, model):
    life.write(NOTE, f"- {ENGLISH.noted}\n")
    life.say(f"My {ENGLISH.noted} My sister Ottoline keeps owls.")
    sleep(life, model)
    edit(life)
    life.configure(model, tools=False)
    life.say("Where does my sister Ottoline live, and does she keep owls?")
    [recalled] = life.texts("recall")
    assert "York" in recalled
    assert "owls" in recalled
    assert "Leeds" not in recalled


def test_a_new_alias_corrects_nothing(life, model):
    call(life, model, write(NOTE, f"---\naliases: [sister]\n---\n- {ENGLISH.noted}"), said=ENGLISH.said)
    call(life, model, write(NOTE, "[Otti, sister]", old="[sister]"), said="We call her Otti.")
    assert "Otti" in life.read(NOTE)
    assert not life.entries("correction")


@pytest.mark.parametrize("in_sleep", [False, True])
def test_a_line_that_the_agent_cuts_and_then_pastes_is_not_corrected(life, model, in_sleep):
    seq = note(life, model)
    calls = [write(NOTE, "", old=f"- {ENGLISH.noted}\n"), write("silt/otti.md", f"- {ENGLISH.noted}")]
    if in_sleep:
        sleep(life, model, calls)
    else:
        call(life, model, *calls)
    assert "Leeds" not in life.read(NOTE)
    assert corrected_in(life, seq) == []


def test_a_line_that_the_agent_takes_out_is_corrected_though_an_older_copy_stands(life, model):
    note(life, model, path="silt/family.md")
    seq = note(life, model)
    call(life, model, write(NOTE, "", old=f"- {ENGLISH.noted}\n"), said="That was wrong.")
    assert corrected_in(life, seq) == [NOTE]


def test_a_note_that_one_sleep_corrects_and_moves_is_named_in_its_new_place(life, model):
    seq = note(life, model)
    life.say("She moved to York.")
    move = ("move", {"path": NOTE, "to": "silt/people/otti.md"})
    sleep(life, model, [write(NOTE, "York", old="Leeds", quote="She moved to York"), move])
    assert corrected_in(life, seq) == ["silt/people/otti.md"]
    life.run("memory", "undo")
    assert corrected_in(life, seq) == []


@pytest.mark.parametrize("named", ["Ottoline lives in Leeds", "My sister Ottoline is living in Leeds"])
def test_named_words_are_corrected_where_they_were_first_said_even_if_misquoted(life, model, named):
    life.say(ENGLISH.noted)
    said = "I said that Ottoline lives in Leeds, but it is York."
    call(life, model, write(NOTE, "- Ottoline lives in York.", quote=said, outdated=named), said=said)
    first, correcting = (entry["seq"] for entry in life.entries("message"))
    assert corrected_in(life, first) == [NOTE]
    assert corrected_in(life, correcting) == []


def test_copies_in_a_persona_file_and_in_the_notes_that_a_sleep_is_shown_are_marked(life, model):
    note(life, model, path="silt/family.md")  # A sleep is shown only the agent's own lines.
    for path in (NOTE, "user.md"):
        life.write(path, f"- {ENGLISH.noted}\n")
    life.say("Hello.")
    edit(life)
    warning = f'{ENGLISH.noted}\\": see {NOTE}'
    assert next_request(life, model).count(warning) == 1
    life.write("silt/other.md", "- Tea.\n")
    assert next_request(life, model).count(warning) == 1

    life.say("I will visit my sister Ottoline.")
    sleep(life, model)
    assert f"</silt/family.md>\n[Some of that was since corrected: see {NOTE}" in life.texts("errand")[-1]
