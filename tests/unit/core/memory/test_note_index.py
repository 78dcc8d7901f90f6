"""The list of notes in the head."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from samestream.core.memory.note_index import index_chars, lists_note, make_note_index
from samestream.core.memory.note_paths import folder_of

VAULT = [f"silt/vault/day {number}.md" for number in range(5000)]


def index_of(newest, size, kept=()):
    return make_note_index(kept, newest, Counter(map(folder_of, newest)), size)


def test_an_index_that_fits_is_the_paths_alone():
    assert index_of(["silt/b.md", "silt/a.md"], 19) == "silt/b.md\nsilt/a.md"


def test_a_longer_index_has_a_line_for_each_folder():
    paths = ["silt/people/bob.md", "silt/plan.md", "silt/people/ada.md"]
    assert index_of(paths, 45).splitlines() == ["silt/: plan.md", "silt/people/: ada.md, bob.md"]


def test_the_agents_notes_come_before_the_newer_ones_of_a_vault():
    kept = ["silt/people/ada.md", "silt/plan.md"]
    assert index_of([*VAULT, *kept], 200, kept).splitlines() == [
        "5002 notes; find the rest with `recall`.",
        "Folders: silt/people/ (1) silt/vault/ (5000)",
        "silt/: plan.md",
        "silt/people/: ada.md",
        "silt/vault/: day 0.md, day 1.md, day 2.md, day 3.md, day 4.md (+4995)",
    ]


def test_a_large_window_names_hundreds_of_the_agents_notes_and_few_others():
    kept = [f"silt/topic {number % 20}/subject {number}.md" for number in range(280)]
    index = index_of([*VAULT, *kept], index_chars(200_000, None), kept)
    assert all(lists_note(index, path) for path in kept)
    assert index.count("day ") < 80


@given(st.lists(st.from_regex(r"silt/([a-c]/){0,2}[a-z]{1,9}\.md", fullmatch=True), unique=True), st.integers(0, 300))
def test_an_index_keeps_to_its_size(paths, size):
    assert len(index_of(paths, size, paths[::3])) <= size


@pytest.mark.parametrize(
    ("index", "is_listed"),
    [
        ("silt/people/ada.md", True),
        ("silt/: a.md\nsilt/people/: ada.md, bob.md (+3)", True),
        ("silt/: ada.md\nsilt/people/: bob.md", False),
    ],
)
def test_a_note_is_found_in_either_form_of_the_index(index, is_listed):
    assert lists_note(index, "silt/people/ada.md") == is_listed


@pytest.mark.parametrize(
    ("window", "contract_tokens", "chars"),
    [(4000, None, 400), (32_000, None, 1500), (100_000, None, 4000), (10**6, None, 6000), (10**6, 4000, 1000)],
)
def test_the_size_follows_the_window_and_the_contract(window, contract_tokens, chars):
    assert index_chars(window, contract_tokens) == chars
