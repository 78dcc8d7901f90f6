"""The ledger as traces, which hold names, numbers and causes, and nobody's words."""

import pytest

from samestream.core import entries as e
from samestream.core.telemetry import spans
from samestream.core.telemetry.spans import SpanEnd, SpanStart
from support.entry_builders import entry, erased, message, remark, reply, tool_call, turn

TOOLS = {"read"}
WORDS = "Words that no trace may hold."


def test_a_turn_starts_the_span_with_the_key_zero():
    assert spans.span_event_of(turn(9, 8, visit=2), TOOLS) == SpanStart(
        0, "turn", {"samestream.seq": 9, "samestream.visit": 2}
    )


def test_a_request_starts_a_span_within_the_turn():
    request = e.ModelRequest("some-model", 1, 8, "digest", e.Size(), 100, purpose="sleep", reason="failover")
    facts = {
        "samestream.seq": 9,
        "samestream.visit": 2,
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": "some-model",
        "samestream.purpose": "sleep",
        "samestream.reason": "failover",
    }
    assert spans.span_event_of(entry(9, request, visit=2), TOOLS) == SpanStart(9, "chat some-model", facts, True)


@pytest.mark.parametrize(("called", "told"), [("read", "read"), (WORDS, "unknown")])
def test_a_call_starts_a_span_that_names_the_tool_only_if_there_is_such_a_tool(called, told):
    facts = {
        "samestream.seq": 9,
        "samestream.visit": 2,
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": told,
    }
    call = tool_call(9, 8, called, WORDS, visit=2)
    assert spans.span_event_of(call, TOOLS) == SpanStart(9, f"execute_tool {told}", facts, True)


def test_an_order_that_begins_starts_a_span_under_the_orders_number():
    begun = entry(9, e.Mark("begun"), cites=[5], visit=2)
    assert spans.span_event_of(begun, TOOLS) == SpanStart(5, "order", {"samestream.seq": 5, "samestream.visit": 2})


@pytest.mark.parametrize(
    ("body", "end"),
    [
        pytest.param(e.Reply(WORDS, "length"), SpanEnd(0, {"samestream.stop": "length"}), id="a reply"),
        pytest.param(e.Failure("quota", WORDS), SpanEnd(0, {}, "quota"), id="a failed turn"),
        pytest.param(e.Usage(cause="timeout"), SpanEnd(5, {}, "timeout"), id="a failed request"),
        pytest.param(e.Usage(cost=0), SpanEnd(5, {"samestream.cost": 0}), id="a free request"),
        pytest.param(e.ToolResult(WORDS, "done"), SpanEnd(5, {}), id="a result"),
        pytest.param(e.ToolResult(WORDS, "not_started"), SpanEnd(5, {}, "not_started"), id="a call that never ran"),
        pytest.param(e.Outcome("done", WORDS), SpanEnd(5, {}), id="an outcome"),
        pytest.param(e.Outcome("cancelled", WORDS), SpanEnd(5, {}, "cancelled"), id="a cancelled order"),
    ],
)
def test_an_ending_closes_the_span_of_the_turn_or_of_the_entry_that_it_cites(body, end):
    assert spans.span_event_of(entry(9, body, cites=[5, 4]), TOOLS) == end


def test_a_requests_span_ends_with_its_cost_and_tokens():
    usage = e.Usage(tokens=e.Tokens(input=100, cached=80, written=7, output=20), cost=0.25)
    assert spans.span_event_of(entry(9, usage, cites=[5]), TOOLS).facts == {
        "samestream.cost": 0.25,
        "gen_ai.usage.input_tokens": 100,
        "gen_ai.usage.output_tokens": 20,
        "gen_ai.usage.cache_read.input_tokens": 80,
    }


@pytest.mark.parametrize(
    "other",
    [
        pytest.param(message(9), id="a message"),
        pytest.param(remark(9), id="a remark"),
        pytest.param(entry(9, e.Mark("approved"), cites=[5]), id="an approval"),
        pytest.param(erased(reply(9)), id="an erased reply"),
    ],
)
def test_other_entries_are_not_traced(other):
    assert spans.span_event_of(other, TOOLS) is None
