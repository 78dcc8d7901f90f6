"""The bounds on a message and on retries."""

import pytest
from pytest import param

from samestream.core.limits import exceed_file_limits, find_message_problem, pause_before_retry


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


@pytest.mark.parametrize(
    ("text", "why"),
    [
        param("Hello.", None, id="english"),
        param("你好", None, id="chinese"),
        param("", "empty", id="nothing"),
        param(" \n\t\u3000", "empty", id="only blanks"),
        param("a\0b", "nul", id="nul"),
        param("a\ud83d", "surrogate", id="half an emoji"),
        param("a" * 1_000_000, None, id="a megabyte"),
        param("a" * 1_000_001, "too_large", id="a byte more"),
        param("桂" * 333_333, None, id="chinese within a megabyte"),
        param("桂" * 333_334, "too_large", id="the bound is in bytes"),
    ],
)
def test_a_message_is_some_valid_text_of_at_most_a_megabyte(text, why):
    assert find_message_problem(text) == why


@pytest.mark.parametrize(
    ("sizes", "too_much"),
    [
        param([], False, id="none"),
        param([1] * 10, False, id="ten files"),
        param([1] * 11, True, id="eleven files"),
        param([10_000_000, 10_000_000], False, id="20 MB"),
        param([10_000_000, 10_000_001], True, id="a byte more"),
    ],
)
def test_a_message_has_at_most_ten_files_of_20_mb_together(sizes, too_much):
    assert exceed_file_limits(sizes) is too_much
