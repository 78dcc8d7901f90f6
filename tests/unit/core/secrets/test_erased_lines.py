"""An erase takes a line out of a file that has a key where the line's version has a placeholder."""

import pytest

from samestream.core.erasure.note_lines import without_struck_lines
from samestream.core.memory.note_format import line_key
from samestream.home.keys import hide_keys
from support.made_up_keys import KEYS

LINE = f"Token: {KEYS['github']}"
TEXT = f"One.\n{LINE}\n{KEYS['pem']}\nTwo."


@pytest.mark.parametrize(
    ("stored", "gone"),
    [(hide_keys(LINE), LINE), (LINE, LINE), (hide_keys(KEYS["pem"]), KEYS["pem"])],
    ids=["a placeholder", "a key that an earlier release stored", "a private key"],
)
def test_the_line_goes_whole_and_other_keys_stay(stored, gone):
    assert without_struck_lines(TEXT, {line_key(stored)}, {}, hide_keys) == TEXT.replace(f"{gone}\n", "")
