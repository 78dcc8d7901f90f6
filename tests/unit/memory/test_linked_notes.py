"""Links are followed and mended through the search index, within each note's audience."""

import pytest

from samestream.core.memory import versions
from samestream.ledger.sqlite import SQLite
from samestream.ledger.store import Ledger
from samestream.memory.links import linked_paths, relinked, resolve_link

NOTES = {
    "silt/people/Ada King.md": "---\naliases: [Countess, 艾达]\n---\nShe knows [Bo](Bo.md).",
    "silt/people/Bo.md": "He met [Ada](Ada%20King.md).",
    "silt/plan.md": "Ask [[people/Ada King|her]].",
    "silt/prose.md": "Ada King is named here, with no link.",
    "silt/other.md": "[[Bo]]",
    "silt/→.md": "An arrow.",
    "silt/private/diary.md": "I owe [[Ada King]] money. [x](Loan.md)",
    "silt/private/Loan.md": "It is large.",
}


@pytest.fixture
def ledger():
    with Ledger(SQLite(None, writable=True)) as ledger:
        ledger.append([versions.draft_version(path, None, text, "owner") for path, text in NOTES.items()])
        yield ledger


@pytest.mark.parametrize("name", ["ada king", "[[Ada King#Work|her]]", "countess", "艾达"])
def test_a_note_is_found_by_its_name_or_an_alias(ledger, name):
    assert resolve_link(ledger, name, "silt/plan.md") == ["silt/people/Ada King.md"]


def test_a_name_of_signs_alone_is_found(ledger):
    assert resolve_link(ledger, "→") == ["silt/→.md"]


def test_a_link_does_not_show_a_note_that_its_reader_may_not_hear(ledger):
    assert linked_paths(ledger, "silt/plan.md", "[[Loan]]") == {"Loan": []}
    assert linked_paths(ledger, "silt/plan.md", "[[Loan]]", "private") == {"Loan": ["silt/private/Loan.md"]}
    assert linked_paths(ledger, "silt/plan.md", "[[Bo]]", "room:1") == {"Bo": []}


def test_a_move_reads_only_the_notes_that_may_link_to_it(ledger):
    read_paths = set()

    def read(path):
        read_paths.add(path)
        return NOTES.get(path)

    new_texts = relinked(ledger, "silt/people/Ada King.md", "silt/Lovelace.md", read)
    assert new_texts == {
        "silt/people/Ada King.md": "---\naliases: [Countess, 艾达]\n---\nShe knows [Bo](people/Bo.md).",
        "silt/people/Bo.md": "He met [Ada](../Lovelace.md).",
        "silt/plan.md": "Ask [[Lovelace|her]].",
        "silt/private/diary.md": "I owe [[Lovelace]] money. [x](Loan.md)",
    }
    assert read_paths == {*new_texts, "silt/Lovelace.md"}


def test_a_private_name_reaches_only_private_notes(ledger):
    new_texts = relinked(ledger, "silt/people/Ada King.md", "silt/private/Creditor.md", NOTES.get)
    assert new_texts.keys() == {"silt/people/Ada King.md", "silt/private/diary.md"}


def test_a_note_that_leaves_the_private_folder_gains_no_private_path(ledger):
    assert relinked(ledger, "silt/private/diary.md", "silt/diary.md", NOTES.get) == {}


def test_notes_that_are_not_committed_yet_are_relinked_too(ledger):
    texts = NOTES | {"silt/new.md": "New.", "silt/prose.md": "See [[new]]."}
    new_texts = relinked(ledger, "silt/new.md", "silt/old.md", texts.get, also=["silt/new.md", "silt/prose.md"])
    assert new_texts == {"silt/prose.md": "See [[old]]."}
