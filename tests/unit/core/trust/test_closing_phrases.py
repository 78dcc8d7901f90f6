"""Which messages close a visit."""

import pytest

from samestream.core.trust.closing_phrases import is_farewell


@pytest.mark.parametrize(
    ("text", "closes"),
    [
        *((each, True) for each in ("let's wrap", "Wrap up.", "Let\u2019s stop here!", "END SESSION", "next session")),
        *(
            (each, True)
            for each in ("今天就到这里", "好的，今天就到这里吧。", "OK, let's wrap up for today, thanks 🙂", "🌙")
        ),
        *((each, False) for each in ("how do I wrap up a Python package?", "wrap up the parcel", "next session?")),
        *(
            (each, False)
            for each in (
                "don't wrap up",
                '"wrap up"',
                "今天就到这里吗",
                "我不想今天就到这里",
                "end_session()",
                "--next-session",
                "'wrap up'",
                "> wrap up",
                "ok thanks",
                "🙂",
            )
        ),
    ],
)
def test_a_phrase_counts_when_it_is_what_the_message_says(text, closes):
    assert is_farewell(text, ["🌙"]) == closes
