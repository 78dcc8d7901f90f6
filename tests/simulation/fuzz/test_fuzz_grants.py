"""Fuzzes the text of grants. Any input gives a value or a SamestreamError, and soon."""

import string

from hypothesis import given
from hypothesis import strategies as st

from samestream.core.entries import Want
from samestream.core.work.order_text import format_want, parse_want
from support.fuzzing import bounded, phrases, tried


@tried(40)
@given(phrases("run host = ' \" \\ a.org $ #"), st.text(string.printable[:95]))
def test_grants(text, value):
    with bounded():
        want = parse_want(text)
        assert want is None or isinstance(format_want(want), str)
    want = Want("run", {"command": value})
    assert parse_want(format_want(want)) == want
