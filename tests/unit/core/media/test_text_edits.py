"""An edit changes only the bytes that it was asked to."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import param

from samestream.core.media.text_edits import find_passage, replace_passage, with_line_feeds


def edit(data, old, new, encoding="utf-8"):
    [span] = find_passage(data.decode(encoding), old)
    return replace_passage(data, encoding, span, new)


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        param(b"a\r\nb\nc\rd", "b", "x", b"a\r\nx\nc\rd", id="mixed endings elsewhere"),
        param(b"a\r\nb\nc\r\n", "a\nb\nc\n", "a\nx\nc\n", b"a\r\nx\nc\r\n", id="mixed endings within"),
        param(b"a\nb\r\nc\n", "b", "b\nx", b"a\nb\r\nx\r\nc\n", id="a new line ends like its neighbour"),
        param(b"a\r\nb", "b", "b\nc", b"a\r\nb\r\nc", id="no final newline"),
        param(b"a\rb\r", "a\nb", "b\na", b"b\ra\r", id="an old Mac's endings"),
        param(b"a\r\nb\r\n", "a\r\nb", "x\r\ny", b"x\r\ny\r\n", id="the model writes the endings too"),
        param(b"a\r\nb\r\n", "\nb", "", b"a\r\n", id="a passage that begins with an ending"),
        param(b"\xef\xbb\xbfa.*", "a.*", "\\1", b"\xef\xbb\xbf\\1", id="a byte order mark"),
    ],
)
def test_line_endings_and_marks_stay(before, old, new, after):
    assert edit(before, old, new) == after


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16-le", "utf-16-be"])
def test_the_new_text_is_in_the_files_encoding(encoding):
    assert edit("项目\r\n地铁,1\r\n".encode(encoding), "地铁", "公交车", encoding) == "项目\r\n公交车,1\r\n".encode(
        encoding
    )


def test_a_character_that_has_two_spellings_keeps_its_own():
    assert edit(b"\x87\x90 a", "a", "b", "cp932") == b"\x87\x90 b"


@given(st.text("ab\r\n", max_size=12), st.text("ab\n", min_size=1, max_size=4))
def test_a_passage_is_found_as_often_as_a_model_sees_it(text, passage):
    assert len(find_passage(text, passage)) == with_line_feeds(text).count(passage)
