"""The check of the backup passphrase, and the limit on guessing it."""

import pytest

from samestream.core.custody.passphrase_rules import is_right, seconds_until_next_try


@pytest.mark.parametrize(
    ("offered", "is_accepted"),
    [
        ("海獭 otters", True),
        (" 海獭 otters\n", True),
        ("海獭 Otters", False),
        ("海獭", False),
        ("", False),
        ("\ud800", False),
    ],
)
def test_only_the_passphrase_itself_is_right(offered, is_accepted):
    assert is_right(offered, "海獭 otters") is is_accepted


@pytest.mark.parametrize(
    ("wrong_tries", "now", "seconds"),
    [
        ([], 0, 0),
        ([1, 2, 3, 4], 5, 0),
        ([1, 2, 3, 4, 5], 6, 895),
        ([1, 2, 3, 4, 5], 901, 0),
        ([1, 100, 200, 300, 400, 901], 902, 98),
    ],
)
def test_five_wrong_tries_in_a_quarter_of_an_hour_are_all_that_there_are(wrong_tries, now, seconds):
    assert seconds_until_next_try(wrong_tries, now) == seconds
