"""Review: the verdict on each change that the agent proposes to its memory, and the reason for it."""

from datetime import UTC, timedelta, timezone

import pytest
from pytest import param

from samestream.core import entries as e
from samestream.core.memory.review import (
    ProposedFact,
    ProposedWrite,
    ReviewContext,
    review_fact,
    review_write,
    sort_as_said,
)
from samestream.core.timestamps import DAY_MS
from support.entry_builders import (
    NOON,
    contract,
    entry,
    erased,
    imported,
    message,
    reply,
    rows_of,
    tool_result,
    version,
)

NOTE = "silt/note.md"
BEES = "Ottoline keeps bees in York."
MY_BEES = "I keep bees in York."
MOVED = "Ottoline has moved to York."
IN_LEEDS = "- Ottoline lives in Leeds. (2026-01-01)"
SEEN = 15  # the last entry that the agent had seen when it wrote. The owner's words are entry 10
COMMIT = ("commit", None)


def context(
    *entries,
    files=(),
    waiting=(),
    struck=(),
    policy="auto",
    zone=UTC,
    room=1000,
    stock="",
    audience="owner",
    persona=True,
    public=False,
):
    by_path = {each.body.path: each for each in files}
    rows = rows_of(*entries)
    return ReviewContext(rows, by_path, waiting, dict(struck), policy, zone, room, stock, audience, persona, public)


def as_entry(said):
    return message(10, said) if isinstance(said, str) else said


def noted(said, fact, *, quote=None, path=NOTE, replaces="", passing=False, **circumstances):
    """Return the candidate for a sleep's fact. `said` is the owner's message, or any entry; it is quoted whole."""
    source = as_entry(said)
    proposal = ProposedFact(source.body.text if quote is None else quote, fact, "", replaces, passing)
    return review_fact(proposal, path, context(source, **circumstances)).body


def written(said, text, *, quote="", path=NOTE, old="", whole=False, earlier=(), **circumstances):
    """Return the candidate for a `write` in the turn of `said`, after those earlier entries."""
    turn = [as_entry(said)]
    proposal = ProposedWrite(path, old, text, quote, whole)
    return review_write(proposal, turn, SEEN, context(*earlier, *turn, **circumstances)).body


def ruling(candidate):
    return candidate.verdict, candidate.why


def note(text, path=NOTE, seq=1, **header):
    return [version(seq, path, text, **header)]


def pending(text, path=NOTE):
    return [e.Candidate(path, "", text, "", "wait", "policy")]


# Facts that a sleep or a settle proposes.


def test_facts_are_taken_in_the_order_that_they_were_said():
    rows = rows_of(message(1, "Ottoline lives in Leeds."), message(2, MOVED))
    facts = [ProposedFact("moved to York"), ProposedFact("lives in Leeds"), ProposedFact("never said")]
    assert [fact.quote for fact in sort_as_said(facts, rows)] == ["never said", "lives in Leeds", "moved to York"]


def test_a_faithful_fact_is_a_dated_line_that_cites_its_source():
    draft = review_fact(ProposedFact("keeps bees", "Ottoline keeps bees."), NOTE, context(message(10, BEES), reply(11)))
    candidate = e.Candidate(NOTE, "", "- Ottoline keeps bees. (2026-05-04)", "keeps bees", "commit")
    assert draft == e.EntryDraft(candidate, "agent", (10,), "owner")


def test_a_fact_without_a_source_is_recorded_as_it_was_proposed_and_cites_nothing():
    draft = review_fact(ProposedFact("keeps goats", "Goats."), None, context(message(10, BEES), audience="private"))
    assert draft == e.EntryDraft(
        e.Candidate("", "", "Goats.", "keeps goats", "reject", "unquoted"), "agent", (), "private"
    )


def test_a_fact_that_is_rejected_on_its_merits_still_cites_its_source():
    draft = review_fact(ProposedFact(BEES, "Bertram sells goats."), NOTE, context(message(10, BEES)))
    candidate = e.Candidate(NOTE, "", "Bertram sells goats.", BEES, "reject", "unsupported")
    assert draft == e.EntryDraft(candidate, "agent", (10,), "owner")


def test_a_fact_is_cut_to_500_characters_and_its_quote_to_2000():
    candidate = noted(BEES, "f" * 501, quote="q" * 2001)
    assert len(candidate.text) == 500
    assert len(candidate.quote) == 2000


@pytest.mark.parametrize(
    ("source", "verdict"),
    [
        param(message(10, BEES), COMMIT, id="the owner"),
        param(imported(10, BEES), COMMIT, id="the owner, elsewhere"),
        param(tool_result(10, 9, BEES, outside=True), COMMIT, id="a file that was read"),
        param(reply(10, BEES), ("reject", "unquoted"), id="the agent"),
        param(message(10, BEES, actor="guest"), ("reject", "unquoted"), id="a guest"),
        param(message(10, BEES, actor="tool"), ("reject", "unquoted"), id="a coding tool"),
        param(imported(10, BEES, own=False), ("reject", "unquoted"), id="someone else, elsewhere"),
        param(tool_result(10, 9, BEES), ("reject", "unquoted"), id="memory that was read back"),
        param(entry(10, e.Recall(BEES)), ("reject", "unquoted"), id="recalled text"),
        param(entry(10, e.Sleep(1, BEES, "owner")), ("reject", "unquoted"), id="a summary"),
    ],
)
def test_a_fact_must_quote_the_owner_or_a_file_that_was_read(source, verdict):
    assert ruling(noted(source, BEES)) == verdict


@pytest.mark.parametrize(
    ("path", "audience", "verdict"),
    [
        param(None, "owner", ("reject", "place"), id="no note"),
        param("silt/private/a.md", "owner", ("reject", "place"), id="a private note from an open turn"),
        param("silt/local_only/a.md", "private", ("reject", "place"), id="a local note from a cloud turn"),
        param(NOTE, "room:7", ("reject", "place"), id="the owner's note from a room"),
        param("silt/private/a.md", "private", COMMIT, id="a private note from a private turn"),
    ],
)
def test_a_fact_needs_a_note_that_its_turn_may_read(path, audience, verdict):
    assert ruling(noted(BEES, BEES, path=path, audience=audience)) == verdict


@pytest.mark.parametrize(
    ("said", "fact"),
    [
        param("Does Ottoline keep bees?", "Ottoline keeps bees.", id="a bare question"),
        param("妹妹在桂林养蜜蜂吗", "妹妹在桂林养蜜蜂。", id="a bare question in chinese"),
        param("Thanks, bye!", "The user says thanks.", id="a courtesy"),
        param("好的，谢谢", "", id="a courtesy in chinese"),
    ],
)
def test_a_fact_that_rests_on_a_bare_question_or_says_nothing_is_trivial(said, fact):
    assert ruling(noted(said, fact)) == ("reject", "trivial")


@pytest.mark.parametrize(
    "said", ["Can you note that Ottoline keeps bees?", "Ottoline keeps bees, so what would she like?"]
)
def test_a_request_or_the_lead_up_to_a_question_can_state_a_fact(said):
    assert ruling(noted(said, "Ottoline keeps bees.")) == COMMIT


@pytest.mark.parametrize(
    ("said", "fact", "verdict"),
    [
        param(BEES, "In York, bees are kept by Ottoline.", COMMIT, id="reworded"),
        param(BEES, "Ottoline keeps bees in sunny York.", COMMIT, id="a fifth from elsewhere"),
        param(BEES, "Ottoline keeps wild bees.", ("wait", "unsupported"), id="a quarter from elsewhere"),
        param(BEES, "Ottoline keeps three fat goats.", ("wait", "unsupported"), id="two fifths from the quote"),
        param(BEES, "Ottoline sells honey.", ("reject", "unsupported"), id="a third from the quote"),
        param(BEES, "Ottoline keeps bees in York with Bertram.", ("wait", "unsupported"), id="a name of its own"),
        param(BEES, "Ottoline keeps 40 bees in York.", ("wait", "unsupported"), id="a number of its own"),
        param(BEES, "Ottoline does not keep bees.", ("wait", "unsupported"), id="a denial is added"),
        param("Ottoline doesn't keep bees.", "Ottoline keeps bees.", ("wait", "unsupported"), id="a denial is lost"),
        param("Ottoline doesn't keep bees.", "Ottoline keeps no bees.", COMMIT, id="a denial is kept"),
        param("妹妹在桂林养蜜蜂。", "妹妹养蜜蜂，在桂林。", COMMIT, id="chinese, reordered"),
        param("妹妹不吃香菜和洋葱。", "妹妹吃香菜和洋葱。", ("wait", "unsupported"), id="chinese, a denial is lost"),
        param("妹妹在桂林养蜜蜂。", "哥哥去北京教数学。", ("reject", "unsupported"), id="chinese, unrelated"),
    ],
)
def test_a_fact_must_keep_to_the_words_that_it_quotes(said, fact, verdict):
    assert ruling(noted(said, fact)) == verdict


@pytest.mark.parametrize(
    ("said", "circumstances"),
    [
        param(f"Bertram rang. {BEES}", {}, id="the rest of the message"),
        param(BEES, {"files": note("- Bertram is her husband.")}, id="the note"),
        param(BEES, {"files": note("Bertram is my brother.", "user.md")}, id="user.md"),
        param(BEES, {"path": "silt/bertram.md"}, id="the note's name"),
    ],
)
def test_a_name_may_come_from_what_is_known(said, circumstances):
    assert ruling(noted(said, "Ottoline keeps bees in York with Bertram.", quote=BEES, **circumstances)) == COMMIT


def test_a_name_may_not_come_from_a_mere_question_in_the_message():
    candidate = noted(f"{BEES} Where is Bertram?", "Ottoline keeps bees in York with Bertram.", quote=BEES)
    assert ruling(candidate) == ("wait", "unsupported")


@pytest.mark.parametrize(
    ("fact", "verdict"),
    [
        param("Ottoline keeps bees behind the old mill.", COMMIT, id="half"),
        param("Ottoline keeps bees in hives behind the old mill.", ("wait", "unsupported"), id="less"),
    ],
)
def test_half_of_a_fact_must_be_in_the_quoted_sentence_itself(fact, verdict):
    said = "Ottoline keeps bees. The hives stand behind the old mill."
    assert ruling(noted(said, fact, quote="Ottoline keeps bees")) == verdict


@pytest.mark.parametrize(
    ("said", "fact"),
    [
        param(MY_BEES, "The owner keeps 40 bees in York.", id="a number of its own"),
        param("I don't eat mushrooms.", "The owner eats mushrooms.", id="a denial turned round"),
        param("我不吃香菜。", "用户吃香菜。", id="chinese"),
        param(imported(10, MY_BEES), "The owner keeps 40 bees in York.", id="imported"),
    ],
)
def test_a_doubtful_fact_gives_way_to_the_sentence_in_which_the_owner_spoke_of_themselves(said, fact):
    candidate = noted(said, fact)
    assert ruling(candidate) == COMMIT
    assert candidate.text == f'- "{as_entry(said).body.text}" (2026-05-04)'


def test_a_files_first_person_is_not_the_owners():
    candidate = noted(tool_result(10, 9, MY_BEES, outside=True), "The owner keeps 40 bees in York.")
    assert ruling(candidate) == ("wait", "unsupported")


def test_a_bare_quote_is_noted_as_the_whole_sentence_that_it_is_from():
    candidate = noted(f"Hello there. {BEES} It is raining.", "", quote="keeps bees")
    assert ruling(candidate) == COMMIT
    assert candidate.text == '- "Ottoline keeps bees in York." (2026-05-04)'


def test_the_owners_own_sentence_is_cut_to_500_characters():
    assert noted("bees " * 200, "", quote="bees").text == f'- "{"bees " * 100}" (2026-05-04)'


@pytest.mark.parametrize(
    ("said", "zone", "day"),
    [
        param(message(10, BEES, at=NOON - DAY_MS), UTC, "2026-05-03", id="when it was said"),
        param(message(10, BEES), timezone(timedelta(hours=13)), "2026-05-05", id="in the owner's zone"),
        param(imported(10, BEES, said_at=NOON - 365 * DAY_MS), UTC, "2025-05-04", id="not when it was imported"),
    ],
)
def test_a_fact_has_the_date_of_its_source(said, zone, day):
    assert noted(said, BEES, zone=zone).text == f"- {BEES} ({day})"


@pytest.mark.parametrize(
    ("struck", "verdict"),
    [
        param({f"- {BEES} (2026-05-04)": 11}, ("reject", "edited"), id="since it was said"),
        param({f"- {BEES} (2026-01-01)": 9}, COMMIT, id="before it was said again"),
        param({IN_LEEDS: 11}, COMMIT, id="another line"),
    ],
)
def test_what_the_owner_has_since_taken_out_is_not_noted_again(struck, verdict):
    assert ruling(noted(BEES, BEES, struck=struck)) == verdict


@pytest.mark.parametrize(
    ("said", "flagged"),
    [("I am exhausted today.", False), ("我今天很累。", False), ("I lost my umbrella.", True)],
    ids=["a mood", "a mood in chinese", "what the model calls passing"],
)
@pytest.mark.parametrize("path", [NOTE, "user.md"])
def test_a_mood_or_a_lapse_is_kept_apart_for_seven_days(said, flagged, path):
    candidate = noted(said, said, path=path, passing=flagged)
    assert ruling(candidate) == COMMIT
    assert candidate.path == "silt/passing.md"
    assert candidate.text == f"- {said} (2026-05-04, until 2026-05-11)"


@pytest.mark.parametrize("said", ["Remember that I am exhausted.", "记住，我今天很累。"])
def test_a_mood_that_the_owner_wants_remembered_is_noted_for_good(said):
    candidate = noted(said, said, passing=True)
    assert candidate.path == NOTE
    assert candidate.text == f"- {said} (2026-05-04)"


def test_a_mood_from_a_private_turn_stays_private():
    assert noted("I am exhausted.", "", audience="private").path == "silt/private/passing.md"


def test_an_imported_mood_has_long_passed():
    assert ruling(noted(imported(10, "I am exhausted."), "")) == ("reject", "passing")


def test_a_passing_fact_corrects_no_lasting_one():
    candidate = noted(MOVED, MOVED, passing=True, replaces=IN_LEEDS, files=note(IN_LEEDS))
    assert candidate.path == "silt/passing.md"
    assert candidate.old == ""


@pytest.mark.parametrize(
    "circumstances",
    [
        param({"files": note(f"- {BEES} (2026-01-01)")}, id="in this note"),
        param({"files": note(BEES, "silt/ottoline.md")}, id="in another"),
        param({"files": note("Ottoline keeps bees in York and sells the honey.")}, id="as part of a line"),
        param({"waiting": pending(f"- {BEES} (2026-05-04)")}, id="waiting for the owner"),
    ],
)
def test_what_is_already_noted_is_rejected(circumstances):
    assert ruling(noted(BEES, BEES, **circumstances)) == ("reject", "known")


@pytest.mark.parametrize(
    ("said", "replaces"),
    [("Ottoline keeps bees now.", ""), ("Ottoline keeps bees.", "Ottoline keeps bees and goats.")],
    ids=["the owner speaks of a change", "the model names the old line"],
)
def test_a_change_is_not_known_just_because_the_old_line_has_its_words(said, replaces):
    files = note("- Ottoline keeps bees and goats. (2026-01-01)")
    assert ruling(noted(said, "Ottoline keeps bees.", replaces=replaces, files=files)) == COMMIT


@pytest.mark.parametrize("home", [NOTE, "silt/ottoline.md", "user.md"])
def test_a_correction_replaces_the_old_line_in_whichever_file_has_it(home):
    candidate = noted(MOVED, MOVED, replaces="Ottoline lives in Leeds.", files=note(IN_LEEDS, home))
    assert candidate == e.Candidate(home, IN_LEEDS, f"- {MOVED} (changed 2026-05-04)", MOVED, "commit")


def test_a_correction_of_a_line_that_is_nowhere_is_added_as_a_new_one():
    candidate = noted(MOVED, MOVED, replaces="Bertram sells goats.", files=note(IN_LEEDS))
    assert candidate == e.Candidate(NOTE, "", f"- {MOVED} (2026-05-04)", MOVED, "commit")


@pytest.mark.parametrize(
    ("fact", "old"),
    [("", '- "My favourite colour is red." (2026-01-01)'), ("My favourite colour is now green.", "")],
    ids=["a bare quote", "a model that could have named the line"],
)
def test_only_a_bare_quote_corrects_a_line_that_differs_in_its_last_word(fact, old):
    files = note('- "My favourite colour is red." (2026-01-01)')
    assert noted("My favourite colour is now green.", fact, files=files).old == old


@pytest.mark.parametrize(
    ("old", "verdict"),
    [
        param("- Ottoline lives in rainy Leeds. (2026-01-01)", COMMIT, id="three words go"),
        param("- Ottoline lives in Leeds and keeps bees. (2026-01-01)", ("wait", "removes"), id="another fact goes"),
        param("- Home is Leeds. (2026-01-01)", COMMIT, id="the agent's line, with no word in common"),
        param("- Home is Leeds.", ("wait", "removes"), id="the owner's line, with no word in common"),
        param("- Ottoline lives in Leeds.", COMMIT, id="the owner's line, with a word in common"),
    ],
)
def test_a_correction_that_may_lose_something_else_waits(old, verdict):
    assert ruling(noted(MOVED, MOVED, replaces=old, files=note(old))) == verdict


def test_a_correction_of_a_line_that_itself_waits_must_wait():
    assert ruling(noted(MOVED, MOVED, replaces=IN_LEEDS, waiting=pending(IN_LEEDS))) == ("wait", "removes")


@pytest.mark.parametrize(
    ("date", "verdict"),
    [(" (2026-05-04)", COMMIT), (" (2026-05-05)", ("wait", "removes")), ("", ("wait", "removes"))],
    ids=["as old", "newer", "undated"],
)
def test_an_imported_fact_corrects_only_a_line_that_is_no_newer(date, verdict):
    old = f"- Ottoline lives in Leeds.{date}"
    assert ruling(noted(imported(10, MOVED), MOVED, replaces=old, files=note(old))) == verdict


@pytest.mark.parametrize(
    ("said", "persona"),
    [(message(10, MOVED), False), (imported(10, MOVED), True)],
    ids=["the contract forbids it", "the fact is imported"],
)
def test_a_line_of_a_persona_file_that_may_not_change_is_left_and_the_fact_goes_in_a_note(said, persona):
    candidate = noted(said, MOVED, replaces=IN_LEEDS, files=note(IN_LEEDS, "user.md"), persona=persona)
    assert candidate == e.Candidate(NOTE, "", f"- {MOVED} (2026-05-04)", MOVED, "commit")


# A text of n ASCII characters counts as 4 + n / 4 tokens, so this file has 104, and MY_BEES adds 5.
LONG_TEXT = "x" * 400


@pytest.mark.parametrize(
    ("path", "room", "goes_to"),
    [
        param("user.md", 109, "user.md", id="it just fits"),
        param("user.md", 108, "silt/more/user.md", id="user.md is full"),
        param("soul.md", 108, "silt/more/soul.md", id="soul.md is full"),
        param(NOTE, 108, NOTE, id="a note is never full"),
    ],
)
def test_a_fact_that_would_overfill_a_persona_file_goes_in_a_note_beside_it(path, room, goes_to):
    candidate = noted(MY_BEES, MY_BEES, path=path, room=room, files=note(LONG_TEXT, path))
    assert candidate.path == goes_to
    assert ruling(candidate) == COMMIT


def test_a_full_persona_file_can_still_be_corrected():
    assert noted(MOVED, MOVED, replaces=IN_LEEDS, room=1, files=note(IN_LEEDS, "user.md")).path == "user.md"


@pytest.mark.parametrize(
    ("said", "persona"),
    [(message(10, MY_BEES), False), (imported(10, MY_BEES), True)],
    ids=["the contract forbids it", "the fact is imported"],
)
def test_a_fact_about_the_owner_goes_in_a_note_if_user_md_may_not_change(said, persona):
    candidate = noted(said, MY_BEES, path="user.md", persona=persona)
    assert candidate.path == "silt/more/user.md"
    assert ruling(candidate) == COMMIT


@pytest.mark.parametrize(
    ("source", "path"),
    [(tool_result(10, 9, BEES, outside=True), "user.md"), (imported(10, BEES), "soul.md")],
    ids=["a file's", "imported"],
)
def test_no_fact_changes_a_persona_file_on_other_words_than_a_message_of_the_owners(source, path):
    assert ruling(noted(source, BEES, path=path)) == ("reject", "not_owner")


@pytest.mark.parametrize(
    ("files", "verdict"),
    [
        param(note("Hives.", seq=11, actor="owner"), ("wait", "edited"), id="by the owner, afterwards"),
        param(note("Hives.", seq=9, actor="owner"), COMMIT, id="by the owner, before"),
        param(note("Hives.", seq=11), COMMIT, id="by the agent"),
    ],
)
def test_a_fact_waits_if_the_owner_changed_the_file_after_its_evidence(files, verdict):
    assert ruling(noted(BEES, BEES, files=files)) == verdict


def test_the_owners_edit_is_named_before_a_doubt_about_the_words():
    files = note("Hives.", seq=11, actor="owner")
    assert ruling(noted(BEES, "Ottoline keeps wild bees.", files=files)) == ("wait", "edited")


# The rules that hold for facts and writes alike.


@pytest.mark.parametrize("review", [noted, written])
@pytest.mark.parametrize(
    ("path", "circumstances", "verdict"),
    [
        param(NOTE, {}, COMMIT, id="a note"),
        param("user.md", {}, COMMIT, id="user.md"),
        param("soul.md", {}, COMMIT, id="soul.md"),
        param("soul.md", {"persona": False}, ("reject", "contract"), id="soul.md under a narrow contract"),
        param(NOTE, {"persona": False}, COMMIT, id="a note under a narrow contract"),
        param("user.md", {"audience": "private"}, ("wait", "wider"), id="user.md from a private turn"),
        param("soul.md", {"audience": "owner+local"}, ("wait", "wider"), id="soul.md from a local turn"),
        param(NOTE, {"audience": "private"}, ("wait", "wider"), id="an open note from a private turn"),
        param(
            "silt/private/a.md",
            {"audience": "private+local"},
            ("wait", "wider"),
            id="a note that may leave the machine",
        ),
        param("silt/private/local_only/a.md", {"audience": "private+local"}, COMMIT, id="a note as narrow as its turn"),
        param(NOTE, {"files": note("Hives.", audience="shared")}, ("wait", "wider"), id="a note that rooms hear"),
        param("soul.md", {"public": True}, ("wait", "public"), id="soul.md once a group hears it"),
        param("identity.md", {"public": True}, ("wait", "public"), id="identity.md once a group hears it"),
        param("user.md", {"public": True}, COMMIT, id="user.md, which no group hears"),
        param(NOTE, {"public": True}, COMMIT, id="a note that no group hears"),
        param(NOTE, {"policy": "ask"}, ("wait", "policy"), id="the owner asks to see every note"),
        param("user.md", {"policy": "ask"}, ("wait", "policy"), id="and every persona file"),
        param("soul.md", {"persona": False, "audience": "private"}, ("reject", "contract"), id="contract before wider"),
        param("soul.md", {"audience": "private", "public": True}, ("wait", "wider"), id="wider before public"),
        param("soul.md", {"public": True, "policy": "ask"}, ("wait", "public"), id="public before policy"),
    ],
)
def test_a_faithful_change_is_still_bound_by_contract_audience_and_policy(review, path, circumstances, verdict):
    assert ruling(review(BEES, BEES, path=path, **circumstances)) == verdict


@pytest.mark.parametrize("review", [noted, written])
def test_a_doubt_is_named_even_if_everything_waits(review):
    assert ruling(review(BEES, "Ottoline keeps wild bees.", policy="ask")) == ("wait", "unsupported")


# Passages that the agent writes in a turn.


def test_a_write_cites_its_quote_and_then_the_first_hand_words_of_its_turn():
    turn = [
        message(10, "Put that down."),
        tool_result(13, 12, "Hives.", outside=True),
        tool_result(14, 12, "Recalled."),
    ]
    proposal = ProposedWrite(NOTE, "Ottoline keeps bees.", BEES, "keeps bees", False)
    draft = review_write(proposal, turn, SEEN, context(message(5, BEES), *turn))
    candidate = e.Candidate(NOTE, "Ottoline keeps bees.", BEES, "keeps bees", "commit")
    assert draft == e.EntryDraft(candidate, "agent", (5, 10, 13), "owner")


def test_a_write_cites_a_quoted_message_of_its_own_turn_once():
    turn = [message(10, BEES)]
    assert review_write(ProposedWrite(NOTE, "", BEES, BEES, False), turn, SEEN, context(*turn)).cites == (10,)


@pytest.mark.parametrize(
    ("said", "quote"),
    [
        param(BEES, "keeps goats", id="a quote that nobody said"),
        param(BEES, "Bees are lovely.", id="a quote of the agent's own"),
        param(message(10, BEES, actor="guest"), "", id="a guest's turn"),
        param(
            message(10, BEES, actor="resident", source=e.Source("job", e.Origin("job:1", contract()))), "", id="a job's"
        ),
        param(erased(message(10, BEES)), "", id="an erased message"),
    ],
)
def test_a_write_that_rests_on_no_first_hand_words_is_rejected(said, quote):
    assert ruling(written(said, BEES, quote=quote, earlier=[reply(5, "Bees are lovely.")])) == ("reject", "unquoted")


@pytest.mark.parametrize(("path", "verdict"), [(NOTE, COMMIT), ("user.md", ("reject", "not_owner"))])
def test_a_write_may_quote_a_file_for_a_note_but_not_for_a_persona_file(path, verdict):
    earlier = [tool_result(5, 4, BEES, outside=True)]
    assert ruling(written("Go on.", BEES, quote=BEES, path=path, earlier=earlier)) == verdict


@pytest.mark.parametrize(("path", "verdict"), [(NOTE, COMMIT), ("soul.md", ("wait", "unsupported"))])
def test_a_file_that_the_turn_has_read_supports_a_note_but_no_persona_file(path, verdict):
    turn = [message(10, "Go on."), tool_result(13, 12, BEES, outside=True)]
    assert ruling(review_write(ProposedWrite(path, "", BEES, "", False), turn, SEEN, context(*turn)).body) == verdict


def test_a_write_to_user_md_under_a_narrow_contract_is_rejected():
    assert ruling(written(BEES, BEES, path="user.md", persona=False)) == ("reject", "contract")


@pytest.mark.parametrize(
    ("files", "verdict"),
    [
        param(note("Hives.", seq=SEEN + 1, actor="owner"), ("reject", "edited"), id="by the owner, unseen"),
        param(note("Hives.", seq=SEEN, actor="owner"), COMMIT, id="by the owner, seen"),
        param(note("Hives.", seq=SEEN + 1), COMMIT, id="by the agent"),
    ],
)
def test_a_write_over_an_edit_that_the_agent_has_not_seen_is_rejected(files, verdict):
    assert ruling(written(BEES, BEES, files=files)) == verdict


@pytest.mark.parametrize(
    ("said", "text", "path", "verdict"),
    [
        param("I am exhausted.", "The owner is exhausted.", "user.md", ("reject", "passing"), id="in a persona file"),
        param("我今天很累。", "用户今天很累。", "user.md", ("reject", "passing"), id="chinese"),
        param("Remember that I am exhausted.", "The owner is exhausted.", "user.md", COMMIT, id="on request"),
        param("I am exhausted.", "The owner is exhausted.", NOTE, COMMIT, id="in a note"),
    ],
)
def test_a_mood_is_written_to_a_persona_file_only_on_request(said, text, path, verdict):
    assert ruling(written(said, text, path=path)) == verdict


@pytest.mark.parametrize(
    ("path", "old", "room", "verdict"),
    [
        param("user.md", "", 109, COMMIT, id="it just fits"),
        param("user.md", "", 108, ("reject", "full"), id="one token over"),
        param("user.md", "I keep ants in York.", 1, COMMIT, id="a change that adds nothing to its size"),
        param(NOTE, "", 1, COMMIT, id="a note is never full"),
    ],
)
def test_a_write_may_not_grow_a_persona_file_past_its_room(path, old, room, verdict):
    assert ruling(written(MY_BEES, MY_BEES, path=path, old=old, room=room, files=note(LONG_TEXT, path))) == verdict


@pytest.mark.parametrize(
    ("old", "text", "verdict"),
    [
        param("", "- Ottoline keeps bees.", ("reject", "known"), id="part of a line"),
        param("", "- Ottoline keeps bees. (2026-05-04)", ("reject", "known"), id="with another date"),
        param("", "- Ottoline keeps bees.\n- Bertram sells goats.", COMMIT, id="with one new line"),
        param(f"- {BEES}", "- Ottoline keeps bees.", COMMIT, id="a line that is made shorter"),
    ],
)
def test_a_write_that_adds_only_what_is_noted_is_rejected(old, text, verdict):
    assert (
        ruling(written("Ottoline keeps bees. Bertram sells goats.", text, old=old, files=note(f"- {BEES}"))) == verdict
    )


@pytest.mark.parametrize(
    ("text", "circumstances", "verdict"),
    [
        param("Ottoline keeps bees in sunny York.", {}, COMMIT, id="a fifth from elsewhere"),
        param("Ottoline keeps wild bees.", {}, ("wait", "unsupported"), id="a quarter from elsewhere"),
        param("Bertram sells goats.", {}, ("wait", "unsupported"), id="unrelated"),
        param("Ottoline does not keep bees.", {}, ("wait", "unsupported"), id="a denial is added"),
        param("Ottoline keeps wild bees.", {"old": "Wild bees."}, COMMIT, id="a word of the old passage"),
        param("Ottoline keeps wild bees.", {"path": "silt/wild.md"}, COMMIT, id="a word of the note's name"),
        param(
            "Ottoline keeps wild bees.", {"files": note("I like wild food.", "user.md")}, COMMIT, id="a word of user.md"
        ),
        param(
            "Ottoline likes wild food.",
            {"files": note("I like wild food.", "user.md")},
            ("wait", "unsupported"),
            id="too little from the turn itself",
        ),
        param(
            f"- Bertram sells goats.\n- {BEES}", {"old": "- Bertram sells goats."}, COMMIT, id="only new lines count"
        ),
    ],
)
def test_a_write_waits_if_it_does_not_keep_to_its_turn(text, circumstances, verdict):
    assert ruling(written(BEES, text, **circumstances)) == verdict


def test_a_denial_elsewhere_in_the_turn_does_not_count_against_a_quoted_write():
    said = "Ottoline never kept bees. Ottoline keeps bees now."
    assert ruling(written(said, "Ottoline keeps bees.", quote="keeps bees now")) == COMMIT


RECIPE = "Whisk flour, eggs and milk."


@pytest.mark.parametrize(
    ("said", "path", "later_replies", "verdict"),
    [
        param("Save that recipe.", NOTE, 0, COMMIT, id="asked for"),
        param("把菜谱记下来。", NOTE, 0, COMMIT, id="asked for in chinese"),
        param("Save that recipe.", NOTE, 2, COMMIT, id="the third reply back"),
        param("Save that recipe.", NOTE, 3, ("wait", "unsupported"), id="the fourth"),
        param("Nice recipe.", NOTE, 0, ("wait", "unsupported"), id="not asked for"),
        param("Save that recipe.", "user.md", 0, ("wait", "unsupported"), id="in a persona file"),
    ],
)
def test_the_agents_last_replies_support_a_note_that_the_owner_asks_for(said, path, later_replies, verdict):
    earlier = [reply(1, RECIPE), *(reply(2 + n) for n in range(later_replies))]
    assert ruling(written(said, RECIPE, path=path, earlier=earlier)) == verdict


def test_a_file_cannot_ask_for_the_agents_words_to_be_saved():
    candidate = written(tool_result(10, 9, "Save that recipe.", outside=True), RECIPE, earlier=[reply(1, RECIPE)])
    assert ruling(candidate) == ("wait", "unsupported")


@pytest.mark.parametrize(
    ("said", "old", "text", "circumstances", "verdict"),
    [
        param(MOVED, IN_LEEDS, f"- {MOVED}", {}, COMMIT, id="one line is corrected"),
        param(
            MOVED, f"{IN_LEEDS}\n- Bertram sells goats.", f"- {MOVED}", {}, ("wait", "removes"), id="another goes too"
        ),
        param(MOVED, IN_LEEDS, f"- {MOVED}", {"whole": True}, ("wait", "removes"), id="a file that may be unread"),
        param(MOVED, "Nothing yet.", MOVED, {"whole": True, "stock": "Nothing yet."}, COMMIT, id="a new file's text"),
        param("Take out that Ottoline lives in Leeds.", IN_LEEDS, "", {}, COMMIT, id="a removal that was asked for"),
        param("Tidy up.", IN_LEEDS, "", {}, ("wait", "removes"), id="one that was not"),
        param("Tidy up.", IN_LEEDS, "- Goats.", {"whole": True}, ("wait", "removes"), id="removes before unsupported"),
    ],
)
def test_a_write_waits_if_it_removes_more_than_it_corrects(said, old, text, circumstances, verdict):
    assert ruling(written(said, text, old=old, files=note(old), **circumstances)) == verdict
