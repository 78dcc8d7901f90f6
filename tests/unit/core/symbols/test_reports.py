"""Checking what a model reports of a symbol against what was really said."""

from datetime import UTC, timedelta, timezone

import pytest

from samestream.core.entries import EntryDraft, Meaning, Sign
from samestream.core.sleep.sentence_picks import complete_pick, naming_sentences
from samestream.core.symbols import lifecycle, reports
from samestream.core.symbols.reports import ReportContext, SymbolReport
from support.entry_builders import NOON, entry, message, remark, reply, rows_of, turn

DAY = 86_400_000
NOW = NOON + 3 * DAY
TIRED = Meaning("tired")
NAMING = message(101, "From now on 🦦 means I am tired.")
OFFER = reply(102, "You sound worn out. Shall 🦦 stand for that?")


def sign(seq, kind, meaning=TIRED, *, cites=(), form="🦦", actor="agent", **facts):
    return entry(seq, Sign(form, kind, NOON, "2026-05-04", meaning, **facts), actor=actor, cites=cites)


def checked(kind, quote, said, *, signs=(), meaning="tired", form="🦦", cleared=0, small=False):
    """Check one report against those messages and replies, with the earlier signs on the ledger."""
    context = ReportContext(said, lifecycle.fold_signs(signs), cleared, NOW, UTC, small)
    return reports.signs_for_report(SymbolReport(form, kind, quote, meaning), context)


PROPOSED = [sign(10, "assistant_proposal", cites=[9])]
ADMITTED = [sign(10, "explicit_request", cites=[9])]
CONTESTED = [*ADMITTED, sign(20, "user_objection", None, cites=[19])]


def test_talk_is_what_the_owner_and_the_agent_said_to_each_other_alone():
    rows = rows_of(
        message(1),
        turn(2, 1),
        remark(3, "Let me look."),
        reply(4),
        message(5, actor="guest"),
        message(6, audience="room:3"),
        reply(7, audience="private"),
        reply(8, audience="owner+local"),
        reply(9, actor="resident"),
    )
    assert [each.seq for each in reports.talk_with_owner(rows)] == [1, 4]


def test_a_report_that_passes_becomes_a_sign_that_cites_the_message_and_has_its_time():
    report = SymbolReport(
        " 🦦 ", "explicit_request", "🦦  means\nI am tired", "tired", "fond", "go slowly", "ours", True
    )
    context = ReportContext([NAMING], {}, 0, NOW, timezone(timedelta(hours=13)), False)
    meaning = Meaning("tired", "fond", "go slowly", "ours")
    expected = Sign("🦦", "explicit_request", NOON, "2026-05-05", meaning, "🦦 means I am tired", positive_affect=True)
    assert reports.signs_for_report(report, context) == [EntryDraft(expected, "agent", (101,))]


def test_a_sign_keeps_the_models_word_that_the_owner_designated_the_symbol():
    report = SymbolReport("🦦", "user_reuse", "🦦", user_designated_symbol=True)
    (draft,) = reports.signs_for_report(report, ReportContext([NAMING], {}, 0, NOW, UTC, False))
    assert draft.body.designated


def test_a_quote_that_nobody_said_is_not_stored_and_its_sign_has_the_time_of_the_report():
    expected = Sign("🦦", "explicit_request", NOW, "2026-05-07", TIRED, weakness="unquoted")
    assert checked("explicit_request", "🦦 is our sign", [NAMING]) == [EntryDraft(expected, "agent")]


@pytest.mark.parametrize(
    ("kind", "quote", "said", "weakness", "cites"),
    [
        pytest.param("explicit_request", "FROM NOW on", [NAMING], None, (101,), id="letter case aside"),
        pytest.param("explicit_request", "就是累了", [message(101, "以后🦦就是累了")], None, (101,), id="Chinese"),
        pytest.param("user_reuse", "🦦", [NAMING, message(103, "🦦")], None, (103,), id="the newest message"),
        pytest.param("user_reuse", "tired", [NAMING, message(103, "Still tired.")], None, (101,), id="newest to pass"),
        pytest.param("assistant_proposal", "Shall 🦦", [NAMING, OFFER], None, (102,), id="a proposal in a reply"),
        pytest.param("explicit_request", "", [NAMING], "unquoted", (), id="no quote"),
        pytest.param("explicit_request", "I am tire", [NAMING], "unquoted", (), id="part of a word"),
        pytest.param("assistant_proposal", "🦦 means", [NAMING], "unquoted", (), id="a proposal in a message"),
        pytest.param("explicit_request", "Shall 🦦", [OFFER], "not_owner", (102,), id="the agent's words"),
        pytest.param(
            "explicit_request", "Hi", [message(1, "Hi"), message(2, "Hi"), reply(3)], "formless", (2,), id="no form"
        ),
        pytest.param("assistant_proposal", "Hi", [NAMING, reply(102, "Hi")], "formless", (102,), id="a reply, no form"),
    ],
)
def test_a_report_counts_only_if_the_right_speaker_said_the_quote_with_the_form(kind, quote, said, weakness, cites):
    (draft,) = checked(kind, quote, said)
    assert draft.body.weakness == weakness
    assert draft.cites == cites


@pytest.mark.parametrize(
    ("kind", "answer", "counts"),
    [
        ("user_confirmation", "Yes, perfect.", True),
        ("user_confirmation", "好啊", True),
        ("user_confirmation", "👍", True),
        ("explicit_request", "Let's do that.", True),
        ("user_confirmation", "Passt schon.", True),
        ("user_reuse", "Yes, perfect.", False),
        ("user_objection", "Please don't.", True),
        ("user_objection", "Nah.", True),
        ("user_objection", "算了", True),
        ("user_correction", "Hungry, actually.", True),
        ("user_correction", "改成饿了", True),
    ],
)
def test_an_answer_without_the_form_is_a_yes_or_no_but_no_reuse(kind, answer, counts):
    drafts = checked(kind, answer, [OFFER, message(103, answer)], signs=PROPOSED)
    assert [draft.body.weakness for draft in drafts] == ([None] if counts else [])


@pytest.mark.parametrize(
    ("said", "cites"),
    [
        pytest.param([OFFER, message(103, "Yes.")], (103, 102), id="the reply has the form"),
        pytest.param(
            [NAMING, reply(102, "Agreed?", cites=[101]), message(103, "Yes.")], (103, 101), id="its message has"
        ),
        pytest.param([OFFER, message(103, "Yes.", at=NOON + DAY)], (103, 102), id="a day later"),
    ],
)
def test_a_direct_answer_counts_and_cites_what_it_answers(said, cites):
    (draft,) = checked("user_confirmation", "Yes", said, signs=PROPOSED)
    assert draft.body.weakness is None
    assert draft.cites == cites


@pytest.mark.parametrize(
    "said",
    [
        pytest.param([OFFER, message(103, "Yes.", at=NOON + DAY + 1)], id="over a day later"),
        pytest.param([OFFER, message(103, "Hm."), message(104, "Yes.")], id="after another message"),
        pytest.param([OFFER, message(101, "Yes.")], id="sent before the reply came"),
        pytest.param([message(101, "Yes."), OFFER], id="the first message"),
        pytest.param([NAMING, reply(102, "Agreed?"), message(103, "Yes.")], id="the reply answers something else"),
    ],
)
def test_a_yes_that_is_no_direct_answer_to_the_form_counts_for_nothing(said):
    (draft,) = checked("user_confirmation", "Yes", said)
    assert draft.body.weakness == "formless"


@pytest.mark.parametrize(
    ("text", "count"), [("Does 🦦 still fit? Tell me.", 1), ("🦦还合适吗", 1), ("Rest well 🦦", 0)]
)
def test_a_yes_confirms_a_symbol_in_use_only_if_the_agent_asked_a_question(text, count):
    assert len(checked("user_confirmation", "Yes", [reply(102, text), message(103, "Yes.")], signs=ADMITTED)) == count


def test_a_proposal_that_the_agent_did_not_report_is_recorded_before_the_owners_answer():
    proposal, answer = checked("user_confirmation", "Yes", [OFFER, message(103, "Yes.")])
    expected = Sign("🦦", "assistant_proposal", NOON, "2026-05-04", None, "Shall 🦦 stand for that?")
    assert proposal == EntryDraft(expected, "agent", (102,))
    assert answer.body.type == "user_confirmation"


def test_a_proposal_whose_form_spans_sentences_is_quoted_by_its_form():
    said = [reply(102, "We could say: Stop. Breathe. Shall we?"), message(103, "Yes.")]
    proposal, _ = checked("user_confirmation", "Yes", said, form="Stop. Breathe.")
    assert proposal.body.quote == "Stop. Breathe."


@pytest.mark.parametrize(
    ("said", "facts"),
    [
        pytest.param([OFFER], {"signs": PROPOSED}, id="the symbol has an origin"),
        pytest.param([OFFER], {"small": True}, id="the answer is weak"),
        pytest.param([OFFER], {"cleared": 102}, id="the offer is no newer than a deletion"),
        pytest.param([NAMING, reply(102, "🦦?", cites=[101])], {}, id="the owner said it first"),
    ],
)
def test_no_proposal_is_added_unless_the_agent_is_known_to_have_said_it_first(said, facts):
    drafts = checked("user_confirmation", "Yes", [*said, message(103, "Yes, 🦦.")], **facts)
    assert [draft.body.type for draft in drafts] == ["user_confirmation"]


@pytest.mark.parametrize(("quote", "weakness"), [("🦦 means", "small_model"), ("never said", "unquoted")])
def test_nothing_that_a_small_model_reports_counts(quote, weakness):
    (draft,) = checked("explicit_request", quote, [NAMING], small=True)
    assert draft.body.weakness == weakness


@pytest.mark.parametrize("form", ["", " ", "x" * 41, "🦦\u200b"], ids=["empty", "blank", "too long", "hidden text"])
def test_a_report_without_a_proper_form_gives_no_sign(form):
    assert checked("explicit_request", "🦦 means", [NAMING], form=form) == []


def test_a_report_of_a_retired_symbol_gives_no_sign():
    signs = [*ADMITTED, sign(20, "retirement", None, actor="owner")]
    assert checked("explicit_request", "🦦 means", [NAMING], signs=signs) == []


@pytest.mark.parametrize(
    ("command_seq", "answer", "count"),
    [
        pytest.param(100, "Yes.", 1, id="before the question"),
        pytest.param(103, "Yes.", 0, id="between the question and a bare answer"),
        pytest.param(103, "Yes, 🦦.", 1, id="between the question and an answer with the form"),
        pytest.param(105, "Yes, 🦦.", 0, id="after the answer"),
    ],
)
def test_nothing_counts_that_is_older_than_the_owners_last_command(command_seq, answer, count):
    signs = [sign(command_seq, "explicit_request", actor="owner")]
    assert len(checked("user_confirmation", "Yes", [OFFER, message(104, answer)], signs=signs)) == count


@pytest.mark.parametrize(
    ("cleared", "signs", "count"),
    [
        pytest.param(100, [], 1, id="said after the deletion"),
        pytest.param(102, [], 0, id="said before the deletion"),
        pytest.param(102, PROPOSED, 1, id="another symbol was deleted"),
    ],
)
def test_a_deleted_symbol_does_not_grow_back_from_what_was_said_before(cleared, signs, count):
    assert len(checked("explicit_request", "🦦 means", [NAMING], cleared=cleared, signs=signs)) == count


@pytest.mark.parametrize(
    ("signs", "meaning", "kind"),
    [
        pytest.param(CONTESTED, "hungry", "user_correction", id="contested"),
        pytest.param(CONTESTED, "", "explicit_request", id="contested, with no meaning given"),
        pytest.param(ADMITTED, "hungry", "explicit_request", id="in use"),
    ],
)
def test_a_request_that_gives_a_contested_symbol_a_meaning_is_a_correction(signs, meaning, kind):
    (draft,) = checked("explicit_request", "🦦 means", [NAMING], signs=signs, meaning=meaning)
    assert draft.body.type == kind


@pytest.mark.parametrize(
    ("signs", "kind", "meaning", "kept"),
    [
        pytest.param(ADMITTED, "user_correction", "hungry", Meaning("hungry"), id="a change"),
        pytest.param(ADMITTED, "user_correction", "tired", None, id="the same again"),
        pytest.param(ADMITTED, "user_reuse", "hungry", None, id="evidence that may not change it"),
        pytest.param([sign(10, "user_reuse", weakness="unquoted")], "user_reuse", "tired", TIRED, id="a guess proved"),
    ],
)
def test_a_sign_keeps_a_meaning_only_if_that_changes_something(signs, kind, meaning, kept):
    (draft,) = checked(kind, "🦦 means", [NAMING], signs=signs, meaning=meaning)
    assert draft.body.meaning == kept


@pytest.mark.parametrize(
    ("earlier", "kind", "count"),
    [
        (["explicit_request"], "explicit_request", 0),
        (["explicit_request"], "user_confirmation", 0),
        (["explicit_request"], "user_objection", 0),
        (["user_reuse"], "user_objection", 1),
        (["user_reuse"], "user_correction", 0),
        (["user_objection"], "user_correction", 1),
        (["user_reuse", "user_objection"], "user_objection", 0),
    ],
    ids=str,
)
def test_one_message_counts_once_unless_it_is_read_again_as_an_objection_or_a_correction(earlier, kind, count):
    signs = [sign(seq, each, cites=[101]) for seq, each in enumerate(earlier, 110)]
    assert len(checked(kind, "🦦 means", [NAMING], signs=signs)) == count


def test_a_message_that_a_weak_report_cited_can_still_count():
    signs = [sign(110, "explicit_request", cites=[101], weakness="small_model")]
    assert len(checked("explicit_request", "🦦 means", [NAMING], signs=signs)) == 1


@pytest.mark.parametrize(
    ("signs", "at", "count"),
    [
        pytest.param(ADMITTED, NOON + 1, 0, id="the same day"),
        pytest.param(ADMITTED, NOON + DAY, 1, id="the next day"),
        pytest.param(PROPOSED, NOON + 1, 1, id="the same day, before admission"),
    ],
)
def test_reuse_of_a_symbol_in_use_counts_once_a_day(signs, at, count):
    reused = [*signs, sign(20, "user_reuse", None, cites=[19])]
    assert len(checked("user_reuse", "🦦", [message(101, "🦦", at=at)], signs=reused)) == count


@pytest.mark.parametrize(
    ("signs", "count"),
    [
        pytest.param([sign(10, "user_reuse", cites=[9])], 1, id="it answers the owner's proposal"),
        pytest.param(PROPOSED, 0, id="the agent has proposed it already"),
        pytest.param(ADMITTED, 0, id="it is in use"),
    ],
)
def test_the_agents_own_words_are_recorded_only_as_a_first_answer(signs, count):
    assert len(checked("assistant_proposal", "Shall 🦦", [OFFER], signs=signs)) == count


@pytest.mark.parametrize(
    ("quote", "cited", "count"),
    [
        pytest.param("never said", 9, 0, id="a guess"),
        pytest.param("🦦 means", 9, 1, id="a small model's pick of a new message"),
        pytest.param("🦦 means", 101, 0, id="a small model's pick of the same message"),
    ],
)
def test_weak_reports_of_a_known_symbol_do_not_pile_up(quote, cited, count):
    signs = [sign(110, "explicit_request", cites=[cited], weakness="small_model")]
    assert len(checked("explicit_request", quote, [NAMING], signs=signs, small=True)) == count


def test_a_guess_is_recorded_for_a_symbol_whose_signs_are_all_forgotten():
    context = ReportContext([NAMING], lifecycle.fold_signs(ADMITTED, {10}), 0, NOW, UTC, False)
    assert len(reports.signs_for_report(SymbolReport("🦦", "explicit_request", "never said"), context)) == 1


@pytest.mark.parametrize(
    ("untaken", "kind", "quote", "count"),
    [
        (99, "assistant_proposal", "Shall 🦦", 1),
        (100, "assistant_proposal", "Shall 🦦", 0),
        (100, "explicit_request", "never said", 0),
        (100, "explicit_request", "🦦 means", 1),
    ],
)
def test_at_most_a_hundred_symbols_exist_that_the_owner_has_had_no_part_in(untaken, kind, quote, count):
    signs = [sign(n + 1, "assistant_proposal", form=str(n)) for n in range(untaken)]
    signs.append(sign(200, "explicit_request", form="🐝"))
    assert len(checked(kind, quote, [NAMING, OFFER], signs=signs)) == count


@pytest.mark.parametrize(
    ("act", "kind"),
    [
        ("add", "explicit_request"),
        ("confirm", "user_confirmation"),
        ("revise", "user_correction"),
        ("contest", "user_objection"),
        ("retire", "retirement"),
    ],
)
def test_a_command_is_a_sign_of_the_owners_own(act, kind):
    expected = Sign("🦦", kind, NOON, "2026-05-04", TIRED, designated=True)
    assert reports.sign_for_command(act, "🦦", TIRED, NOON, UTC) == EntryDraft(expected, "owner")


@pytest.mark.parametrize(
    ("sides", "meaning"),
    [
        pytest.param(["", " ", "\n", ""], None, id="blank"),
        pytest.param(["", "", "慢一点", ""], Meaning(pragmatic="慢一点"), id="one side"),
        pytest.param([" so\n ti\0red "], Meaning("so tired"), id="spacing and NUL"),
        pytest.param(["x" * 301], Meaning("x" * 300), id="301 characters"),
    ],
)
def test_each_side_of_a_meaning_is_one_line_of_at_most_300_characters(sides, meaning):
    assert reports.meaning_of(sides) == meaning


@pytest.mark.parametrize(("hours", "day"), [(0, "2026-05-04"), (11, "2026-05-04"), (12, "2026-05-05")])
def test_a_signs_day_is_the_owners(hours, day):
    assert reports.day_of(NOON, timezone(timedelta(hours=hours))) == day


@pytest.mark.parametrize(
    ("said", "sentences"),
    [
        pytest.param([message(1, "Hello. 🦦 means tired. Bye.")], ["🦦 means tired."], id="an emoji"),
        pytest.param([message(1, 'We call it "otter mode"')], ['We call it "otter mode"'], id="a quoted word"),
        pytest.param([message(1, "你好。🦦代表我累了。")], ["🦦代表我累了。"], id="Chinese"),
        pytest.param([message(1, "Nice day 🦦!")], [], id="a trailing emoji"),
        pytest.param([message(1, "That means a lot.")], [], id="no form"),
        pytest.param([reply(1, "🦦 means tired.")], [], id="the agent's"),
        pytest.param([message(1, "🦦 means tired.", actor="guest")], [], id="a guest's"),
        pytest.param([message(1, "🦦 means tired."), message(2, "🦦 means tired.")], ["🦦 means tired."], id="twice"),
        pytest.param([message(1, "🦦 means " + "z" * 292)], ["🦦 means " + "z" * 292], id="300 characters"),
        pytest.param([message(1, "🦦 means " + "z" * 293)], [], id="301 characters"),
        pytest.param(
            [message(n, f"🦦 means {n}") for n in range(1, 14)],
            [f"🦦 means {n}" for n in range(2, 14)],
            id="the latest twelve",
        ),
    ],
)
def test_a_small_model_is_offered_the_owners_sentences_that_seem_to_name_a_form(said, sentences):
    assert naming_sentences(rows_of(*said)) == sentences


@pytest.mark.parametrize(("quote", "form"), [("🦦 means tired.", "🦦"), ("That means a lot.", "")])
def test_a_small_models_pick_gives_the_form_and_the_meaning_from_the_sentence_alone(quote, form):
    report = SymbolReport("invented", "explicit_request", quote, "invented", positive_affect=True)
    assert complete_pick(report) == SymbolReport(form, "explicit_request", quote, quote)
