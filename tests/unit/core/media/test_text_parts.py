"""A long text is read in parts, by the page, or by what it holds."""

import re

import pytest

from samestream.core.media.document_pages import page_starts, place_of
from samestream.core.media.file_limits import cut_to_limit
from samestream.core.media.text_parts import Room, page_of, part_from, places_with, start_of_output

REPORT = (
    "[Page 1]\nBees keep\nwarm.\n\n[Page 2]\n" + "Filler. " * 100 + "图书馆周\n一闭馆。\n\n[Page 3]\nOwls (a+b) hunt."
)
ARCHIVE = "1. a.pdf\n[File 1: a.pdf]\n[Page 1]\nOne.\n[Page 2]\nTwo.\n[File 2: b.txt]\nThree [Page 9]\n[File 7]"
ROOM = Room(5000)


def test_an_archives_pages_are_its_files():
    assert page_starts(ARCHIVE) == [ARCHIVE.index("[File 1"), ARCHIVE.index("[File 2")]


@pytest.mark.parametrize(
    ("words", "place"), [("1. a", ""), ("Two", "[File 1: a.pdf] [Page 2]"), ("9]", "[File 2: b.txt]")]
)
def test_a_place_is_named_by_the_headings_above_it(words, place):
    assert place_of(ARCHIVE, ARCHIVE.index(words)) == place


def test_a_page_says_where_the_next_begins():
    page = page_of(REPORT, 1, ROOM)
    assert page.startswith("[Page 1]\nBees keep\nwarm.\n[That is page 1 of 3.")
    assert page.endswith(f"offset {REPORT.index('[Page 2]')}]")


def test_a_part_that_begins_within_a_page_names_it():
    assert part_from(REPORT, 100, ROOM).startswith("[Page 2] continued:\n")


@pytest.mark.parametrize(("words", "page"), [("KEEP WARM", 1), ("warm bees", 1), ("周一闭馆", 2), ("(a+b)", 3)])
def test_words_are_found_across_line_breaks_in_any_case_and_order(words, page):
    assert places_with(REPORT, words, 0, ROOM).startswith(f"[Places found: 1]\n\n[Page {page}] At offset")


def test_words_that_are_far_apart_are_not_found():
    assert "not in it together" in places_with(REPORT, "bees owls", 0, ROOM)


def test_more_places_than_fit_are_found_in_several_goes():
    text = "".join(f"wombat{number}" + " " * 500 for number in range(5))
    first = places_with(text, "wombat", 0, Room(1400))
    second = places_with(text, "wombat", int(re.search(r"again with offset (\d+)", first)[1]), Room(1400))
    assert re.findall(r"wombat(\d)", first + second) == list("01234")


@pytest.mark.parametrize(
    ("piece", "least", "most"), [("plain words ", 34_000, 36_000), ("12,3.4\n", 9000, 10_100), ("汉字", 9000, 10_100)]
)
def test_a_further_part_is_as_long_as_its_tokens_allow(piece, least, most):
    room = Room(100, tokens_to_read_on=10_000)
    assert part_from(piece * 50_000, 0, room).endswith("read on with offset 100]")
    end = int(re.search(r"offset (\d+)]$", part_from(piece * 50_000, 100, room))[1])
    assert least <= end <= most


def test_a_text_that_is_cut_says_so_and_ends_in_no_half_word():
    cut = cut_to_limit("secretword " * 1000, 2000)
    assert cut.startswith("[Only the start of this file is here, as it has over 2,000 characters.]")
    assert cut.endswith(" secretword")
    assert len(cut) <= 2000


@pytest.mark.parametrize(
    ("character", "room", "shown"),
    [
        pytest.param("a", Room(100), 100, id="a small window"),
        pytest.param("a", Room(100, tokens_to_read_on=1000), 3500, id="prose"),
        pytest.param("7", Room(100, tokens_to_read_on=1000), 1000, id="figures cost more"),
        pytest.param("a", Room(100, tokens_to_read_on=50_000), 20_000, id="never all of a large window"),
    ],
)
def test_a_long_output_says_where_it_goes_on(character, room, shown):
    start, more = start_of_output(character * 30_000, "#5", room).split("\n")
    assert len(start) == shown
    assert more == f"[{30_000 - shown} more characters: read the path #5 with offset {shown}, or with `find`]"


def test_a_short_output_is_whole():
    assert start_of_output("Bees.", "#5", Room(5)) == "Bees."
