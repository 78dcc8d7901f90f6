"""How the parts of a long file are numbered in the index, and how they are kept from crowding a search.

The first part has the number that any file has. The later ones are numbered after all tool results and before the
notes. A search treats them as one entry: they give one hit, and make a term no commoner than one entry would.
"""

from collections.abc import Collection, Sequence

from samestream.core.recall.ranks import CONVERSATION_GAP, FIRST_NOTE_NUMBER, FIRST_RESULT_NUMBER, IndexedPassage

# The passages' numbers in the index follow from these two, so a change to either needs a migration.
FIRST_PART_NUMBER = FIRST_RESULT_NUMBER + 2**46
MAX_FILE_PARTS = 32  # This is enough for the longest text that is read from a file.


def number_of_later_part(seq: int, part: int) -> int:
    return FIRST_PART_NUMBER + (seq * MAX_FILE_PARTS + part) * CONVERSATION_GAP


def part_at(number: int) -> int:
    """Return which part of its entry a passage is, counting from 0."""
    if not FIRST_PART_NUMBER <= number < FIRST_NOTE_NUMBER:
        return 0
    return (number - FIRST_PART_NUMBER) // CONVERSATION_GAP % MAX_FILE_PARTS


def count_repeats(history_numbers: Collection[int]) -> int:
    """Return how many of these passages are further parts of a file that another of them is part of."""
    if max(history_numbers, default=0) < FIRST_PART_NUMBER:
        return 0
    later_parts = [number for number in history_numbers if number >= FIRST_PART_NUMBER]
    seqs = {(number - FIRST_PART_NUMBER) // CONVERSATION_GAP // MAX_FILE_PARTS for number in later_parts}
    without_first_part = [seq for seq in seqs if FIRST_RESULT_NUMBER + seq * CONVERSATION_GAP not in history_numbers]
    return len(later_parts) - len(without_first_part)


def best_of_each_entry(ranked: Sequence[tuple[float, IndexedPassage]]) -> list[tuple[float, IndexedPassage]]:
    """Return the ranked passages without those of an entry that has a better one."""
    best_by_seq: dict[int, tuple[float, IndexedPassage]] = {}
    for score, passage in ranked:
        best_by_seq.setdefault(passage.seq, (score, passage))
    return list(best_by_seq.values())
