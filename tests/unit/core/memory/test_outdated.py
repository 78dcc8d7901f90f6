"""Which changes are corrections, and which sentences repeat the words that they correct."""

import pytest
from pytest import param

from samestream.core.entries import Correction
from samestream.core.memory.lineage import LineTrace
from samestream.core.memory.outdated import draft_corrections, repeats_old_words

LEEDS = "My sister Ottoline lives in Leeds."
YORK = "My sister Ottoline lives in York."


def corrections(lost, added):
    drafts = draft_corrections(
        "silt/a.md", dict.fromkeys(lost, LineTrace()), dict.fromkeys(added, LineTrace()), "owner", "owner"
    )
    return [(draft.body.old, draft.body.new) for draft in drafts]


@pytest.mark.parametrize(
    ("lost", "added", "expected"),
    [
        param([LEEDS], [YORK], [(LEEDS, YORK)], id="replaced"),
        param([LEEDS], [], [(LEEDS, "")], id="removed"),
        param([LEEDS], ["Buy milk.", YORK], [(LEEDS, YORK)], id="its rewording among other new lines"),
        param(["妹妹住在利兹。"], ["妹妹住在约克。"], [("妹妹住在利兹。", "妹妹住在约克。")], id="Chinese"),
        param(["Blood type A+"], ["Blood type A-"], [("Blood type A+", "Blood type A-")], id="only a sign differs"),
        param(["The dose is 1"], ["The dose is 1.5"], [("The dose is 1", "The dose is 1.5")], id="a number goes on"),
        param([f"She is a vet. {LEEDS}"], [f"She is a vet. {YORK}"], [(LEEDS, YORK)], id="one sentence of several"),
        param([LEEDS], ["My sister Ottoline lives in Leeds, near the park."], [], id="continued"),
        param(["妹妹住在利兹。"], ["妹妹住在利兹，离公园很近。"], [], id="continued in Chinese"),
        param([LEEDS], ["My sister **Ottoline** lives in [[Leeds]]"], [], id="emphasis and a link"),
        param([LEEDS], ["My sister Ottoline", "lives in Leeds."], [], id="wrapped anew"),
        param([f"{LEEDS} (2026-05-04)"], [LEEDS], [], id="its date is taken off"),
        param(["# Family", "---"], [], [], id="a heading and a rule"),
        param(["# Family"], ["# Relatives"], [], id="a heading is renamed"),
        param(["# Wedding, 12 June"], ["# Wedding, 19 June"], [("# Wedding, 12 June", "# Wedding, 19 June")], id="day"),
        param(["At Acme."], ["At Acme no longer."], [("At Acme.", "At Acme no longer.")], id="turned round at its end"),
    ],
)
def test_a_line_that_is_lost_is_corrected_unless_it_still_says_the_same(lost, added, expected):
    assert corrections(lost, added) == expected


def test_a_correction_cites_the_sources_of_both_lines_and_names_those_of_the_old():
    lost = {LEEDS: LineTrace(frozenset([5]))}
    [draft] = draft_corrections("silt/a.md", lost, {YORK: LineTrace(frozenset([9]))}, "agent", "private")
    assert draft.cites == (5, 9)
    assert draft.body.outdated == (5,)
    assert draft.audience == "private"


@pytest.mark.parametrize(
    ("old", "new", "sentence", "repeats"),
    [
        (LEEDS, YORK, LEEDS, True),
        (f"{LEEDS} (2026-05-04)", YORK, "The owner's sister, Ottoline, is living in Leeds.", True),
        (LEEDS, YORK, "Your sister lives in Leeds.", True),
        (LEEDS, YORK, YORK, False),
        (LEEDS, YORK, "My sister Ottoline lived in Leeds, and now lives in York.", False),
        (LEEDS, YORK, "Tom lives in Leeds.", False),
        (LEEDS, YORK, "I took the train to Leeds.", False),
        (LEEDS, YORK, "My sister Ottoline lives alone.", False),
        ("妹妹小雨住在利兹。", "妹妹小雨住在约克。", "用户的妹妹小雨目前住在利兹。", True),
        ("妹妹小雨住在利兹。", "妹妹小雨住在约克。", "妹妹小雨从利兹搬走了，现在住在约克。", False),
        ("妹妹小雨住在利兹。", "妹妹小雨住在约克。", "我下周去利兹出差。", False),
        ("I drink coffee daily.", "I do not drink coffee daily.", "They drink coffee daily.", True),
        ("I drink coffee daily.", "I do not drink coffee daily.", "They do not drink coffee daily.", False),
        ("My blood type is A+", "My blood type is A-", "My blood type is A-", False),
        ("Dentist on Monday at 3.", "", "The dentist is on Monday at 3.", True),
        ("Dentist on Monday at 3.", "", "Dentist on Friday at 4.", False),
        ("Paris", "", "- Paris", True),
        ("Paris", "", "We met in Paris in May.", False),
        param("Since spring Otti lives in Leeds.", "Otti lives in York.", "Otti lives in Leeds.", True, id="a part"),
    ],
)
def test_a_sentence_repeats_old_words_if_it_is_a_copy_with_what_was_taken_out(old, new, sentence, repeats):
    assert repeats_old_words(sentence, Correction("silt/a.md", old, new)) is repeats
