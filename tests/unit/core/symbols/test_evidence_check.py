"""Where a quote is found, and whether it is evidence for a symbol."""

import pytest
from pytest import param

from samestream.core.symbols.evidence_check import MAX_ANSWER_DELAY_MS, entry_holds, find_source
from support.entry_builders import NOON, erased, message, reply, tool_result

FORM = "otter"
PROPOSAL = reply(2, "Shall otter mean tired?")
STATEMENT = reply(2, "It is an otter day.")
TOO_LATE = NOON + MAX_ANSWER_DELAY_MS + 1


def found(quote, evidence_type, talk, was_admitted=False):
    """Return the seq of the entry that holds the quote, and the weakness."""
    source = find_source(quote, evidence_type, FORM, talk, was_admitted)
    return source.entry.seq if source.entry else None, source.weakness


@pytest.mark.parametrize(
    ("holder", "key", "expected"),
    [
        param(message(1, "An OTTER  day."), "otter day", True, id="another case and spacing"),
        param(reply(1, "An otter."), "otter", True, id="a reply"),
        param(message(1, "今天是水獭日"), "水獭", True, id="Chinese"),
        param(message(1, "A potter."), "otter", False, id="part of a word"),
        param(tool_result(2, 1, "An otter."), "otter", False, id="a tool's result"),
        param(erased(message(1, "An otter.")), "otter", False, id="an erased message"),
    ],
)
def test_only_a_message_or_a_reply_holds_a_key_and_only_as_whole_words(holder, key, expected):
    assert entry_holds(holder, key) is expected


@pytest.mark.parametrize(
    ("quote", "evidence_type", "talk", "expected"),
    [
        param("otter", "user_reuse", [message(1, "otter"), message(3, "otter")], (3, None), id="the newest"),
        param("day", "user_reuse", [message(1, "otter day"), message(3, "day")], (1, None), id="the one that counts"),
        param("mean tired", "assistant_proposal", [PROPOSAL], (2, None), id="a proposal"),
        param("otter", "assistant_proposal", [message(1, "otter")], (None, "unquoted"), id="the owner's proposal"),
        param("mean tired", "user_reuse", [PROPOSAL], (2, "not_owner"), id="the agent's words"),
        param(" ", "user_reuse", [message(1, "otter")], (None, "unquoted"), id="a blank quote"),
        param("heron", "user_reuse", [message(1, "otter")], (None, "unquoted"), id="never said"),
        param("day", "user_reuse", [message(1, "day"), message(3, "day")], (3, "formless"), id="without the form"),
    ],
)
def test_a_quote_counts_where_the_right_speaker_said_it_with_the_form(quote, evidence_type, talk, expected):
    assert found(quote, evidence_type, talk) == expected


@pytest.mark.parametrize(
    ("evidence_type", "before", "answer", "was_admitted", "weakness"),
    [
        param("user_confirmation", PROPOSAL, message(3, "Yes"), False, None, id="assent"),
        param("user_confirmation", PROPOSAL, message(3, "Passt"), False, None, id="assent in any words"),
        param("user_objection", PROPOSAL, message(3, "Nope"), False, None, id="dissent"),
        param("user_reuse", PROPOSAL, message(3, "Yes"), False, "formless", id="assent reported as use"),
        param("user_confirmation", reply(2, "Tea?"), message(3, "Yes"), False, "formless", id="yes to another thing"),
        param("user_confirmation", PROPOSAL, message(1, "Yes"), False, "formless", id="sent before the reply"),
        param("user_confirmation", PROPOSAL, message(3, "Yes", at=TOO_LATE), False, "formless", id="too late"),
        param("user_confirmation", STATEMENT, message(3, "OK"), False, None, id="OK to a new symbol"),
        param("user_confirmation", STATEMENT, message(3, "OK"), True, "formless", id="OK to a use in passing"),
        param("user_confirmation", PROPOSAL, message(3, "OK"), True, None, id="OK to a question"),
    ],
)
def test_a_quote_without_the_form_counts_only_as_a_direct_yes_or_no(
    evidence_type, before, answer, was_admitted, weakness
):
    assert found(answer.body.text, evidence_type, [before, answer], was_admitted) == (answer.seq, weakness)


def test_an_answer_names_the_entries_of_the_turn_before_that_hold_the_form():
    talk = [message(1, "Say otter."), reply(2, "Shall I?", cites=[1]), message(3, "Yes")]
    source = find_source("Yes", "user_confirmation", FORM, talk, was_admitted=False)
    assert [each.seq for each in source.answered] == [1]
