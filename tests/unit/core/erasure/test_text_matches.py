"""The terms by which erased words are recognised."""

import pytest
from pytest import param

from samestream.core.erasure.text_matches import ErasedWords, distinctive_terms, to_comparable


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        param("The herons of the pond", {"heron", "pond"}, id="stems without stop words"),
        param("CAFÉ cafe", {"cafe"}, id="case and accents"),
        param("The owner mentioned herons, thanks.", {"heron"}, id="filler"),
        param("桂林", {"桂林"}, id="a pair of Chinese characters"),
        param("獭 x 7", set(), id="single characters"),
        param("", set(), id="nothing"),
    ],
)
def test_a_distinctive_term_says_what_a_text_is_about(text, terms):
    assert distinctive_terms(text) == terms


@pytest.mark.parametrize(
    ("words", "text", "is_found"),
    [
        ("loan", "Sloane's number", False),
        ("loan", "Sloane's LOAN.", True),
        ("loan", "two loans", False),
        ("cafe door", "the Café\n door", True),
        ("долг", "это долго", False),
        ("долг", "мой долг велик", True),
        ("贷款", "一笔贷款到期", True),
        ("loan", "一笔loan到期", True),
        ("หนี้", "ฉันมีหนี้มาก", True),
        ("44719920", "card 4471 9920 18", True),
        ("4471", "card 144718", False),
        ("C++", "in C++17", True),
    ],
)
def test_whole_words_are_not_found_inside_others(words, text, is_found):
    assert ErasedWords(to_comparable(words), "", whole_words=True).is_text_in(text) == is_found
