"""Which entries recall can find."""

import pytest
from pytest import param

from samestream.core import entries as e
from samestream.core.recall.searchable_entries import SearchableText, count_parts, searchable_text_of
from support.entry_builders import (
    NOON,
    entry,
    erased,
    imported,
    message,
    remark,
    reply,
    tool_call,
    tool_result,
    version,
)


@pytest.mark.parametrize(
    ("said", "passage"),
    [
        param(message(1, "Bees."), SearchableText("Bees.", NOON, "owner"), id="the owner"),
        param(message(1, "Bees.", actor="guest", speaker="Bo"), SearchableText("Bees.", NOON, "guest"), id="a guest"),
        param(reply(1, "Bees."), SearchableText("Bees.", NOON, "agent"), id="the agent"),
        param(tool_result(1, 0, "Bees.", outside=True), SearchableText("Bees.", NOON, "tool"), id="what was read"),
        param(
            imported(1, "Bees.", said_at=7, own=False),
            SearchableText("Bees.", 7, "Ada"),
            id="an import, at its own time",
        ),
        param(entry(1, e.File("a.txt", "Bees.")), SearchableText("a.txt\nBees.", NOON, "tool"), id="a file"),
        param(entry(1, e.File("a.jpg")), SearchableText("a.jpg", NOON, "tool"), id="a file without text"),
        param(
            version(1, "silt/pets/v1.2.md", "Bees."),
            SearchableText("Bees.", NOON, "", "pets/v1.2", ("v1.2",)),
            id="a note",
        ),
        param(
            version(1, "snapshots/a.yaml", "visit: 3\ntopics:\n- Bees\n- Goats"),
            SearchableText("- Bees\n- Goats", NOON, "", "snapshot"),
            id="a snapshot's items",
        ),
    ],
)
def test_talk_files_and_notes_are_searched_with_their_time_and_speaker(said, passage):
    assert searchable_text_of(said) == passage


def test_a_long_file_is_searched_in_parts_that_cut_no_word_and_know_their_page():
    file = entry(1, e.File("a", "[Page 1]\n" + "x" * 199_987 + " wombat"))
    assert count_parts(file) == 2
    assert len(searchable_text_of(file).text) == len("a\n") + 200_000
    assert searchable_text_of(file, 1).text.endswith("x wombat")
    assert searchable_text_of(file, 1).place == "[Page 1]"


@pytest.mark.parametrize(
    "said",
    [
        param(message(1, actor="resident"), id="a job's message"),
        param(reply(1, actor="resident"), id="a farewell"),
        param(remark(1, "Bees."), id="a remark"),
        param(tool_call(1, 0), id="a call"),
        param(tool_result(1, 0, "Bees."), id="what a tool recalled"),
        param(entry(1, e.Recall("Bees.")), id="a recall"),
        param(entry(1, e.Sleep(1, "Bees.", "owner")), id="a summary"),
        param(entry(1, e.File("a.txt", "Bees."), actor="agent"), id="the agent's own file"),
        param(version(1, "user.md", "Bees."), id="a persona file"),
        param(version(1, "silt/a.md", None), id="a deleted note"),
        param(version(1, "snapshots/a.yaml", None), id="a deleted snapshot"),
        param(erased(message(1)), id="an erased message"),
    ],
)
def test_what_repeats_memory_or_is_gone_is_not_searched(said):
    assert searchable_text_of(said) is None
