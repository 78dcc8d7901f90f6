"""Ranking the passages that hold a query's terms."""

import math

import pytest
from pytest import approx, param

from samestream.core.recall import ranks
from samestream.core.recall.excerpts import best_excerpt
from samestream.core.recall.ranks import (
    ABOUT_LISTENER,
    ASKS,
    FIRST_RESULT_NUMBER,
    MENTIONS_TIME,
    ONLY_ASKS,
    IndexedPassage,
    TermMatches,
)
from samestream.core.recall.terms import split_terms

BEES = TermMatches("bee", 2.0, [100])


def passage(n, speaker="owner", length=10, traits=0):
    return IndexedPassage(n, n, speaker, length, traits)


def scores(clues, passages, query=("bee",), when=False):
    return {each.number: score for score, each in ranks.rank_passages(clues, passages, query, when)}


@pytest.mark.parametrize(
    ("text", "bits"),
    [
        param("", 0, id="nothing"),
        param("I keep bees.", 0, id="a statement"),
        param("Bees sting. Do wasps?", 1, id="it asks"),
        param("Do bees sting? 黄蜂呢", 1 + 2, id="it only asks"),
        param("You and your bees scare me.", 4, id="of the listener"),
        param("你养蜜蜂。", 4, id="of the listener, in chinese"),
        param("You and I keep bees.", 0, id="of both alike"),
        param("It swarmed two days ago.", 8, id="a word of time"),
        param("昨晚下雨。", 8, id="a word of time in chinese"),
        param("Were you there on Monday?", 1 + 2 + 4 + 8, id="all"),
    ],
)
def test_a_passages_traits_are_the_bits_that_the_index_stores(text, bits):
    assert ranks.traits_of(text, split_terms(text)) == bits


@pytest.mark.parametrize(
    ("query", "sought"),
    [
        param("Where are the bees?", ["bee"], id="keywords"),
        param("to be or not to be", ["to", "be", "or", "not"], id="small words if there is nothing else"),
        param("?", [], id="no words"),
        param(" ".join(map(str, range(65))), [str(n) for n in range(64)], id="64 at most"),
    ],
)
def test_a_query_is_sought_by_its_keywords(query, sought):
    assert ranks.terms_to_search(query) == sought


@pytest.mark.parametrize(
    ("query", "when"),
    [
        (" When did we go?", True),
        ("how long ago was it", True),
        ("我们什么时候去的", True),
        ("住了多久", True),
        ("What did I say when we went?", False),
        ("Whenever you like", False),
    ],
)
def test_a_question_about_time_is_known(query, when):
    assert ranks.asks_when(query) is when


@pytest.mark.parametrize(
    ("total", "clues", "depth"), [(10, 1, 3000), (10, 4, 3000), (10, 6, 2000), (96_000, 4, 3000), (320_000, 1, 10_000)]
)
def test_the_passages_to_take_are_shared_among_the_clues_and_grow_with_a_large_index(total, clues, depth):
    assert ranks.fetch_limit(total, clues) == depth


@pytest.mark.parametrize(
    ("found", "limit", "count"),
    [
        param([], 10, 0, id="nowhere"),
        param([7], 10, 1, id="once"),
        param([91, 95, 99], 10, 3, id="three times"),
        param([91, 95, 99], 3, 30, id="cut short, so it goes by the three in the last tenth"),
        param([91, 95, FIRST_RESULT_NUMBER], 3, 20, id="results and notes say nothing of density"),
        param(
            [FIRST_RESULT_NUMBER, FIRST_RESULT_NUMBER + 9, FIRST_RESULT_NUMBER + 18], 3, 3, id="only results and notes"
        ),
    ],
)
def test_a_term_weighs_by_its_rarity_among_a_hundred_passages(found, limit, count):
    assert ranks.weigh_term("bee", found, limit, 100) == TermMatches(
        "bee", approx(math.log(101 / (count + 0.5))), found
    )


def test_a_term_in_more_notes_than_there_are_passages_still_weighs_something():
    assert ranks.weigh_term("bee", [FIRST_RESULT_NUMBER, FIRST_RESULT_NUMBER + 9], 10, 1).weight > 0


def test_the_pool_has_each_seed_and_two_neighbours_on_either_side():
    assert ranks.pick_candidates([TermMatches("bee", 1, [10, 20])], 5) == {8, 9, 10, 11, 12, 18, 19, 20, 21, 22}


@pytest.mark.parametrize(("k", "seeds"), [(1, 50), (25, 50), (30, 60)])
def test_the_seeds_are_the_best_by_all_their_terms_and_the_newest_of_equals(k, seeds):
    every = range(10, 1010, 10)
    pool = ranks.pick_candidates([TermMatches("bee", 1, every), TermMatches("hive", 0.5, [10])], k)
    assert [n for n in every if n in pool] == [10, *every[-(seeds - 1) :]]


@pytest.mark.parametrize(("distance", "score"), [(0, 1), (1, 0.5), (2, 0.35), (3, 0.2), (8, 0.2)])
def test_a_term_counts_in_full_in_its_passage_and_less_on_either_side(distance, score):
    assert scores([BEES], [passage(100 + distance)]) == {100 + distance: approx(score)}
    assert scores([BEES], [passage(100 - distance)]) == {100 - distance: approx(score)}


def test_a_passage_further_than_eight_from_every_term_is_no_hit():
    assert scores([BEES], [passage(91), passage(109)]) == {}


def test_only_the_nearest_passage_with_a_term_counts():
    assert scores([TermMatches("bee", 1, [100, 105])], [passage(101), passage(103)]) == approx({101: 0.5, 103: 0.35})


def test_the_answer_to_a_question_gets_most_of_its_terms():
    passages = [passage(99), passage(100, traits=ASKS), passage(101, traits=ASKS), passage(102)]
    assert scores([BEES], passages) == approx({99: 0.5, 100: 1, 101: 0.8, 102: 0.35})


@pytest.mark.parametrize("term", ["", " "], ids=["the day", "its mention"])
def test_a_day_counts_only_in_its_own_passages(term):
    assert scores([TermMatches(term, 1, [100])], [passage(99), passage(100), passage(101)]) == {100: 1}


def test_a_score_is_the_share_of_the_querys_whole_weight():
    clues = [BEES, TermMatches("hive", 1, [100, 200]), TermMatches("wasp", 1, [])]
    assert scores(clues, [passage(100), passage(200)]) == {100: 0.75, 200: 0.25}


def test_hits_come_best_first_and_the_newer_of_equals():
    hits = ranks.rank_passages([BEES], [passage(99), passage(100), passage(101)], ["bee"], False)
    assert [each.number for _, each in hits] == [100, 101, 99]


@pytest.mark.parametrize(
    ("found", "when", "score"),
    [
        param(passage(100, ""), False, 1.2, id="a note"),
        param(passage(100, "agent"), False, 0.8, id="the agent's words"),
        param(passage(100, "tool"), False, 0.8, id="a tool's"),
        param(passage(100, "Ada"), False, 1, id="anyone else's"),
        param(passage(100, traits=ASKS | ONLY_ASKS), False, 0.7, id="a bare question"),
        param(passage(100, length=100), False, 1, id="a usual length"),
        param(passage(100, length=2009), False, 0.5, id="twenty times as long"),
        param(passage(100, traits=MENTIONS_TIME), True, 1.3, id="a word of time, asked when"),
        param(passage(100, traits=MENTIONS_TIME), False, 1, id="a word of time, not asked when"),
        param(passage(100), True, 1, id="no word of time, asked when"),
    ],
)
def test_a_passage_counts_by_its_source_its_length_and_its_traits(found, when, score):
    assert scores([BEES], [found], when=when) == {100: approx(score, abs=0.001)}


@pytest.mark.parametrize(
    ("speaker", "query", "traits", "score"),
    [
        param("Ada Grey", "ada", 0, 2, id="of themselves"),
        param("Ada Grey", "ada", ABOUT_LISTENER, 1.6, id="of their listener"),
        param("小王", "小王", 0, 2, id="a chinese name"),
        param("小王", "小狗", 0, 1, id="one character is no name"),
        param("owner", "owner", 0, 1, id="a role is no name"),
    ],
)
def test_what_a_named_speaker_said_counts_double(speaker, query, traits, score):
    assert scores([BEES], [passage(100, speaker, traits=traits)], ["bee", *split_terms(query)]) == {100: approx(score)}


def test_a_speakers_name_in_a_text_counts_only_if_the_query_has_nothing_else():
    name = TermMatches("ada", 2, [200])
    passages = [passage(100, "Ada"), passage(200, "Bo")]
    assert scores([BEES, name], passages, ["bee", "ada"]) == {100: 2}
    assert scores([name], passages, ["ada"]) == {200: 1}


def test_a_query_without_clues_has_no_hits():
    assert scores([], [passage(100)]) == {}


def dots(count):
    return "." * count


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        param(dots(200), dots(200), id="it just fits"),
        param(dots(201), f"{dots(200)}…", id="no match gives the start"),
        param(f"bee{dots(997)}", f"bee{dots(197)}…", id="at the start"),
        param(f"{dots(997)}bee", f"…{dots(197)}bee", id="at the end"),
        param(
            f"{dots(530)}bee{dots(467)}", f"…{dots(80)}bee{dots(117)}…", id="in the middle, with what leads up to it"
        ),
        param(f"{dots(548)}bee{dots(449)}", f"…{dots(98)}bee{dots(99)}…", id="a word across two pieces"),
        param(f"bee{dots(500)}bee{dots(494)}", f"bee{dots(197)}…", id="the first of equals"),
        param(
            f"bee{dots(527)}bee{dots(47)}hive{dots(416)}",
            f"…{dots(80)}bee{dots(47)}hive{dots(66)}…",
            id="the stretch with more of the terms",
        ),
    ],
)
def test_an_excerpt_is_the_stretch_that_holds_most_of_the_query(text, shown):
    assert best_excerpt(text, ["bee", "hive"], 200) == shown


def test_an_excerpt_can_be_a_single_character():
    assert best_excerpt("桂林", ["桂"], 1) == "桂…"
