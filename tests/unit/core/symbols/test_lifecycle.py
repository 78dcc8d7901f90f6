"""A symbol as the fold of its signs: its score, status, meaning and etymology."""

import hashlib

import pytest

from samestream.core.entries import EntryDraft, Meaning, Sign
from samestream.core.symbols import lifecycle
from samestream.core.symbols.admission_scores import score
from samestream.core.symbols.glance import glance_of
from samestream.core.symbols.owner_views import symbol_change_by, symbol_record
from samestream.core.symbols.record import Event, Glance, Interpretation
from support.entry_builders import NOON, entry, erased, message

DAY = 86_400_000
TIRED = Meaning("tired")
HUNGRY = Meaning("hungry")


def sign(kind, meaning=None, *, day=4, form="🦦", **facts):
    """Make a sign from noon on that day of May 2026."""
    return Sign(form, kind, NOON + (day - 4) * DAY, f"2026-05-{day:02}", meaning, **facts)


def report(kind, meaning=None, **facts):
    return EntryDraft(sign(kind, meaning, **facts), "agent")


def command(kind, meaning=None, **facts):
    return EntryDraft(sign(kind, meaning, designated=True, **facts), "owner")


def signs_of(drafts):
    """Store the signs at 10, 20 and so on. A report cites the entry just before it, and a command cites nothing."""
    entries = []
    for number, draft in enumerate(drafts, 1):
        seq = 10 * number
        cites = [seq - 1] if draft.actor == "agent" else []
        entries.append(entry(seq, draft.body, actor=draft.actor, cites=cites))
    return entries


def symbol_after(*drafts):
    (symbol,) = lifecycle.fold_signs(signs_of(drafts)).values()
    return symbol


PROPOSAL = report("assistant_proposal", TIRED)
REQUEST = report("explicit_request", TIRED)
GUESS = report("explicit_request", TIRED, weakness="unquoted")
CONFIRMATION = report("user_confirmation")
REUSE = report("user_reuse")
OBJECTION = report("user_objection")
CORRECTION = report("user_correction", HUNGRY)
ADD = command("explicit_request", TIRED)
CONFIRM = command("user_confirmation")
REVISE = command("user_correction", HUNGRY)
RETIRE = command("retirement")


@pytest.mark.parametrize(
    ("kind", "facts", "reused_on", "points"),
    [
        ("explicit_request", {}, [], 90),
        ("user_confirmation", {}, [], 80),
        ("user_reuse", {}, [], 65),
        ("user_reuse", {"positive_affect": True}, [], 75),
        ("user_reuse", {"designated": True}, [], 80),
        ("user_reuse", {}, ["2026-05-03"], 80),
        ("user_reuse", {}, ["2026-05-02", "2026-05-03"], 80),
        ("user_reuse", {}, ["2026-05-04", "2026-05-05"], 65),
        ("explicit_request", {"positive_affect": True, "designated": True}, ["2026-05-03"], 130),
        ("explicit_request", {"weakness": "unquoted"}, ["2026-05-03"], 0),
        ("assistant_proposal", {"positive_affect": True}, [], 0),
        ("user_objection", {"designated": True}, [], 0),
        ("user_correction", {}, ["2026-05-03"], 0),
    ],
    ids=str,
)
def test_evidence_scores_by_the_documented_weights(kind, facts, reused_on, points):
    assert score(sign(kind, **facts), reused_on) == points


@pytest.mark.parametrize(
    ("drafts", "status"),
    [
        pytest.param([PROPOSAL], "proposed", id="the agent proposes"),
        pytest.param([PROPOSAL, PROPOSAL], "proposed", id="the agent insists"),
        pytest.param([PROPOSAL, REUSE], "negotiated", id="the owner answers"),
        pytest.param([report("user_reuse", TIRED), PROPOSAL], "negotiated", id="the agent answers"),
        pytest.param([report("assistant_proposal"), CONFIRMATION], "negotiated", id="a yes to no meaning"),
        pytest.param([PROPOSAL, CORRECTION], "negotiated", id="the owner corrects a proposal"),
        pytest.param([PROPOSAL, CONFIRMATION], "emerging", id="the owner agrees"),
        pytest.param([PROPOSAL, REUSE, CONFIRMATION], "emerging", id="the owner agrees later"),
        pytest.param([REQUEST], "emerging", id="the owner asks"),
        pytest.param([report("explicit_request")], "proposed", id="a request without a meaning"),
        pytest.param([report("user_reuse", TIRED, positive_affect=True)], "proposed", id="75 points"),
        pytest.param([report("user_reuse", TIRED, designated=True)], "emerging", id="80 points"),
        pytest.param([PROPOSAL, REUSE, REUSE], "negotiated", id="reuse twice in a day"),
        pytest.param([PROPOSAL, REUSE, report("user_reuse", day=5)], "emerging", id="reuse on a second day"),
        pytest.param([GUESS], "proposed", id="a report that failed the check"),
        pytest.param([GUESS, CONFIRMATION], "proposed", id="a yes to a guessed meaning"),
        pytest.param([GUESS, report("user_confirmation", TIRED)], "emerging", id="a yes with the meaning"),
    ],
)
def test_a_symbol_is_admitted_by_eighty_points_for_a_meaning_that_passed_the_check(drafts, status):
    assert symbol_after(*drafts).status == status


@pytest.mark.parametrize(
    ("later", "status"),
    [
        pytest.param([CONFIRMATION], "established", id="a confirmation"),
        pytest.param([REQUEST], "emerging", id="the request again"),
        pytest.param([PROPOSAL], "emerging", id="the agent's own use"),
        pytest.param([report("user_confirmation", weakness="formless")], "emerging", id="a weak confirmation"),
        pytest.param([REUSE, report("user_reuse", day=5)], "emerging", id="reuse on one later day"),
        pytest.param([report("user_reuse", day=5), report("user_reuse", day=9)], "established", id="on two later days"),
        pytest.param([report("mention", day=5), report("mention", day=9)], "emerging", id="mere mentions"),
        pytest.param([CONFIRMATION, CORRECTION], "established", id="a correction once it is established"),
    ],
)
def test_an_admitted_symbol_is_established_by_a_confirmation_or_by_reuse_on_two_later_days(later, status):
    assert symbol_after(REQUEST, *later).status == status


@pytest.mark.parametrize(
    ("drafts", "status"),
    [
        pytest.param([PROPOSAL, OBJECTION], "contested", id="proposed"),
        pytest.param([PROPOSAL, REUSE, OBJECTION], "contested", id="negotiated"),
        pytest.param([REQUEST, OBJECTION], "contested", id="emerging"),
        pytest.param([REQUEST, CONFIRMATION, OBJECTION], "contested", id="established"),
        pytest.param([REQUEST, report("user_objection", weakness="small_model")], "emerging", id="a weak objection"),
        pytest.param([REQUEST, OBJECTION, CONFIRMATION], "contested", id="a confirmation does not repair"),
        pytest.param([REQUEST, OBJECTION, REQUEST], "contested", id="a request does not repair"),
        pytest.param([REQUEST, OBJECTION, CORRECTION], "emerging", id="a correction repairs"),
        pytest.param([PROPOSAL, OBJECTION, CORRECTION], "negotiated", id="a correction reopens"),
        pytest.param(
            [PROPOSAL, REUSE, OBJECTION, CORRECTION, report("user_reuse", day=5)],
            "negotiated",
            id="reuse before the objection no longer counts",
        ),
    ],
)
def test_an_objection_stops_a_symbol_until_a_correction(drafts, status):
    assert symbol_after(*drafts).status == status


@pytest.mark.parametrize(
    ("drafts", "status"),
    [
        pytest.param([ADD], "emerging", id="add"),
        pytest.param([PROPOSAL, REVISE], "emerging", id="revise a proposal"),
        pytest.param([GUESS, CONFIRM], "established", id="confirm a guess"),
        pytest.param([report("assistant_proposal"), CONFIRM], "negotiated", id="confirm without a meaning"),
        pytest.param([ADD, command("user_objection")], "contested", id="contest"),
        pytest.param([ADD, OBJECTION, REVISE], "emerging", id="revise a contested one"),
        pytest.param([ADD, OBJECTION, CONFIRM], "established", id="confirm a contested one"),
        pytest.param([PROPOSAL, RETIRE], "retired", id="retire a proposed one"),
        pytest.param([PROPOSAL, REUSE, RETIRE], "retired", id="retire a negotiated one"),
        pytest.param([ADD, RETIRE], "retired", id="retire an emerging one"),
        pytest.param([ADD, CONFIRM, RETIRE], "retired", id="retire an established one"),
        pytest.param([ADD, OBJECTION, RETIRE], "retired", id="retire a contested one"),
        pytest.param([ADD, RETIRE, REQUEST, CORRECTION, OBJECTION], "retired", id="no report revives"),
        pytest.param([ADD, RETIRE, ADD], "emerging", id="add a retired one"),
        pytest.param([ADD, RETIRE, CONFIRM], "established", id="confirm a retired one"),
    ],
)
def test_the_owners_commands_move_a_symbol_without_a_score(drafts, status):
    assert symbol_after(*drafts).status == status


@pytest.mark.parametrize(
    ("earlier", "kind", "weakness", "changes"),
    [
        pytest.param([report("assistant_proposal")], "user_reuse", "unquoted", True, id="anything gives the first"),
        pytest.param([PROPOSAL], "assistant_proposal", None, True, id="a proposal, before admission"),
        pytest.param([PROPOSAL], "explicit_request", "unquoted", False, id="a guess"),
        pytest.param([PROPOSAL], "user_objection", None, False, id="an objection"),
        pytest.param([REQUEST], "assistant_proposal", None, False, id="a proposal, once in use"),
        pytest.param([REQUEST], "user_reuse", None, False, id="reuse, once in use"),
        pytest.param([REQUEST], "user_confirmation", None, False, id="a confirmation, once in use"),
        pytest.param([REQUEST], "explicit_request", None, True, id="a request, once in use"),
        pytest.param([REQUEST], "user_correction", None, True, id="a correction, once in use"),
        pytest.param([REQUEST, OBJECTION], "explicit_request", None, False, id="a request, once contested"),
        pytest.param([REQUEST, OBJECTION], "user_correction", None, True, id="a correction, once contested"),
        pytest.param([REQUEST, RETIRE], "user_correction", None, False, id="a correction, once retired"),
    ],
)
def test_once_in_use_only_the_owners_request_or_correction_changes_a_meaning(earlier, kind, weakness, changes):
    later = report(kind, HUNGRY, weakness=weakness)
    assert lifecycle.may_set_meaning(symbol_after(*earlier), later.body) is changes
    assert (symbol_after(*earlier, later).meaning == Interpretation("hungry")) is changes


def test_a_command_gives_even_a_retired_symbol_a_meaning_with_all_its_sides():
    symbol = symbol_after(ADD, RETIRE, command("user_correction", Meaning("饿了", "急", "去吃饭", "老规矩")))
    assert symbol.meaning == Interpretation("饿了", "急", "去吃饭", "老规矩")


@pytest.mark.parametrize(
    ("drafts", "events"),
    [
        pytest.param([PROPOSAL], ["agent proposed", "agent interpreted"], id="a proposal"),
        pytest.param([REQUEST], ["owner proposed", "agent interpreted"], id="a request"),
        pytest.param([GUESS], ["agent proposed", "agent interpreted"], id="a guess is the agent's"),
        pytest.param([ADD], ["owner proposed", "owner interpreted"], id="a command"),
        pytest.param([OBJECTION], ["owner contested"], id="an objection out of nowhere"),
        pytest.param([PROPOSAL, CONFIRMATION], ["owner negotiated"], id="a yes"),
        pytest.param([PROPOSAL, CORRECTION], ["owner negotiated", "owner revised"], id="a correction of a proposal"),
        pytest.param(
            [PROPOSAL, report("user_reuse", HUNGRY)], ["owner reused", "agent revised"], id="reuse that is read anew"
        ),
        pytest.param([REQUEST, REUSE], ["owner reused"], id="reuse"),
        pytest.param([REQUEST, CONFIRMATION], ["owner negotiated", "owner stabilised"], id="a confirmation"),
        pytest.param([REQUEST, CONFIRMATION, REUSE], ["owner reused"], id="it is stabilised once"),
        pytest.param([REQUEST, CORRECTION], ["owner revised"], id="a correction in use"),
        pytest.param([REQUEST, report("explicit_request", HUNGRY)], ["owner revised"], id="a new request in use"),
        pytest.param([REQUEST, report("user_objection", weakness="formless")], ["agent negotiated"], id="a weak no"),
        pytest.param([REQUEST, OBJECTION, REUSE], ["owner reused"], id="reuse while contested"),
        pytest.param([REQUEST, OBJECTION, CORRECTION], ["owner repaired", "owner revised"], id="a repair"),
        pytest.param([ADD, RETIRE], ["owner retired"], id="a retirement"),
        pytest.param([ADD, RETIRE, ADD], ["owner repaired"], id="a revival"),
        pytest.param([ADD, report("mention")], [], id="a mention"),
    ],
)
def test_the_etymology_says_who_did_what_with_the_last_sign(drafts, events):
    last = 10 * len(drafts)
    assert [f"{event.actor} {event.type}" for event in symbol_after(*drafts).events if event.seq == last] == events


def test_an_event_records_its_source_its_score_and_the_status_that_it_led_to():
    proposed, interpreted = symbol_after(report("explicit_request", TIRED, quote="🦦 means tired")).events
    assert proposed == Event(
        type="proposed",
        actor="owner",
        at="2026-05-04T12:00:00.000+00:00",
        seq=10,
        cites=(9,),
        quote="🦦 means tired",
        evidence="explicit_request",
        score=90,
        provenance_status="evidence_grounded",
        weakness=None,
        interpretation=None,
        status="emerging",
    )
    assert interpreted.interpretation == Interpretation("tired")


def test_the_event_of_a_command_cites_the_command_and_has_no_evidence():
    event = symbol_after(ADD).events[0]
    assert event.cites == (10,)
    assert event.evidence is None


def test_the_event_of_a_guess_is_unconfirmed_and_says_why():
    event = symbol_after(GUESS).events[0]
    assert event.provenance_status == "model_inferred_unconfirmed"
    assert event.weakness == "unquoted"


def test_signs_count_in_the_order_in_which_things_were_said():
    objection = entry(10, OBJECTION.body, actor="agent", cites=[5])
    correction_reported_late = entry(11, CORRECTION.body, actor="agent", cites=[3])
    request_reported_late = entry(12, REQUEST.body, actor="agent", cites=[1])
    symbol = lifecycle.fold_signs([objection, correction_reported_late, request_reported_late])["🦦"]
    assert symbol.signs == [12, 11, 10]
    assert symbol.status == "contested"


def test_all_spellings_make_one_symbol_which_is_shown_as_it_was_admitted():
    drafts = [
        report("assistant_proposal", TIRED, form="OTTER"),
        report("user_confirmation", form="Otter"),
        report("user_reuse", form="otter"),
        REQUEST,
    ]
    known = lifecycle.fold_signs(signs_of(drafts))
    assert {key: symbol.form for key, symbol in known.items()} == {"otter": "Otter", "🦦": "🦦"}


def test_mentions_erased_signs_and_other_entries_make_no_symbol():
    mention, request = signs_of([report("mention"), REQUEST])
    assert lifecycle.fold_signs([message(1), mention, erased(request)]) == {}


def test_a_forgotten_sign_loses_its_effect_and_leaves_a_mark():
    symbol = lifecycle.fold_signs(signs_of([REQUEST, OBJECTION, report("mention", day=9)]), {20, 30})["🦦"]
    assert symbol.status == "emerging"
    assert symbol.signs == [10]
    assert symbol.last_used_at == NOON
    assert [event.type for event in symbol.events] == ["proposed", "interpreted", "forgotten"]
    assert symbol.events[-1].actor == "owner"


def test_a_forgotten_sign_is_no_origin():
    assert lifecycle.fold_signs(signs_of([REQUEST]), {10})["🦦"].origin is None


@pytest.mark.parametrize(
    ("drafts", "origin"),
    [
        pytest.param([PROPOSAL, CONFIRMATION], 10, id="the first sign"),
        pytest.param([GUESS, REQUEST], 20, id="not a guess"),
        pytest.param([OBJECTION, RETIRE, ADD], 30, id="not an objection or a retirement"),
    ],
)
def test_the_origin_is_the_first_thing_that_is_known_to_have_made_the_symbol(drafts, origin):
    assert symbol_after(*drafts).origin.seq == origin


def test_a_symbol_knows_its_last_command_the_sign_of_its_meaning_and_each_signs_day():
    symbol = symbol_after(ADD, CONFIRM, report("user_correction", HUNGRY, day=6), report("user_reuse", day=7))
    assert symbol.last_command_seq == 20
    assert symbol.meaning_seq == 30
    assert symbol.dates == {10: "2026-05-04", 20: "2026-05-04", 30: "2026-05-06", 40: "2026-05-07"}


@pytest.mark.parametrize(
    ("drafts", "change"),
    [
        pytest.param([PROPOSAL], None, id="a proposal"),
        pytest.param([PROPOSAL, CORRECTION], None, id="a revision before admission"),
        pytest.param([REQUEST], "now_emerging", id="admission at once"),
        pytest.param([PROPOSAL, CONFIRMATION], "now_emerging", id="admission later"),
        pytest.param([REQUEST, REUSE], None, id="reuse"),
        pytest.param([REQUEST, CONFIRMATION], "now_established", id="a confirmation"),
        pytest.param([REQUEST, CORRECTION], "now_revised", id="a revision in use"),
        pytest.param([REQUEST, OBJECTION], "now_contested", id="an objection"),
        pytest.param([REQUEST, OBJECTION, OBJECTION], None, id="a second objection"),
        pytest.param([REQUEST, OBJECTION, CORRECTION], "now_emerging", id="a repair"),
        pytest.param([REQUEST, RETIRE], None, id="a retirement"),
        pytest.param([REQUEST, report("mention")], None, id="a mention"),
    ],
)
def test_the_owner_hears_when_the_last_sign_changed_a_symbols_use(drafts, change):
    assert symbol_change_by(symbol_after(*drafts), 10 * len(drafts)) == change


def test_the_record_of_an_admitted_symbol_has_its_meaning_and_its_times():
    symbol = symbol_after(REQUEST, report("mention", day=6), report("assistant_proposal", day=9))
    record = symbol_record(symbol)
    assert record.form == "🦦"
    assert record.status == "emerging"
    assert record.current_interpretation == Interpretation("tired")
    assert record.private_etymology.events == symbol.events
    assert record.admitted_at == "2026-05-04T12:00:00.000+00:00"
    assert record.last_used_at == "2026-05-06T12:00:00.000+00:00"


def test_the_record_of_a_proposal_has_no_times():
    record = symbol_record(symbol_after(PROPOSAL))
    assert record.admitted_at is None
    assert record.last_used_at is None


def test_a_symbols_id_comes_from_its_key():
    record = symbol_record(symbol_after(report("explicit_request", TIRED, form="Otter")))
    assert record.symbol_id == hashlib.sha256(b"otter").hexdigest()[:16]


@pytest.mark.parametrize(
    ("drafts", "provenance", "confirmed"),
    [
        pytest.param([GUESS], "model_inferred_unconfirmed", False, id="a guess"),
        pytest.param([PROPOSAL], "evidence_grounded", False, id="a proposal"),
        pytest.param([report("user_reuse", TIRED, designated=True), PROPOSAL], "evidence_grounded", False, id="reuse"),
        pytest.param([report("explicit_request")], "evidence_grounded", False, id="a request that admits nothing"),
        pytest.param([REQUEST], "evidence_grounded", True, id="a request"),
    ],
)
def test_the_etymology_says_whether_it_is_grounded_and_whether_the_owner_confirmed_it(drafts, provenance, confirmed):
    etymology = symbol_record(symbol_after(*drafts)).private_etymology
    assert etymology.provenance_status == provenance
    assert etymology.human_confirmed is confirmed


@pytest.mark.parametrize(
    ("later", "glyph", "day"),
    [
        pytest.param([], "🦦", 4, id="the only one"),
        pytest.param([report("explicit_request", TIRED, form="摸摸鱼", day=5)], "摸摸鱼", 5, id="three graphemes"),
        pytest.param([report("explicit_request", TIRED, form="浑水摸鱼", day=5)], "🦦", 4, id="four graphemes"),
        pytest.param([report("assistant_proposal", TIRED, form="🐝", day=5)], "🦦", 4, id="not admitted"),
        pytest.param([report("user_confirmation", day=5)], "🦦", 4, id="the time is that of the admission"),
    ],
)
def test_the_glance_is_the_short_form_that_was_admitted_last(later, glyph, day):
    known = lifecycle.fold_signs(signs_of([REQUEST, *later]))
    assert glance_of(known.values()) == Glance(glyph, f"2026-05-0{day}T12:00:00.000+00:00")


def test_the_glance_is_empty_once_no_symbol_is_in_use():
    assert glance_of([symbol_after(REQUEST, OBJECTION)]) == Glance(None, None)


@pytest.mark.parametrize(
    ("is_grounded", "provenance"), [(True, "evidence_grounded"), (False, "model_inferred_unconfirmed")]
)
def test_what_rests_on_no_evidence_is_marked_as_the_models_guess(is_grounded, provenance):
    assert lifecycle.provenance_of(is_grounded) == provenance
