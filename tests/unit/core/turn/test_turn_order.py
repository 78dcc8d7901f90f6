"""What the resident takes up next."""

import pytest
from pytest import param

from samestream.core import entries as e
from samestream.core.bench.tokens import TokenRates
from samestream.core.turn.turn_order import WaitingMessage, choose_next, messages_joining_turn
from support.entry_builders import contract, message, visit_state

STANDING = visit_state(1, phase="ACTIVE", spoke=True)
ROOM = visit_state(2, audience="room:2", bench=2, phase="ACTIVE", spoke=True)


def owners(seq, visit=STANDING, takes=0):
    return WaitingMessage(seq, takes, True, visit)


def guests(seq, takes=0):
    return WaitingMessage(seq, takes, False, ROOM)


def closing(scope="session", lane=3, close_reason="time", **state):
    return visit_state(
        3, e.Visit(contract(scope), lane), bench=3, phase="PENDING_SNAPSHOT", close_reason=close_reason, **state
    )


def test_a_message_whose_visit_is_lost_is_of_visit_0():
    assert owners(10, ROOM).visit == 2
    assert owners(10, None).visit == 0


@pytest.mark.parametrize(
    ("waiting", "seqs"),
    [
        param([], [], id="none wait"),
        param([owners(10), owners(11)], [10], id="the oldest, alone"),
        param([guests(10), owners(11)], [11], id="the owner before a guest"),
        param([owners(10), guests(11, takes=1)], [11], id="a turn that was cut off before the owner"),
        param([owners(10, takes=2), owners(11, takes=1), owners(12)], [10, 11], id="all of a turn that was cut off"),
        param([guests(10, takes=1), owners(11, takes=1)], [11], id="one visit at a time"),
        param([owners(10, None)], [10], id="a message whose visit is lost"),
        param([owners(10, visit_state(4, held=True)), guests(11)], [11], id="not a message of a held visit"),
    ],
)
def test_a_turn_that_was_cut_off_comes_first_and_then_the_owner(waiting, seqs):
    assert [each.seq for each in choose_next(waiting, [STANDING, ROOM])] == seqs


def test_a_closing_visit_is_closed_when_nothing_waits():
    assert choose_next([], [STANDING, closing()]) == closing()


def test_a_closing_visit_first_answers_what_it_accepted():
    waiting = [owners(10, closing("instant"))]
    assert choose_next(waiting, [closing("instant")]) == waiting


def test_a_closing_phrase_is_answered_by_the_close():
    visit = closing(close_reason="phrase", farewell_seq=10)
    assert choose_next([owners(10, visit)], [visit]) == visit


def test_a_snapshot_waits_for_the_messages_of_visits_that_would_not_open_on_it():
    assert choose_next([owners(10)], [STANDING, closing()]) == [owners(10)]


@pytest.mark.parametrize(
    ("visit", "waiting"),
    [
        param(closing("instant"), owners(10), id="it leaves no snapshot"),
        param(closing(lane=0), owners(10), id="it is the standing visit"),
        param(closing(), owners(10, visit_state(4, bench=4)), id="a new visit may open on its snapshot"),
        param(closing(), owners(10, None), id="the message has no visit"),
    ],
)
def test_any_other_close_comes_before_the_messages_of_other_visits(visit, waiting):
    assert choose_next([waiting], [visit]) == visit


@pytest.mark.parametrize(
    ("sizes", "joining"),
    [
        param([], [], id="none wait"),
        param([60, 40], [1, 2], id="just an eighth"),
        param([60, 41], [1], id="together too long"),
        param([101, 1], [], id="none overtakes a long one"),
    ],
)
def test_waiting_messages_join_a_turn_in_order_up_to_an_eighth_of_the_window(sizes, joining):
    # At these rates a Chinese character is one token, and ASCII is free.
    waiting = [message(seq, "字" * size) for seq, size in enumerate(sizes, 1)]
    assert messages_joining_turn(waiting, TokenRates(0, 1), 800) == joining


@pytest.mark.parametrize(("vision", "joining"), [(False, [1]), (True, [])])
def test_a_picture_keeps_a_message_from_joining_only_if_the_model_would_get_it(vision, joining):
    waiting = [message(1, files=[e.Attached("a.jpg", "picture", picture=b"jpeg")])]
    assert messages_joining_turn(waiting, TokenRates(0.25, 1, vision), 8000) == joining
