"""The bounds on a message, on an import and on retries."""

from datetime import UTC, datetime

import pytest
from pytest import param

from samestream.core.limits import exceed_file_limits, find_import_problem, find_message_problem, pause_before_retry

MAY = datetime(2026, 5, 4, tzinfo=UTC)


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


@pytest.mark.parametrize(
    ("name", "why"),
    [
        param("n" * 200, None, id="200 characters"),
        param("n" * 201, "name", id="201 characters"),
        param(" ", "name", id="blank"),
        param("a\0", "name", id="nul"),
    ],
)
def test_an_imported_id_or_speaker_is_a_short_text(name, why):
    assert find_import_problem(name, MAY, "Ada", "Hello.") == why
    assert find_import_problem("id", MAY, name, "Hello.") == why


@pytest.mark.parametrize(("year", "why"), [(1899, "year"), (1900, None), (2999, None), (3000, "year")])
def test_an_imported_message_has_a_plausible_year(year, why):
    assert find_import_problem("id", MAY.replace(year=year), "Ada", "Hello.") == why


@pytest.mark.parametrize(
    ("text", "why"),
    [param("", None, id="empty"), param("a\0", "nul", id="nul"), param("a" * 1_000_001, "too_large", id="too large")],
)
def test_an_imported_text_has_a_messages_bounds_but_may_be_empty(text, why):
    assert find_import_problem("id", MAY, "Ada", text) == why
