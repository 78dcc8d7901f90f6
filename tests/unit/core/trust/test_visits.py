"""A visit's states, when it closes, and the terms of the one that follows it."""

import pytest

from samestream.core import entries as e
from samestream.core.api.trust import TrustInfo
from samestream.core.trust import visits
from samestream.core.trust.closing_phrases import is_farewell
from support.entry_builders import NOON, contract, entry, message, turn, view, visit_state

MINUTE = 60_000
INSTANT = e.Visit(contract("instant"))
SESSION = e.Visit(contract("session"), lane=1)
CONTINUITY = e.Visit(contract())
BUDGETED = e.Visit(contract("session", token_budget=1000))
CLOSING = entry(9, e.Closing("time"))
CLOSED = entry(9, e.Closed("time", "session"))


def test_a_visit_opens_idle_with_the_number_place_and_time_of_its_entry():
    opened = visits.initial_state(entry(7, SESSION, audience="owner+local", bench=7, at=NOON + 5))
    assert opened == visit_state(
        7, SESSION, audience="owner+local", bench=7, began_at=NOON + 5, phase="IDLE", held=False
    )


def test_a_visit_opens_held_if_its_terms_say_so():
    assert visits.initial_state(entry(7, e.Visit(contract(), held=True))).held


@pytest.mark.parametrize(
    ("phase", "after_turn", "after_closing", "after_closed"),
    [
        ("IDLE", "ACTIVE", "PENDING_SNAPSHOT", "IDLE"),
        ("ACTIVE", "ACTIVE", "PENDING_SNAPSHOT", "ACTIVE"),
        ("PENDING_SNAPSHOT", "PENDING_SNAPSHOT", "PENDING_SNAPSHOT", "CLOSED"),
        ("CLOSED", "CLOSED", "CLOSED", "CLOSED"),
    ],
)
def test_a_visit_goes_through_its_phases_in_order(phase, after_turn, after_closing, after_closed):
    state = visit_state(phase=phase)
    assert visits.state_after(state, turn(9)).phase == after_turn
    assert visits.state_after(state, CLOSING).phase == after_closing
    assert visits.state_after(state, CLOSED).phase == after_closed


@pytest.mark.parametrize(
    ("before", "happening", "after"),
    [
        pytest.param({}, message(9), {}, id="a message changes nothing"),
        pytest.param({}, turn(9), {"phase": "ACTIVE", "spoke": True}, id="the first turn"),
        pytest.param({"spoke": True}, turn(9), {"phase": "ACTIVE", "spoke": True}, id="a later turn"),
        pytest.param({}, entry(9, e.Manner("No advice.")), {"manner": "No advice."}, id="a manner"),
        pytest.param(
            {"tokens_spent": 5}, entry(9, e.Usage(tokens=e.Tokens(100, 80, 7, 20))), {"tokens_spent": 125}, id="tokens"
        ),
        pytest.param(
            {"tokens_spent": 5}, entry(9, e.Usage(cause="timeout")), {"tokens_spent": 5}, id="a request without a count"
        ),
        pytest.param(
            {"tokens_spent": 5, "held": True}, entry(9, e.Renewal(), at=NOON + 1), {"began_at": NOON + 1}, id="renewal"
        ),
        pytest.param(
            {},
            entry(9, e.Closing("phrase"), cites=[8]),
            {"phase": "PENDING_SNAPSHOT", "close_reason": "phrase", "farewell_seq": 8},
            id="a closing phrase",
        ),
        pytest.param(
            {"phase": "PENDING_SNAPSHOT", "close_reason": "phrase", "farewell_seq": 8},
            entry(9, e.Closing("revoked")),
            {"phase": "PENDING_SNAPSHOT", "close_reason": "revoked", "farewell_seq": 8},
            id="a revocation after the phrase",
        ),
        pytest.param(
            {"phase": "PENDING_SNAPSHOT"},
            entry(9, e.Closed("time", "session", spoke=True)),
            {"phase": "CLOSED", "spoke": True},
            id="the close says that it had a turn",
        ),
        pytest.param(
            {"phase": "PENDING_SNAPSHOT", "spoke": True}, CLOSED, {"phase": "CLOSED"}, id="the close says it had none"
        ),
    ],
)
def test_an_entry_changes_only_its_own_part_of_a_visit(before, happening, after):
    assert visits.state_after(visit_state(1, BUDGETED, **before), happening) == visit_state(1, BUDGETED, **after)


def test_tokens_are_not_counted_without_a_budget():
    assert visits.state_after(visit_state(), entry(9, e.Usage(tokens=e.Tokens(100, output=20)))).tokens_spent == 0


def test_the_contract_in_force_is_the_one_agreed_until_it_is_revoked():
    assert visits.contract_in_force(CONTINUITY) == contract()
    assert visits.contract_in_force(e.Visit(contract(), revoked=True)).max_tokens == 0


def test_a_revoked_visit_remembers_the_contract_and_manner_that_were_asked_for():
    state = visit_state(1, e.Visit(contract(), revoked=True), manner="Go slowly.")
    assert state.requested_contract == contract(manner="Go slowly.")
    assert state.contract.scope == "session"


@pytest.mark.parametrize(
    ("phase", "is_open"), [("IDLE", True), ("ACTIVE", True), ("PENDING_SNAPSHOT", False), ("CLOSED", False)]
)
def test_a_visit_is_open_until_it_begins_to_close(phase, is_open):
    assert visit_state(phase=phase).is_open is is_open


@pytest.mark.parametrize(
    ("state", "public", "trusted"),
    [
        pytest.param(visit_state(), False, True, id="the owner's"),
        pytest.param(visit_state(audience="room:1"), True, False, id="a room"),
        pytest.param(visit_state(1, e.Visit(contract(), limited=True)), False, False, id="a limited device"),
        pytest.param(visit_state(1, e.Visit(contract(), limited=True, tool=True)), True, False, id="a coding tool"),
    ],
)
def test_rooms_and_tools_are_public_and_no_limited_visit_hears_notices(state, public, trusted):
    assert state.is_public is public
    assert state.is_trusted is trusted


@pytest.mark.parametrize(
    ("state", "elapsed", "reason"),
    [
        pytest.param(visit_state(1, SESSION), 180 * MINUTE - 1, None, id="just before its end"),
        pytest.param(visit_state(1, SESSION), 180 * MINUTE, "time", id="at its end"),
        pytest.param(visit_state(1, e.Visit(contract(ttl_minutes=0.5))), 29_999, None, id="within half a minute"),
        pytest.param(visit_state(1, e.Visit(contract(ttl_minutes=0.5))), 30_000, "time", id="after half a minute"),
        pytest.param(visit_state(1, e.Visit(contract(), revoked=True)), 180 * MINUTE, "time", id="revoked"),
        pytest.param(visit_state(1, BUDGETED, tokens_spent=999), 0, None, id="a token left"),
        pytest.param(visit_state(1, BUDGETED, tokens_spent=1000), 0, "budget", id="no token left"),
        pytest.param(
            visit_state(1, BUDGETED, tokens_spent=1000), 180 * MINUTE, "time", id="time comes before the budget"
        ),
        pytest.param(visit_state(1, SESSION, tokens_spent=10**12), 0, None, id="no budget"),
        pytest.param(visit_state(1, SESSION, held=True), 999 * MINUTE, None, id="held"),
        pytest.param(visit_state(1, INSTANT, held=True), 5 * MINUTE, "time", id="held, but instant"),
        pytest.param(visit_state(1, SESSION, phase="PENDING_SNAPSHOT"), 999 * MINUTE, None, id="already closing"),
    ],
)
def test_a_running_visit_is_due_to_close_when_its_time_or_budget_is_used(state, elapsed, reason):
    assert visits.reason_to_close(state, NOON + elapsed) == reason


@pytest.mark.parametrize(
    ("facts", "void", "ready"),
    [
        ({}, False, True),
        ({"held": True}, False, False),
        ({"phase": "PENDING_SNAPSHOT", "close_reason": "time"}, False, True),
        ({"phase": "PENDING_SNAPSHOT", "close_reason": "replaced", "held": True}, True, True),
        ({"phase": "PENDING_SNAPSHOT", "close_reason": "phrase", "farewell_seq": 8}, False, False),
        ({"phase": "PENDING_SNAPSHOT", "close_reason": "phrase", "farewell_seq": 9}, False, True),
        ({"phase": "PENDING_SNAPSHOT", "close_reason": "phrase", "farewell_seq": 8, "held": True}, True, False),
        ({"phase": "PENDING_SNAPSHOT", "close_reason": "revoked", "farewell_seq": 8}, True, True),
    ],
    ids=str,
)
def test_a_message_has_its_turn_unless_it_is_held_or_is_the_closing_phrase(facts, void, ready):
    state = visit_state(**facts)
    assert state.is_void is void
    assert visits.is_message_ready(state, 8) is ready


@pytest.mark.parametrize(
    ("closing", "waiting", "can_wait"),
    [
        pytest.param(visit_state(1, SESSION), [], True, id="nobody waits"),
        pytest.param(visit_state(1, SESSION), [visit_state(2)], True, id="the main bench waits"),
        pytest.param(visit_state(1, SESSION), [visit_state(2, bench=2, spoke=True)], True, id="one that has opened"),
        pytest.param(visit_state(1, SESSION), [visit_state(2), visit_state(3, bench=3)], False, id="one yet to open"),
        pytest.param(visit_state(1, CONTINUITY), [], False, id="the standing visit"),
        pytest.param(visit_state(1, SESSION, farewell_seq=8), [], False, id="closed by a phrase"),
        pytest.param(visit_state(1, SESSION, close_reason="revoked"), [], False, id="revoked"),
        pytest.param(visit_state(1, e.Visit(contract("instant"), lane=1)), [], False, id="it leaves no snapshot"),
    ],
)
def test_a_lines_snapshot_can_wait_for_messages_that_would_not_open_on_it(closing, waiting, can_wait):
    assert visits.can_postpone_close(closing, waiting) is can_wait


@pytest.mark.parametrize(
    ("state", "hands_on"),
    [
        pytest.param(visit_state(1, CONTINUITY, spoke=True), True, id="continuity with a turn"),
        pytest.param(visit_state(1, CONTINUITY), False, id="continuity without a turn"),
        pytest.param(visit_state(1, e.Visit(contract(), takes_over=True)), True, id="it took the bench over itself"),
        pytest.param(visit_state(1, SESSION, spoke=True), False, id="a session"),
        pytest.param(visit_state(1, e.Visit(contract(), revoked=True), spoke=True), False, id="revoked"),
    ],
)
def test_only_continuity_hands_on_its_bench_and_only_once_its_opening_was_bounded(state, hands_on):
    assert visits.may_pass_on_bench(state) is hands_on


@pytest.mark.parametrize(
    ("last", "revoked", "ask", "terms"),
    [
        ({"close_reason": "phrase"}, False, False, {}),
        ({"close_reason": "phrase"}, False, True, {}),
        ({"close_reason": "time"}, False, False, {"takes_over": True}),
        ({"close_reason": "budget"}, False, False, {"takes_over": True}),
        ({"close_reason": "time"}, False, True, {"takes_over": True, "held": True}),
        ({"close_reason": "phrase", "held": True}, False, True, {"held": True}),
        ({"close_reason": "phrase", "held": True}, False, False, {}),
        ({"close_reason": "revoked"}, False, True, {"revoked": True}),
        ({"close_reason": "time", "held": True}, True, True, {"revoked": True}),
    ],
    ids=str,
)
def test_the_next_visit_has_the_same_terms_and_after_a_lapse_the_same_bench(last, revoked, ask, terms):
    state = visit_state(1, e.Visit(contract(), lane=3, device=2), spoke=True, **last)
    assert visits.next_terms(state, revoked, ask) == e.Visit(contract(), lane=3, device=2, **terms)


def test_a_lapsed_session_is_renewed_without_its_bench():
    assert visits.next_terms(visit_state(1, SESSION, spoke=True, close_reason="time"), False, False) == SESSION


def test_a_lapse_does_not_undo_a_revocation():
    terms = e.Visit(contract(), revoked=True)
    assert visits.next_terms(visit_state(1, terms, spoke=True, close_reason="time"), False, True) == terms


@pytest.mark.parametrize(
    ("terms", "last", "expected"),
    [
        pytest.param(CONTINUITY, None, view(9, "owner", 0), id="continuity"),
        pytest.param(SESSION, None, view(9, "owner", 9), id="a session"),
        pytest.param(SESSION, view(4, "owner", 4), view(9, "owner", 9), id="a second session"),
        pytest.param(e.Visit(contract(), revoked=True), None, view(9, "owner", 9), id="revoked"),
        pytest.param(e.Visit(contract(local_only=True)), None, view(9, "owner+local", 9), id="local only"),
        pytest.param(e.Visit(contract(), takes_over=True), view(4, "owner", 2), view(9, "owner", 2), id="taking over"),
        pytest.param(CONTINUITY, view(4, "room:2", 2), view(9, "room:2", 2), id="a room's next visit"),
    ],
)
def test_a_visit_sits_on_the_main_bench_on_its_own_or_on_the_one_that_it_takes_over(terms, last, expected):
    assert visits.view_of(9, terms, last) == expected


def test_a_room_is_named_for_its_first_visit():
    assert visits.view_of(9, CONTINUITY, None, True) == view(9, "room:9", 9)
    assert visits.view_of(12, CONTINUITY, view(9, "room:9", 9), True) == view(12, "room:9", 9)


@pytest.mark.parametrize(
    "text",
    [
        "let's wrap",
        "wrap up",
        "let's stop here",
        "end session",
        "next session",
        "let's wrap up",
        "let's wrap it up",
        "LET\u2019S WRAP!",
        "lets wrap",
        "  OK, thanks. Let's stop here for today, good night 👋 ",
        "Wrap up. End session.",
        "wrap up now then, thanks, bye",
        "今天就到这里",
        "今天就到這裡",
        "好的，我们今天就到这里吧，谢谢！",
        pytest.param("wrap up" + "!" * 193, id="200 characters"),
    ],
)
def test_a_closing_phrase_with_nothing_but_courtesies_is_a_farewell(text):
    assert is_farewell(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "OK, thanks",
        "don't wrap up",
        "wrap up the parcel",
        "wrap up now then, please, thanks, bye",
        "let's wrap?",
        '"let\'s wrap"',
        " 'wrap up'",
        "`end session`",
        "end_session",
        "end session()",
        "/end session",
        "# next session",
        "wrap-up",
        "今天就到这里？",
        "今天就到这里吗",
        "“今天就到这里”",
        "别说今天就到这里",
        pytest.param("wrap up" + "!" * 194, id="201 characters"),
    ],
)
def test_a_question_a_quotation_code_or_a_longer_message_is_no_farewell(text):
    assert not is_farewell(text)


@pytest.mark.parametrize(
    ("text", "phrases", "closes"),
    [
        ("OK, good night!", ["Good night"], True),
        ("good night", [], False),
        ("wrap up", ["good night"], True),
        ("那收工了", ["收工"], True),
        ("🌙", ["🌙"], True),
        ("🌞", ["🌙"], False),
        (" all done? ", ["all done?"], True),
        ("all done?", ["all done"], False),
        ("", [""], False),
    ],
)
def test_the_owners_own_phrases_close_a_visit_too(text, phrases, closes):
    assert is_farewell(text, phrases) is closes


def test_a_running_visit_is_described_with_its_terms_and_what_is_left_of_them():
    terms = e.Visit(contract("session", token_budget=1000, local_only=True, model="small"), lane=7)
    state = visit_state(7, terms, phase="ACTIVE", tokens_spent=400, manner="No advice.")
    assert visits.describe(state, True, NOON + 1500) == TrustInfo(
        visit=7,
        state="ACTIVE",
        scope="session",
        ttl_minutes=180,
        max_tokens=4000,
        permissions=e.Permissions(True, False, True, False),
        token_budget=1000,
        local_only=True,
        model="small",
        manner="No advice.",
        standing=False,
        ends_at="2026-05-04T15:00:00.000+00:00",
        seconds_left=10_798.5,
        tokens_left=600,
    )


def test_what_is_left_of_a_visit_is_never_negative():
    info = visits.describe(visit_state(7, BUDGETED, tokens_spent=1200), True, NOON + 999 * MINUTE)
    assert info.seconds_left == 0
    assert info.tokens_left == 0


@pytest.mark.parametrize(
    ("facts", "real", "number", "held"),
    [
        pytest.param({}, False, None, False, id="not yet opened"),
        pytest.param({"held": True}, True, 7, True, id="held"),
        pytest.param({"phase": "PENDING_SNAPSHOT"}, True, 7, False, id="closing"),
    ],
)
def test_a_visit_that_is_not_running_is_described_without_an_end(facts, real, number, held):
    info = visits.describe(visit_state(7, BUDGETED, **facts), real, NOON)
    assert info.visit == number
    assert info.held is held
    assert info.ends_at is None
    assert info.seconds_left is None
    assert info.tokens_left is None


def test_a_revoked_standing_visit_is_described_by_the_terms_in_force():
    info = visits.describe(visit_state(7, e.Visit(contract(), revoked=True)), True, NOON)
    assert info.standing
    assert info.revoked
    assert info.scope == "session"
    assert info.tokens_left is None
