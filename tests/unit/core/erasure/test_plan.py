"""What goes with the entries that the owner has chosen to forget or erase."""

import pytest
from pytest import param

from samestream.core import entries as e
from samestream.core.erasure.text_matches import to_comparable, words_of
from support.entry_builders import (
    contract,
    entry,
    erased,
    exchange,
    imported,
    message,
    question,
    remark,
    reply,
    tool_call,
    tool_result,
    tool_round,
    turn,
    version,
)
from support.erasure_plans import planned

SECRET = "The key is under the flowerpot."
TOLD = exchange(1, SECRET)  # of which the message (1) and the reply (3) go
ORIGIN = e.Origin("owner", contract())
NOTE = "silt/house.md"
KEY_LINE = "- The key is under the flowerpot. (2026-05-04)"
BEES_LINE = "- Ottoline keeps bees. (2026-01-01)"
GOATS_LINE = "- Bertram sells goats."


def gone(entries, *chosen, **others):
    return sorted(planned(entries, *chosen, **others).gone)


def note(seq, *lines, path=NOTE, **header):
    return version(seq, path, "\n".join(lines), **header)


def struck_in(plan):
    """Return the struck lines of each version as the items of a list, which is how these tests write them."""
    return {seq: {f"- {key}" for key in keys} for seq, keys in plan.struck.items()}


def candidate(seq, text, verdict="commit", quote="", **header):
    return entry(seq, e.Candidate(NOTE, "", text, quote, verdict), **header)


def sign(seq, quote="", weakness=None, **header):
    return entry(seq, e.Sign("🐢", "user_reuse", 0, "2026-05-04", None, quote, weakness=weakness), **header)


def summary(seq, text, **header):
    return entry(seq, e.Sleep(1, text, "owner"), actor="agent", **header)


def own_words_among(plan, text):
    """Return those of the words that count as the words of what goes."""
    return [word for word in text.split() if plan.words.is_drawn_on_by(word)]


def failure(seq, *cites):
    return entry(seq, e.Failure("timeout"), cites=cites)


@pytest.mark.parametrize(
    ("text", "form"),
    [
        (" The\n CAFÉ  door ", "the cafe door"),
        ("card 4471 9920 18 ends", "card 4471992018 ends"),
        ("我 在 桂林 trip 3 天", "我在桂林trip 3天"),
    ],
)
def test_texts_are_compared_without_case_accents_or_spaces_among_digits_and_chinese(text, form):
    assert to_comparable(text) == form


def message_with(**fields):
    return e.Message("", "", "", "", **fields)


WORD = "Heron"
WITH_MANNER = e.Origin("owner", contract(manner=WORD))
PLACES = {
    "message": e.Message(WORD, "", "", ""),
    "guest's name": message_with(speaker=WORD),
    "webhook's body": message_with(source=e.Source("hook", ORIGIN, "ci", WORD)),
    "quote": message_with(quotes=(e.Quote("quoted", "", WORD),)),
    "quote's speaker": message_with(quotes=(e.Quote("replied", WORD),)),
    "attachment's name": message_with(files=(e.Attached(WORD),)),
    "attachment's text": message_with(files=(e.Attached("a", text=WORD),)),
    "file's name": e.File(WORD),
    "file's text": e.File("a", WORD),
    "reply": e.Reply(WORD),
    "reply's reasoning": e.Reply("", native=e.Native("maker", '["\\u0048eron"]')),
    "remark": e.Remark(WORD, "maker"),
    "remark's reasoning": e.Remark("", "maker", e.Native("maker", f'["{WORD}"]')),
    "call's name": e.ToolCall("id", WORD, "{}"),
    "call's arguments": e.ToolCall("id", "read", '{"path": "\\u0048eron"}'),
    "result": e.ToolResult(WORD, "done"),
    "failure": e.Failure("refused", WORD),
    "setback": e.Setback("sleep", "refused", WORD),
    "summary": e.Sleep(1, WORD, "owner"),
    "recall": e.Recall(WORD),
    "manner": e.Manner(WORD),
    "opinion": e.Opinion(WORD, "model"),
    "errand": e.Errand("sleep", WORD, 0, 0),
    "errand's schema": e.Errand("sleep", "", 0, 0, '["\\u0048eron"]'),
    "imported id": e.Imported(WORD, 0, "", "", ""),
    "imported speaker": e.Imported("", 0, WORD, "", ""),
    "imported text": e.Imported("", 0, "", WORD, ""),
    "name of what an import made": e.Import("source", (e.Made("file", WORD, "digest"),)),
    "candidate's path": e.Candidate(WORD, "", "", "", "wait"),
    "candidate's old passage": e.Candidate("", WORD, "", "", "wait"),
    "candidate's text": e.Candidate("", "", WORD, "", "wait"),
    "candidate's quote": e.Candidate("", "", "", WORD, "wait"),
    "version's path": e.MemoryCommit(f"silt/{WORD}.md", None, ""),
    "version's text": e.MemoryCommit(NOTE, WORD, ""),
    "version's delta": e.MemoryCommit(NOTE, "", WORD),
    "head's index": e.Instructions("", "", (), WORD),
    "head's files": e.Instructions("", "", (), files={"user.md": WORD}),
    "head's symbols": e.Instructions("", "", (), symbols={"key": WORD}),
    "sign's form": e.Sign(WORD, "mention", 0, ""),
    "sign's quote": e.Sign("", "mention", 0, "", None, WORD),
    "sign's meaning": e.Sign("", "mention", 0, "", e.Meaning(relational=WORD)),
    "gloss": e.Gloss({"key": WORD}),
    "job": e.Job("task", WORD, e.Schedule(), ORIGIN),
    "job's wants": e.Job("task", "", e.Schedule(), ORIGIN, wants=(e.Want("shell", {"command": WORD}),)),
    "job's manner": e.Job("task", "", e.Schedule(), WITH_MANNER),
    "order's manner": e.Order("shell", "{}", "", WITH_MANNER, 0),
    "source's manner": e.Message("", "", "", "", source=e.Source("job", WITH_MANNER)),
    "grant": e.Grant(e.Want("shell", {"command": WORD}), "owner", 0),
    "order's arguments": e.Order("shell", '["\\u0048eron"]', "", ORIGIN, 0),
    "order as shown": e.Order("shell", "{}", WORD, ORIGIN, 0),
    "outcome": e.Outcome("done", WORD),
    "outcome's files": e.Outcome("done", changed=(e.Changed(WORD, "digest"),)),
    "bulletin": e.Bulletin(WORD),
}


@pytest.mark.parametrize("body", PLACES.values(), ids=PLACES)
def test_a_text_is_found_in_every_field_that_can_hold_anyones_words(body):
    holder = entry(9, body, cites=[8])
    assert gone([holder], text="HERON") == [9]
    assert gone([holder], text="hero") == []
    assert gone([holder], text="hero", partial=True) == [9]
    assert gone([holder], text="egret") == []


@pytest.mark.parametrize(
    "said",
    [
        param(entry(9, e.Instructions(WORD, WORD, ())), id="the program's own instructions"),
        param(entry(9, e.Device("key", WORD)), id="a device's name"),
        param(erased(message(9, WORD)), id="an erased message"),
    ],
)
def test_what_holds_nobodys_words_matches_no_text(said):
    assert gone([said], text=WORD) == []


@pytest.mark.parametrize(
    ("said", "words"),
    [
        param(tool_call(9, 8, "write", '["\\u6842\\u6797"]'), 'write | ["桂林"]', id="escaped chinese"),
        param(tool_call(9, 8, "write", r'["a\nb\t\"c\" d\\e"]'), r'write | ["a b "c" d\e"]', id="other escapes"),
        param(tool_call(9, 8, "write", '["a\\nb'), 'write | ["a b', id="arguments that are not json"),
        param(version(9, "silt/a.md", "B.", delta="C."), "/a.md | b. | c. |", id="the folder of all notes is no word"),
    ],
)
def test_an_entrys_words_are_read_as_the_owner_would_type_them(said, words):
    assert to_comparable(words_of(said.body)) == words


def test_the_plan_names_the_kind_of_each_entry_that_goes():
    assert planned([*TOLD, *exchange(4)], 1).gone == {1: "message", 3: "reply"}


def test_an_entry_without_content_never_goes_even_if_it_is_chosen():
    assert (
        gone([turn(1), entry(2, e.Usage()), entry(3, e.Drop(1, "window"), cites=[1]), erased(reply(4))], 1, 2, 3, 4)
        == []
    )


@pytest.mark.parametrize(
    ("chosen", "going"),
    [
        param(1, [1, 3, 4, 5, 6, 7, 8, 9], id="a message takes its whole turn"),
        param(9, [9], id="a reply goes alone"),
        param(3, [3, 4, 5], id="a remark takes its round"),
        param(4, [3, 4, 5], id="a call takes its round"),
        param(8, [6, 7, 8], id="a result takes its round"),
    ],
)
def test_no_half_of_a_turn_or_a_tool_round_is_left(chosen, going):
    first = [*question(1), *tool_round(3), *tool_round(6, outside=True), reply(9, cites=[1])]
    assert gone([*first, *question(10), *tool_round(12), reply(15, cites=[10])], chosen) == going


def test_a_round_goes_with_all_its_calls_even_in_an_unfinished_turn():
    entries = [remark(1), tool_call(2, 1), tool_call(3, 1), tool_result(4, 2), erased(tool_result(5, 3))]
    assert gone(entries, 4) == [1, 2, 3, 4]


def test_a_question_to_another_model_is_part_of_its_round():
    consult = entry(3, e.Errand("consult", "Why?", 0, 0), cites=[2])
    assert gone([remark(1), tool_call(2, 1), consult, tool_result(4, 2)], 3) == [1, 2, 3, 4]


def test_what_was_recalled_or_glossed_for_a_turn_goes_with_its_message():
    assert gone([*question(1), entry(3, e.Recall("Bees.")), entry(4, e.Gloss({"a": "b"})), reply(5)], 1) == [1, 3, 4, 5]


def test_a_message_that_joins_a_turn_stays_though_the_reply_goes():
    assert gone([*question(1), *question(3), reply(5, cites=[1, 3])], 1) == [1, 5]


@pytest.mark.parametrize(
    ("ending", "going"),
    [
        param([failure(3, 1)], [1, 3, 7], id="the next turn answered it"),
        param([entry(3, e.Drop(2, "set_aside"), cites=[1, 2]), failure(4, 1)], [1, 4], id="it was set aside"),
        param([failure(3, 1), entry(4, e.Drop(2, "private"), cites=[1, 2, 3])], [1, 3], id="it left as private"),
        param([entry(3, e.Drop(9, "set_aside"), cites=[99]), failure(4, 1)], [1, 4, 7], id="another was set aside"),
    ],
)
def test_the_reply_after_a_failed_turn_goes_too_unless_that_turn_had_left_the_bench(ending, going):
    assert gone([*question(1), *ending, *exchange(5), *exchange(8)], 1) == going


@pytest.mark.parametrize(("why", "going"), [("digested", [1, 3, 6, 7, 9]), ("window", [1, 3])])
def test_the_conclusion_that_the_agent_kept_of_dropped_entries_goes_with_them(why, going):
    dropping = [
        remark(6),
        tool_call(7, 6, "context_drop"),
        entry(8, e.Drop(2, why), cites=[1, 2, 3]),
        tool_result(9, 7),
    ]
    assert gone([*TOLD, *question(4), *dropping, *tool_round(10), reply(13)], 1) == going


@pytest.mark.parametrize(
    ("later", "goes"),
    [
        param(entry(9, e.Recall("Other words."), cites=[1]), True, id="a recall that cites it"),
        param(entry(9, e.Recall(f"You said: {SECRET.upper()}")), True, id="a recall with a copy"),
        param(entry(9, e.Recall("The key of C.")), False, id="a recall with a word of it"),
        param(tool_result(9, 8, SECRET), True, id="a listing with a copy"),
        param(tool_result(9, 8, SECRET, outside=True), False, id="a file that says the same"),
        param(tool_call(9, 8, "recall", f'["{SECRET}"]'), True, id="a call with a copy"),
        param(entry(9, e.Errand("sleep", SECRET, 0, 0)), True, id="a sleep's question with a copy"),
        param(entry(9, e.Opinion("Yes.", "model"), cites=[8, 3]), True, id="a cross-check of its reply"),
        param(entry(9, e.Order("shell", "{}", "ls", ORIGIN, 0), cites=[8, 1]), True, id="an order that came of it"),
        param(entry(9, e.Job("task", "Water.", e.Schedule(), ORIGIN), cites=[1]), True, id="a job that came of it"),
        param(message(9, cites=[1], source=e.Source("job", ORIGIN)), True, id="the resident's message that came of it"),
        param(message(9, SECRET, source=e.Source("job", ORIGIN)), False, id="one that did not"),
        param(message(9, SECRET, cites=[1]), False, id="the owner's later message"),
        param(reply(9, SECRET), False, id="a reply in another turn"),
        param(remark(9, SECRET), False, id="a remark in another turn"),
        param(imported(9, SECRET, cites=[8]), False, id="an imported message"),
        param(candidate(9, "Other words.", cites=[1]), True, id="a candidate that cites it"),
        param(candidate(9, "Owns a flowerpot."), False, id="a coding tool's candidate with a word of it"),
        param(candidate(9, "Owns a flowerpot.", "reject"), True, id="a rejected candidate with a word of it"),
        param(candidate(9, "Owns a flowerpot.", cites=[8]), False, id="a candidate with another source"),
        param(candidate(9, "Owns a boat.", "reject"), False, id="a rejected candidate with no word of it"),
        param(sign(9, cites=[1]), True, id="a sign that cites it"),
        param(sign(9, "flowerpot", "unquoted"), True, id="a weak sign with a word of it"),
        param(sign(9, "boat", "unquoted"), False, id="a weak sign with no word of it"),
        param(sign(9, "flowerpot", cites=[8]), False, id="a sound sign with another source"),
    ],
)
def test_copies_and_what_rests_on_a_message_go_but_later_words_that_repeat_it_stay(later, goes):
    assert (9 in gone([*TOLD, later], 1)) is goes


@pytest.mark.parametrize(("weakness", "going"), [("unquoted", [1, 3, 4]), (None, [1, 4])])
def test_a_weak_sign_goes_with_the_turn_that_reported_it(weakness, going):
    assert gone([*question(1), sign(3, "boat", weakness), reply(4)], 1) == going


@pytest.mark.parametrize(
    ("said", "text", "copy"),
    [
        param("Hide my key.", "So: HIDE my key. Yes.", True, id="twelve bytes"),
        param("Hide a key.", "So: hide a key. Yes.", False, id="eleven could recur by chance"),
        param("钥匙在这", "他说钥 匙在这里", True, id="four chinese characters"),
        param("a" * 40 + "b", "a" * 40 + "c", True, id="the first forty characters"),
        param("a" * 39 + "b", "a" * 39 + "c", False, id="fewer"),
        param(f"Hello. {SECRET}", SECRET, True, id="any sentence"),
        param('"Hide my key now"', "Hide my key now", True, id="quotation marks aside"),
    ],
)
def test_a_copy_is_known_by_how_a_sentence_begins(said, text, copy):
    assert planned([message(1, said)], 1).holds(text) is copy


def test_the_chosen_text_itself_is_a_copy_however_short():
    plan = planned([], text="4471")
    assert plan.holds("pin 44 71")
    assert not plan.holds("pin 4470")


def test_no_more_than_2000_passages_are_sought():
    plan = planned([message(1, "\n".join(f"{n:012}" for n in range(2001)))], 1)
    assert len(plan.words.openings) == 2000


@pytest.mark.parametrize(
    ("holder", "going"),
    [(message(1, SECRET), [1, 2]), (imported(1, SECRET), [1]), (reply(1, SECRET), [1])],
    ids=["a message", "an imported one, which is on no bench", "a reply"],
)
def test_a_message_that_holds_the_text_counts_as_chosen_with_all_its_words(holder, going):
    assert gone([holder, summary(2, "There is a key.")], text="flowerpot") == going


def with_files():
    """Return a message (1) with two kept files (2, 3) and one that was not, its turn (4) and its reply (5)."""
    attached = [e.Attached("a.txt", "text", 2), e.Attached("b.txt", "text", 3), e.Attached("c", lack="too_large")]
    files = [entry(seq, e.File("a", text), actor="owner", cites=[1]) for seq, text in [(2, "Otters."), (3, "Badgers.")]]
    return [message(1, "Voles.", files=attached), *files, turn(4, 1), reply(5, "Herons.", cites=[1])]


@pytest.mark.parametrize("chosen", [1, 2, 3], ids=["the message", "the first file", "the second file"])
def test_a_message_and_all_its_files_go_together(chosen):
    assert gone([*with_files(), *exchange(6)], chosen) == [1, 2, 3, 5]


@pytest.mark.parametrize("chosen", [1, 2, 3], ids=["the message", "the first file", "the second file"])
def test_the_words_of_the_files_and_of_the_reply_about_them_count_as_chosen(chosen):
    plan = planned([*with_files(), *exchange(6, "Owls.", "Crows.")], chosen)
    assert own_words_among(plan, "Voles Otters Badgers Herons Owls Crows") == ["Voles", "Otters", "Badgers", "Herons"]


def test_the_words_of_the_reply_to_a_plain_message_do_not_count_as_chosen():
    assert own_words_among(planned(exchange(1, "Voles.", "Herons."), 1), "Voles Herons") == ["Voles"]


def test_the_reply_about_a_file_may_come_after_other_turns_or_after_a_failure():
    sent = [message(1, "", files=[e.Attached("a.jpg", "picture", 2)]), entry(2, e.File("a.jpg"), cites=[1])]
    later = [reply(3), turn(4, 1), failure(5, 1), *exchange(6, "Well?", "Herons."), *exchange(9, "Owls.", "Crows.")]
    assert own_words_among(planned([*sent, *later], 1), "Herons Crows") == ["Herons"]


def test_a_replys_file_takes_the_reply_but_not_the_message():
    answer = entry(3, e.Reply("Here.", files=(e.Attached("a.txt", "text", 4),)), actor="agent", cites=[1])
    assert gone([*question(1), answer, entry(4, e.File("a.txt"), actor="agent", cites=[3])], 4) == [3, 4]


def test_a_file_that_no_message_carries_goes_alone():
    assert gone([entry(1, e.Outcome("done")), entry(2, e.File("old.txt"), cites=[1])], 2) == [2]


IMPORT = [
    entry(1, e.Import("chatgpt", (e.Made("file", "heron.md", "digest"),))),
    imported(2, "One.", cites=[1]),
    imported(3, "Two.", cites=[1, 2]),
    entry(4, e.Job("task", "Water.", e.Schedule(), ORIGIN), cites=[1]),
]


def test_an_import_takes_its_messages_but_not_the_jobs_that_it_made():
    assert gone(IMPORT, 1) == [1, 2, 3]


def test_an_import_that_only_names_a_matching_file_keeps_its_messages():
    assert gone(IMPORT, text="heron") == [1]


def test_an_imported_message_does_not_take_the_next_in_its_conversation():
    assert gone(IMPORT, 2) == [2]


def test_a_note_loses_the_lines_that_the_message_brought_in_that_version_and_all_later_ones():
    versions = [
        note(4, BEES_LINE),
        note(5, BEES_LINE, "- Worded quite otherwise.", cites=[1, 4]),
        note(6, BEES_LINE, "  - Worded quite otherwise.", "", GOATS_LINE, cites=[5]),
    ]
    plan = planned([*TOLD, *versions], 1)
    assert sorted(plan.gone) == [1, 3, 5, 6]
    assert struck_in(plan) == {5: {"- Worded quite otherwise."}, 6: {"- Worded quite otherwise."}}
    assert plan.lines.emptied_notes == set()


@pytest.mark.parametrize(
    "source", [message(1), imported(1, "Hello."), tool_result(1, 0, outside=True)], ids=lambda source: source.kind
)
def test_a_note_rests_on_whatever_first_hand_source_it_cites(source):
    assert struck_in(planned([source, note(5, KEY_LINE, cites=[1])], 1)) == {5: {KEY_LINE}}


def test_a_note_stays_if_only_its_candidate_goes():
    assert gone([candidate(4, KEY_LINE, cites=[1]), note(5, KEY_LINE, cites=[1, 4])], 4) == [4]


@pytest.mark.parametrize(
    ("edited", "struck"),
    [
        param("- My key lives under a flowerpot.", True, id="small words changed"),
        param("- The key is under the flowerpot, by the door.", True, id="continued"),
        param("- A flowerpot broke.", False, id="one word in common"),
        param(GOATS_LINE, False, id="another fact"),
    ],
)
def test_a_line_that_the_owner_has_reworded_a_little_is_still_struck(edited, struck):
    plan = planned([*TOLD, note(5, KEY_LINE, cites=[1]), note(6, edited, actor="owner", cites=[5])], 1)
    assert struck_in(plan).get(6, set()) == ({edited} if struck else set())


def test_the_version_that_took_a_struck_line_out_goes_for_its_delta_but_the_next_stays():
    versions = [note(5, KEY_LINE, cites=[1]), note(6, GOATS_LINE, cites=[5]), note(7, GOATS_LINE, BEES_LINE, cites=[6])]
    assert gone([*TOLD, *versions], 1) == [1, 3, 5, 6]


def test_a_chosen_version_loses_only_the_lines_that_it_added():
    assert struck_in(planned([note(4, BEES_LINE), note(5, BEES_LINE, KEY_LINE, cites=[4])], 5)) == {5: {KEY_LINE}}


def test_a_chosen_version_that_added_nothing_goes_without_striking_a_line():
    plan = planned([note(4, BEES_LINE, KEY_LINE), note(5, BEES_LINE, cites=[4])], 5)
    assert plan.gone == {5: "memory_commit"}
    assert plan.struck == {}


def test_a_struck_line_is_sought_in_copies_without_its_bullet_and_date():
    assert planned([message(1), note(5, KEY_LINE, cites=[1])], 1).holds(f"Noted: {SECRET}")


@pytest.mark.parametrize(("chosen", "words"), [(5, ["Flowerpots"]), (1, [])], ids=["the note", "its source"])
def test_the_words_of_a_struck_line_count_as_chosen_only_if_the_note_itself_was(chosen, words):
    assert own_words_among(planned([message(1), note(5, KEY_LINE, cites=[1])], chosen), "Flowerpots") == words


@pytest.mark.parametrize(
    ("text", "struck"),
    [
        param("FLOWERPOT", {5: {KEY_LINE}}, id="within a line"),
        param("goats. - The key", {5: {GOATS_LINE, KEY_LINE}}, id="across a line's end"),
        param(
            "bees. (2026-01-01) - Bertram", {5: {BEES_LINE, GOATS_LINE}}, id="and no line that has only a word of it"
        ),
        param("house", {}, id="only in the note's name"),
    ],
)
def test_a_text_strikes_each_line_that_holds_it(text, struck):
    plan = planned([note(5, BEES_LINE, GOATS_LINE, KEY_LINE, "- Bertram has bees.")], text=text)
    assert plan.gone == {5: "memory_commit"}
    assert struck_in(plan) == struck


@pytest.mark.parametrize(
    ("versions", "emptied"),
    [
        param([note(5, KEY_LINE, cites=[1])], {NOTE}, id="nothing is left"),
        param([note(5, KEY_LINE, cites=[1]), note(6, KEY_LINE, GOATS_LINE, cites=[5])], set(), id="a later line is"),
        param([note(5, KEY_LINE, cites=[1], path="user.md")], set(), id="a persona file"),
    ],
)
def test_a_note_is_emptied_if_its_last_version_loses_every_line(versions, emptied):
    assert planned([*TOLD, *versions], 1).lines.emptied_notes == emptied


def test_struck_lines_are_followed_through_a_version_that_was_erased_before():
    versions = [note(5, KEY_LINE, cites=[1]), erased(note(6, cites=[5])), note(7, KEY_LINE, GOATS_LINE, cites=[6])]
    plan = planned([*TOLD, *versions], 1)
    assert sorted(plan.gone) == [1, 3, 5, 7]
    assert struck_in(plan)[7] == {KEY_LINE}


@pytest.mark.parametrize(
    ("proposal", "struck"),
    [
        param(candidate(5, KEY_LINE, cites=[1]), {KEY_LINE}, id="its candidate shows them"),
        param(erased(candidate(5, "", cites=[1])), {KEY_LINE, GOATS_LINE}, id="or else any new line may be one"),
    ],
)
def test_the_lines_of_an_erased_version_without_traces_are_still_found(proposal, struck):
    reissued = note(7, BEES_LINE, KEY_LINE, GOATS_LINE, actor="owner", cites=[6])
    plan = planned([*TOLD, note(4, BEES_LINE), proposal, erased(note(6, cites=[1, 5, 4])), reissued], 1)
    assert struck_in(plan) == {7: struck}


def test_an_erased_version_whose_own_lines_went_casts_no_doubt_on_later_ones():
    earlier_erase = [erased(message(4)), erased(candidate(5, "", cites=[1, 4])), erased(note(6, cites=[1, 4, 5]))]
    assert planned([*TOLD, *earlier_erase, note(7, GOATS_LINE, actor="owner", cites=[6])], 1).struck == {}


def test_a_chosen_version_is_no_source_of_what_the_agent_added_after_it():
    versions = [note(4, BEES_LINE, actor="owner"), note(5, BEES_LINE, KEY_LINE, cites=[1, 4])]
    assert struck_in(planned([*TOLD, *versions], 4)) == {4: {BEES_LINE}, 5: {BEES_LINE}}


@pytest.mark.parametrize(
    ("cites", "chosen", "struck"),
    [
        param([1], 1, {f"- {SECRET}", "- Flowerpots"}, id="its visit saw it: any item with a word of it"),
        param([], 1, {f"- {SECRET}"}, id="its visit did not: only copies"),
        param([1], 5, {"- key: 3", f"- {SECRET}", "- Flowerpots", "- Bees"}, id="it is chosen itself: all"),
    ],
)
def test_a_snapshot_loses_items_as_a_summary_loses_sentences(cites, chosen, struck):
    snapshot = note(5, "key: 3", f"- {SECRET}", "- Flowerpots", "- Bees", path="snapshots/a.yaml", cites=cites)
    assert struck_in(planned([*TOLD, snapshot], chosen)) == {5: struck}


@pytest.mark.parametrize(
    ("fields", "cites", "goes"),
    [
        param({"index": f"silt/a.md\n{NOTE}"}, [], True, id="its index names an emptied note"),
        param({"index": "silt/a.md"}, [], False, id="its index names others"),
        param({"files": {"user.md": KEY_LINE}}, [6], True, id="it has a copy of a version that goes"),
        param({"files": {"user.md": BEES_LINE}}, [8], False, id="it has a copy of another"),
        param({}, [6], False, id="it only cites a version that goes"),
        param({"symbols": {"🐢": "slow"}}, [7], True, id="a line of it comes from a sign that goes"),
    ],
)
def test_a_head_goes_only_if_it_holds_something_of_what_goes(fields, cites, goes):
    derived = [note(5, KEY_LINE, cites=[1]), note(6, KEY_LINE, path="user.md", cites=[1]), sign(7, cites=[1])]
    head = entry(9, e.Instructions("Be kind.", "", (), **fields), cites=cites)
    assert (9 in gone([*TOLD, *derived, head], 1)) is goes


def side_turn(seq, cites=(), arguments="{}", outside=False):
    """Make seven entries from `seq` on: an errand, and two rounds on its bench. The first call has the arguments."""
    errand = entry(seq, e.Errand("sleep", "Keep your notes.", 0, 0, with_tools=True), cites=cites)
    first = [remark(seq + 1, bench=seq), tool_call(seq + 2, seq + 1, "write", arguments, bench=seq)]
    return [errand, *first, tool_result(seq + 3, seq + 2, outside=outside, bench=seq), *tool_round(seq + 4, bench=seq)]


@pytest.mark.parametrize(
    ("steps", "going"),
    [
        param(side_turn(4, cites=[1, 3]), [4, 5, 6, 7, 8, 9, 10], id="its errand showed it"),
        param(side_turn(4, arguments=f'["{SECRET}"]'), [5, 6, 7, 8, 9, 10], id="one call copies it"),
        param(side_turn(4), [], id="it has nothing of it"),
    ],
)
def test_a_side_turn_goes_whole_or_not_at_all(steps, going):
    assert gone([*TOLD, *steps, *exchange(11)], 1) == [1, 3, *going]


def test_a_side_turn_in_the_middle_of_a_turn_is_no_part_of_that_turn():
    assert gone([*question(1, SECRET), *side_turn(3), *tool_round(10), reply(13)], 1) == [1, 10, 11, 12, 13]


def test_a_file_that_a_side_turn_read_still_holds_up_its_lines_when_that_turn_goes():
    finding = note(11, BEES_LINE, cites=[7])
    assert 11 not in gone([*TOLD, *side_turn(4, cites=[1], outside=True), finding], 1)
    assert 11 in gone([*TOLD, *side_turn(4, cites=[1], outside=True), finding], 7)


@pytest.mark.parametrize(
    ("correction", "cites", "goes"),
    [
        param(e.Correction(NOTE, "Other words.", outdated=(1,)), [1], True, id="its old words rest on the message"),
        param(e.Correction(NOTE, "Old.", "New.", (8,)), [1, 8], True, id="its new words do"),
        param(e.Correction(NOTE, "Old.", "Pin 7.", (8,)), [8], True, id="it holds a struck line, however short"),
        param(e.Correction(NOTE, "Has a flowerpot."), [8], False, id="it has no source, and shares only a word"),
        param(e.Correction(NOTE, "Has a flowerpot.", outdated=(8,)), [8], False, id="it has another source"),
        param(e.Correction(NOTE, "Old.", outdated=(6,)), [6], False, id="its version goes for another line"),
    ],
)
def test_a_correction_goes_only_if_it_holds_or_rests_on_what_goes(correction, cites, goes):
    versions = [note(5, "- Pin 7.", cites=[1]), note(6, "- Pin 7.", "Old.", actor="owner", cites=[5])]
    assert (9 in gone([*TOLD, *versions, entry(9, correction, cites=cites)], 1)) is goes


def test_the_call_and_the_candidate_that_proposed_a_chosen_line_go_with_it():
    call = [remark(4), tool_call(5, 4, "write", f'["{BEES_LINE}"]'), candidate(6, BEES_LINE, cites=[1])]
    entries = [*question(1), *call, note(7, BEES_LINE, cites=[1, 6]), tool_result(8, 5), reply(9, cites=[1])]
    assert gone(entries, 7) == [4, 5, 6, 7, 8]


LOAN_AND_CHOIR = [*exchange(1, "The loan from Brindle is due in March."), *exchange(4, "My choir sings in March.")]


@pytest.mark.parametrize(
    ("line", "quote", "goes"),
    [
        param("- Sings in a choir, next in March.", "", False, id="it has words of the other message alone"),
        param("- Owes Brindle money.", "", True, id="it has a word of this one alone"),
        param("- Has a loan and a choir.", "", True, id="it has words of both"),
        param("- Is in debt.", "", True, id="it has words of neither"),
        param("- Sings in a choir.", "due in March ... sings", True, id="it quotes both"),
    ],
)
def test_a_line_does_not_go_for_sharing_a_sleep_with_a_message(line, quote, goes):
    noted = [candidate(7, line, quote=quote, cites=[1, 4]), note(8, line, cites=[1, 4, 7])]
    assert bool(planned([*LOAN_AND_CHOIR, *noted], 1).struck) is goes


@pytest.mark.parametrize(("answer", "goes"), [("It sings in March.", False), ("In March, as Brindle wants.", True)])
def test_the_reply_to_a_search_goes_only_for_a_word_that_nothing_else_gave_it(answer, goes):
    search = [remark(9), tool_call(10, 9, "recall"), entry(11, e.ToolResult("Hits.", "done"), cites=[10, 1, 4])]
    entries = [*LOAN_AND_CHOIR, *question(7, "When is the choir?"), *search, reply(12, answer, cites=[7])]
    assert (12 in gone(entries, 1)) is goes


def test_a_snapshot_keeps_an_item_whose_words_another_message_has_too():
    snapshot = note(7, "- A concert in March", "- Brindle", path="snapshots/a.yaml", cites=[1, 4])
    assert struck_in(planned([*LOAN_AND_CHOIR, snapshot], 1)) == {7: {"- Brindle"}}


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        param("```sh\nheron\n```", None, id="nothing else"),
        param("Bees.\n\n~~~c++\nheron\n~~~\n\nOwls.", "Bees.\n\nOwls.", id="between paragraphs"),
        param("```\nheron\nbees\n```\n```\nowls\n```", "```\nbees\n```\n```\nowls\n```", id="blocks with more in them"),
    ],
)
def test_no_fences_are_left_with_nothing_between_them(text, rest):
    only = note(5, text)
    assert planned([only], text="heron").lines.rest_of(only, text) == rest
