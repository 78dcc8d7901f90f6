"""Which rows are blamed for a provider's refusal."""

from itertools import chain, cycle, repeat

import pytest
from pytest import param

from samestream.core import entries as e
from samestream.core.bench import refusals
from support.entry_builders import bench_of, entry, exchange, question, reply, tool_round, turn

CURRENT = 1000


def failed(seq, cause="refused"):
    return [*question(seq), entry(seq + 2, e.Failure(cause))]


def talk(turn_count):
    """Return a bench of answered turns, whose messages are 10, 20 and so on, and then a refused one (900)."""
    answered = [each for number in range(1, turn_count + 1) for each in exchange(number * 10)]
    return bench_of(*answered, *failed(900), *question(CURRENT))


def messages_in(rows):
    return {row.entry.seq for row in rows if row.entry.kind == "message"}


def search(bench, accepts):
    """Return the messages that are set aside, or None if no answer came, and how many requests were sent."""
    trials = refusals.trials(refusals.suspects_of(bench, [CURRENT]))
    sent_count = 0
    is_accepted = None
    while True:
        try:
            trial = trials.send(is_accepted)
        except StopIteration:
            return None, sent_count
        sent_count += 1
        is_accepted = accepts(messages_in(bench.rows) - messages_in(trial.without))
        if is_accepted and not trial.is_probe:
            return messages_in(trial.without), sent_count


def following(verdicts):
    return lambda _: next(verdicts)


@pytest.mark.parametrize("guilty", [{10}, {200}, {400}, {900}, {10, 900}, {130, 140}, {70, 310}])
def test_only_the_turns_that_are_refused_go(guilty):
    assert search(talk(40), lambda sent: not guilty & sent)[0] == guilty


def test_a_refused_turn_that_got_no_reply_is_found_in_three_requests():
    assert search(talk(40), lambda sent: 900 not in sent) == ({900}, 3)


def test_a_request_that_is_too_long_loses_its_oldest_turns():
    assert search(talk(7), lambda sent: len(sent) <= 5)[0] == {10, 20, 30, 40}


def test_the_search_ends_with_an_answer_however_much_is_refused():
    set_aside, sent_count = search(talk(80), lambda sent: not any(seq % 30 == 0 for seq in sent))
    assert set_aside >= set(range(30, 810, 30))
    assert sent_count <= refusals.MAX_NARROWING_PROBES + 8


@pytest.mark.parametrize("refusal_count", range(6))
def test_a_provider_that_recovers_costs_nothing(refusal_count):
    set_aside, _ = search(talk(8), following(chain(repeat(False, refusal_count), repeat(True))))
    assert not set_aside


@pytest.mark.parametrize("refusal_count", range(1, 30))
def test_a_provider_that_fails_again_during_the_search_costs_nothing(refusal_count):
    verdicts = chain([False, True], repeat(False, refusal_count), repeat(True))
    assert not search(talk(8), following(verdicts))[0]


def test_a_provider_that_refuses_every_other_request_costs_no_answered_turn():
    assert not search(talk(8), following(cycle([False, True])))[0]


def test_a_provider_that_refuses_everything_is_asked_twice_more():
    assert search(talk(40), lambda _: False) == (None, 2)


@pytest.mark.parametrize(
    ("past", "unanswered", "everything"),
    [
        param([], set(), set(), id="an empty bench"),
        param(exchange(1), set(), set(), id="all was answered"),
        param([*exchange(1), *failed(4, "timeout")], {4}, {4}, id="after another fault"),
        param([*exchange(1), *failed(4)], {4}, {1, 4}, id="after a refusal"),
        param([*failed(1), *question(4), reply(6)], set(), set(), id="long after a refusal"),
        param([*exchange(1), turn(8), entry(9, e.Failure("refused"))], set(), {1}, id="after one that was set aside"),
    ],
)
def test_what_was_once_accepted_is_suspected_only_after_a_second_refusal(past, unanswered, everything):
    suspects = refusals.suspects_of(bench_of(*past, *question(CURRENT)), [CURRENT])
    assert messages_in(chain(*suspects.unanswered)) == unanswered
    assert messages_in(chain(*suspects.everything)) == everything


def test_the_latest_round_of_the_turn_is_never_suspected():
    bench = bench_of(*failed(1), *question(CURRENT), *tool_round(1002), *tool_round(1005))
    assert max(row.entry.seq for row in chain(*refusals.suspects_of(bench, [CURRENT]).everything)) == 1004
