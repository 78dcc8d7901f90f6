"""A webhook's call may repeat an earlier one."""

import pytest

from samestream.core.work.webhook_rules import repeat_keys


@pytest.mark.parametrize(("later", "repeats"), [(599_999, True), (1_199_999, True), (1_200_000, False)])
def test_the_same_body_is_a_repeat_for_at_least_ten_minutes(later, repeats):
    stored_key = repeat_keys("body", 599_999)[0]
    assert (stored_key in repeat_keys("body", later)) is repeats
