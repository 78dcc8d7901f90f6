"""The aliases of a note, as people write them, and the terms of its names."""

import pytest
from pytest import param

from samestream.core.recall.note_names import MAX_NAMES, aliases_of, in_name_term, name_terms, whole_name_term


@pytest.mark.parametrize(
    "front_matter",
    [
        param("aliases: [Big Ben, 大本钟]", id="a list on one line"),
        param("aliases: [\n  Big Ben,\n  大本钟,\n]", id="that list on several lines"),
        param("aliases:\n  - Big Ben\n  - 大本钟", id="items"),
        param("aliases:\n- Big Ben\n\n- 大本钟", id="items without an indent, and a blank line"),
        param("aliases:\n\t- Big Ben\n\t- 大本钟", id="items after tabs"),
        param("aliases: Big Ben, 大本钟", id="commas"),
        param("aliases：Big Ben，大本钟", id="chinese punctuation"),
        param("alias: Big Ben\nAliases: 大本钟", id="the old key, and a capital"),
        param('"aliases": ["Big Ben", \'大本钟\']', id="quotes"),
        param('aliases: [Big Ben, "\\u5927\\u672C\\u949F"]', id="escapes, as a script writes them"),
        param("aliases: [[Big Ben]], [[大本钟]]", id="links"),
        param("aliases: # other names\n  - Big Ben # the bell\n  # - Tower\n  - 大本钟", id="comments"),
        param("tags: [a]\naliases:\n  - Big Ben\n  - 大本钟\ncssclasses:\n  - wide", id="among other keys"),
        param("title: a: {{b\naliases: [Big Ben, 大本钟]", id="beside a line that is no yaml"),
    ],
)
@pytest.mark.parametrize(("start", "line_end"), [("", "\n"), ("\ufeff", "\r\n")], ids=["plain", "from windows"])
def test_aliases_are_read_in_each_form(front_matter, start, line_end):
    text = f"{start}---\n{front_matter}\n---\nA bell.\n".replace("\n", line_end)
    assert aliases_of(text) == ["Big Ben", "大本钟"]


@pytest.mark.parametrize(
    ("text", "aliases"),
    [
        param(
            "---\naliases: [\"Grey, Ada\", 'Ada''s', Bo's, C#, 1984]\n---", ["Grey, Ada", "Ada's", "Bo's", "C#", "1984"]
        ),
        param("---\naliases:\n  - Dune: Part Two\n...\n", ["Dune: Part Two"], id="a colon, and yaml's own end"),
        param("---\naliases:\ntags: [a]\n---\n", [], id="empty"),
        param("---\naliases: null\nalias: [~, '']\n---\n", [], id="no value"),
        param("---\nshell:\n  aliases: ll\n---\n", [], id="under another key"),
        param("---\ntags: a\n---\naliases: ll\n---\n", [], id="in the text"),
        param("---\naliases: ll\n", [], id="front matter that never ends"),
    ],
)
def test_only_what_is_an_alias_is_taken(text, aliases):
    assert aliases_of(text) == aliases


def test_the_index_stores_each_keyword_of_a_name_and_the_whole():
    assert name_terms(["The Hives of Ada", "hive", "?"]) == ["§hive", "§ada", "¶ada¶hive", "¶hive"]
    assert in_name_term("hive") == "§hive"
    assert whole_name_term(["hive", "ada"]) == "¶ada¶hive"


def test_names_are_bounded_in_number_and_in_length():
    assert len(name_terms(map(str, range(1000)))) == 2 * MAX_NAMES
    long_name = "".join(map(chr, range(0x20000, 0x21000)))
    assert max(len(term.encode()) for term in name_terms([long_name])) < 2000
