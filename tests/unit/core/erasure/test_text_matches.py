"""The terms by which erased words are recognised."""

import pytest
from pytest import param

from samestream.core.erasure.text_matches import distinctive_terms


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        param("The herons of the pond", {"heron", "pond"}, id="stems without stop words"),
        param("CAFÉ cafe", {"cafe"}, id="case and accents"),
        param("The owner mentioned herons, thanks.", {"heron"}, id="filler"),
        param("桂林", {"桂林"}, id="a pair of Chinese characters"),
        param("獭 x 7", set(), id="single characters"),
        param("", set(), id="nothing"),
    ],
)
def test_a_distinctive_term_says_what_a_text_is_about(text, terms):
    assert distinctive_terms(text) == terms
