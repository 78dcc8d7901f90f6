"""Obsidian's rules for links: what is one, which note it means, and what it says after a move."""

import pytest

from samestream.core.memory import links
from samestream.core.memory.lineage import LineTrace
from samestream.core.memory.links import Move


@pytest.mark.parametrize(
    ("text", "targets"),
    [
        ("[[Ada]] and ![[people/Bo]]", ["Ada", "people/Bo"]),
        ("[[Ada|her]] [[Ada#Work]] [[Ada#^b1|that]] [[ Ada ]]", ["Ada"] * 4),
        ("| [[Ada\\|her]] |", ["Ada"]),
        ('---\nsee: "[[张伟]]"\n---\n', ["张伟"]),
        (
            "[a](My%20note.md#top) ![b](<My note.md>) [c](../x(1).md 'title')",
            ["My note.md", "My note.md", "../x(1).md"],
        ),
        ("[ada]: people/Ada.md\n[^1]: Ada.md", ["people/Ada.md"]),
        ("[[#Here]] [a](#here) [b](https://a.org/b.md) [c](mailto:a@a.org) [d](//a.org)", []),
        ("`[[A]]` ``a ` [[B]]`` \\[[C]] [[D]]", ["D"]),
        ("a ` stray\n\n[[A]] and ` another", ["A"]),
        ("```\r\n[[A]]\r\n```\r\n[[B]]\r\n~~~\r\n[[C]]", ["B"]),
        ("text\n\n    [[Code]]\n\n- item\n\t- [[Nested]]", ["Nested"]),
        ("> ```\n> [[A]]\n> ```", []),
    ],
)
def test_links_are_found(text, targets):
    assert [link.target for link in links.find_links(text)] == targets
    for target in targets:
        assert links.pattern_for_links_to(links.spellings_of(links.name_of(target))).search(links.fold_name(text))


PATHS = ["silt/Ada.md", "silt/people/Ada.md", "silt/people/Bo.md", "silt/work/Bo.md", "silt/work/Café.md"]


@pytest.mark.parametrize(
    ("target", "from_path", "meant"),
    [
        ("ada", "silt/people/Bo.md", ["silt/Ada.md"]),
        ("PEOPLE/ada.md", "user.md", ["silt/people/Ada.md"]),
        ("silt/people/Ada", "user.md", ["silt/people/Ada.md"]),
        ("Bo", "silt/Ada.md", ["silt/work/Bo.md", "silt/people/Bo.md"]),
        ("Bo", "silt/people/Ada.md", ["silt/people/Bo.md", "silt/work/Bo.md"]),
        ("./Ada", "silt/people/Bo.md", ["silt/people/Ada.md"]),
        ("../people/Bo", "silt/work/Bo.md", ["silt/people/Bo.md"]),
        ("Cafe\u0301", "silt/Ada.md", ["silt/work/Café.md"]),
        ("/Bo", "silt/Ada.md", []),
        ("ople/Bo", "silt/Ada.md", []),
        ("../../../Ada", "silt/Ada.md", []),
    ],
)
def test_a_link_means_the_nearest_note_of_its_name(target, from_path, meant):
    assert links.resolve(target, from_path, PATHS) == meant


def test_a_markdown_link_is_relative_first():
    assert links.resolve("Ada.md", "silt/people/Bo.md", PATHS, is_wiki=False) == ["silt/people/Ada.md"]


def relink(text, path, old, new, others=(), may_name=lambda _: True):
    paths = {f"silt/{name}.md" for name in (path, old, *others)}
    return links.relink(text, f"silt/{path}.md", Move(f"silt/{old}.md", f"silt/{new}.md"), lambda _: paths, may_name)


@pytest.mark.parametrize(
    ("text", "new", "relinked"),
    [
        ("[[Ada]] ![[ada#Work|her]] `[[Ada]]`", "a/Ada King", "[[Ada King]] ![[Ada King#Work|her]] `[[Ada]]`"),
        ("[[Ada]] [[a/Ada]] [[a/Ada.md]] [[/a/Ada]]", "b/Ada", "[[Ada]] [[b/Ada]] [[b/Ada.md]] [[/b/Ada]]"),
        ("[[Ada]] [[Adam]]", "a/ada", "[[ada]] [[Adam]]"),
        ("[x](../a/Ada.md#top) [[../a/Ada]]", "c/艾达 (1)", "[x](艾达%20%281%29.md#top) [[./艾达 (1)]]"),
        ("[x](a/Ada.md)", "b/Ada", "[x](b/Ada.md)"),
        ("[[Ada]] [[Bo]]", "people/Bo", "[[people/Bo]] [[Bo]]"),
        ("[[Ada]] [[Bo]]", "Bo", "[[Bo]] [[b/Bo]]"),
        ("[[Ada]] [[Bo]]", "b/Bo", "[[Bo]] [[Bo]]"),
        ("[[Ada]]", "a/C# notes", "[[Ada]]"),
    ],
)
def test_links_lead_to_the_same_notes_after_a_move(text, new, relinked):
    assert relink(text, "c/Plan", "a/Ada", new, others=["b/Bo"]) == relinked


def test_a_moved_note_keeps_its_own_relative_links():
    text = "[b](Bo.md) [[Bo]] ![](../img/x.png) [[Nowhere]] [me](Ada.md)"
    relinked = "[b](../../a/Bo.md) [[Bo]] ![](../../img/x.png) [[Nowhere]] [me](Ada.md)"
    assert relink(text, "a/Ada", "a/Ada", "b/c/Ada", others=["a/Bo"]) == relinked


@pytest.mark.parametrize(
    ("new", "relinked"), [("private/Ada", "[[Ada]] [x](Ada.md)"), ("private/Affair", "[[a/Ada]] [x](a/Ada.md)")]
)
def test_a_path_that_may_not_be_named_is_not_written(new, relinked):
    assert relink("[[a/Ada]] [x](a/Ada.md)", "Plan", "a/Ada", new, may_name=lambda _: False) == relinked


def test_a_relinked_line_keeps_its_trace():
    trace = LineTrace(frozenset([7]))
    traces = links.traces_after_relinking("# A\n- See [[A]]", "# A\n- See [[B]]", {"See [[A]]": trace})
    assert traces == {"See [[B]]": trace}
