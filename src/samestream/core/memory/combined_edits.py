"""Combining two edits that were made to the same version of a text, so that neither is lost."""

from difflib import SequenceMatcher


def combine_edits(base: str, theirs: str, mine: str) -> str:
    """Return the text with both edits. Where they changed the same lines, it has their wording and then mine."""
    base_lines = base.splitlines()
    their_additions, their_removals = _changes(base_lines, theirs.splitlines())
    my_additions, my_removals = _changes(base_lines, mine.splitlines())

    lines = []
    for number in range(len(base_lines) + 1):
        their_lines = their_additions.get(number, [])
        lines += their_lines
        lines += [line for line in my_additions.get(number, []) if not (line.strip() and line in their_lines)]
        if number < len(base_lines) and number not in their_removals and number not in my_removals:
            lines.append(base_lines[number])
    return "\n".join(lines)


def _changes(old_lines: list[str], new_lines: list[str]) -> tuple[dict[int, list[str]], set[int]]:
    """Return the new lines by the number of the old line that they stand before, and the numbers of those removed."""
    additions = {}
    removals: set[int] = set()
    for operation, old_start, old_end, new_start, new_end in SequenceMatcher(None, old_lines, new_lines).get_opcodes():
        if operation != "equal":
            additions[old_start] = new_lines[new_start:new_end]
            removals.update(range(old_start, old_end))
    return additions, removals
