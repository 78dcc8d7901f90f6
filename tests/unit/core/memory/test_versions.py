"""Versions of the Markdown files: making one, telling of it, and undoing it."""

import pytest
from pytest import param

from samestream.core.entries import EntryDraft, MemoryCommit
from samestream.core.memory.versions import (
    apply_change,
    audience_of,
    changed_passage,
    diff,
    differs_from_version,
    draft_version,
    path_of,
    text_of,
    tidy_text,
)
from support.entry_builders import erased, reply, version

NOTE = "silt/a.md"
BASE = version(3, NOTE, "Bees.")


@pytest.mark.parametrize(
    ("given", "path", "text"),
    [
        param(BASE, NOTE, "Bees.", id="a version"),
        param(version(3, NOTE, None), NOTE, None, id="a deletion"),
        param(erased(BASE), "", None, id="an erased version"),
        param(reply(3), "", None, id="another kind"),
        param(None, "", None, id="none"),
    ],
)
def test_only_a_version_has_a_path_and_a_text(given, path, text):
    assert path_of(given) == path
    assert text_of(given) == text


@pytest.mark.parametrize(
    ("text", "tidied"),
    [("a \r\nb\t\r\n", "a\nb"), ("\n\na\n \n\n\nb\n\n", "a\n\nb"), ("a\n  b", "a\n  b"), (" \n", "")],
)
def test_tidying_takes_out_line_endings_trailing_blanks_and_runs_of_empty_lines(text, tidied):
    assert tidy_text(text) == tidied


@pytest.mark.parametrize(
    ("old", "text", "edit"),
    [
        ("a\n\nb", "a\n\nb\n", False),
        ("a\n\nb", "a \r\n\r\n\r\nb", False),
        ("a\n\nb", "a\nb", True),
        ("a", "A", True),
        ("", None, True),
        (None, "", True),
        (None, None, False),
    ],
)
def test_a_change_that_tidying_would_undo_is_no_edit(old, text, edit):
    assert differs_from_version(version(1, NOTE, old), text) is edit


def test_a_commit_cites_its_sources_and_last_the_version_before():
    body = MemoryCommit(NOTE, "Goats.", "[You edited silt/a.md.]\nLines that no longer stand there: 1\nAdded: Goats.")
    assert draft_version(NOTE, BASE, "Goats.", "agent", (7, 8)) == EntryDraft(body, "agent", (7, 8, 3), "owner")


def test_a_first_version_has_the_audience_of_its_place_and_cites_no_version():
    draft = draft_version("silt/private/a.md", None, "Bees.", "owner")
    assert draft.cites == ()
    assert draft.audience == "private"


def test_a_commit_can_have_a_given_audience_undo_another_and_be_silent():
    draft = draft_version(NOTE, BASE, "Goats.", "owner", (), "shared", 3, True)
    assert draft == EntryDraft(MemoryCommit(NOTE, "Goats.", "", 3), "owner", (3,), "shared")


@pytest.mark.parametrize(("path", "kept"), [("user.md", "a\n\nb"), (NOTE, "\na  \n\n\nb")])
def test_a_persona_file_is_stored_tidy_and_a_note_as_it_was_written(path, kept):
    assert draft_version(path, None, "\na  \n\n\nb \n", "owner").body.text == kept


@pytest.mark.parametrize(
    ("base", "text", "actor", "delta"),
    [
        param(None, "桂林", "owner", "[The owner edited silt/a.md.]\nAdded: 桂林", id="a new file"),
        param(
            BASE, "", "resident", "[The system edited silt/a.md.]\nLines that no longer stand there: 1", id="emptied"
        ),
        param(BASE, None, "agent", "[You deleted silt/a.md. What it said no longer holds.]", id="deleted"),
        param(
            version(3, "silt/b.md", "Bees."), "Bees.", "owner", "[The owner moved silt/b.md to silt/a.md.]", id="moved"
        ),
        param(
            version(3, "silt/private/b.md", "Bees.\nA secret.", audience="private"),
            "Bees.",
            "owner",
            "[The owner edited silt/a.md.]\nAdded: Bees.",
            id="moved from a private place, of which nothing is told",
        ),
    ],
)
def test_a_delta_tells_the_model_who_changed_what(base, text, actor, delta):
    assert draft_version(NOTE, base, text, actor).body.delta == delta


@pytest.mark.parametrize(
    ("path", "length", "told"),
    [
        param(NOTE, 569, "x" * 569, id="600 characters with its opening"),
        param(NOTE, 570, "x" * 569 + "…", id="one more"),
        param("user.md", 2000, "x" * 2000, id="a persona file"),
    ],
)
def test_only_a_notes_delta_is_cut_short(path, length, told):
    assert draft_version(path, None, "x" * length, "agent").body.delta == f"[You edited {path}.]\nAdded: {told}"


@pytest.mark.parametrize(
    ("path", "base", "audience"),
    [
        param("soul.md", None, "shared", id="soul.md"),
        param("user.md", version(1, "user.md", "A.", audience="shared"), "owner", id="user.md is never shared"),
        param(NOTE, None, "owner", id="a new note"),
        param(NOTE, version(1, NOTE, "A.", audience="shared"), "shared", id="a shared note stays so"),
        param(NOTE, version(1, NOTE, None, audience="shared"), "owner", id="but not once it was deleted"),
        param("silt/private/a.md", version(1, NOTE, "A.", audience="shared"), "private", id="moved to private"),
        param(NOTE, version(1, "silt/private/a.md", "A.", audience="private"), "owner", id="moved out of private"),
        param("silt/local_only/a.md", None, "owner+local", id="local only"),
    ],
)
def test_a_files_audience_follows_its_place_and_then_its_last_version(path, base, audience):
    assert audience_of(path, base) == audience


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        ("a\nb\nc", "a\nB\nc\nd", "- b\n+ B\n+ d"),
        (None, "a\n\nb", "+ a\n+ b"),
        ("a", None, "- a"),
        ("a\nb", "a \n\nb", ""),
    ],
)
def test_a_diff_has_only_the_changed_lines_that_say_something(old, new, shown):
    assert diff(old, new) == shown


@pytest.mark.parametrize(
    ("whole", "old", "result"),
    [
        param("a\nb\nc", "b", "a\nNEW\nc", id="a line"),
        param("a (b). c", "(b).", "a NEW c", id="part of a line"),
        param("b\nb", "b", "NEW\nb", id="the first of two"),
        param("b and c\nb  ", "b", "b and c\nNEW  ", id="a line of its own first"),
        param("a", "b", None, id="not there"),
        param(None, "b", None, id="no file"),
    ],
)
def test_a_patch_replaces_the_old_passage_if_it_is_there(whole, old, result):
    assert apply_change(whole, old, "NEW") == result


@pytest.mark.parametrize(
    ("whole", "text", "result"),
    [
        param(None, "- b", "- b", id="no file"),
        param(" \n", "- b", "- b", id="a blank file"),
        param("# A\n- a\n\n", "- b", "# A\n- a\n- b", id="an item joins a list"),
        param("- a\nProse.", "- b", "- a\nProse.\n\n- b", id="an item after prose"),
        param("- a", "Prose.", "- a\n\nProse.", id="prose after a list"),
    ],
)
def test_a_patch_without_an_old_passage_goes_at_the_end(whole, text, result):
    assert apply_change(whole, "", text) == result


@pytest.mark.parametrize(
    "new",
    [
        "# Decided\n- Hetzner.\n- SQLite.\n\n# Dropped\n- MongoDB.",
        "# Decided\n- Hetzner.\n\n# Open\n- Backups.\n\n# Dropped\n- MongoDB.",
        "---\naliases: [db]\n---\n# Decided\n- Hetzner.\n\n# Dropped\n- MongoDB.",
    ],
)
def test_lines_that_are_put_in_stay_in_their_place_when_the_change_is_made_later(new):
    old = "# Decided\n- Hetzner.\n\n# Dropped\n- MongoDB."
    later = apply_change(f"{old}\n- Redis.", *changed_passage(old, new))
    assert later.strip() == f"{new}\n- Redis."
