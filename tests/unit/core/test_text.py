"""Text made safe to store and to show."""

import pytest
from pytest import param

from samestream.core.text import clip_text, join_surrogates, make_encodable, parse_json, repair_characters


@pytest.mark.parametrize(
    ("text", "safe"),
    [param("café 桂林 😀", "café 桂林 😀", id="valid"), param("caf\udce9.txt", "caf?.txt", id="a stray byte")],
)
def test_what_utf8_cannot_hold_becomes_a_question_mark(text, safe):
    assert make_encodable(text) == safe


@pytest.mark.parametrize("mend", [join_surrogates, repair_characters])
@pytest.mark.parametrize(
    ("text", "mended"),
    [
        param("桂林 😀", "桂林 😀", id="whole"),
        param("a\ud83d\ude00b", "a😀b", id="two halves"),
        param("a\ud83db", "a\ufffdb", id="a first half alone"),
        param("a\ude00b", "a\ufffdb", id="a second half alone"),
    ],
)
def test_surrogate_halves_are_joined_or_replaced(mend, text, mended):
    assert mend(text) == mended


def test_nul_is_no_whole_character():
    assert repair_characters("a\0b") == "a\ufffdb"


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('{"a": [1, 2.5, "NaN"]}', {"a": [1, 2.5, "NaN"]}),
        ("[NaN, Infinity, -Infinity]", [None, None, None]),
        ("[1e999, -1e999]", [None, None]),
        ("[1e308, 1e-999]", [1e308, 0.0]),
        ('"桂林"'.encode(), "桂林"),
    ],
)
def test_json_is_read_with_null_for_numbers_that_cannot_be_written_again(text, value):
    assert parse_json(text) == value


def test_what_is_not_json_is_refused():
    with pytest.raises(ValueError):
        parse_json("{")


@pytest.mark.parametrize(
    ("text", "longest", "shown"),
    [("abc", 4, "abc"), ("abc", 3, "abc"), ("abc", 2, "ab…"), ("abc", 0, "…"), ("", 0, ""), ("桂林山水", 2, "桂林…")],
)
def test_an_ellipsis_marks_a_text_only_if_it_was_cut(text, longest, shown):
    assert clip_text(text, longest) == shown
