"""What a model is told of the owner's edits to notes."""

import pytest

from samestream.core.entries import OFF_BENCH, View
from samestream.core.memory.edit_deltas import MAX_NAMED_AT_ONCE, seqs_in_view, tell_sparingly
from samestream.core.memory.versions import draft_version
from support.entry_builders import bench_of, entry, tool_call, tool_result, version

HEADING = "[The owner edited silt/a.md.]"


def edit(path="silt/a.md", actor="owner"):
    return draft_version(path, None, "Bees.", actor)


def told(drafts, bench=None, in_view=False, may_name=True):
    """Return the deltas that join the bench."""
    result = tell_sparingly(drafts, bench or bench_of(), lambda _: in_view, may_name)
    return [draft.body.delta for draft in result if draft.view != OFF_BENCH]


@pytest.mark.parametrize(
    ("draft", "in_view", "has_text"),
    [(edit(), False, False), (edit(), True, True), (edit("user.md"), False, True), (edit(actor="agent"), False, True)],
)
def test_the_text_is_told_only_of_a_file_that_the_model_has(draft, in_view, has_text):
    (delta,) = told([draft], in_view=in_view)
    assert ("Bees." in delta) == has_text


def test_a_name_is_not_told_twice():
    assert told([edit()]) == [HEADING]
    assert told([edit()], bench_of(version(1, "silt/a.md", "Goats.", actor="owner", delta=HEADING))) == []


def test_no_name_is_told_of_a_large_change():
    assert told([edit(f"silt/{number}.md") for number in range(MAX_NAMED_AT_ONCE + 1)]) == []
    assert told([edit()], may_name=False) == []


def test_a_version_that_is_off_the_bench_is_no_row():
    assert bench_of(version(1, "silt/a.md", "Bees.", bench=OFF_BENCH.bench)).rows == ()


def test_a_name_alone_does_not_bring_a_note_into_view():
    named = version(1, "silt/a.md", "Bees.", actor="owner", delta=HEADING)
    shown = version(2, "silt/b.md", "Bees.", actor="owner", delta=f"{HEADING}\nAdded: Bees.")
    assert seqs_in_view(bench_of(named, shown), "owner") == {2}


def test_a_private_lookup_brings_nothing_into_a_wider_view():
    result = entry(6, tool_result(6, 5).body, cites=(5, 1), audience="private")
    bench = bench_of(tool_call(5, 4, audience="private"), result, view=View(0, "private"))
    assert 1 in seqs_in_view(bench, "private")
    assert 1 not in seqs_in_view(bench, "owner")
