"""Which rows leave the bench."""

import pytest
from pytest import param

from samestream.core import entries as e
from samestream.core.bench import drops
from samestream.core.bench.tokens import TokenRates
from samestream.core.bench.trims import trim_long_results, trim_result
from samestream.core.fold import Row
from support.entry_builders import (
    bench_of,
    entry,
    exchange,
    message,
    question,
    remark,
    reply,
    rows_of,
    seqs_of,
    tool_call,
    tool_result,
    tool_round,
    turn,
    version,
)

# At these rates a Chinese character is one token and ASCII is free, so a test can give each row its size.
RATES = TokenRates(0, 1)


def text(tokens):
    return "字" * tokens


def dropped(place, why, *cites):
    return e.EntryDraft(e.Drop(place, why), cites=cites)


def failure(seq, cause):
    return entry(seq, e.Failure(cause))


def busy_bench():
    """Return two finished turns of 10 and 20 tokens, a delta (7), and the turn of message 8 with two tool rounds."""
    past = [*exchange(1, text(10)), *exchange(4, text(20)), version(7, "user.md", "A.", delta=text(1000))]
    return bench_of(*past, *question(8, text(1000)), *tool_round(10, text(40)), *tool_round(13, text(1000)))


def slept_bench():
    """Return a summary of 5 tokens (8), a finished turn of 20 tokens (4 to 6), and the turn of message 9."""
    summary = entry(8, e.Sleep(2, text(5), "owner"), cites=[7, 1, 2, 3])
    return bench_of(*exchange(1), *exchange(4, text(20)), summary, *question(9))


def test_all_can_be_spared_but_the_deltas_the_turns_messages_and_its_last_round():
    assert seqs_of(drops.droppable_rows(busy_bench(), [8])) == [2, 1, 3, 5, 4, 6, 10, 11, 12]
    assert drops.droppable_tokens(busy_bench(), [8], RATES) == 10 + 20 + 40


def test_between_turns_all_can_be_spared_but_the_deltas():
    assert drops.droppable_tokens(busy_bench(), [], RATES) == 10 + 20 + 1000 + 40 + 1000


def test_what_can_be_spared_is_listed_in_the_order_of_the_bench():
    assert seqs_of(drops.droppable_rows(slept_bench(), [9])) == [8, 5, 4, 6]


@pytest.mark.parametrize(
    ("needed", "gone"),
    [
        param(1, (1, 2, 3), id="a turn goes whole"),
        param(10, (1, 2, 3), id="just enough"),
        param(11, (1, 2, 3, 4, 5, 6), id="one token more takes the next turn"),
        param(31, (1, 2, 3, 4, 5, 6, 10, 11, 12), id="then this turn's earlier rounds"),
        param(10**6, (1, 2, 3, 4, 5, 6, 10, 11, 12), id="never more than can be spared"),
    ],
)
def test_room_is_made_by_dropping_the_oldest_first(needed, gone):
    assert drops.make_room(busy_bench(), [8], RATES, needed) == dropped(2, "window", *gone)


def test_nothing_is_dropped_if_no_room_is_needed():
    assert drops.make_room(busy_bench(), [8], RATES, 0) is None


def test_nothing_is_dropped_if_nothing_can_be_spared():
    assert drops.make_room(bench_of(*question(1), *tool_round(3)), [1], RATES, 100) is None


@pytest.mark.parametrize(
    ("needed", "draft"), [(20, dropped(5, "window", 4, 5, 6)), (21, dropped(2, "window", 4, 5, 6, 8))]
)
def test_a_summary_is_the_last_to_go(needed, draft):
    assert drops.make_room(slept_bench(), [9], RATES, needed) == draft


def test_a_new_mark_absorbs_the_marks_before_its_last_row_but_not_those_after():
    rounds = [each for seq in (3, 6, 9, 12) for each in tool_round(seq, text(10))]
    marks = [entry(15, e.Drop(3, "window"), cites=[3, 4, 5]), entry(16, e.Drop(9, "digested"), cites=[9, 10, 11])]
    bench = bench_of(*question(1), *rounds, *marks)
    assert drops.make_room(bench, [1], RATES, 1) == dropped(3, "window", 6, 7, 8, 15)


@pytest.mark.parametrize(
    ("bench", "messages", "turns"),
    [
        param(bench_of(), [], [], id="an empty bench"),
        param(busy_bench(), [8], [[2, 1, 3], [5, 4, 6]], id="not the turn in hand, and no delta"),
        param(bench_of(*exchange(1), *exchange(4)), [], [[2, 1, 3], [5, 4, 6]], id="between turns"),
        param(slept_bench(), [], [[8, 5, 4, 6], [10, 9]], id="a summary counts with the turn after it"),
        param(slept_bench(), [4], [[8]], id="a summary alone"),
    ],
)
def test_the_finished_turns_are_those_before_the_one_in_hand(bench, messages, turns):
    assert [seqs_of(each) for each in drops.finished_turns(bench, messages)] == turns


@pytest.mark.parametrize(
    ("messages", "rows"),
    [([8], [9, 8, 10, 11, 12, 13, 14, 15]), ([], []), ([99], [])],
    ids=["in a turn", "between turns", "a message that is not on the bench"],
)
def test_the_present_turn_runs_from_its_message_to_the_end(messages, rows):
    assert seqs_of(drops.current_turn_rows(busy_bench(), messages)) == rows


def test_the_present_turn_has_neither_deltas_nor_the_end_of_the_turn_that_its_message_waited_for():
    bench = bench_of(*question(1), message(3), reply(4), turn(5, 3), version(6, "user.md", "A."), *question(7))
    assert seqs_of(drops.current_turn_rows(bench, [7, 3])) == [5, 3, 8, 7]


@pytest.mark.parametrize(("tokens", "trimmed"), [(100, []), (101, [(4, 5)])])
def test_only_a_result_of_over_a_hundred_tokens_is_worth_trimming(tokens, trimmed):
    bench = bench_of(*question(1), *tool_round(3, text(tokens)), *tool_round(6))
    assert [draft.cites for draft in trim_long_results(bench, [1], RATES)] == trimmed


@pytest.mark.parametrize(("messages", "results"), [([7], [5, 11]), ([], [5])], ids=["in a turn", "between turns"])
def test_the_results_of_the_newest_round_or_turn_are_not_trimmed(messages, results):
    first = [*question(1, text(200)), *tool_round(3, text(200)), reply(6, text(200))]
    bench = bench_of(*first, *question(7), *tool_round(9, text(200)), *tool_round(12, text(200)))
    assert [draft.cites[1] for draft in trim_long_results(bench, messages, RATES)] == results


def test_a_trim_cites_the_call_and_the_result_and_has_the_results_audience():
    result = Row(5, tool_result(5, 4, audience="private"))
    assert trim_result(result) == e.EntryDraft(e.Trim(5), cites=(4, 5), audience="private")


@pytest.mark.parametrize(
    ("chosen", "gone"),
    [
        param([6], (6,), id="a reply goes alone"),
        param([2], (2, 4), id="a call goes with its result"),
        param([4], (2, 4), id="a result goes with its call"),
        param([1], (1, 2, 3, 4, 5), id="a remark goes with all its calls"),
        param([2, 5], (1, 2, 3, 4, 5), id="a remark goes when its last call does"),
    ],
)
def test_letting_go_leaves_no_half_of_a_tool_round(chosen, gone):
    rows = rows_of(remark(1), tool_call(2, 1), tool_call(3, 1), tool_result(4, 2), tool_result(5, 3), reply(6))
    assert drops.drop_chosen(rows, chosen) == dropped(gone[0], "digested", *gone)


@pytest.mark.parametrize("chosen", [2, 9], ids=["the call", "the trim"])
def test_a_trim_is_let_go_as_its_result_would_be(chosen):
    rows = [*rows_of(remark(1), tool_call(2, 1)), Row(3, entry(9, e.Trim(3), cites=[2, 3]))]
    assert drops.drop_chosen(rows, [chosen], "owner") == dropped(1, "owner", 1, 2, 9)


def test_a_turn_is_set_aside_whole():
    assert drops.set_aside_current_turn(busy_bench(), [8]) == dropped(9, "set_aside", 8, 9, 10, 11, 12, 13, 14, 15)


def test_only_the_present_turns_calls_count_as_having_called_tools():
    assert drops.has_called_tools(busy_bench(), [8])
    assert not drops.has_called_tools(bench_of(*question(1), *tool_round(3), reply(6), *question(7)), [7])


def test_a_drop_stands_at_the_first_place_and_cites_each_row_once_in_order():
    rows = [Row(7, reply(7)), Row(5, message(3)), Row(7, reply(7))]
    assert drops.drop_rows(rows, "closed") == dropped(5, "closed", 3, 7)


@pytest.mark.parametrize(
    ("fixed", "left"),
    [
        param(100, 600, id="a small head: a share of the limit"),
        param(700, 820, id="a large head: a share of the room beside it"),
        param(1000, 1000, id="no room beside the head"),
    ],
)
def test_a_cut_leaves_room_for_the_latest_turns(fixed, left):
    used = 5000
    assert used - drops.tokens_to_cut(used, droppable=used - fixed, limit=1000) == pytest.approx(left)
