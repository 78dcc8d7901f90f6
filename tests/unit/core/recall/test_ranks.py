"""Ranking the passages that hold a query's terms."""

from datetime import UTC, date

import pytest
from pytest import approx, param

from samestream.core.recall import ranks
from samestream.core.recall.queries import parse_query
from samestream.core.recall.ranks import (
    ABOUT_LISTENER,
    ASKS,
    FIRST_NOTE_NUMBER,
    MENTIONS_TIME,
    ONLY_ASKS,
    IndexedPassage,
)
from samestream.core.recall.term_weights import USUAL_LENGTH, TermMatches
from samestream.core.recall.terms import split_terms

WITH_REPEAT = 1 + ranks.REPEAT_SHARE


def held(term, *numbers, emphasis=1, length=USUAL_LENGTH):
    return TermMatches(term, emphasis, 4, dict.fromkeys(numbers, length))


BEES = held("bee", 100)


def passage(number, speaker="owner", traits=0):
    return IndexedPassage(number, number, speaker, traits)


def query(text="bee"):
    return parse_query(text, (), date(2026, 5, 4), UTC)


def scores(matches, passages, text="bee", openings=()):
    return {hit.number: score for score, hit in ranks.rank_passages(matches, passages, query(text), openings)}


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


def test_the_candidates_are_each_seed_and_two_neighbours_on_either_side():
    assert ranks.pick_candidates([held("bee", 10, 20)], query(), 5) == {8, 9, 10, 11, 12, 18, 19, 20, 21, 22}


@pytest.mark.parametrize(("k", "seeds"), [(1, ranks.MIN_SEEDS), (200, 400)])
def test_the_seeds_are_the_best_by_all_their_terms_and_the_newest_of_equals(k, seeds):
    every = range(10, 5000, 10)
    candidates = ranks.pick_candidates([held("bee", *every), held("hive", 10)], query(), k)
    assert [number for number in every if number in candidates] == [10, *every[-(seeds - 1) :]]


def test_a_short_line_is_a_seed_before_many_long_texts_with_more_of_the_terms():
    long_texts = range(100, 5000, 10)
    matches = [held("bee", 10, length=6), held("hive", *long_texts, length=300), held("wax", *long_texts, length=300)]
    assert 10 in ranks.pick_candidates(matches, query(), 10)


@pytest.mark.parametrize(("offset", "share"), ranks.LENT_BY_OFFSET.items())
def test_a_passage_lends_its_terms_to_either_side(offset, share):
    assert scores([BEES], [passage(100 + offset)]) == {100 + offset: approx(share * WITH_REPEAT)}


def test_nothing_is_lent_across_the_gap_between_conversations():
    assert max(map(abs, ranks.LENT_BY_OFFSET)) < ranks.CONVERSATION_GAP
    assert scores([BEES], [passage(95), passage(105)]) == {}


def test_a_wordy_passage_lends_less_than_a_short_one():
    matches = TermMatches("bee", 1, 4, {100: 10, 200: 200})
    found = scores([matches], [passage(101), passage(201)])
    assert found[101] > 2 * found[201]


def test_a_passage_amid_a_term_stays_below_one_that_holds_it():
    stretch = [number for number in range(196, 205) if number != 200]
    found = scores([held("bee", 100, *stretch)], [passage(100), passage(101), passage(200)])
    assert found[101] < found[200] < found[100]


def test_the_answer_to_a_question_gets_most_of_its_terms():
    found = scores([BEES], [passage(100, traits=ASKS), passage(101)])
    assert found[101] == approx(ranks.LENT_TO_ANSWER * WITH_REPEAT)


def test_a_day_counts_only_in_its_own_passages():
    assert scores([held("", 100)], [passage(99), passage(100), passage(101)]) == {100: 1}


def test_a_score_is_the_share_of_the_querys_whole_weight():
    matches = [held("bee", 100, emphasis=2), held("hive", 100, 200), held("wasp")]
    assert scores(matches, [passage(100), passage(200)]) == {100: 0.75, 200: 0.25}


def test_hits_come_best_first_and_the_newer_of_equals():
    hits = ranks.rank_passages([held("bee", 100, 200)], [passage(99), passage(100), passage(200)], query(), ())
    assert [hit.number for _, hit in hits] == [200, 100, 99]


@pytest.mark.parametrize(
    ("found", "text", "score"),
    [
        param(passage(100, ""), "bee", ranks.NOTE_FACTOR, id="a note"),
        param(passage(100, "", ASKS), "bee", ranks.NOTE_FACTOR, id="a note with a question in it"),
        param(passage(100, "agent"), "bee", ranks.SECOND_HAND_FACTOR, id="the agent's words"),
        param(passage(100, "tool"), "bee", ranks.SECOND_HAND_FACTOR, id="a tool's"),
        param(passage(100, "Ada"), "bee", 1, id="anyone else's"),
        param(passage(100, traits=ASKS), "bee", ranks.QUESTION_FACTOR, id="it also asks"),
        param(passage(100, traits=ASKS | ONLY_ASKS), "bee", ranks.BARE_QUESTION_FACTOR, id="a bare question"),
        param(passage(100, traits=MENTIONS_TIME), "when bee", ranks.ASKED_TIME_FACTOR, id="a time, asked when"),
        param(passage(100, traits=MENTIONS_TIME), "bee", ranks.TIME_FACTOR, id="a time, not asked when"),
        param(passage(100), "when bee", 1, id="no time, asked when"),
    ],
)
def test_a_passage_counts_by_its_source_and_its_traits(found, text, score):
    assert scores([BEES], [found], text) == {100: approx(score)}


def test_what_opens_a_conversation_counts_for_more():
    assert scores([BEES], [passage(100)], openings={100}) == {100: approx(ranks.OPENING_FACTOR)}


def test_talk_opens_a_conversation_only_if_the_place_before_it_is_known_to_be_empty():
    passages = [passage(100), passage(101), passage(200), passage(FIRST_NOTE_NUMBER, "")]
    looked_up = {99, 100, 101, 200, FIRST_NOTE_NUMBER - 1, FIRST_NOTE_NUMBER}
    assert ranks.openings_among(passages, looked_up) == {100}


@pytest.mark.parametrize(
    ("speaker", "text", "traits", "score"),
    [
        param("Ada Grey", "ada", 0, 2, id="of themselves"),
        param("Ada Grey", "ada", ABOUT_LISTENER, 1.6, id="of their listener"),
        param("小王", "小王", 0, 2, id="a chinese name"),
        param("小王", "小狗", 0, 1, id="one character is no name"),
        param("owner", "owner", 0, 1, id="a role is no name"),
    ],
)
def test_what_a_named_speaker_said_counts_double(speaker, text, traits, score):
    assert scores([BEES], [passage(100, speaker, traits)], f"bee {text}") == {100: approx(score)}


def test_a_speakers_name_in_a_text_counts_only_if_the_query_has_nothing_else():
    name = held("ada", 200)
    passages = [passage(100, "Ada"), passage(200, "Bo")]
    assert scores([BEES, name], passages, "bee ada") == {100: 2}
    assert scores([name], passages, "ada") == {200: 1}


def test_a_note_on_a_named_speaker_counts_as_their_own_words_do():
    matches = [held("bee", 100, FIRST_NOTE_NUMBER), held("ada", FIRST_NOTE_NUMBER)]
    found = scores(matches, [passage(100, "Ada"), passage(FIRST_NOTE_NUMBER, "")], "bee ada")
    assert found[FIRST_NOTE_NUMBER] == approx(found[100] * ranks.NOTE_FACTOR)


def test_a_search_by_date_alone_gives_the_newest_first():
    passages = [passage(100, traits=MENTIONS_TIME), passage(101)]
    assert list(scores([held("", 100, 101)], passages, "yesterday", openings={100})) == [101, 100]


def test_notes_are_candidates_and_are_read_however_much_talk_is_better():
    talk = range(10, 5000, 10)
    matches = [held("bee", *talk, FIRST_NOTE_NUMBER), held("hive", *talk)]
    assert FIRST_NOTE_NUMBER in ranks.pick_candidates(matches, query(), 10)
    ranked = ranks.rank_passages(matches, [*map(passage, talk), passage(FIRST_NOTE_NUMBER, "")], query(), ())
    assert ranks.worth_reading(ranked, 10)[-1].number == FIRST_NOTE_NUMBER


def test_a_common_term_still_counts_once_it_brings_no_new_candidates():
    many = range(10, 10 * (ranks.ENOUGH_TO_PICK_FROM + 1), 10)
    assert 10 in ranks.pick_candidates([held("hive", 10, emphasis=0.1), held("bee", *many)], query(), 10)


def test_a_query_without_terms_has_no_hits():
    assert scores([], [passage(100)]) == {}
