"""Bad messages, and commands that are run without a terminal."""

import pytest

import samestream


def test_bad_messages_are_refused_and_the_next_one_works(life):
    for data, cause in [(b"", "empty"), (b" \r\n", "empty"), (b"a\0b", "NUL"), (b"\xed\xa0\x80", "surrogate")]:
        assert cause in life.fails("say", "-", stdin=data, status=2)
    assert "over 1 MB" in life.fails("say", "-", stdin="雨".encode() * 400_000, status=2)
    with life.connect() as line, pytest.raises(samestream.SamestreamError, match="surrogate"):
        line.say("\ud800")
    life.run("say", "-", stdin="\ufeff你好\r\nworld\r\n".encode())
    assert life.texts("message") == ["你好\nworld"]


def test_what_needs_a_terminal_does_not_prompt_without_one(home):
    assert "samestream say" in home.fails(status=2)
    assert "needs a terminal" in home.fails("setup", status=2)
    assert "No such command" in home.fails("chat", status=2)
