"""How many turns the guests of a room may start."""

import pytest

from samestream.core.channels.guest_limits import GUEST_RATE_LIMITS, ROOM_RATE_LIMITS
from samestream.core.turn.limits import is_within_rate


@pytest.mark.parametrize(
    ("ages", "within"),
    [
        pytest.param([], True, id="the first turn"),
        pytest.param([59] * 4, True, id="the fifth in a minute"),
        pytest.param([59] * 5, False, id="the sixth in a minute"),
        pytest.param([60] * 5, True, id="a minute later"),
        pytest.param([3599] * 39, True, id="the 40th in an hour"),
        pytest.param([3599] * 40, False, id="the 41st in an hour"),
        pytest.param([3600] * 40, True, id="an hour later"),
    ],
)
def test_a_guest_gets_five_turns_a_minute_and_forty_an_hour(ages, within):
    assert is_within_rate([10_000 - age for age in ages], 10_000, GUEST_RATE_LIMITS) is within


@pytest.mark.parametrize(
    ("turns", "age", "within"), [(119, 3599, True), (120, 3599, False), (499, 86_399, True), (500, 86_399, False)]
)
def test_a_rooms_guests_together_get_120_turns_an_hour_and_500_a_day(turns, age, within):
    assert is_within_rate([100_000 - age] * turns, 100_000, ROOM_RATE_LIMITS) is within
