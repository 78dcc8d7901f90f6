"""How lines keep their sources and their origin when the agent rewrites a file."""

import pytest

from samestream.core.memory.lineage import LineTrace
from samestream.core.memory.merges import Intent, Merges
from samestream.core.memory.note_format import line_keys
from samestream.core.memory.rewrites import TracedText, hand_down, merged, rewrite

NOW = LineTrace(frozenset([9]))
FROM_PAGE = LineTrace(frozenset([9]), origin="[source: a.org]")
NOTHING = TracedText(None, {})
TIDYING = Intent(is_tidying=True, is_quoted=False)


def note(text, first=1):
    """Return a note each of whose lines has a source of its own."""
    return TracedText(text, {key: LineTrace(frozenset([seq])) for seq, key in enumerate(line_keys(text), first)})


def sources(file):
    return [sorted(file.traces[key].sources) for key in line_keys(file.text)]


BEES = note("- Ottoline keeps bees.\n- Her house is in Leeds.")


@pytest.mark.parametrize(
    ("text", "is_tidying", "expected"),
    [
        ("* Her house is in Leeds.\n  - Ottoline keeps bees.", False, [[2], [1]]),
        ("- Ottoline keeps bees.\n- Her house is in Leeds.\n- Plays the oboe.", False, [[1], [2], [9]]),
        ("- Ottoline keeps bees.\n- Her house is in York.", False, [[1], [2, 9]]),
        ("- Ottoline keeps bees, and her house is in Leeds.", True, [[1, 2]]),
        ("- Ottoline keeps bees.\n- 她住在利兹。", True, [[1], [2, 9]]),
    ],
)
def test_a_line_has_its_own_sources_and_those_of_the_lines_that_it_replaces(text, is_tidying, expected):
    assert sources(rewrite(BEES, text, NOW, {}, is_tidying=is_tidying).file) == expected


def test_a_line_that_is_copied_from_another_note_is_not_fresh():
    change = rewrite(NOTHING, "- Ottoline keeps bees.", NOW, BEES.traces, is_tidying=False)
    assert sources(change.file) == [[1]]
    assert not change.fresh


def test_only_a_claim_needs_a_source():
    change = rewrite(NOTHING, "---\naliases: [Otti]\n---\n# Ottoline\n\n- Is rich.", LineTrace(), {}, is_tidying=True)
    assert change.sourceless == ["Is rich."]


def test_an_empty_text_deletes_the_file():
    change = rewrite(BEES, " \n", NOW, {}, is_tidying=False)
    assert change.file.text is None
    assert change.lost == BEES.traces


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        ("---\na: b\n---\n# Hours\n- Nine.", "---\na: b\n---\n# Hours\n- Nine. [source: a.org]"),
        ("- Nine. [source: the owner]", "- Nine. [source: a.org]"),
        ("```\nrm -r x\n```", "```\nrm -r x\n```\n[source: a.org]"),
    ],
)
def test_a_line_from_outside_ends_in_its_origin(text, marked):
    assert rewrite(NOTHING, text, FROM_PAGE, {}, is_tidying=False).file.text == marked


@pytest.mark.parametrize("text", ["- It opens at nine.", "- It opens at nine, daily.", "- 九点开门。"])
def test_the_agent_cannot_shed_an_origin(text):
    before = rewrite(NOTHING, "- It opens at nine.", FROM_PAGE, {}, is_tidying=False).file
    assert rewrite(before, text, NOW, {}, is_tidying=True).file.text == f"{text} [source: a.org]"


@pytest.mark.parametrize("is_deleted_first", [False, True])
@pytest.mark.parametrize(
    ("line", "written", "deleted", "expected"),
    [
        ("Sister Ottoline keeps bees.", Intent(), Intent(), [1, 9]),
        ("妹妹养蜜蜂。", TIDYING, Intent(), [1, 9]),
        ("妹妹养蜜蜂。", Intent(is_quoted=False), TIDYING, [1, 9]),
        ("Owns a boat.", Intent(), TIDYING, [9]),
        ("Owns a boat.", Intent(is_quoted=False), Intent(), [9]),
    ],
)
def test_sources_follow_a_line_into_another_note(line, written, deleted, expected, is_deleted_first):
    merge = rewrite(NOTHING, f"- {line}", NOW, {}, is_tidying=written.is_tidying)
    deletion = rewrite(note("- Ottoline keeps bees."), "", NOW, {}, is_tidying=deleted.is_tidying)
    writes = [("silt/new.md", merge, written), ("silt/old.md", deletion, deleted)]
    merges = Merges()
    for write in reversed(writes) if is_deleted_first else writes:
        merges.add(*write)
    assert sources(hand_down(merge.file, merges.forebears_by_path()["silt/new.md"])) == [expected]


def test_tidying_that_quotes_something_rests_on_that_too():
    text = "- Ottoline keeps bees and hens.\n- Her house is in Leeds."
    assert sources(rewrite(BEES, text, NOW, {}, is_tidying=True, is_quoted=True).file) == [[1, 9], [2]]


def test_a_merge_keeps_each_line_once_with_all_its_sources():
    whole = merged(BEES, note("---\naliases: [Otti]\n---\n- Ottoline keeps bees.\n- Plays the oboe.", first=5))
    assert whole.text == f"{BEES.text}\n\naliases: [Otti]\n- Plays the oboe."
    assert sources(whole) == [[1, 7], [2], [6], [8]]
