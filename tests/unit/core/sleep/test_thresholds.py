"""When a sleep is spared, tried again or given up, and how long its summary is."""

import pytest

from samestream.core.sleep.failed_sleeps import has_failed_too_often, size_for_next_try
from samestream.core.sleep.summary_length import is_summary_too_long, summary_words
from samestream.core.sleep.triggers import tokens_to_spare_a_sleep, would_sleep_help


def test_trimming_spares_a_sleep_if_it_reaches_three_quarters_of_the_target():
    assert tokens_to_spare_a_sleep(1100, 1000) == 350


@pytest.mark.parametrize(
    ("replaced", "size", "helps"), [(250, 1100, True), (249, 1100, False), (500, 4000, True), (499, 4000, False)]
)
def test_a_sleep_must_replace_a_quarter_of_the_target_and_an_eighth_of_the_bench(replaced, size, helps):
    assert would_sleep_help(replaced, size, 1000) is helps


@pytest.mark.parametrize(("failures", "given_up"), [(2, False), (3, True)])
def test_sleep_is_given_up_after_three_failures(failures, given_up):
    assert has_failed_too_often(failures) is given_up


def test_the_next_try_waits_for_an_eighth_of_the_target():
    assert size_for_next_try(1100, 1000) == 1225


@pytest.mark.parametrize(
    ("replaced", "target", "words"), [(8, 32_000, 15), (400, 32_000, 100), (4000, 2400, 200), (9000, 32_000, 600)]
)
def test_a_summarys_words_follow_what_it_replaces_and_the_target(replaced, target, words):
    assert summary_words(replaced, target) == words


@pytest.mark.parametrize(
    ("tokens", "replaced", "target", "too_long"),
    [(99, 100, 1000, False), (100, 100, 1000, True), (500, 900, 1000, True), (199, 900, 100, False)],
)
def test_a_summary_is_shorter_than_what_it_replaces_and_than_half_the_target(tokens, replaced, target, too_long):
    assert is_summary_too_long(tokens, replaced, target) is too_long
