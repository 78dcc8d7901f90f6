"""Orders and grants are written so that nothing hides."""

import pytest

from samestream.core.entries import Want
from samestream.core.work.order_text import escape_invisible, format_want, parse_want


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        pytest.param("ls -l\npwd", "ls -l\npwd", id="lines"),
        pytest.param("列出\u3000文件 ❤\ufe0f", "列出\u3000文件 ❤\ufe0f", id="Chinese and emoji"),
        pytest.param("a\rb\tc", r"a\rb\tc", id="a return and a tab"),
        pytest.param("\x1b[2J", r"\x1b[2J", id="an escape"),
        pytest.param("a\u202eb", r"a\u202eb", id="a change of direction"),
        pytest.param("a\u200bb", r"a\u200bb", id="a space of no width"),
        pytest.param("\u3164\u2800\u034f", r"\u3164\u2800\u034f", id="printable blanks"),
        pytest.param("a\ufe00\U000e0100", r"a\ufe00\U000e0100", id="variation selectors"),
    ],
)
def test_an_order_spells_out_every_character_that_could_hide(text, shown):
    assert escape_invisible(text) == shown


@pytest.mark.parametrize(
    ("text", "want"),
    [
        ("wake", Want("wake")),
        ("fetch host=a.example", Want("fetch", {"host": "a.example"})),
        ("run command='make all' network=true", Want("run", {"command": "make all", "network": "true"})),
        ("run command=a=b", Want("run", {"command": "a=b"})),
        ("run secrets=''", Want("run", {"secrets": ""})),
        ("search query='水獭'", Want("search", {"query": "水獭"})),
    ],
)
def test_a_grant_is_read_as_it_is_written(text, want):
    assert format_want(want) == text
    assert parse_want(text) == want


def test_the_name_of_a_grant_hides_nothing():
    assert format_want(Want("run", {"command": "ls\u202e"})) == r"run command='ls\u202e'"


@pytest.mark.parametrize("text", ["", "  ", "fetch a.example", "run command='make"])
def test_a_text_that_is_no_action_with_facts_is_no_grant(text):
    assert parse_want(text) is None
