"""What a page may send, how it is written for a model, and what the profile takes over."""

import pytest

from samestream.core.turn.call_order import CallTraits, split_into_stretches
from samestream.core.work import browser_rules, page_tree
from samestream.core.work.browser_rules import Restraints
from samestream.core.work.given_addresses import is_echo, stands_in, texts_composed_in
from samestream.core.work.grant_rules import ActionEffect
from samestream.core.work.page_tree import Control, Node
from samestream.core.work.unasked_rules import TurnFacts, gives_links, runs_unasked


@pytest.mark.parametrize(("method", "expected"), [("GET", False), ("HEAD", False), ("POST", True), ("Buy", True)])
def test_a_touched_page_may_only_read(method, expected):
    assert browser_rules.holds_back(Restraints(holds_changes=True), method) is expected
    assert not browser_rules.holds_back(Restraints(), method)


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("https://a.org/x", True),
        ("http://www.a.org", True),
        ("https://a.org:8443/", False),
        ("https://b.a.org/", False),
        ("https://a.org@b.org/", False),
        ("ftp://a.org/", False),
        ("http://[", False),
    ],
)
def test_a_page_with_the_models_words_stays_on_its_site(address, expected):
    assert browser_rules.may_go_to(Restraints(site="a.org"), address) is expected


@pytest.mark.parametrize(
    ("suggested", "number", "expected"),
    [
        ("../../.bashrc", 1, "download.bashrc"),
        ("-rf $(x).tar.gz", 1, "rf_x_.tar.gz"),
        ("价目表.xlsx", 2, "价目表-2.xlsx"),
        ("a\u202efdp.exe", 1, "a_fdp.exe"),
        ("x" * 999, 1, "x" * 50),
        ("", 1, "download"),
    ],
)
def test_a_files_name_is_made_safe(suggested, number, expected):
    assert browser_rules.safe_file_name(suggested, number) == expected


def test_a_page_is_written_with_refs_and_whole_addresses():
    frame = Node("iframe", base="https://b.org/", children=[Node("link", "In", ref="f1e1", url="in")])
    nodes = [
        Node("generic", ref="e1", children=["Hello", Node("link", "Docs", ref="e2", url="../a b#c")]),
        Node("link", "Menu", ref="e3", url="javascript:open()"),
        Node("checkbox", "Keep hunter22", ref="e4", checked=True),
        Node("row", children=[Node("cell", "Tea"), Node("cell", "£3")]),
        frame,
    ]
    lines, controls, _ = page_tree.describe_page(nodes, "https://a.org/x/y", {"hunter22"})
    assert lines == [
        "Hello",
        'link "Docs" [e2] https://a.org/a%20b#c',
        'link "Menu" [e3]',
        'checkbox "Keep ••••" [e4] (checked)',
        "Tea | £3",
        "iframe",
        ' link "In" [f1e1] https://b.org/in',
    ]
    assert controls["e3"] == Control("link", "Menu", link="")


@pytest.mark.parametrize(
    ("text", "secret", "expected"),
    [("code 123, order 41234", "123", "code ••••, order 41234"), ("?p=my+pass%21&", "my pass!", "?p=••••&")],
)
def test_a_secret_is_hidden_wherever_it_is_repeated(text, secret, expected):
    assert page_tree.hide_secrets(text, {secret}) == expected


def test_a_long_page_is_cut_between_lines_and_loses_none():
    text = "\n".join(f"line {number}" for number in range(5000))
    parts = page_tree.split_into_parts(text)
    assert max(map(len, parts)) <= page_tree.PART_CHARS
    assert "\n".join(parts) == text


def test_a_page_past_the_last_part_says_that_it_is_cut():
    parts = page_tree.split_into_parts("x" * 2_000_000)
    assert len(parts) == page_tree.MAX_PARTS
    assert parts[-1].endswith("[...]")


def test_a_fragment_must_be_given_too():
    assert not stands_in("https://a.org/#pin", "https://a.org/ and https://a.org/#pine")
    assert is_echo("https://a.org/#q=my+pin", written_before=[], sent=["my pin"])


def test_a_ref_is_not_the_models_word():
    assert texts_composed_in('{"click": "e5", "fill": {"e6": "otter"}}') == ["otter"]
    assert texts_composed_in('{"click": "https://a.org/pin"}') == ["https://a.org/pin"]


@pytest.mark.parametrize(("asker", "expected"), [("owner", "routine"), ("job", "routine"), ("other", None)])
def test_looking_runs_unasked_and_gives_links_only_from_a_given_page(asker, expected):
    look = ActionEffect("browser", "read", "low", routine="look")
    assert runs_unasked(look, TurnFacts(asker)) == expected
    assert not gives_links(look, TurnFacts(asker))
    assert gives_links(look._replace(shows_given_page=True), TurnFacts(asker))


def test_a_step_in_the_browser_is_ordered_only_after_the_call_before_it():
    order = CallTraits(raises_order=True)
    step = CallTraits(raises_order=True, stands_alone=True)
    assert split_into_stretches([order, step, order, order]) == [slice(0, 1), slice(1, 2), slice(2, 4)]
