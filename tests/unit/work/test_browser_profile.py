"""What the browser's profile takes over from a tab."""

import pytest

from samestream.work.browser.profile import Profile, with_renewals


def cookie(name, value, http_only=True):
    return {"name": name, "value": value, "domain": "a.org", "path": "/", "httpOnly": http_only}


OLD = cookie("session", "1")
NEW = cookie("session", "2")
DRAFT = cookie("draft", "", http_only=False)


@pytest.mark.parametrize(
    ("stored", "before", "after", "expected"),
    [
        ([OLD], [OLD], [NEW], [NEW]),
        ([OLD], [OLD], [], []),
        ([OLD], [OLD], [OLD, cookie("tracker", "x")], [OLD]),
        ([NEW], [OLD], [OLD], [NEW]),  # Another tab has renewed it meanwhile.
        ([DRAFT], [DRAFT], [DRAFT | {"value": "typed words"}], [DRAFT]),
    ],
)
def test_only_a_renewed_session_is_taken_over(stored, before, after, expected):
    assert with_renewals(Profile(cookies=stored), before, after).cookies == expected
