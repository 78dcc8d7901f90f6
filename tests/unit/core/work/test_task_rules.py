"""The limits of background tasks."""

import pytest

from samestream.core.entries import Entry, Tokens, Usage
from samestream.core.trust.contracts import PRESETS
from samestream.core.work import task_rules
from samestream.core.work.task_rules import TaskProgress


def entry(kind, body=None, audience="owner"):
    return Entry(9, 0, kind, 5, 5, audience, "resident", 1, 1, (), b"", b"", b"", body)


@pytest.mark.parametrize(
    ("usage", "counted"),
    [
        (Usage(tokens=Tokens(input=1000, output=50)), 1050),
        (Usage(tokens=Tokens(input=1000, cached=900, output=50)), 240),
        (Usage(tokens=Tokens(input=100, cached=900)), 10),
        (Usage(), 700),
        (Usage(cause="overloaded"), 0),
    ],
)
def test_tokens_are_counted_also_where_a_provider_reports_none(usage, counted):
    assert task_rules.progress_after(TaskProgress(last_estimate=700), entry("usage", usage)).tokens == counted


def test_an_erased_step_still_counts_and_the_audience_never_widens():
    progress = task_rules.progress_after(TaskProgress(), entry("remark", audience="private"))
    progress = task_rules.progress_after(progress, entry("remark"))
    assert progress.steps == 2
    assert progress.audience == "private"


@pytest.mark.parametrize(
    ("cause", "failures", "pause"),
    [("overloaded", 1, 2), ("timeout", 5, 900), ("timeout", 6, None), ("auth", 1, None), ("cap", 1, None)],
)
def test_a_task_tries_again_only_for_a_while_and_only_if_that_may_help(cause, failures, pause):
    assert task_rules.pause_after(cause, failures) == pause


@pytest.mark.parametrize(
    ("reason", "scope", "is_stopped"),
    [
        ("time", "continuity", False),
        ("phrase", "continuity", True),
        ("replaced", "continuity", True),
        ("time", "session", True),
        ("hang_up", "session", True),
    ],
)
def test_which_closes_stop_a_task(reason, scope, is_stopped):
    assert task_rules.is_stopped_by(reason, PRESETS[scope]) == is_stopped
