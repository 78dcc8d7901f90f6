"""The parts of a long file count as one entry in a search."""

from samestream.core.media.file_limits import MAX_FILE_TEXT_CHARS
from samestream.core.recall.file_parts import MAX_FILE_PARTS, count_repeats, number_of_later_part, part_at
from samestream.core.recall.ranks import CONVERSATION_GAP, FIRST_NOTE_NUMBER, FIRST_RESULT_NUMBER
from samestream.core.recall.searchable_entries import FILE_PART_CHARS


def test_there_are_parts_enough_for_the_longest_text():
    assert MAX_FILE_PARTS * FILE_PART_CHARS >= MAX_FILE_TEXT_CHARS


def test_a_passages_number_tells_its_part():
    numbers = [9, FIRST_RESULT_NUMBER + 9, number_of_later_part(7, 24), FIRST_NOTE_NUMBER + 9]
    assert list(map(part_at, numbers)) == [0, 0, 24, 0]


def test_each_file_counts_once_among_the_holders_of_a_term():
    with_first_part = [
        FIRST_RESULT_NUMBER + 7 * CONVERSATION_GAP,
        number_of_later_part(7, 1),
        number_of_later_part(7, 2),
    ]
    without = [number_of_later_part(8, 3), number_of_later_part(8, 4)]
    assert count_repeats([9, 10, *with_first_part, *without]) == 3
