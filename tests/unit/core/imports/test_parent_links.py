"""Conversations that branch where a message was edited."""

import pytest

from samestream.core.imports import parent_links

FORKED = {"a": None, "b": "a", "c": "b", "d": "a"}


@pytest.mark.parametrize(
    ("parents", "leaf", "path"),
    [
        pytest.param(FORKED, "c", ["a", "b", "c"], id="one branch"),
        pytest.param(FORKED, "d", ["a", "d"], id="the other"),
        pytest.param(FORKED, "a", ["a"], id="the root"),
        pytest.param(FORKED, None, [], id="no leaf"),
        pytest.param(FORKED, "z", [], id="an unknown leaf"),
        pytest.param({"b": "lost", "c": "b"}, "c", ["b", "c"], id="a missing parent"),
        pytest.param({"a": "b", "b": "a"}, "b", ["a", "b"], id="a cycle"),
    ],
)
def test_a_branch_runs_from_the_root_to_its_leaf(parents, leaf, path):
    assert parent_links.path_to(parents, leaf) == path


@pytest.mark.parametrize(
    ("parents", "living"),
    [
        pytest.param({}, set(), id="nothing"),
        pytest.param({"a": None, "b": "a"}, {"a", "b"}, id="no fork"),
        pytest.param(FORKED, {"a", "d"}, id="the later branch"),
        pytest.param(FORKED | {"e": "c"}, {"a", "b", "c", "e"}, id="the earlier one, taken up again"),
        pytest.param({"a": None, "x": None, "b": "a", "y": "x", "c": "a"}, {"a", "c", "x", "y"}, id="two trees"),
        pytest.param({"a": None, "b": "lost", "c": "b"}, {"a", "b", "c"}, id="a missing parent begins a tree"),
    ],
)
def test_the_branch_that_was_written_last_lives_in_each_tree(parents, living):
    assert parent_links.latest_branch_ids(parents) == living
