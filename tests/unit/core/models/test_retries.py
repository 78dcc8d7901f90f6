"""A failed request is sent again within bounds."""

import pytest

from samestream.core.models.retries import is_worth_waiting_with_fallback, pause_before_retry


@pytest.mark.parametrize("cause", ["unreachable", "cut", "garbled", "overloaded", "rate_limit"])
def test_a_fault_that_may_pass_is_tried_twice_more_with_a_growing_pause(cause):
    assert [pause_before_retry(cause, retries, None) for retries in range(3)] == [0.5, 2.0, None]


@pytest.mark.parametrize("cause", ["timeout", "quota", "auth", "no_key", "not_found", "refused", "overflow", "cap"])
def test_any_other_fault_is_not_tried_again(cause):
    assert pause_before_retry(cause, 0, 1) is None


@pytest.mark.parametrize(("asked", "pause"), [(7, 7), (0, 0), (-3, 0), (60, 60), (60.1, None)])
def test_the_providers_own_pause_is_kept_for_up_to_a_minute(asked, pause):
    assert pause_before_retry("rate_limit", 0, asked) == pause


def test_the_providers_own_pause_earns_no_extra_try():
    assert pause_before_retry("rate_limit", 2, 1) is None


@pytest.mark.parametrize(("retries", "pause", "waits"), [(0, 0.5, True), (0, 0.6, False), (1, 0, False)])
def test_only_one_short_wait_is_made_while_another_model_stands_by(retries, pause, waits):
    assert is_worth_waiting_with_fallback(retries, pause) is waits
