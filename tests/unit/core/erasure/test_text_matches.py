"""The terms by which erased words are recognised."""

import pytest
from pytest import param

from samestream.core.erasure.text_matches import PIECE_CHARS, SoughtText, distinctive_terms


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
        ("loan", r'{"text": "Dear Bo,\nLoan due."}', True),
        ("loan", r'{"text": "\ud83d\nloans"}', False),
        ("贷款", r'{"text": "\u8d37\u6b3e"}', True),
        ("a loan", "https://example.org/?q=for%20a%20loan", True),
        ("贷款", "https://example.org/%E8%B4%B7%E6%AC%BE", True),
        ("nora", r"C:\nora", True),
    ],
)
def test_whole_words_are_not_found_inside_others(words, text, is_found):
    assert SoughtText(words).is_in(text) == is_found


def test_a_partial_text_is_found_inside_a_word():
    assert SoughtText("loan", partial=True).is_in("Sloane")


@pytest.mark.parametrize("shift", range(-8, 9))
def test_the_pieces_of_a_long_text_neither_hide_a_word_nor_make_one(shift):
    before = ("ab " * PIECE_CHARS)[: PIECE_CHARS + shift]
    after = " cd" * PIECE_CHARS
    assert SoughtText("my loan").is_in(f"{before} my loan {after}")
    assert not SoughtText("loan").is_in(f"{before} Sloane unloan {after}")
