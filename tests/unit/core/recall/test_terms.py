"""Text as search terms. The index holds these, so a changed expectation here needs a migration."""

import pytest
from pytest import param

from samestream.core.recall.terms import fold_text, is_question, split_keywords, split_sentences, split_terms


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        param("Hello, YORK", "hello, york", id="letter case"),
        param("Café Straße", "cafe strasse", id="accents"),
        param("cafe\u0301", "cafe", id="an accent that stands apart"),
        param("\uff21\uff11，桂林", "a1,桂林", id="full-width forms"),
        param("한국 が", "한국 が", id="hangul and kana stay whole"),
    ],
)
def test_folding_takes_out_letter_case_accents_and_width(text, plain):
    assert fold_text(text) == plain


@pytest.mark.parametrize(
    ("text", "found"),
    [
        param("The bees, the BEES!", ["the", "bee", "the", "bee"], id="stems, with small words and repeats"),
        param("running ran runs", ["run", "run", "run"], id="an irregular verb"),
        param("children went", ["child", "go"], id="more irregular forms"),
        param("Bo's", ["bo", "s"], id="a word that the stemmer would empty"),
        param("snake_case 3.14 5km", ["snake", "case", "3", "14", "5km"], id="underscores and numbers"),
        param("桂林山", ["桂", "林", "山", "桂林", "林山"], id="chinese characters and pairs"),
        param("桂，林", ["桂", "林"], id="no pair across punctuation"),
        param("去York了", ["去", "york", "了"], id="mixed scripts"),
        param("すし 한국", ["す", "し", "すし", "한", "국", "한국"], id="kana and hangul"),
        param("Москва", ["москва"], id="another alphabet"),
        param("ok🐢🐇☕", ["ok", "🐢", "🐇", "☕"], id="each emoji"),
        param("x" * 41, ["x" * 40, "x"], id="forty characters at most"),
        param("b\u2c00c", ["b", "c"], id="a letter newer than unicode 3.2"),
        param(" ... ", [], id="no words"),
    ],
)
def test_terms_are_stems_or_chinese_characters_and_pairs(text, found):
    assert split_terms(text) == found


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Where does she keep the bees, and who kept a bee?", ["keep", "bee"]),
        ("What is it?", []),
        ("我的猫", ["猫", "的猫"]),
        ("你在哪", []),
    ],
)
def test_keywords_are_the_terms_without_small_words_each_once(text, found):
    assert split_keywords(text) == found


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("One. Two!  Three? Four", ["One.", "Two!", "Three?", "Four"]),
        ("One\n\n two ", ["One", "two"]),
        ("一。二！三？四，五", ["一。", "二！", "三？", "四，五"]),
        (" \n", []),
    ],
)
def test_a_sentence_ends_at_its_mark_or_its_line(text, parts):
    assert split_sentences(text) == parts


@pytest.mark.parametrize(
    "text", ["Dr. Grey and Mr. Li met Mrs. Bo and Ms. Cy in St. Ives.", "It is 3.5 km, e.g. to york.example and back."]
)
def test_the_dot_of_an_abbreviation_a_number_or_a_name_ends_no_sentence(text):
    assert split_sentences(text) == [text]


@pytest.mark.parametrize(
    ("sentence", "asks"),
    [
        ("Why? ", True),
        ("为什么？", True),
        ("你好吗", True),
        ("你呢", True),
        ("Why not.", False),
        ("Why? So.", False),
        ("", False),
    ],
)
def test_a_question_is_known_by_how_it_ends(sentence, asks):
    assert is_question(sentence) is asks
