"""Closing the tool calls that a crash left open."""

import pytest
from pytest import param

from samestream.core import entries as e
from samestream.core.turn.cut_off_calls import answer_open_calls, find_open_calls
from support.entry_builders import bench_of, entry, remark, stored, tool_call, tool_result, view

THREE_CALLS = [remark(1), tool_call(2, 1), tool_call(3, 1), tool_call(4, 1)]


@pytest.mark.parametrize(
    ("answers", "still_open"),
    [
        param([], [2, 3, 4], id="no result"),
        param([tool_result(5, 2)], [3, 4], id="one result"),
        param([tool_result(5, 2), entry(6, e.Trim(5), cites=[2, 5])], [3, 4], id="a trimmed result"),
        param([tool_result(5, 2), tool_result(6, 3), tool_result(7, 4)], [], id="all results"),
    ],
)
def test_a_call_is_open_until_a_result_or_its_trim_answers_it(answers, still_open):
    assert [call.seq for call in find_open_calls(bench_of(*THREE_CALLS, *answers))] == still_open


def test_only_the_first_open_call_may_have_taken_effect():
    unknown = e.ToolResult("Cut off: it may or may not have taken effect. Check before you repeat it.", "unknown")
    not_started = e.ToolResult("Not started, as the turn was cut off.", "not_started")
    assert answer_open_calls(bench_of(*THREE_CALLS, tool_result(5, 2)), ()) == [
        e.EntryDraft(unknown, "resident", (3,), "owner"),
        e.EntryDraft(not_started, "resident", (4,), "owner"),
    ]


def test_a_later_call_may_have_raised_its_order():
    bench = bench_of(*THREE_CALLS)
    name = bench.rows[1].entry.body.name
    assert [draft.body.outcome for draft in answer_open_calls(bench, {name})] == ["unknown"] * 3


def test_a_repaired_bench_needs_no_more_repair():
    results = [stored(seq, draft) for seq, draft in enumerate(answer_open_calls(bench_of(*THREE_CALLS), ()), 5)]
    assert answer_open_calls(bench_of(*THREE_CALLS, *results), ()) == []


def test_a_visit_repairs_only_its_own_calls_and_keeps_their_audience():
    bench = bench_of(tool_call(4, 3, visit=2), tool_call(6, 5, visit=1, audience="private"), view=view(1))
    [draft] = answer_open_calls(bench, ())
    assert draft.cites == (6,)
    assert draft.audience == "private"
    assert draft.body.outcome == "unknown"
