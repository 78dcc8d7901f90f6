"""What reading a passage changes in the length by which its terms are weighed."""

import pytest
from pytest import param

from samestream.core.recall.close_reading import MAX_READ_CHARS, read_closely
from samestream.core.recall.ranks import FIRST_NOTE_NUMBER
from samestream.core.recall.term_weights import SHORTEST_LENGTH, WHOLE_NAME_LENGTH, TermMatches

NOTE = FIRST_NOTE_NUMBER
EIGHT_WORDS = "The bees live behind our old garden shed."


@pytest.mark.parametrize(
    ("number", "text", "indexed", "read"),
    [
        param(1, EIGHT_WORDS, {1: 60}, 60, id="once in talk"),
        param(1, "Bees, bees and bees.", {1: 60}, 20, id="three times"),
        param(1, "bees " * 60, {1: 60}, SHORTEST_LENGTH, id="no shorter than the shortest"),
        param(1, EIGHT_WORDS, {}, 8, id="the index was not asked for it"),
        param(NOTE, f"- Tea.\n- {EIGHT_WORDS}", {NOTE: 60}, 8, id="a note counts by its sentence"),
        param(NOTE, EIGHT_WORDS, {NOTE: WHOLE_NAME_LENGTH}, WHOLE_NAME_LENGTH, id="its name stays its name"),
        param(NOTE, "." * MAX_READ_CHARS + " bees", {NOTE: 60}, 60, id="beyond what is read"),
        param(NOTE, "", {NOTE: 60}, 60, id="only in the title"),
    ],
)
def test_a_term_is_weighed_by_the_text_around_it(number, text, indexed, read):
    [matches] = read_closely([TermMatches("bee", 1, 4, indexed)], {number: text})
    assert matches.holders == {number: read}


def test_terms_that_are_scattered_over_a_note_do_not_all_count_as_a_short_line():
    matches = [TermMatches("shed", 1, 2, {NOTE: 60}), TermMatches("wasp", 1, 4, {NOTE: 60})]
    shed, wasp = read_closely(matches, {NOTE: f"{EIGHT_WORDS}\nA wasp."})
    assert shed.holders == {NOTE: 60}
    assert wasp.holders == {NOTE: SHORTEST_LENGTH}
