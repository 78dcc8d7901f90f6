"""Which retractions happen at once."""

import pytest

from samestream.core.entries import Retraction
from samestream.core.erasure.retractions import Circumstances, Extent, reason_to_wait

PLAIN = Circumstances(is_exposed=False, may_change_all=True, earlier_retractions=0)
EXPOSED = PLAIN._replace(is_exposed=True)
NARROW = PLAIN._replace(may_change_all=False)


@pytest.mark.parametrize(
    ("retraction", "extent", "turn", "reason"),
    [
        (Retraction("erase"), Extent(), PLAIN, "destroys"),
        (Retraction("on_record"), Extent(), PLAIN, "widens"),
        (Retraction("forget", (5,)), Extent(12, 10), PLAIN, None),
        (Retraction("forget", (5,)), Extent(13, 0), PLAIN, "wide"),
        (Retraction("forget", (5,)), Extent(2, 11), PLAIN, "wide"),
        (Retraction("forget", (5,)), Extent(2, ends_work=True), PLAIN, "wide"),
        (Retraction("forget", (5,)), Extent(2), PLAIN._replace(earlier_retractions=3), "wide"),
        (Retraction("forget", (5,)), Extent(2), EXPOSED, "exposed"),
        (Retraction("forget", (5,)), Extent(2), NARROW, None),
        (Retraction("forget", words="loan"), Extent(), NARROW, "wide"),
        (Retraction("private", notes=("silt/a.md",)), Extent(), NARROW, "wide"),
        (Retraction("forget", (5,)), Extent(2, 1, takes_hand_written=True), PLAIN, "by_hand"),
        (Retraction("private", words="loan"), Extent(0, 1, takes_hand_written=True), PLAIN, "by_hand"),
        (Retraction("private", notes=("silt/a.md",)), Extent(0, 1, takes_hand_written=True), PLAIN, None),
        (Retraction("private"), Extent(), EXPOSED, None),
        (Retraction("private", (5,)), Extent(2), EXPOSED, "exposed"),
        (Retraction("off_record"), Extent(), NARROW, None),
        (Retraction("off_record"), Extent(), EXPOSED, "exposed"),
        (Retraction("undo", (5,)), Extent(), PLAIN, None),
        (Retraction("undo", (5,)), Extent(), EXPOSED, "exposed"),
    ],
)
def test_only_what_is_small_and_narrows_happens_at_once(retraction, extent, turn, reason):
    assert reason_to_wait(retraction, extent, turn) == reason
