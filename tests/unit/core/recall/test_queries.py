"""What a query and its other wordings look for."""

from datetime import UTC, date

import pytest
from pytest import approx, param

from samestream.core.recall import queries
from samestream.core.recall.search_limits import MAX_OTHER_WORDINGS, MAX_QUERY_TERMS

AROUND = queries.BESIDE_QUESTION_EMPHASIS
OTHER = queries.OTHER_WORDING_EMPHASIS


def parse(text, *also):
    return queries.parse_query(text, also, date(2026, 5, 4), UTC)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        param("Where are the bees?", {"bee": 1}, id="keywords"),
        param("to be or not to be", {"to": 1, "be": 1, "or": 1, "not": 1}, id="small words if there is nothing else"),
        param("?", {}, id="no words"),
        param("It rains. Bees hide.", {"rain": 1, "bee": 1, "hide": 1}, id="statements alone"),
        param(
            "Bees hate rain. Where are the bees?",
            {"bee": 1, "hate": AROUND, "rain": AROUND},
            id="talk, then a question",
        ),
        param("猫呢？雨！", {"猫": 1, "猫呢": queries.LOOSE_PAIR_EMPHASIS, "雨": AROUND}, id="in chinese"),
    ],
)
def test_a_query_is_sought_by_its_keywords_and_most_by_those_of_its_question(text, words):
    assert parse(text).words == words


def test_the_question_at_the_end_of_a_long_query_is_not_what_is_cut():
    words = parse(" ".join(map(str, range(300))) + ". Where are the bees?").words
    assert len(words) == MAX_QUERY_TERMS
    assert "bee" in words


def test_a_term_gains_once_from_other_wordings_however_many_hold_it():
    query = parse("bees", "bee hive", "hives", "蜂")
    assert [query.emphasis_of(term) for term in ("bee", "hive", "蜂")] == approx([1 + OTHER, OTHER, OTHER])


def test_a_wording_of_small_words_adds_nothing_beside_others():
    assert list(parse("bees", "what about it", "hive").other_words) == ["hive"]


def test_only_so_many_wordings_count():
    assert len(parse("bees", *map(str, range(100))).other_words) == MAX_OTHER_WORDINGS


def test_a_date_is_a_day_in_the_query_and_words_in_another_wording():
    assert len(parse("bees yesterday").date_spans) == 1
    query = parse("bees", "yesterday")
    assert query.date_spans == []
    assert list(query.other_words) == ["yesterdai"]


def test_a_date_in_the_talk_around_a_question_counts_for_less():
    assert parse("It rained yesterday. Where are the bees?").date_emphasis == AROUND * queries.DATE_EMPHASIS


def test_a_query_of_nothing_but_dates_stays_within_what_an_engine_takes():
    query = parse(" ".join(f"{day} {month}." for month in ("May", "June", "July") for day in range(1, 31)))
    assert len(query.date_spans) == queries.MAX_QUERY_SPANS
    assert len(query.date_terms) == queries.MAX_DATE_TERMS


def test_a_chinese_word_counts_as_one():
    assert parse("蜜蜂 hive").word_count == approx(2)


@pytest.mark.parametrize(
    ("text", "asks_when"),
    [
        (" When did we go?", True),
        ("What a day. When did we go?", True),
        ("how long ago was it", True),
        ("我们什么时候去的", True),
        ("住了多久", True),
        ("What did I say when we went?", False),
        ("Whenever you like", False),
    ],
)
def test_a_question_about_time_is_known(text, asks_when):
    assert parse(text).asks_when is asks_when
