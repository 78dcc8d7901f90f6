"""Lines that are made private keep their meaning, and none is lost."""

import pytest
from pytest import param

from samestream.core.memory.private_parts import free_path, goes_whole, private_part, with_part, with_same_changes


@pytest.mark.parametrize(
    ("text_left", "is_whole"), [(None, True), ("```python\n```\n---", True), ("# Mine", False), ("🐝", False)]
)
def test_a_note_goes_whole_if_only_markup_would_stay(text_left, is_whole):
    assert goes_whole(text_left) == is_whole


@pytest.mark.parametrize(("taken", "path"), [([], "a.md"), (["a.md"], "a-2.md"), (["a.md", "a-2.md"], "a-3.md")])
def test_a_taken_path_gets_a_number(taken, path):
    assert free_path("a.md", taken.__contains__) == path


@pytest.mark.parametrize(
    ("text", "text_left", "part"),
    [
        param("- a\n- b", "- a\n- b", "", id="nothing"),
        param("# A\n- x\n# B\n- y\n# C\n- x", "# A\n# B\n- y\n# C", "# A\n- x\n# C\n- x", id="a repeated line"),
        param("a\n\nb\n\nc", "b", "a\n\nc", id="paragraphs"),
        param("# A\n\nb\n\n# C\n\nd", "# A\n\n# C", "# A\n\nb\n\n# C\n\nd", id="spaced headings"),
        param("---\ntag: x\n---\na\nb", "a", "---\ntag: x\n---\nb", id="all the front matter"),
        param("---\nk:\n- x\n- y\nz: 1\n---\na", "---\nk:\n- x\nz: 1\n---\na", "---\nk:\n- y\n---", id="one value"),
    ],
)
def test_the_part_that_goes(text, text_left, part):
    assert private_part(text, text_left) == part


@pytest.mark.parametrize(
    ("private_text", "part", "text"),
    [
        param(None, "- a", "- a", id="a new note"),
        param("# A\n- x\n", "# B\n- x", "# A\n- x\n\n# B\n- x", id="the same line under another heading"),
        param("# A\n- x\n", "# A\n- y", "# A\n- x\n- y", id="the same heading"),
        param("# A\n- x\n- y\n", "# A\n- y", "# A\n- x\n- y", id="again after a crash"),
        param("not clear\n", "clear", "not clear\n\nclear", id="the end of a line"),
    ],
)
def test_a_part_is_added_to_a_private_note(private_text, part, text):
    assert with_part(private_text, part) == text


def test_what_stays_has_the_mended_links():
    assert with_same_changes("[[a/b]]", "x [[a/b]]\n[[a/b]]", "x [[b]]\n[[b]]") == "[[b]]"
