"""Notes as text: their names, their dated lines and their index."""

from datetime import date

import pytest
from pytest import param

from samestream.core.memory import note_paths
from samestream.core.memory.note_format import (
    front_matter_of,
    is_list_item,
    make_dated_line,
    split_statements,
    without_date,
    without_front_matter,
)
from samestream.core.memory.passing_notes import with_last_days, without_expired_lines

DAY = date(2026, 5, 4)
PATHS = [
    "user.md",
    "silt/bees.md",
    "silt/People/Ottoline Grey.md",
    "silt/People/bo.md",
    "silt/pets/bo.txt",
    "silt/桂林.md",
]


@pytest.mark.parametrize(
    ("name", "ignored"), [(".git", True), ("~$bees.md", True), ("bees.md", False), ("~bees", False)]
)
def test_hidden_names_and_editors_lock_files_are_ignored(name, ignored):
    assert note_paths.is_ignored(name) is ignored


@pytest.mark.parametrize(
    ("path", "is_note"),
    [
        ("silt/bees.md", True),
        ("silt/people/Bo.MARKDOWN", True),
        ("silt/bees.txt", True),
        ("silt/bees.pdf", False),
        ("silt/.trash/bees.md", False),
        ("silt/.bees.md", False),
        ("workspace/bees.md", False),
        ("user.md", False),
    ],
)
def test_a_note_is_a_visible_text_file_under_silt(path, is_note):
    assert note_paths.is_note(path) is is_note


@pytest.mark.parametrize(
    ("path", "is_snapshot"),
    [("snapshots/a.yaml", True), ("snapshots/private/a.YAML", True), ("snapshots/a.md", False), ("silt/a.yaml", False)],
)
def test_a_snapshot_is_a_yaml_file_under_snapshots(path, is_snapshot):
    assert note_paths.is_snapshot(path) is is_snapshot


@pytest.mark.parametrize(
    ("text", "front_matter", "body"),
    [
        param("---\ntags: a\nday: b\n---\nBees.", "tags: a\nday: b", "Bees.", id="at the start"),
        param("\n--- \ntags: a\n---", "tags: a", "", id="alone"),
        param("---\ntags: a\n---\nBees.\n---\n", "tags: a", "Bees.\n---\n", id="with a rule further on"),
        param("Bees.\n---\ntags: a\n---\n", "", "Bees.\n---\ntags: a\n---\n", id="not at the start"),
        param("---\nBees.", "", "---\nBees.", id="never closed"),
    ],
)
def test_front_matter_is_a_fenced_block_at_the_start(text, front_matter, body):
    assert front_matter_of(text) == front_matter
    assert without_front_matter(text) == body


@pytest.mark.parametrize(
    ("name", "found"),
    [
        ("silt/bees.md", ["silt/bees.md"]),
        ("./silt/bees", ["silt/bees.md"]),
        (" BEES.txt ", ["silt/bees.md"]),
        ("user", ["user.md"]),
        ("ottoline_grey", ["silt/People/Ottoline Grey.md"]),
        ("people/ottoline-grey", ["silt/People/Ottoline Grey.md"]),
        ("bo", ["silt/People/bo.md", "silt/pets/bo.txt"]),
        ("桂林", ["silt/桂林.md"]),
        ("grey", []),
    ],
)
def test_a_name_may_leave_out_folders_suffix_and_letter_case(name, found):
    assert note_paths.find_matching_paths(name, PATHS) == found


@pytest.mark.parametrize(("name", "found"), [("silt/bo.txt", ["silt/bo.txt"]), ("bo", ["silt/bo.md", "silt/bo.txt"])])
def test_the_fullest_match_of_a_name_hides_the_others(name, found):
    assert note_paths.find_matching_paths(name, ["silt/pets/bo.md", "silt/bo.md", "silt/bo.txt"]) == found


@pytest.mark.parametrize(
    ("name", "path"),
    [
        param("User", None, id="a persona file"),
        param("silt/soul.md", None, id="a persona file taken for a note"),
        param("goats", "silt/goats.md", id="a new note"),
        param("silt/farm/goats.txt", "silt/farm/goats.txt", id="with a suffix of its own"),
        param("旅行/北京", "silt/旅行/北京.md", id="chinese"),
        param("../.hidden/~goats", "silt/hidden/goats.md", id="no way out and nothing hidden"),
        param('g:o*a?t"s<>|#^[]\\\n', "silt/goats.md", id="no characters that a path or a link cannot have"),
        param("a/b/c/d/e", "silt/b/c/d/e.md", id="four parts at most"),
        param("g" * 61, f"silt/{'g' * 60}.md", id="60 characters at most"),
        param("", None, id="no name"),
        param("--/..", None, id="no word"),
    ],
)
def test_a_name_that_a_model_chose_becomes_a_safe_path(name, path):
    assert note_paths.safe_note_path(name) == path


@pytest.mark.parametrize(
    ("sentence", "name"),
    [
        ("My sister keeps bees.", "sister"),
        ("The Café is shut.", "cafe"),
        ("我的妹妹养蜜蜂。", "妹妹"),
        ("我们的房子很小。", "房子"),
        ("So it is!", "notes"),
    ],
)
def test_an_unnamed_note_is_called_after_the_first_word_that_says_something(sentence, name):
    assert note_paths.name_from_sentence(sentence) == name


def test_statements_are_whole_items_and_single_sentences_but_no_headings():
    text = "---\ntags: a\n---\n## Bees\nThey hum. They sting.\n\n- One. Two. \n  * Three.\n#hive 很好。很大。"
    assert split_statements(text) == ["They hum.", "They sting.", "- One. Two.", "  * Three.", "#hive 很好。", "很大。"]


@pytest.mark.parametrize(
    ("line", "is_item"), [("- a", True), ("  * a", True), ("+ a", True), ("-5 degrees", False), ("a - b", False)]
)
def test_an_item_begins_with_a_bullet_and_a_space(line, is_item):
    assert is_list_item(line) is is_item


@pytest.mark.parametrize("mark", ["(2026-05-04)", "(changed 2026-05-04)", "(2026-05-04, until 2026-05-11)"])
def test_a_date_stands_in_brackets_at_the_end(mark):
    assert without_date(f"- Bees. {mark}") == "- Bees."


@pytest.mark.parametrize("statement", ["- Bees.", "- Bees (2026-05-04) hum.", "- Bees. (2026)"])
def test_any_other_bracket_is_part_of_the_statement(statement):
    assert without_date(statement) == statement


def test_a_fact_is_one_dated_line():
    assert make_dated_line(" Bees\n hum. ", DAY) == "- Bees hum. (2026-05-04)"


def test_a_new_passing_line_is_given_its_last_day():
    text = with_last_days("# Passing\n- Mine.\n- Tired. (2026-05-04)", "- Mine.", DAY)
    assert text == "# Passing\n- Mine.\n- Tired. (2026-05-04, until 2026-05-11)"


def test_a_passing_line_lasts_through_its_last_day():
    lasting = ["# Passing", "- Old. (2020-01-01)", "- Today. (2026-04-27, until 2026-05-04)"]
    text = "\n".join([*lasting, "- Yesterday. (2026-04-26, until 2026-05-03)"])
    assert without_expired_lines(text, DAY).splitlines() == lasting
