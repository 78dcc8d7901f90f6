"""How much a term weighs, by its rarity and the length of the passage that holds it."""

import math

import pytest
from pytest import approx

from samestream.core.recall import term_weights
from samestream.core.recall.term_weights import SHORTEST_LENGTH, USUAL_LENGTH, TermMatches


def share(length, rarity=5, query_words=1):
    matches = TermMatches("bee", 1, rarity, {1: length})
    return term_weights.weights_by_length(matches, query_words)[length] / matches.weight


@pytest.mark.parametrize(
    ("total", "terms", "limit"), [(10, 1, 3000), (10, 4, 3000), (10, 6, 2000), (10, 100, 500), (640_000, 1, 10_000)]
)
def test_the_passages_to_fetch_are_shared_among_the_terms_and_grow_with_a_large_index(total, terms, limit):
    assert term_weights.fetch_limit(total, terms) == limit


@pytest.mark.parametrize("count", [0, 1, 30, 100])
def test_rarity_is_the_inverse_document_frequency(count):
    assert term_weights.rarity_of(count, 100) == approx(math.log(101 / (count + 0.5)))


def test_a_term_in_more_passages_than_were_counted_still_weighs_something():
    assert term_weights.rarity_of(2, 1) > 0


def test_one_rare_term_outweighs_two_that_are_half_as_rare():
    assert TermMatches("a", 1, 6, {}).weight > 2 * TermMatches("b", 1, 3, {}).weight


def test_a_term_weighs_more_the_shorter_its_passage_within_bounds():
    assert share(1) == share(SHORTEST_LENGTH) > share(USUAL_LENGTH) == 1
    assert 1 > share(100) > share(100_000) == approx(term_weights.MIN_RARITY_KEPT)


def test_a_long_passage_costs_a_common_term_more_than_a_rare_one():
    assert share(100, rarity=3) < share(100, rarity=10)


@pytest.mark.parametrize(
    ("term", "holders", "is_unknown"),
    [("蜂去", {}, True), ("蜂去", {7: 9}, True), ("蜂去", {7: 9, 8: 9}, False), ("蜂", {}, False), ("ox", {}, False)],
)
def test_a_chinese_pair_is_unknown_if_only_the_question_itself_has_it(term, holders, is_unknown):
    assert term_weights.is_unknown_pair(TermMatches(term, 1, 4, holders), {7}) is is_unknown


def test_length_counts_for_more_in_a_long_query():
    assert share(100, query_words=20) < share(100, query_words=4) == share(100, query_words=1)


@pytest.mark.parametrize(
    ("newest", "count"),
    [
        pytest.param([91, 95, 99], 30, id="three in the last tenth"),
        pytest.param([91, 95, 2**47], 20, id="a tool's result says nothing of density"),
        pytest.param([2**47, 2**47 + 9, 2**47 + 18], 3, id="only results"),
    ],
)
def test_a_list_that_was_cut_short_gives_an_estimate_for_a_hundred_passages(newest, count):
    assert term_weights.estimate_history_count(newest, 100) == approx(count)
