import pytest

from samestream.core.api.recall import Hit
from samestream.core.recall.private_hits import worth_narrowing_for

AT = "2027-01-04T10:00:00Z"
WIDER = [Hit(text, 0.2, AT) for text in ("Dana has a dentist.", "Dana's mum visits.", "Dana rents a flat.")]


@pytest.mark.parametrize(
    ("wordings", "score", "is_shown"),
    [
        pytest.param(["Does Dana owe money?"], 0.19, False, id="only a word that the others have too"),
        pytest.param(["Does Dana owe money?"], 0.21, False, id="the same, as the best of the weak hits"),
        pytest.param(["What ails Dana?", "gout"], 0.19, True, id="a word of its own"),
        pytest.param(["Dana's health"], 0.19, True, id="a word in its name"),
        pytest.param(["What ails Dana?", "gout"], 0.1, False, id="far below the best"),
    ],
)
def test_a_private_hit_must_stand_out(wordings, score, is_shown):
    private = Hit("Dana has gout.", score, AT, path="silt/private/health.md")
    hits = sorted([*WIDER, private], key=lambda hit: -hit.score)
    assert worth_narrowing_for(hits, [private], wordings) == ([private] if is_shown else [])


def test_a_full_match_is_shown_however_good_the_others_are():
    wider = [Hit(hit.text, 2.0, AT) for hit in WIDER]
    private = Hit("Dana has gout.", 0.95, AT)
    assert worth_narrowing_for([*wider, private], [private], ["Dana"]) == [private]


def test_private_hits_do_not_make_their_own_word_common():
    private = [Hit(f"Gout, day {day}.", 0.19, AT) for day in range(4)]
    assert worth_narrowing_for([*WIDER, *private], private, ["Dana's gout"]) == private
