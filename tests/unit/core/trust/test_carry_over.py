"""How much of the past a visit opens on, and what leaves its bench again."""

import pytest

from samestream.core import entries as e
from samestream.core.bench.row_text import gloss_text
from samestream.core.bench.tokens import TokenRates
from samestream.core.trust import carry_over
from samestream.core.trust.recall_allowance import (
    cautious_rates,
    evictions,
    gloss_fits,
    index_tokens,
    recalled_rows,
    tokens_left,
)
from support.entry_builders import (
    bench_of,
    contract,
    entry,
    exchange,
    message,
    question,
    reply,
    seqs_of,
    tool_round,
    turn,
    view,
)

RATES = TokenRates(1, 1)  # A token for each character keeps the sums below plain.
FRAME = 16  # The characters that are counted around each text.
LOOKUPS = ("read", "recall", "context_ls")


def costing(tokens):
    return "x" * (tokens - FRAME)


def turns(count):
    """Make turns of 100 tokens each, with the seqs 1 to 3, 4 to 6 and so on."""
    entries = []
    for seq in range(1, 3 * count, 3):
        entries += [message(seq, costing(50), clock=""), turn(seq + 1, seq), reply(seq + 2, costing(50))]
    return entries


def recalls(*seqs):
    """Make recalled texts of 100 tokens each."""
    return [entry(seq, e.Recall(costing(100))) for seq in seqs]


def head(index="", symbols=None):
    return entry(1, e.Instructions("Be kind.", "", (), index, symbols=symbols or {}))


@pytest.mark.parametrize(
    ("measured", "assumed"),
    [
        pytest.param(TokenRates(0.1, 0.5), TokenRates(0.25, 1.0, True), id="cheaper than usual"),
        pytest.param(TokenRates(0.4, 2.0), TokenRates(0.4, 2.0, True), id="dearer than usual"),
        pytest.param(TokenRates(0.1, 2.0), TokenRates(0.25, 2.0, True), id="dearer for Chinese alone"),
    ],
)
def test_a_bound_assumes_at_least_the_usual_rates_and_counts_pictures(measured, assumed):
    assert cautious_rates(measured) == assumed


@pytest.mark.parametrize(
    ("count", "tokens", "summed_up", "last_dropped"),
    [
        pytest.param(3, 299, False, 3, id="one token too many"),
        pytest.param(3, 100, False, 6, id="room for one turn"),
        pytest.param(3, 0, False, 9, id="no room"),
        pytest.param(6, 8000, True, 6, id="four turns beside a snapshot"),
        pytest.param(6, 200, True, 12, id="fewer if they do not fit"),
    ],
)
def test_a_visit_opens_on_the_latest_turns_that_fit(count, tokens, summed_up, last_dropped):
    drafts = carry_over.opening_drops(bench_of(*turns(count)), RATES, tokens, summed_up, True)
    assert drafts == [e.EntryDraft(e.Drop(2, "closed"), cites=tuple(range(1, last_dropped + 1)))]


@pytest.mark.parametrize(
    ("count", "tokens", "summed_up"),
    [
        pytest.param(0, 0, False, id="an empty bench"),
        pytest.param(6, 600, False, id="all fit exactly"),
        pytest.param(4, 8000, True, id="four turns beside a snapshot"),
    ],
)
def test_nothing_is_dropped_at_an_opening_if_all_may_stay(count, tokens, summed_up):
    assert carry_over.opening_drops(bench_of(*turns(count)), RATES, tokens, summed_up, True) == []


def test_a_visit_that_is_not_the_standing_one_drops_turns_for_itself_alone():
    drafts = carry_over.opening_drops(bench_of(*turns(1)), RATES, 0, False, False)
    assert drafts == [e.EntryDraft(e.Drop(2, "apart"), cites=(1, 2, 3))]


def test_the_farewell_of_the_last_visit_is_never_carried_over():
    bench = bench_of(*turns(1), *question(4, "Let's wrap."), reply(6, "Until next time.", actor="resident"))
    drafts = carry_over.opening_drops(bench, RATES, 8000, False, True)
    assert drafts == [e.EntryDraft(e.Drop(5, "closed"), cites=(4, 5, 6))]


@pytest.mark.parametrize(
    ("entries", "tokens"),
    [
        pytest.param([], 0, id="no head"),
        pytest.param([head()], 0, id="a head without an index"),
        pytest.param([head(costing(100))], 100, id="an index"),
        pytest.param([head(costing(100), {"a": "a: one", "b": "b: two"})], 113, id="an index and symbols"),
    ],
)
def test_the_index_and_the_symbols_of_the_head_count_as_the_past(entries, tokens):
    assert index_tokens(bench_of(*entries), RATES) == tokens


def test_a_gloss_may_take_a_quarter_of_the_bound_at_the_usual_rates():
    gloss = e.Gloss({"🦦": "🦦: I am tired"})
    tokens = TokenRates().of_text(gloss_text(gloss))
    cheap = TokenRates(0.01, 0.01)
    assert gloss_fits(cheap, e.EntryDraft(gloss), contract("session", max_tokens=4 * tokens))
    assert not gloss_fits(cheap, e.EntryDraft(gloss), contract("session", max_tokens=4 * tokens - 1))


def test_a_draft_of_another_kind_is_no_gloss_that_fits():
    assert not gloss_fits(RATES, e.EntryDraft(e.Recall("")), contract("session"))


@pytest.mark.parametrize(
    ("entries", "seqs"),
    [
        pytest.param(tool_round(1, name="read"), [3], id="read"),
        pytest.param(tool_round(1, name="recall"), [3], id="recall"),
        pytest.param(tool_round(1, name="context_ls"), [3], id="context_ls"),
        pytest.param(tool_round(1, name="write"), [], id="write"),
        pytest.param(exchange(1), [], id="talk"),
        pytest.param([*recalls(1), entry(2, e.Gloss({"a": "a: one"}))], [1, 2], id="what the resident added"),
    ],
)
def test_recalled_text_is_what_was_looked_up(entries, seqs):
    assert seqs_of(recalled_rows(bench_of(*entries), LOOKUPS)) == seqs


def test_only_the_results_of_the_named_tools_are_recalled_text():
    bench = bench_of(*tool_round(1, name="read"), *tool_round(4, name="browse_diary"))
    assert seqs_of(recalled_rows(bench, ["browse_diary"])) == [6]


@pytest.mark.parametrize(("max_tokens", "left"), [(4000, 3700), (300, 0), (250, -50)])
def test_the_index_and_recalled_text_use_up_the_bound(max_tokens, left):
    bench = bench_of(head(costing(100)), *recalls(2, 3), *exchange(4))
    assert tokens_left(bench, RATES, max_tokens, LOOKUPS) == left


def test_nothing_is_evicted_while_recalled_text_fits_the_bound():
    assert evictions(bench_of(*recalls(1, 2, 3, 4), reply(5)), RATES, 400, LOOKUPS) == []


@pytest.mark.parametrize(
    ("entries", "evicted"),
    [
        pytest.param([*recalls(2, 3, 4, 5, 6), reply(7)], (2, 3, 4), id="seen text goes down to half"),
        pytest.param([*recalls(2, 3, 4, 5, 6), *tool_round(7, name="write")], (2, 3, 4), id="seen before a remark"),
        pytest.param(recalls(2, 3, 4, 5, 6), (2,), id="unseen text goes only down to the bound"),
        pytest.param([*recalls(2, 3), reply(4), *recalls(5, 6, 7)], (2, 3), id="seen text goes and unseen stays"),
        pytest.param([head(costing(100)), *recalls(2, 3, 4, 5)], (2,), id="the index takes its share"),
    ],
)
def test_the_oldest_recalled_text_leaves_in_one_batch_once_it_outgrows_the_bound(entries, evicted):
    drafts = evictions(bench_of(*entries), RATES, 400, LOOKUPS)
    assert drafts == [e.EntryDraft(e.Drop(2, "recalled"), cites=evicted)]


def test_an_evicted_result_is_trimmed_so_that_its_call_keeps_an_answer():
    drafts = evictions(bench_of(*tool_round(1, costing(100))), RATES, 99, LOOKUPS)
    assert drafts == [e.EntryDraft(e.Trim(3), cites=(2, 3), audience="owner")]


def test_trims_come_before_the_drop_of_other_recalled_text():
    drafts = evictions(bench_of(*recalls(1), *tool_round(2, costing(100))), RATES, 0, LOOKUPS)
    assert [draft.body for draft in drafts] == [e.Trim(4), e.Drop(1, "recalled")]


@pytest.mark.parametrize(
    ("own", "read", "leaves"),
    [
        ("owner", "owner", False),
        ("owner", "private", True),
        ("owner", "owner+local", True),
        ("owner+local", "owner+local", False),
        ("owner+local", "private+local", True),
    ],
)
def test_a_turn_that_read_something_narrower_than_its_visit_leaves_with_its_ending(own, read, leaves):
    entries = [*exchange(1, visit=1), *question(4, visit=1), *tool_round(6, visit=1, audience=read)]
    whole_turn = e.EntryDraft(e.Drop(5, "private"), cites=(4, 5, 6, 7, 8, -1))
    assert carry_over.private_turn_drop(bench_of(*entries, view=view(1, own)), [4]) == (whole_turn if leaves else None)
