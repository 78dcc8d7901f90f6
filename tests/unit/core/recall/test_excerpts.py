"""The part of a long hit that is shown."""

import pytest
from pytest import param

from samestream.core.recall.excerpts import best_excerpt


def dots(count):
    return "." * count


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        param(dots(200), dots(200), id="it just fits"),
        param(dots(201), f"{dots(200)}…", id="no match gives the start"),
        param(f"bee{dots(997)}", f"bee{dots(197)}…", id="at the start"),
        param(f"{dots(997)}bee", f"…{dots(197)}bee", id="at the end"),
        param(
            f"{dots(530)}bee{dots(467)}", f"…{dots(80)}bee{dots(117)}…", id="in the middle, with what leads up to it"
        ),
        param(f"{dots(548)}bee{dots(449)}", f"…{dots(98)}bee{dots(99)}…", id="a word across two pieces"),
        param(f"bee{dots(500)}bee{dots(494)}", f"bee{dots(197)}…", id="the first of equals"),
        param(
            f"bee{dots(527)}bee{dots(47)}hive{dots(416)}",
            f"…{dots(80)}bee{dots(47)}hive{dots(66)}…",
            id="the stretch with more of the terms",
        ),
    ],
)
def test_an_excerpt_is_the_stretch_that_holds_most_of_the_query(text, shown):
    assert best_excerpt(text, ["bee", "hive"], 200) == shown


def test_an_excerpt_can_be_a_single_character():
    assert best_excerpt("桂林", ["桂"], 1) == "桂…"
