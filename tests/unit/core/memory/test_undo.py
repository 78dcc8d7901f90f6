"""Taking one change out of a text that has changed again."""

import pytest
from pytest import param

from samestream.core.memory.undo import undo_change


@pytest.mark.parametrize(
    ("before", "after", "now", "result"),
    [
        param("a", "a\nb", "a\nb\nc", "a\nc", id="an addition"),
        param("a\nb\nc", "a\nB\nc", "z\na\nB  \nc", "z\na\nb\nc", id="a change, in its place"),
        param("a\nb\nc", "A\nb\nC", "A\nb\nC", "a\nb\nc", id="two changes"),
        param("a\nb\nc", "a\nc", "z\na\nc\nd", "z\na\nb\nc\nd", id="a removal, in its place"),
        param("a\nb", "b", "b\na", "b\na", id="a removed line that is back already"),
        param("a\nb", "a\nb\n- c", "  * c\na\nb", "a\nb", id="a line that has moved in the file"),
        param("a", "a\n\n---\nb", "---\nz\n---\na\n\n---\nb", "---\nz\n---\na", id="a line that is there twice"),
        param("a", "a\n\n- b", "a\n\n- b\n- c", "a\n\n- c", id="a paragraph that was continued"),
        param(None, "a", "a", "", id="a new file"),
        param("a", "a\nb", "a\nB", None, id="a line that has changed again"),
    ],
)
def test_a_change_is_undone_without_touching_later_ones(before, after, now, result):
    assert undo_change(before, after, now) == result
